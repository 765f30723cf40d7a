"""The sensors' readings, the neurons' outputs and the task's events in one episode."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...agents.controller import Controller
from ...envs.task import Task
from ..evaluation.results import Recording
from .tables import append_columns


class Traces(NamedTuple):
    steps: np.ndarray  # (steps,)
    sensor_names: tuple[str, ...]
    readings: np.ndarray  # (steps, sensors)
    neuron_names: tuple[str, ...]
    outputs: np.ndarray  # (steps, neurons)
    event_onsets: dict[str, int]  # the first step of each event that occurs


def get_traces(task: Task[Any] | None, controller: Controller, episode: Recording) -> Traces:
    events = task.events(episode.state, episode.observation) if task else {}
    return Traces(
        steps=episode.step,
        sensor_names=controller.input_names,
        readings=episode.observation.reshape(len(episode.step), -1),
        neuron_names=controller.neurons,
        outputs=episode.activity,
        event_onsets={name: int(is_active.argmax()) for name, is_active in events.items() if is_active.any()},
    )


def tabulate_traces(traces: Traces) -> pd.DataFrame:
    """Return the column "step", and a column for each neuron and then for each sensor."""
    table = pd.DataFrame({"step": np.arange(len(traces.steps))})
    names = [*traces.neuron_names, *traces.sensor_names]
    return append_columns(table, names, [*traces.outputs.T, *traces.readings.T])
