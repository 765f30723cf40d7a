"""The agents' positions over time, extracted from a recording."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..evaluation.results import Recording, Result
from .tables import flatten_columns

PLOTTED_INFO_KEYS = ("agent_x", "position", "return", "distance", "error")  # in order of preference
TABULATED_INFO_KEYS = ("agent_x", "object_x", "position", "target", "distance", "return")


class Trajectory(NamedTuple):
    """The coordinates of one episode's curve: its path in the plane, or a quantity against time."""

    x: np.ndarray  # (steps, agents) in the plane; (steps,) against time
    y: np.ndarray  # (steps, agents)
    x_label: str
    y_label: str


class TimeSeries(NamedTuple):
    label: str
    values: np.ndarray  # (individuals, trials, steps, series)


def get_positions(info: Mapping[str, np.ndarray]) -> np.ndarray | None:
    """Return the coordinates of all agents, concatenated on the last axis, or None if `info` has no position."""
    positions = info.get("agent_x", info.get("position"))
    if positions is None:
        return None
    return positions.reshape(*info["error"].shape, -1)


def get_planar_points(recording: Recording, info_key: str) -> np.ndarray | None:
    """Return x and y of `recording.info[info_key]`, with shape (individuals, trials, steps, points, 2).

    Return None if that key is missing, or if its values are not 2-D or 3-D points.
    """
    values = recording.info.get(info_key)
    if values is None:
        return None
    step_shape = values.shape[3:]
    if not step_shape or step_shape[-1] not in (2, 3):
        return None
    return values[..., :2].reshape(*recording.info["error"].shape, -1, 2)


def get_planar_paths(recording: Recording) -> np.ndarray | None:
    """Return the agents' paths, as `get_planar_points` does, or None if they do not move in a plane."""
    if "agent_x" in recording.info:
        return None
    return get_planar_points(recording, "position")


def get_time_series(recording: Recording) -> TimeSeries:
    """Return the first of `PLOTTED_INFO_KEYS` that `recording` has: the position, or else a score."""
    info_key = next(key for key in PLOTTED_INFO_KEYS if key in recording.info)
    label = "position" if info_key == "agent_x" else info_key
    return TimeSeries(label, recording.info[info_key].reshape(*recording.step.shape, -1))


def get_trajectory(recording: Recording, individual: int, trial: int) -> Trajectory:
    """Return the curve of one episode: its path if the agents move in a plane, and otherwise its time series."""
    paths = get_planar_paths(recording)
    if paths is not None:
        path = paths[individual, trial]
        return Trajectory(path[..., 0], path[..., 1], "x", "y")
    series = get_time_series(recording)
    return Trajectory(recording.step[individual, trial], series.values[individual, trial], "step", series.label)


def tabulate_trajectories(result: Result, labels: Sequence[str] = ()) -> pd.DataFrame:
    """Return a row for each recorded step of `result`. With `labels`, the column "agent" names the individual."""
    recording = result.get_recording()
    is_new_step = np.diff(recording.step, prepend=-1) > 0  # an episode that ends early repeats its last step
    individuals, trials, _ = np.nonzero(is_new_step)
    columns = {"agent": np.array(labels)[individuals]} if labels else {}
    columns["trial"] = trials
    columns["step"] = recording.step[is_new_step]
    info_keys = [key for key in TABULATED_INFO_KEYS if key in recording.info] or ["error"]
    for key in info_keys:
        columns[key] = recording.info[key][is_new_step]
    return flatten_columns(columns)
