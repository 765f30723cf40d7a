"""The memory layout of a kernel's arrays, and the loads and stores that access them.

Episodes are grouped into blocks, with one episode for each lane.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .ir_builder import BOOL, BUILDER, FLOAT32, FLOAT64, INT8, DType
from .values import Lanes, Real, format_operand

CACHE_LINE = 64  # bytes
FLOAT32_SIZE = 4  # bytes
STORAGE_DTYPES: dict[str, DType] = {"float32": FLOAT32, "float64": FLOAT64, "bool": INT8}  # by NumPy's dtype name


class Layout(NamedTuple):
    """Describes one of a kernel's arrays, which has `field_count` numbers of the NumPy `dtype` for each episode."""

    field_count: int
    dtype: str = "float32"


def to_blocks(table: np.ndarray, width: int) -> np.ndarray:
    """Convert `table` from (episodes, fields) to aligned (blocks, fields, width). Padding repeats the last episode."""
    episode_count, field_count = table.shape
    block_count = (episode_count + width - 1) // width
    if not field_count:
        return allocate_blocks(block_count, 0, width)
    if padding_count := block_count * width - episode_count:
        table = np.concatenate([table, table[-1:].repeat(padding_count, axis=0)])
    blocks = allocate_blocks(block_count, field_count, width)
    blocks[:] = table.reshape(block_count, width, field_count).transpose(0, 2, 1)
    return blocks


def from_blocks(blocks: np.ndarray, episode_count: int) -> np.ndarray:
    """Convert `blocks` from (blocks, fields, width) to (episode_count, fields), without the padding."""
    block_count, field_count, width = blocks.shape
    return blocks.transpose(0, 2, 1).reshape(block_count * width, field_count)[:episode_count]


def allocate_blocks(*shape: int) -> np.ndarray:
    """Return an uninitialized float32 array of `shape`, aligned to a cache line."""
    byte_count = FLOAT32_SIZE * math.prod(shape)
    if not byte_count:  # a rollout has several such arrays, and aligning one takes microseconds
        return np.empty(shape, np.float32)
    buffer = np.empty(byte_count + CACHE_LINE, np.uint8)
    offset = -buffer.ctypes.data % CACHE_LINE
    return buffer[offset : offset + byte_count].view(np.float32).reshape(shape)


