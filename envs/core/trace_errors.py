"""Converts errors in a task's methods to a one-line `TaskError` that states the location and the remedy."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from .. import noise
from ..checks import TaskError
from ..lanes.side_effects import SideEffectError
from ..task import Task
from .arguments import get_ranges

# An error's location is the innermost traceback frame outside these directories.
LIBRARY_DIRECTORIES = (str(Path(__file__).parents[1] / "lanes"), str(Path(np.__file__).parent))


@contextmanager
def explain_lane_errors(task: Task[Any], method_name: str) -> Iterator[None]:
    """Raise `TaskError` if the method `method_name` has a side effect, or uses an operation that lanes lack."""
    try:
        yield
    except SideEffectError as error:
        raise TaskError(f"{type(task).__name__}.{method_name}, {error}") from error
    except TypeError as error:
        message = str(error)
        if not isinstance(error, TaskError):
            if "ufunc" not in message:
                raise
            message += "; for an array of lanes, write mincog.envs.lanes.vector([x, y])"
        if get_ranges(task):
            message += f" (a range is lanes too: {', '.join(get_ranges(task))})"
        frames = traceback.extract_tb(error.__traceback__)
        task_frames = [frame for frame in frames if not frame.filename.startswith(LIBRARY_DIRECTORIES)]
        location = f"line {task_frames[-1].lineno} of {Path(task_frames[-1].filename).name}"
        raise TaskError(f"{type(task).__name__}.{method_name}, {location}: {message}") from error


@contextmanager
def explain_array_errors(task: Task[Any], method_name: str) -> Iterator[None]:
    """Raise `TaskError` if the method `method_name`, which gets arrays of trials, branches on one or uses `noise`."""
    try:
        with noise.forbid_sampling():
            yield
    except ValueError as error:
        if "truth value of an array" not in str(error):
            raise
        raise TaskError(
            f"{type(task).__name__}.{method_name} operates on arrays of trials: "
            "for `if` and `and`, write np.where and &"
        ) from error
