"""Task construction from env arguments. A numeric argument may be a range, from which each trial samples a value.

The task then holds the midpoint of the range, and `bind_arguments` creates copies that hold the episodes' values.
"""

import inspect
from collections.abc import Mapping
from dataclasses import Field, fields
from itertools import product
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from gymnasium.envs.registration import load_env_creator

from ..checks import InputError, TaskError, UnknownArgument, format_suggestion
from ..inheritance import resolve_fields
from ..task import Task

RANGES_ATTRIBUTE = "_mincog_ranges"  # the attribute in which a task stores its ranges
SPACE_ATTRIBUTES = ("sensors", "motors", "agent_names", "discrete_actions")  # they define the Gymnasium spaces


class Range(NamedTuple):
    """The closed interval of a ranged argument."""

    low: float
    high: float
    is_integer: bool = False

    def interpolate(self, uniform_samples: np.ndarray) -> np.ndarray:
        """Map `uniform_samples` in [0, 1] to values that are uniform over the range."""
        if self.is_integer:
            value_count = self.high - self.low + 1
            return np.asarray(np.floor(self.low + uniform_samples * value_count).clip(max=self.high), int)
        return np.asarray(self.low + uniform_samples * (self.high - self.low))

    @property
    def midpoint(self) -> float:
        """The midpoint, rounded down in an integer range."""
        return (self.low + self.high) // 2 if self.is_integer else (self.low + self.high) / 2


def make_task(task: str | type[Task[Any]], **arguments: Any) -> Task[Any]:
    """Instantiate `task`, a class or "module:Class". A (low, high) pair in `arguments` becomes a range."""
    task_class: type[Task[Any]] = load_env_creator(task) if isinstance(task, str) else task  # type: ignore[assignment]
    _check_required_members(task_class)
    resolve_fields(task_class)
    fields_by_name = {field.name: field for field in fields(task_class)}
    bounds_by_name = {}
    for name, value in arguments.items():
        if name not in fields_by_name:
            raise UnknownArgument(
                f"the env got an unexpected keyword argument {name!r}; {format_suggestion(name, fields_by_name)}"
            )
        if isinstance(value, list | tuple | np.ndarray) and _get_field_type(fields_by_name[name]) in (int, float):
            bounds_by_name[name] = value
    if not bounds_by_name:
        return task_class(**arguments)

    for name, bounds in bounds_by_name.items():
        _check_bounds(name, bounds)
    # The task's constructor validates the bounds, and converts them to the types of their fields.
    low_task = task_class(**arguments | {name: bounds[0] for name, bounds in bounds_by_name.items()})
    high_task = task_class(**arguments | {name: bounds[1] for name, bounds in bounds_by_name.items()})
    ranges = {}
    for name in sorted(bounds_by_name):
        is_integer = _get_field_type(fields_by_name[name]) is int
        ranges[name] = Range(getattr(low_task, name), getattr(high_task, name), is_integer)

    midpoints: dict[str, Any] = {name: value_range.midpoint for name, value_range in ranges.items()}
    midpoint_arguments = arguments | midpoints
    for name in ranges:
        _check_range_is_supported(
            name,
            low_task=task_class(**midpoint_arguments | {name: getattr(low_task, name)}),
            high_task=task_class(**midpoint_arguments | {name: getattr(high_task, name)}),
        )
    midpoint_task = task_class(**midpoint_arguments)
    vars(midpoint_task)[RANGES_ATTRIBUTE] = ranges
    return midpoint_task


def _check_required_members(task_class: Any) -> None:
    if not (inspect.isclass(task_class) and issubclass(task_class, Task)):
        raise TaskError(f"task must be a subclass of mincog.Task, not {task_class!r}")
    missing_names = sorted(task_class.__abstractmethods__)
    if not hasattr(task_class, "motors"):
        missing_names.append("motors")
    if missing_names:
        raise TaskError(f"{task_class.__name__} must define {', '.join(missing_names)}")


def _get_field_type(field: Field[Any]) -> Any:
    if "rule" in field.metadata:
        return field.metadata["rule"].value_type
    types_by_annotation: dict[Any, type] = {"int": int, "float": float}  # an annotation may be a string
    return types_by_annotation.get(field.type, field.type)


