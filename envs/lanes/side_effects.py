"""Rejects the Python behaviour that a trace cannot record: changes to outer state, and caught tracing errors.

A traced function runs once for each branch, whatever the number of steps, iterations or lanes. Any effect that it
has, other than its result, is therefore wrong.
"""

import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import FrozenInstanceError
from functools import partial
from pathlib import Path
from sys import monitoring
from types import CodeType, FrameType
from typing import Any, NoReturn

import numpy as np

from ..checks import TaskError
from . import pytree
from .snapshot import ABSENT, PACKAGE_NAME, Snapshot, Watch, is_library_module
from .values import Lanes

TOOL_IDS = (4, 3, 5, 2, 1, 0)  # of sys.monitoring; the first two are not reserved for any type of tool

_CAUGHT_ERRORS: ContextVar[list[tuple[BaseException, str]]] = ContextVar("errors in a user's lane method, with lines")


class SideEffectError(TaskError):
    """A traced function has a side effect. The message starts with the line that causes it."""


class _ExceptionMonitor:
    """Records the tracing errors that reach a handler in a user's code, while any thread traces such code."""

    def __init__(self) -> None:
        self._active_count = 0
        self._tool_id = TOOL_IDS[0]
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        with self._lock:
            if not self._active_count:
                self._tool_id = next(tool_id for tool_id in TOOL_IDS if monitoring.get_tool(tool_id) is None)
                monitoring.use_tool_id(self._tool_id, PACKAGE_NAME)
                monitoring.register_callback(self._tool_id, monitoring.events.EXCEPTION_HANDLED, self._record_error)
                monitoring.set_events(self._tool_id, monitoring.events.EXCEPTION_HANDLED)
            self._active_count += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._active_count -= 1
            if not self._active_count:
                monitoring.free_tool_id(self._tool_id)

    @staticmethod
    def _record_error(_code: CodeType, _offset: int, error: BaseException) -> None:
        caught_errors = _CAUGHT_ERRORS.get(None)
        if caught_errors is not None and _is_user_frame(sys._getframe(1)) and _is_caused_by_lanes(error):
            caught_errors.append((error, _locate_error(error)))


_monitor = _ExceptionMonitor()


def _is_user_frame(frame: FrameType) -> bool:
    if frame.f_code.co_name == "__setattr__" and frame.f_code.co_filename == "<string>":  # of a frozen dataclass
        return False
    return not is_library_module(frame.f_globals.get("__name__"))


def _is_caused_by_lanes(error: BaseException | None) -> bool:
    """Whether the operation that raised `error` might have succeeded on a float."""
    if error is None:
        return False
    is_about_lanes = isinstance(error, TypeError | AttributeError | ValueError) and any(
        word in str(error) for word in ("Lanes", "ufunc", "dtype('O')", "with a sequence")
    )
    return isinstance(error, TaskError) or is_about_lanes or _is_caused_by_lanes(error.__cause__)


def _format_location(code: CodeType, line_number: int) -> str:
    return f"line {line_number} of {Path(code.co_filename).name}"


def _locate_error(error: BaseException) -> str:
    """Return the innermost line of a user's code in the traceback of `error`."""
    locations = [
        _format_location(frame.f_code, line_number)
        for frame, line_number in traceback.walk_tb(error.__traceback__)
        if _is_user_frame(frame)
    ]
    return locations[-1] if locations else "an unknown line"


def _get_function(function: Any) -> Any:
    while isinstance(function, partial):
        function = function.func
    return getattr(function, "__func__", function)


@contextmanager
def refuse_caught_errors() -> Iterator[None]:
    """Enable the checks of a user's lane method, and raise on exit if it caught an error that lanes caused."""
    caught_errors: list[tuple[BaseException, str]] = []
    token = _CAUGHT_ERRORS.set(caught_errors)
    try:
        with _monitor:
            yield
    finally:
        _CAUGHT_ERRORS.reset(token)
    if caught_errors:
        error, location = caught_errors[0]
        raise SideEffectError(f"{location}: an exception handler hides this error: {error}") from error


def guard_method[Result](
    method: Callable[..., Result], may_change_state: bool, has_ranges: bool
) -> Callable[..., Result]:
    """Wrap `method` to raise SideEffectError if it changes an outer object, or its state unless `may_change_state`.

    With `has_ranges`, the task's cached properties may depend on lanes, and so are computed anew in each branch.
    """
    remedy = "it runs only to be compiled, so keep the value in the state that `move` returns"
    guarded = _guard_function(method, "a lane method", remedy, discards_cache=has_ranges)
    if may_change_state:
        return guarded

    def call_method(state: Any, *arguments: Any) -> Result:
        if not (containers := _list_containers(state)):
            return guarded(state, *arguments)
        snapshot = Snapshot("its state", containers)
        result = guarded(state, *arguments)
        if snapshot.find_change():
            _raise_side_effect(snapshot, partial(method, state, *arguments), "a lane method", remedy)
        return result

    return call_method


