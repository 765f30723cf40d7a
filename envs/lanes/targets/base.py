"""The interface of a back end, and the caching of kernels in memory and on disk, which all back ends share."""

import hashlib
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .. import cache
from .toolchain import LLVM_LOCK

MAX_LOADED_KERNELS = 64  # cached in memory for the next env or evaluator
COMPILER_STACK_SIZE = 16 * 2**20  # bytes: LLVM recurses, and Clang gives it 8 MB

type Kernel = Callable[[tuple[np.ndarray, ...]], int]
"""A loaded kernel. See `kernel.compile_kernel` for its argument and its result."""


class KernelIR(NamedTuple):
    """An LLVM module that defines @blocks, which takes a block count and the addresses of `array_count` arrays."""

    text: str
    array_count: int


class Target(ABC):
    """A back end and its configuration, as an immutable, hashable and picklable value.

    A subclass implements two steps: `_compile`, whose result is cached on disk, and `_link`, whose result is cached in
    memory. Both are called with LLVM_LOCK held.
    """

    @property
    @abstractmethod
    def name(self) -> str:
        """The name of the hardware that the code is for, as recorded in a run's metadata."""

    @property
    @abstractmethod
    def width(self) -> int:
        """The default number of lanes in a block. No result depends on it."""

    @abstractmethod
    def _get_fingerprint(self) -> str:
        """Return a string that identifies everything, other than a kernel's IR, that determines `_compile`'s result."""

    @abstractmethod
    def _compile(self, kernel_ir: KernelIR) -> bytes:
        """Add this back end's entry point to `kernel_ir`, and return the compiled code."""

    @abstractmethod
    def _link(self, kernel_ir: KernelIR, code: bytes) -> Kernel:
        """Return a function that runs `code`, the result of `_compile(kernel_ir)`, and keeps it alive."""

    def is_cached(self, kernel_ir: KernelIR) -> bool:
        """Whether the disk cache has this target's code for `kernel_ir`."""
        return cache.has_entry(self._compute_cache_key(kernel_ir))

    @lru_cache(maxsize=MAX_LOADED_KERNELS)  # noqa: B019 (targets are small values, so retaining them leaks nothing)
    def load(self, kernel_ir: KernelIR) -> Kernel:
        """Return the callable kernel for `kernel_ir`, which is compiled unless the disk cache has it."""
        cache_key = self._compute_cache_key(kernel_ir)
        code = cache.read_entry(cache_key) or self._compile_in_thread(kernel_ir, cache_key)
        with LLVM_LOCK:
            return self._link(kernel_ir, code)

    def _compute_cache_key(self, kernel_ir: KernelIR) -> str:
        """Hash every input of the compilation, so that no edit, argument or upgrade can load a stale kernel."""
        inputs = f"{self._get_fingerprint()} {kernel_ir.array_count} {kernel_ir.text}"
        return hashlib.sha256(inputs.encode()).hexdigest()[:32]

    def _compile_in_thread(self, kernel_ir: KernelIR, cache_key: str) -> bytes:
        """Compile and cache `kernel_ir` in a thread of COMPILER_STACK_SIZE, as the caller's stack may be too small."""
        future = Future[bytes]()

        def run_compiler() -> None:
            try:
                with LLVM_LOCK:
                    code = cache.read_entry(cache_key)  # another thread may have compiled it meanwhile
                    if code is None:
                        code = self._compile(kernel_ir)
                        cache.write_entry(cache_key, code)
                future.set_result(code)
            except Exception as error:
                future.set_exception(error)

        thread = threading.Thread(target=run_compiler, name="mincog-compiler")
        with LLVM_LOCK:
            previous_stack_size = threading.stack_size(COMPILER_STACK_SIZE)
            try:
                thread.start()
            finally:
                threading.stack_size(previous_stack_size)
        thread.join()
        return future.result()