class Block:
    """One block of an array, as a kernel sees it. Its methods emit loads and stores.

    `load` and `store` treat the memory as (fields, lanes), which is faster. `load_rows` and `store_rows` treat it as
    (lanes, fields), which is the layout of users' observations and actions.

    Attributes:
        pointer: The name of the block's address.
        field_count: The number of fields for each episode.
        dtype: The element type in memory.
        builder: The IR builder of the kernel.
        width: The number of lanes.
    """

    def __init__(self, pointer: str, field_count: int, dtype: DType = FLOAT32) -> None:
        self.pointer = pointer
        self.field_count = field_count
        self.dtype = dtype
        self.builder = BUILDER.get()
        self.width = self.builder.width

    def get_sub_block(self, index: int | str, field_count: int) -> Block:
        """Return the sub-block of `field_count` fields that starts at field `index * field_count`.

        `index` is a constant, or the name of an i64.
        """
        offset = self.builder.emit_pure(f"mul i64 {index}, {field_count * self.width}")
        return Block(self._emit_address(offset), field_count, self.dtype)

    def load(self) -> list[Any]:
        """Return the lanes of each field."""
        return [Lanes(self._emit_load(field * self.width, self.width)) for field in range(self.field_count)]

    def store(self, values: Sequence[Real]) -> None:
        """Store one of `values` in each field."""
        for field, value in zip(range(self.field_count), values, strict=True):
            self._emit_store(field * self.width, self._format_stored_value(value), self.width)

    def load_flag(self) -> Lanes:
        """Return the first field of a bool array as a condition."""
        flag_bytes = self._emit_load(0, self.width)
        source_type = self.builder.get_vector_type(self.dtype)
        return Lanes(
            self.builder.emit_pure(f"trunc {source_type} {flag_bytes} to {self.builder.get_vector_type(BOOL)}"), BOOL
        )

    def load_rows(self) -> list[Any]:
        """Return the lanes of each field, from memory that has a row for each lane."""
        element_count = self.field_count * self.width
        rows = self._emit_load(0, element_count)
        columns = []
        for field in range(self.field_count):
            element_indices = range(field, element_count, self.field_count)
            columns.append(Lanes(self._emit_shuffle(rows, rows, element_indices, element_count)))
        return columns

    def store_rows(self, values: Sequence[Real]) -> None:
        """Store one of `values` in each field, in memory that has a row for each lane."""
        if self.field_count == 1:
            self.store(values)
            return
        for first_field in range(0, self.field_count, self.width):
            columns = [self._format_stored_value(value) for value in values[first_field : first_field + self.width]]
            transposed = self._transpose_vectors(columns)
            for lane in range(self.width):
                vector_index, start = divmod(lane * len(transposed), self.width)
                source = transposed[vector_index]
                row = self._emit_shuffle(source, source, range(start, start + len(columns)), self.width)
                self._emit_store(lane * self.field_count + first_field, row, len(columns))

    def _format_stored_value(self, value: Real) -> str:
        """Return `value` as an operand of the block's dtype."""
        if self.dtype == STORAGE_DTYPES["bool"]:
            condition = f"{self.builder.get_vector_type(BOOL)} {format_operand(value, BOOL)}"
            return self.builder.emit_pure(f"zext {condition} to {self.builder.get_vector_type(self.dtype)}")
        rounded = Lanes(format_operand(value, FLOAT32))  # even for a float64 array
        return format_operand(rounded, self.dtype)

    def _transpose_vectors(self, vectors: list[str]) -> list[str]:
        """Pad `vectors` to a count of 2^n, and make each lane's values contiguous with n perfect shuffles."""
        round_count = (len(vectors) - 1).bit_length()
        padding = vectors[:1] * (2**round_count - len(vectors))
        vectors = vectors + padding
        interleaved_indices = [lane + offset for lane in range(self.width) for offset in (0, self.width)]
        low_mask = interleaved_indices[: self.width]
        high_mask = interleaved_indices[self.width :]
        for _ in range(round_count):
            middle = len(vectors) // 2
            shuffled = []
            for first, second in zip(vectors[:middle], vectors[middle:], strict=True):
                shuffled.append(self._emit_shuffle(first, second, low_mask, self.width))
                shuffled.append(self._emit_shuffle(first, second, high_mask, self.width))
            vectors = shuffled
        return vectors

    def _emit_shuffle(self, first: str, second: str, indices: Sequence[int], operand_length: int) -> str:
        """Select the elements at `indices` from the concatenation of the vectors `first` and `second`."""
        operand_type = f"<{operand_length} x {self.dtype}>"
        mask_elements = ", ".join(f"i32 {index}" for index in indices)
        mask = f"<{len(indices)} x i32> <{mask_elements}>"
        return self.builder.emit_pure(f"shufflevector {operand_type} {first}, {operand_type} {second}, {mask}")

    def _emit_address(self, element_offset: int | str) -> str:
        return self.builder.emit_pure(f"getelementptr {self.dtype}, ptr {self.pointer}, i64 {element_offset}")

    def _emit_load(self, element_offset: int, element_count: int) -> str:
        address = self._emit_address(element_offset)
        return self.builder.emit_impure(f"load <{element_count} x {self.dtype}>, ptr {address}, align 1")

    def _emit_store(self, element_offset: int, operand: str, element_count: int) -> None:
        address = self._emit_address(element_offset)
        self.builder.lines.append(f"store <{element_count} x {self.dtype}> {operand}, ptr {address}, align 1")