def _check_bounds(name: str, bounds: Any) -> None:
    is_numeric_pair = np.shape(bounds) == (2,) and all(isinstance(bound, Real) for bound in bounds)
    if not (is_numeric_pair and bounds[0] <= bounds[1]):
        raise InputError(f"a range of {name} must be two numbers, the lower first, not {bounds!r}")


def _check_range_is_supported(name: str, low_task: Task[Any], high_task: Task[Any]) -> None:
    """Raise `InputError` unless the argument `name` can vary by trial. The two tasks hold its two bounds."""
    if name in low_task.options or name == "seed":
        raise InputError(f"{name} cannot be a range, because it is also a trial option")
    stored_names = vars(low_task).keys() | {field.name for field in fields(low_task)}  # a field may be a slot
    derived_names = [
        attribute
        for attribute in stored_names - {name}
        if not _are_equal(getattr(low_task, attribute, None), getattr(high_task, attribute, None))
    ]
    if any(getattr(low_task, attribute) != getattr(high_task, attribute) for attribute in SPACE_ATTRIBUTES):
        raise InputError(f"{name} cannot be a range, because it shapes the observation or the action space")
    if derived_names:
        raise InputError(
            f"{name} cannot be a range, because the derived attribute {derived_names[0]} is stored when the task is "
            "constructed; use a property"
        )


def _are_equal(first: Any, second: Any) -> bool:
    return bool(np.array_equal(first, second) if isinstance(first, np.ndarray) else first == second)


def get_ranges(task: Task[Any]) -> dict[str, Range]:
    """Return the ranged arguments of `task`, sorted by name."""
    return getattr(task, RANGES_ATTRIBUTE, {})


def bind_arguments[AnyTask: Task[Any]](task: AnyTask, values: Mapping[str, Any], steps: Any = None) -> AnyTask:
    """Return a copy of `task` that holds some episodes' values of its ranged arguments.

    Args:
        task: The task. It is returned itself if it has no ranges.
        values: Lanes, arrays or floats, by argument name. Other keys are ignored.
        steps: If not None, the precomputed value of the copy's `steps`. The task's property may need Python numbers,
            and so cannot be evaluated on lanes or arrays.
    """
    ranges = get_ranges(task)
    if not ranges:
        return task
    task_class = type(task)
    if steps is not None:  # an instance attribute cannot override a property, but a subclass can
        task_class = type(task_class.__name__, (task_class,), {"steps": steps})
    bound_task = _copy_task(task, task_class)
    for name in ranges.keys() & values.keys():
        object.__setattr__(bound_task, name, values[name])  # the field may be a slot, and the dataclass is frozen
    return bound_task


def _copy_task[AnyTask: Task[Any]](task: AnyTask, copy_class: type[AnyTask]) -> AnyTask:
    """Return a shallow copy of `task` as an instance of `copy_class`, without the values of cached properties."""
    task_copy = object.__new__(copy_class)  # `__post_init__` would reject lanes, and need not run again
    for name, value in vars(task).items():
        is_cached_property = hasattr(getattr(type(task), name, None), "attrname")
        if not is_cached_property:
            vars(task_copy)[name] = value
    match object.__getstate__(task):
        case (_, dict(slot_values)):  # as with @dataclass(slots=True)
            for name, value in slot_values.items():
                object.__setattr__(task_copy, name, value)
    return task_copy


def compute_step_bounds(task: Task[Any]) -> tuple[int, int]:
    """Return the minimum and maximum of `task.steps`, over the midpoint and all combinations of the ranges' bounds."""
    relevant_bounds = {}  # only of the arguments that affect `steps`, since the combinations grow exponentially
    for name, (low, high, _) in get_ranges(task).items():
        if any(bind_arguments(task, {name: bound}).steps != task.steps for bound in (low, high)):
            relevant_bounds[name] = (low, high)
    step_counts = [task.steps]
    for combination in product(*relevant_bounds.values()):
        values = dict(zip(relevant_bounds, combination, strict=True))
        step_counts.append(bind_arguments(task, values).steps)
    return min(step_counts), max(step_counts)
