"""Traces a Python function of blocks, and compiles it to a kernel that Python calls without the GIL."""

import pickle
import random
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..checks import TaskError
from .blocks import CACHE_LINE, STORAGE_DTYPES, Block, Layout
from .control_flow import emit_any_lane, emit_loop
from .ir_builder import create_builder
from .targets import Kernel, KernelIR, Target, get_default_target
from .values import Real

MAX_RETRACE_COUNT = 500  # for the determinism check, if a global random generator advanced during tracing
RETRACE_TIMEOUT = 1.0  # s

type KernelBody = Callable[..., Sequence[Real] | None]


def compile_kernel(
    body: KernelBody, layouts: Sequence[Layout], width: int | None = None, target: Target | None = None
) -> Kernel:
    """Compile a kernel that runs `body(*blocks)` for each block of its arrays.

    Args:
        body: Takes a `Block` of each array, and may return a sequence of conditions.
        layouts: The layout of each array.
        width: The number of lanes in a block. The default is `target.width`.
        target: The back end. The default is `get_default_target()`.

    Returns:
        A function of one tuple of C-contiguous arrays, the first of which has the shape (blocks, fields, width). It
        does not validate their shapes. Bit i of its result is set if condition i was true in any lane.

    Raises:
        TaskError: If `body` is not deterministic, or uses an operation that lanes do not support.
    """
    target = target or get_default_target()
    return target.load(generate_ir(body, layouts, width or target.width, target))


def generate_ir(body: KernelBody, layouts: Sequence[Layout], width: int, target: Target | None = None) -> KernelIR:
    """Return the IR of `body`, as `trace_kernel` does, but raise TaskError if tracing it again gives different IR.

    IR that `target` has in its disk cache was checked before it was compiled, which saves the second trace.
    """
    target = target or get_default_target()
    initial_rng_states = _get_global_rng_states()
    kernel_ir = trace_kernel(body, layouts, width)
    # A random number that Python generates during tracing would be compiled as a constant. A changed generator state
    # does not prove that, since another thread may have used the generator. Different IR does, but a random boolean
    # may keep its value for several traces.
    if _get_global_rng_states() != initial_rng_states:
        retrace_count = MAX_RETRACE_COUNT
    else:
        retrace_count = 0 if target.is_cached(kernel_ir) else 1
    deadline = time.monotonic() + RETRACE_TIMEOUT
    for _ in range(retrace_count):
        if time.monotonic() >= deadline:
            break
        if trace_kernel(body, layouts, width) != kernel_ir:
            raise TaskError(
                "a lane method runs only to be compiled, so it must be deterministic, but two traces of it differ: "
                "for random numbers, write mincog.envs.noise.normal() or uniform()"
            )
    return kernel_ir


def _get_global_rng_states() -> tuple[bytes, Any]:
    """Return the states of NumPy's and Python's global random generators, in a form that supports `==`."""
    return pickle.dumps(np.random.get_state(legacy=False)), random.getstate()


def trace_kernel(body: KernelBody, layouts: Sequence[Layout], width: int) -> KernelIR:
    """Trace `body` once, and return the IR of @blocks, which loops over the blocks. See `compile_kernel`."""
    array_pointers = [f"%data{index}" for index in range(len(layouts))]
    with create_builder(width) as builder:
        flags_address = builder.emit_alloca("i64")
        builder.lines.append(f"store i64 0, ptr {flags_address}")

        def trace_block(block_index: str, _state: None) -> None:
            blocks = [
                Block(pointer, 0, STORAGE_DTYPES[layout.dtype]).get_sub_block(block_index, layout.field_count)
                for pointer, layout in zip(array_pointers, layouts, strict=True)
            ]
            conditions = body(*blocks) or ()
            for bit_index, condition in enumerate(conditions):
                flag = builder.emit_pure(f"select i1 {emit_any_lane(condition)}, i64 {1 << bit_index}, i64 0")
                old_flags = builder.emit_impure(f"load i64, ptr {flags_address}")
                new_flags = builder.emit_pure(f"or i64 {old_flags}, {flag}")
                builder.lines.append(f"store i64 {new_flags}, ptr {flags_address}")

        emit_loop("%count", trace_block, None)
        flags = builder.emit_impure(f"load i64, ptr {flags_address}")
        builder.lines.append(f"ret i64 {flags}")

    parameters = "".join(f", ptr noalias {pointer}" for pointer in array_pointers)
    # Without an aligned stack, every spilled vector straddles two cache lines.
    header = f"define internal i64 @blocks(i64 %count{parameters}) noinline nounwind alignstack({CACHE_LINE}) {{"
    lines = [header, *builder.allocas, *builder.lines, "}", *builder.declarations]
    return KernelIR("\n".join(lines), len(array_pointers))
