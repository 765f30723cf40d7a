"""Loops and branches on lanes."""

from collections.abc import Callable, Iterable
from typing import Any

from ..checks import TaskError
from . import pytree
from .ir_builder import BOOL, BUILDER, INT32
from .side_effects import guard_body, is_user_body
from .values import UNBOUNDED, Bounds, Lanes, Real, convert, format_operand, infer_dtype, merge_bounds, where

MAX_PATHS = 256  # execution paths through the Python branches of one function
TOO_MANY_PATHS_MESSAGE = (
    f"its if, while, and, or, in, min and max create more than {MAX_PATHS} execution paths, "
    "each of which must be compiled: write where(condition, a, b), & and |, np.minimum and np.maximum, "
    "vector([x, y]) for np.array, and repeat for a loop"
)


def emit_any_lane(condition: Real) -> str:
    """Return the name of a scalar i1 that is true if `condition` is true in any lane."""
    builder = BUILDER.get()
    mask_type = f"i{builder.width}"
    mask = builder.emit_pure(
        f"bitcast {builder.get_vector_type(BOOL)} {format_operand(condition, BOOL)} to {mask_type}"
    )
    return builder.emit_pure(f"icmp ne {mask_type} {mask}, 0")


def broadcast_index(index: str) -> Lanes:
    """Return int32 lanes that all hold `index`, the name of a loop's scalar i64 index."""
    builder = BUILDER.get()
    vector_type = builder.get_vector_type(INT32)
    truncated = builder.emit_pure(f"trunc i64 {index} to i32")
    first_lane = builder.emit_pure(f"insertelement {vector_type} poison, i32 {truncated}, i32 0")
    splat = f"shufflevector {vector_type} {first_lane}, {vector_type} poison, {vector_type} zeroinitializer"
    return Lanes(builder.emit_pure(splat), INT32)


def ceil_divide_step(index: str, stride: int) -> str:
    """Return the name of the i64 `ceil((index + 1) / stride)`, where `index` names a loop's scalar i64 index.

    This is the 1-based number of the group of `stride` iterations that iteration `index` belongs to.
    """
    builder = BUILDER.get()
    dividend = builder.emit_pure(f"add i64 {index}, {stride}")
    return builder.emit_pure(f"udiv i64 {dividend}, {stride}")


class _StateVariables:
    """Stack variables, one for each leaf, that carry a state across the basic blocks of a branch or a loop."""

    def __init__(self, state: Any) -> None:
        builder = BUILDER.get()
        self._builder = builder
        self._template = pytree.copy_tree(state)
        self._dtypes = [infer_dtype(leaf) for leaf in pytree.leaves(state)]
        self._addresses = [builder.emit_alloca(builder.get_vector_type(dtype)) for dtype in self._dtypes]
        self.store_state(state)

    def store_state(self, state: Any) -> None:
        leaves = pytree.leaves(state)
        if len(leaves) != len(self._addresses):
            raise TaskError(
                "the body of a loop or a branch must return a state of the same size: "
                f"it received {len(self._addresses)} numbers, but returned {len(leaves)}"
            )
        for address, dtype, leaf in zip(self._addresses, self._dtypes, leaves, strict=True):
            operand = format_operand(leaf, dtype)
            self._builder.lines.append(f"store {self._builder.get_vector_type(dtype)} {operand}, ptr {address}")

    def load_state(self, leaf_bounds: Iterable[Bounds] = ()) -> Any:
        """Load the state. Its leaves get `leaf_bounds`, in order, and are otherwise unbounded."""
        bounds_iterator = iter(leaf_bounds)
        leaves = []
        for address, dtype in zip(self._addresses, self._dtypes, strict=True):
            name = self._builder.emit_impure(f"load {self._builder.get_vector_type(dtype)}, ptr {address}")
            leaves.append(Lanes(name, dtype, bounds=next(bounds_iterator, UNBOUNDED)))
        return pytree.unflatten(self._template, leaves)


def emit_loop[State](
    count: int | str,
    body: Callable[[str, State], State],
    state: State,
    should_continue: Callable[[State], Real] | None = None,
) -> State:
    """Emit a do-while loop of `state = body(index, state)`, which always runs at least once.

    Args:
        count: The maximum number of iterations: a constant, or the name of an i64.
        body: Takes the name of the i64 index and the state, and returns the next state.
        state: The initial state, a pytree.
        should_continue: Takes the state after an iteration. The loop exits early once it is false in every lane.

    Returns:
        The state after the last iteration.
    """
    builder = BUILDER.get()
    variables = _StateVariables(state)
    index_address = builder.emit_alloca("i64")
    header_label = builder.create_name()
    exit_label = builder.create_name()
    builder.lines.append(f"store i64 0, ptr {index_address}")
    with builder.open_loop(header_label), builder.open_basic_block(header_label):
        index = builder.emit_impure(f"load i64, ptr {index_address}")
        builder.loop_indices.append(index)
        next_state = body(index, variables.load_state())
        variables.store_state(next_state)
        next_index = builder.emit_pure(f"add i64 {builder.loop_indices.pop()}, 1")
        continues = builder.emit_pure(f"icmp slt i64 {next_index}, {count}")
        if should_continue:
            continues = builder.emit_pure(f"and i1 {continues}, {emit_any_lane(should_continue(next_state))}")
        builder.lines.append(f"store i64 {next_index}, ptr {index_address}")
        builder.lines.append(f"br i1 {continues}, label {header_label}, label {exit_label}")
    builder.emit_label(exit_label)
    return variables.load_state()  # type: ignore[no-any-return]


