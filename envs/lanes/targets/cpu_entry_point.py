"""The built-in function through which Python calls a kernel, and the stack on which the kernel runs.

A kernel's frame holds its dynamic arrays and its spilled registers, and can take megabytes. The entry point moves the
stack pointer to a heap buffer for such a frame, so no kernel depends on the stack size of the calling thread.
"""

import ctypes
import math
import re
from typing import Any

from ..blocks import CACHE_LINE
from .base import Kernel

# The byte offsets of a tuple's items, and of an array's data and shape. They are in CPython's and NumPy's C APIs.
POINTER_SIZE = tuple.__itemsize__
ITEMS_OFFSET = tuple.__basicsize__
DATA_OFFSET = object.__basicsize__
SHAPE_OFFSET = DATA_OFFSET + 2 * POINTER_SIZE
METH_O = 8  # CPython's flag for a function of one argument
PYTHON_FUNCTIONS = {
    "PyEval_SaveThread": "declare ptr @PyEval_SaveThread()",
    "PyEval_RestoreThread": "declare void @PyEval_RestoreThread(ptr)",
    "PyLong_FromLongLong": "declare ptr @PyLong_FromLongLong(i64)",
    "PyMem_RawMalloc": "declare ptr @PyMem_RawMalloc(i64)",
    "PyMem_RawFree": "declare void @PyMem_RawFree(ptr)",
    "PyErr_NoMemory": "declare ptr @PyErr_NoMemory()",
}
MAX_THREAD_STACK_FRAME = 128 * 1024  # bytes: a quarter of a macOS thread's stack
HEAP_STACK_MARGIN = 64 * 1024  # bytes below the frame, for signal handlers and the C library's fmodf
# A spill slot has at most 64 bytes and as much padding, and needs a store instruction of at least 4 bytes.
MAX_SPILL_BYTES_PER_CODE_BYTE = 32
MAX_ELEMENT_SIZE = 8  # bytes, of a double or an i64
FUNCTION_HEADER = re.compile(r"(?P<signature>.*) \{\n(?P<allocas>(?:.* = alloca .*\n)*)")

# With a negative count, @blocks returns its stack pointer: llvmlite has no interface for a function's frame size.
STACK_POINTER_QUERY = """\
%is_query = icmp slt i64 %count, 0
br i1 %is_query, label %query, label %body
query:
%stack_pointer = call ptr @llvm.stacksave.p0()
%stack_address = ptrtoint ptr %stack_pointer to i64
ret i64 %stack_address
body:
"""

# The dynamic alloca has two more effects. It makes LLVM address this function's variables from the frame pointer, so
# they survive the stack switch; and on Windows it commits the thread stack's pages, which @blocks does not probe.
CALL_BLOCKS = f"""\
%frame_size = load i64, ptr @frame_size
%is_large = icmp ugt i64 %frame_size, {MAX_THREAD_STACK_FRAME}
%local_size = select i1 %is_large, i64 0, i64 %frame_size
%local_buffer = alloca i8, i64 %local_size
br i1 %is_large, label %allocate, label %run
allocate:
%heap_size = add i64 %frame_size, {HEAP_STACK_MARGIN}
%heap_buffer = call ptr @PyMem_RawMalloc(i64 %heap_size)
%is_null = icmp eq ptr %heap_buffer, null
br i1 %is_null, label %fail, label %run
fail:
%error = call ptr @PyErr_NoMemory()
ret ptr %error
run:
%buffer = phi ptr [%local_buffer, %start], [%heap_buffer, %allocate]
%buffer_size = phi i64 [%local_size, %start], [%heap_size, %allocate]
%buffer_end = getelementptr i8, ptr %buffer, i64 %buffer_size
%stack_top = call ptr @llvm.ptrmask.p0.i64(ptr %buffer_end, i64 -{CACHE_LINE})
%thread = call ptr @PyEval_SaveThread()
%caller_stack = call ptr @llvm.stacksave.p0()
call void @llvm.stackrestore.p0(ptr %stack_top)
%returned = call i64 @blocks({{arguments}})
call void @llvm.stackrestore.p0(ptr %caller_stack)
call void @PyEval_RestoreThread(ptr %thread)
br i1 %is_large, label %free, label %finish
free:
call void @PyMem_RawFree(ptr %buffer)
br label %finish
finish:"""


