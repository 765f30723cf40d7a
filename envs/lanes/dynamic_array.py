"""An array in a kernel's stack frame, whose length is known only at run time."""

from collections.abc import Callable
from itertools import compress
from typing import Any

from . import pytree
from .blocks import CACHE_LINE, Block
from .control_flow import emit_branch, emit_loop
from .ir_builder import BUILDER, FLOAT32
from .values import Lanes


class DynamicArray[Row]:
    """A list of up to `capacity` rows, which has the same length in every lane.

    Rows are pytrees of one structure. Only their lanes are stored, so their constant leaves must be equal in all rows.
    """

    def __init__(self, capacity: int) -> None:
        self._builder = BUILDER.get()
        self._capacity = capacity
        self._length_address = self._builder.emit_alloca("i64")
        self._storage: Block | None = None  # allocated by the first `append`, whose row determines the layout
        self._builder.lines.append(f"store i64 0, ptr {self._length_address}")

    def append(self, row: Row) -> None:
        """Append `row`. There is no bounds check: the caller must not exceed the capacity."""
        if not self._storage:
            self._allocate_storage(row)
        length = self._load_length()
        self._get_row_block(length).store(self._get_stored_leaves(row))
        new_length = self._builder.emit_pure(f"add i64 {length}, 1")
        self._builder.lines.append(f"store i64 {new_length}, ptr {self._length_address}")

    def fold[State](self, body: Callable[[Row, State], tuple[Row, State]], state: State) -> State:
        """Run `row, state = body(row, state)` for each row, updating the rows in place, and return the last state."""

        def visit_row(index: str, current_state: State) -> State:
            block = self._get_row_block(index)
            old_leaves = block.load()
            new_row, next_state = body(self._build_row(old_leaves), current_state)
            new_leaves = self._get_stored_leaves(new_row)
            for field, (new_leaf, old_leaf) in enumerate(zip(new_leaves, old_leaves, strict=True)):
                if new_leaf is not old_leaf:
                    block.get_sub_block(field, 1).store([new_leaf])
            return next_state

        length = self._load_length()
        has_rows = self._builder.emit_pure(f"icmp ne i64 {length}, 0")  # `loop` always runs at least once
        return emit_branch(has_rows, lambda initial_state: emit_loop(length, visit_row, initial_state), state)

    def _allocate_storage(self, template: Row) -> None:
        self._template = template
        self._is_leaf_stored = [type(leaf) is Lanes for leaf in pytree.leaves(template)]
        field_count = sum(self._is_leaf_stored)
        array_type = f"[{self._capacity * field_count} x {self._builder.get_vector_type(FLOAT32)}]"
        self._storage = Block(self._builder.emit_alloca(f"{array_type}, align {CACHE_LINE}"), field_count)

    def _load_length(self) -> str:
        return self._builder.emit_impure(f"load i64, ptr {self._length_address}")

    def _get_row_block(self, index: str) -> Block:
        assert self._storage
        return self._storage.get_sub_block(index, self._storage.field_count)

    def _get_stored_leaves(self, row: Row) -> list[Any]:
        return list(compress(pytree.leaves(row), self._is_leaf_stored))

    def _build_row(self, stored_leaves: list[Any]) -> Any:
        """Return the template row with `stored_leaves` in place of its lanes."""
        leaf_iterator = iter(stored_leaves)
        return pytree.map_leaves(lambda leaf: next(leaf_iterator) if type(leaf) is Lanes else leaf, self._template)