def repeat[State](count: int, body: Callable[[Real, State], State], state: State) -> State:
    """Run `state = body(index, state)` for each index in `range(count)`, as a loop that is not unrolled.

    Args:
        count: The number of iterations, a Python int.
        body: Takes the index and the state, and returns the next state, of the same structure. It must have no side
            effects: whatever it updates belongs in `state`.
        state: The initial state: a number, or nested tuples, lists, dicts and vectors of numbers.

    Returns:
        The state after the last iteration.

    Raises:
        InputError: If `body` changes an outer object, or returns a state of another size.
    """
    indices = range(count)
    if BUILDER.get(None) is None or not indices:
        for index in indices:
            state = body(index, state)
        return state
    with guard_body(body, state, "repeat") as guarded_body:

        def trace_iteration(index_name: str, current_state: State) -> Any:
            return trace_all_branches(guarded_body, convert(broadcast_index(index_name)), current_state)

        return emit_loop(len(indices), trace_iteration, state)


def if_any[State](condition: Real, body: Callable[[State], State], state: State) -> State:
    """Compute `body(state) if condition else state`, as a branch that is skipped if `condition` is true in no lane.

    Args:
        condition: Whether to apply `body`, in each episode.
        body: Takes the state, and returns a new state of the same structure. It must have no side effects: whatever it
            updates belongs in `state`.
        state: A number, or nested tuples, lists, dicts and vectors of numbers.

    Returns:
        The result of `body` where `condition` is true, and `state` elsewhere.

    Raises:
        InputError: If `body` changes an outer object, or returns a state of another size.
    """
    if not isinstance(condition, Lanes):
        return body(state) if condition else state
    with guard_body(body, state, "if_any") as guarded_body:
        result = emit_branch(emit_any_lane(condition), guarded_body, state)
        # This package's bodies leave the inactive lanes unchanged themselves, which saves the select instructions.
        if is_user_body(body) and BUILDER.get().width > 1:
            return select_tree(condition, result, state)
        return result


def emit_branch[State](scalar_condition: str, body: Callable[[State], State], state: State) -> State:
    """Emit `body(state) if scalar_condition else state`, where `scalar_condition` names an i1 that all lanes share."""
    builder = BUILDER.get()
    variables = _StateVariables(state)
    body_label = builder.create_name()
    exit_label = builder.create_name()
    builder.lines.append(f"br i1 {scalar_condition}, label {body_label}, label {exit_label}")
    with builder.open_basic_block(body_label):
        next_state = trace_all_branches(body, state)
        variables.store_state(next_state)
        builder.lines.append(f"br label {exit_label}")
    builder.emit_label(exit_label)
    leaf_bounds = map(merge_bounds, pytree.leaves(state), pytree.leaves(next_state), strict=True)
    return variables.load_state(leaf_bounds)  # type: ignore[no-any-return]


def select_tree[State](condition: Any, then: State, otherwise: State) -> State:
    """Apply `where` to each pair of leaves of the pytrees `then` and `otherwise`."""
    false_leaves = pytree.get_matching_leaves(then, otherwise)
    if false_leaves is None:
        raise TaskError("every branch of an `if` must return a result, and all results must have the same shape")
    leaf_pairs = zip(pytree.leaves(then), false_leaves, strict=True)
    return pytree.unflatten(then, [where(condition, true_leaf, false_leaf) for true_leaf, false_leaf in leaf_pairs])


class _BranchPath:
    """One execution path through a function's Python branches.

    Attributes:
        conditions: The distinct conditions that the function has tested, in order.
        decisions: The truth value of each condition: first `forced_decisions`, and then always True.
    """

    def __init__(self, forced_decisions: list[bool]) -> None:
        self.conditions: list[Lanes] = []
        self.decisions = list(forced_decisions)

    def resolve_condition(self, condition: Lanes) -> bool:
        """Return the truth value of `condition` on this path. A repeated condition gets the same value."""
        condition_names = [previous.name for previous in self.conditions]
        if condition.name in condition_names:
            return self.decisions[condition_names.index(condition.name)]
        index = len(self.conditions)
        if index == MAX_PATHS:
            raise TaskError(TOO_MANY_PATHS_MESSAGE)
        self.conditions.append(condition)
        if index == len(self.decisions):
            self.decisions.append(True)
        return self.decisions[index]


def trace_all_branches[State](function: Callable[..., State], *arguments: Any) -> State:
    """Return `function(*arguments)`, with support for Python's `if` on lanes.

    `function` is traced once for each execution path, and each lane selects the result of the path that it takes.
    """
    builder = BUILDER.get()
    outer_path = builder.branch_path
    initial_noise_call_count = builder.noise_call_count
    noise_call_counts: list[int] = []  # at the end of each traced path

    def trace_paths(forced_decisions: list[bool]) -> State:
        """Trace every path that starts with `forced_decisions`, and merge the results."""
        if len(noise_call_counts) == MAX_PATHS:
            raise TaskError(TOO_MANY_PATHS_MESSAGE)
        path = _BranchPath(forced_decisions)
        builder.branch_path = path
        builder.noise_call_count = initial_noise_call_count
        result = function(*pytree.copy_tree(arguments))
        noise_call_counts.append(builder.noise_call_count)
        for index in reversed(range(len(forced_decisions), len(path.conditions))):
            false_result = trace_paths([*path.decisions[:index], False])
            result = select_tree(path.conditions[index], result, false_result)
        return result

    try:
        return trace_paths([])
    finally:
        builder.branch_path = outer_path
        builder.noise_call_count = max(noise_call_counts, default=initial_noise_call_count)