def refuse_changes(lane_methods: tuple[Callable[..., Any], ...], call: Callable[[], Any]) -> None:
    """Raise SideEffectError if `call`, which starts episodes, changes an object that `lane_methods` can read."""
    snapshot = Snapshot("a lane method", lane_methods)
    call()
    if snapshot.find_change():
        remedy = "lane methods would read one value in all trials, so put it in the state that `start` returns"
        _raise_side_effect(snapshot, call, "`choose`, `accept` and `start`", remedy)


def _list_containers(state: Any) -> tuple[Any, ...]:
    """Return the outermost lists, dicts and arrays of `state`, without the tuples around them."""
    if isinstance(state, tuple):
        return tuple(container for child in state for container in _list_containers(child))
    return (state,) if isinstance(state, list | dict | np.ndarray) else ()


def is_user_body(body: Callable[..., Any]) -> bool:
    """Whether `body`, of `repeat` or `if_any`, is a user's function called within a user's lane method."""
    module_name = getattr(_get_function(body), "__module__", None) or ""
    return _CAUGHT_ERRORS.get(None) is not None and module_name.partition(".")[0] != PACKAGE_NAME


@contextmanager
def guard_body(body: Callable[..., Any], state: Any, construct_name: str) -> Iterator[Callable[..., Any]]:
    """Yield `body`, which raises SideEffectError if it changes outer state. Its last argument is a copy of `state`."""
    if not is_user_body(body):
        yield body
        return
    subject = f"the body of {construct_name}"
    guarded = _guard_function(
        body,
        subject,
        "it is traced once for all iterations and lanes, so pass the value in its state",
        discards_cache=True,
    )
    stale_leaves: list[tuple[Any, Any]] = []

    def call_body(*arguments: Any) -> Any:
        state_copy = arguments[-1]
        entries = list(zip(_list_entries(state), _list_entries(state_copy), strict=True))
        old_values = [container[key] for _, (container, key) in entries]
        result = guarded(*arguments)
        for (original, (container, key)), old_value in zip(entries, old_values, strict=True):
            if _get_entry(container, key) is not old_value:
                stale_leaves.append(original)
        return result

    try:
        yield call_body
    except Exception as error:  # the loop or branch is only partly emitted, so no handler may resume the trace
        _CAUGHT_ERRORS.get().append((error, _locate_error(error)))
        raise
    for container, key in stale_leaves:
        container[key] = pytree.map_leaves(lambda _: Lanes(_StaleName(subject)), container[key])


def _list_entries(state: Any) -> Iterator[tuple[Any, Any]]:
    """Yield (container, key) for each entry of the lists, dicts and object arrays in `state`."""
    for container in _list_containers(state):
        if isinstance(container, np.ndarray):
            keys: Any = np.ndindex(container.shape) if container.dtype == object else ()
        else:
            keys = container if isinstance(container, dict) else range(len(container))
        for key in keys:
            yield container, key
            yield from _list_entries(container[key])


def _get_entry(container: Any, key: Any) -> Any:
    try:
        return container[key]
    except LookupError:
        return ABSENT


class _StaleName(str):
    """Names a value that a body changed in place in its copy of the state. To use the original is an error."""

    __slots__ = ()

    def __format__(self, _: str) -> str:
        raise TaskError(f"{self!s} changed this value in a copy of its state: use the state that it returns")


def _guard_function[Result](
    function: Callable[..., Result], subject: str, remedy: str, discards_cache: bool
) -> Callable[..., Result]:
    snapshot = Snapshot("the function", function)

    def call_function(*arguments: Any) -> Result:
        original_arguments = pytree.copy_tree(arguments)
        try:
            result = function(*arguments)
        except FrozenInstanceError as error:
            raise SideEffectError(f"{_locate_error(error)}: {subject} {error}; {remedy}") from error
        if discards_cache:
            snapshot.discard_cached_properties()
        if snapshot.find_change():
            _raise_side_effect(snapshot, partial(function, *original_arguments), subject, remedy)
        return result

    return call_function


def _raise_side_effect(snapshot: Snapshot, call: Callable[[], Any], subject: str, remedy: str) -> NoReturn:
    """Undo the change, or the next trace would miss an assignment of the same value; then raise with its line."""
    watch = snapshot.find_change()
    assert watch
    snapshot.restore()
    location = _locate_change(watch._replace(contents=watch.read()), call)
    snapshot.restore()
    raise SideEffectError(f"{location}: {subject} cannot change {watch.label}; {remedy}")


def _locate_change(watch: Watch, call: Callable[[], Any]) -> str:
    """Run `call` line by line, and return the last line of a user's code that starts before `watch` changes."""
    location = "an unknown line"
    is_located = False

    def trace_line(frame: FrameType, event: str, _: Any) -> Any:
        nonlocal location, is_located
        if is_located or not _is_user_frame(frame):
            return None
        is_located = watch.has_changed()
        caller = frame.f_back if event == "return" and frame.f_back and _is_user_frame(frame.f_back) else frame
        if not is_located and event != "call":
            location = _format_location(caller.f_code, caller.f_lineno)
        return trace_line

    previous_tracer = sys.gettrace()
    sys.settrace(trace_line)
    try:
        with suppress(Exception):  # an iterator cannot be restored, and may be exhausted
            call()
    finally:
        sys.settrace(previous_tracer)
    return location
