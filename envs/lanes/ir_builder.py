"""The IR builder, which accumulates the function being traced as lines of textual LLVM IR.

Text is ten times faster to build than llvmlite's objects, and a task is traced again for every env.
"""

import math
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, Literal

type DType = Literal["float", "double", "i1", "i8", "i32", "i64"]
"""The element type of a vector, by its LLVM name."""

FLOAT32: DType = "float"
FLOAT64: DType = "double"
BOOL: DType = "i1"
INT8: DType = "i8"
INT32: DType = "i32"
INT64: DType = "i64"

VALUE_NAME_PATTERN = re.compile(r"%v\d+")
FLOAT32_OVERFLOW_THRESHOLD = 2.0**128 - 2.0**103  # the smallest number that rounds to infinity in float32


class IRBuilder:
    """Builds the body of one LLVM function, with common subexpression elimination and loop-invariant hoisting.

    Attributes:
        width: The number of lanes in a vector.
        allocas: The stack allocations, which belong in the function's entry block.
        lines: The instructions and labels of the innermost open loop, or of the function if no loop is open.
        declarations: The declarations of the intrinsics in use, as an ordered set.
        loop_indices: The index variable of each open loop, outermost first.
        noise_call_count: The number of random numbers that the current lane method has requested.
        branch_path: Resolves Python's `if` on lanes; see `control_flow.trace_all_branches`.
    """

    def __init__(self, width: int) -> None:
        self.width = width
        self.allocas: list[str] = []
        self.lines: list[str] = []
        self.declarations: dict[str, None] = {}
        self.loop_indices: list[str] = []
        self.noise_call_count = 0
        self.branch_path: Any = None
        self._available_expressions: dict[str, str] = {}  # instruction -> the name of its result
        self._loop_depths: dict[str, int] = {}  # value name -> the depth of the innermost loop in which it varies
        self._preheaders: list[list[str]] = []  # for each open loop, the lines that precede it
        self._name_count = 0

    def get_vector_type(self, dtype: DType) -> str:
        return f"<{self.width} x {dtype}>"

    def create_name(self) -> str:
        """Return an unused name for a value or a label."""
        self._name_count += 1
        return f"%v{self._name_count}"

    def emit_pure(self, instruction: str) -> str:
        """Emit a pure `instruction`, whose result depends only on its operands, and return the result's name.

        A common subexpression is emitted only once, and a loop-invariant instruction is hoisted out of its loop.
        """
        name = self._available_expressions.get(instruction)
        if name is None:
            name = self.create_name()
            self._available_expressions[instruction] = name
            operand_names = VALUE_NAME_PATTERN.findall(instruction)
            loop_depth = max(map(self._loop_depths.__getitem__, operand_names), default=0)
            self._loop_depths[name] = loop_depth
            lines = self._preheaders[loop_depth] if loop_depth < len(self._preheaders) else self.lines
            lines.append(f"{name} = {instruction}")
        return name

    def emit_impure(self, instruction: str) -> str:
        """Emit an `instruction` that must not be reused or hoisted, such as a load, and return the result's name."""
        name = self.create_name()
        self.lines.append(f"{name} = {instruction}")
        self._loop_depths[name] = len(self._preheaders)
        return name

    def emit_alloca(self, llvm_type: str) -> str:
        """Allocate a stack variable of `llvm_type`, and return the name of its address."""
        name = self.create_name()
        self.allocas.append(f"{name} = alloca {llvm_type}")
        self._loop_depths[name] = 0
        return name

    def emit_label(self, label: str) -> None:
        """Start the basic block `label`, which is a name from `create_name`."""
        self.lines.append(f"{label.removeprefix('%')}:")

    @contextmanager
    def open_loop(self, header_label: str) -> Iterator[None]:
        """Jump to `header_label`, and buffer the loop's lines so that invariant instructions can go before them."""
        self._preheaders.append(self.lines)
        self.lines = [f"br label {header_label}"]
        yield
        loop_lines = self.lines
        self.lines = self._preheaders.pop()
        self.lines += loop_lines

    @contextmanager
    def open_basic_block(self, label: str) -> Iterator[None]:
        """Start the basic block `label`. It may be skipped at run time, so its results are not reused after exit."""
        outer_expression_count = len(self._available_expressions)
        self.emit_label(label)
        yield
        while len(self._available_expressions) > outer_expression_count:
            self._available_expressions.popitem()


BUILDER: ContextVar[IRBuilder] = ContextVar("current IR builder")


@contextmanager
def create_builder(width: int) -> Iterator[IRBuilder]:
    """Yield a new builder for vectors of `width` lanes, which is the value of BUILDER until exit."""
    builder = IRBuilder(width)
    token = BUILDER.set(builder)
    try:
        yield builder
    finally:
        BUILDER.reset(token)


def format_constant(value: Any, dtype: DType) -> str:
    """Return a vector constant of `dtype` with the number `value` in every lane."""
    if dtype in (FLOAT32, FLOAT64):
        return _format_float_constant(struct.pack(">d", value), dtype)
    integer = int(bool(value)) if dtype == BOOL else int(value)
    return f"splat ({dtype} {integer})"


@lru_cache(maxsize=4096)
def _format_float_constant(packed_double: bytes, dtype: DType) -> str:
    """Format a constant in hexadecimal. LLVM writes a float32 as the float64 of the same value."""
    (value,) = struct.unpack(">d", packed_double)
    if dtype == FLOAT32:
        value = _round_to_float32(value)
    return f"splat ({dtype} 0x{struct.pack('>d', value).hex()})"


def _round_to_float32(value: float) -> float:
    if abs(value) >= FLOAT32_OVERFLOW_THRESHOLD:
        return value * math.inf
    rounded: float = struct.unpack("f", struct.pack("f", value))[0]
    return rounded
