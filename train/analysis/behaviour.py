"""An agent's final positions and its feet's contacts with the ground."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...envs.figures import FinalPositions, Footfalls
from ...envs.task import Task
from ..evaluation.evaluator import Evaluator
from ..evaluation.results import Recording
from .tables import append_columns

TARGET_POSITION_COUNT = 221
MAX_FOOTFALL_STEPS = 200


class FootContacts(NamedTuple):
    seconds: np.ndarray  # (steps,)
    is_touching: np.ndarray  # (steps, feet); the feet of all agents
    labels: list[str]  # of the feet, in a figure
    column_names: list[str]  # of the feet, in a table


def compute_final_positions(
    spec: FinalPositions, evaluator: Evaluator, genomes: Mapping[str, np.ndarray]
) -> pd.DataFrame:
    """Return evenly spaced target positions as "desired", and a column with the final `agent_x` of each genome."""
    targets = np.linspace(-spec.limit, spec.limit, TARGET_POSITION_COUNT)
    result = evaluator(list(genomes.values()), {spec.option: targets})
    return append_columns(pd.DataFrame({"desired": targets}), list(genomes), result.outcomes["agent_x"])


def get_foot_contacts(spec: Footfalls, task: Task[Any], episode: Recording) -> FootContacts:
    """Return which feet touch the ground in the first `MAX_FOOTFALL_STEPS` steps of `episode`."""
    sensor_names = [sensor.name for sensor in task.sensors]
    sensor_indices = [sensor_names.index(name) for name in spec.sensors.values()]
    readings = episode.observation[:MAX_FOOTFALL_STEPS, ..., sensor_indices]
    step_count = len(readings)
    prefixes = [f"{name}." for name in task.agent_names] or [""]
    # Without its prefix, "touch_seconds" would collide with the time column.
    foot_names = [name if name == "touch_seconds" else name.removeprefix("touch_") for name in spec.sensors.values()]
    return FootContacts(
        seconds=np.arange(step_count) * spec.seconds_per_step * task.frame_skip,
        is_touching=readings.reshape(step_count, -1) > 0,
        labels=[prefix + label for prefix in prefixes for label in spec.sensors],
        column_names=[prefix + name for prefix in prefixes for name in foot_names],
    )


def tabulate_foot_contacts(contacts: FootContacts) -> pd.DataFrame:
    """Return the time, and a column for each foot that is 1 while it touches the ground."""
    table = pd.DataFrame({"seconds": contacts.seconds})
    return append_columns(table, contacts.column_names, contacts.is_touching.T.astype(int))