class _MethodDefinition(ctypes.Structure):
    """PyMethodDef."""

    _fields_ = (("name", ctypes.c_char_p), ("code", ctypes.c_void_p), ("flags", ctypes.c_int), ("doc", ctypes.c_char_p))


_create_builtin = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)(
    ("PyCFunction_NewEx", ctypes.pythonapi)
)


def add_entry_points(module_text: str, array_count: int) -> str:
    """Return `module_text`, which defines @blocks, with the functions @kernel and @measure_frame added."""
    # Windows' stack probe assumes the thread's stack, and would overflow it when @blocks runs on the heap.
    header = rf'\g<signature> "no-stack-arg-probe" {{\n\g<allocas>{STACK_POINTER_QUERY}'
    lines = [FUNCTION_HEADER.sub(header, module_text, count=1), "@frame_size = global i64 0"]
    lines += PYTHON_FUNCTIONS.values()
    lines += _emit_kernel(array_count)
    lines += _emit_measure_frame(array_count)
    return "\n".join(lines)


def _emit_kernel(array_count: int) -> list[str]:
    """Emit a built-in that takes a tuple of arrays, and calls @blocks with the block count and the arrays' addresses.

    A call through ctypes would take longer than a step of an env.
    """
    lines = ["define ptr @kernel(ptr %self, ptr %arrays) nounwind {", "start:"]
    for index in range(array_count):
        lines += _emit_pointer_load(f"%array{index}", "%arrays", ITEMS_OFFSET + index * POINTER_SIZE)
        lines += _emit_pointer_load(f"%data{index}", f"%array{index}", DATA_OFFSET)
    addresses = "".join(f", ptr %data{index}" for index in range(array_count))
    return [
        *lines,
        *_emit_pointer_load("%shape", "%array0", SHAPE_OFFSET),
        "%count = load i64, ptr %shape",
        CALL_BLOCKS.format(arguments=f"i64 %count{addresses}"),
        *_emit_return("%returned"),
    ]


def _emit_measure_frame(array_count: int) -> list[str]:
    """Emit a built-in that ignores its argument, and returns the frame size of @blocks in bytes."""
    return [
        "define ptr @measure_frame(ptr %self, ptr %unused) nounwind {",
        "start:",
        CALL_BLOCKS.format(arguments="i64 -1" + ", ptr null" * array_count),
        "%top_address = ptrtoint ptr %stack_top to i64",
        "%measured_size = sub i64 %top_address, %returned",
        *_emit_return("%measured_size"),
    ]


def _emit_pointer_load(name: str, base: str, offset: int) -> list[str]:
    return [f"{name}.at = getelementptr i8, ptr {base}, i64 {offset}", f"{name} = load ptr, ptr {name}.at"]


def _emit_return(integer: str) -> list[str]:
    return [f"%result = call ptr @PyLong_FromLongLong(i64 {integer})", "ret ptr %result", "}"]


def create_kernel(engine: Any, module_text: str, code_size: int) -> Kernel:
    """Return @kernel of the execution `engine`, which holds `code_size` bytes compiled from `module_text`."""
    frame_size = ctypes.c_int64.from_address(engine.get_global_value_address("frame_size"))
    # The prologue may write to its frame, so the measurement runs on a stack that is certain to be large enough.
    frame_size.value = _estimate_max_alloca_size(module_text) + MAX_SPILL_BYTES_PER_CODE_BYTE * code_size
    frame_size.value = _wrap_function(engine, "measure_frame")(())
    return _wrap_function(engine, "kernel")


def _estimate_max_alloca_size(module_text: str) -> int:
    header = FUNCTION_HEADER.match(module_text)
    assert header
    allocas = header["allocas"].splitlines()
    element_count = 0
    for alloca in allocas:
        dimensions = re.findall(r"(\d+) x", alloca)
        element_count += math.prod(map(int, dimensions))
    return MAX_ELEMENT_SIZE * element_count + CACHE_LINE * len(allocas)


def _wrap_function(engine: Any, name: str) -> Kernel:
    definition = _MethodDefinition(name.encode(), engine.get_function_address(name), METH_O)
    # The function's `self` keeps its code and its definition alive.
    return _create_builtin(ctypes.addressof(definition), (engine, definition), None)  # type: ignore[no-any-return]
