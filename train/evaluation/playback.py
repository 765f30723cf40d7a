"""Records the signals that `play_back` interventions take from their donor trials."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ...agents.controller import Controller
from ...agents.intervention_schedule import InterventionSchedule
from .results import Recording

type DonorRecorder = Callable[[np.ndarray, dict[str, Any]], Recording]
"""Records one genome without interventions, in the trial that has some options."""


def add_playback_signals(
    schedule: InterventionSchedule,
    controller: Controller,
    genomes: np.ndarray,
    step_count: int,
    record_donor: DonorRecorder,
) -> InterventionSchedule:
    """Return `schedule`, which has a row for each of `genomes`, with `step_count` steps of its playback signals."""
    element_names = (*controller.input_names, *controller.neurons)
    columns = schedule.playback_columns
    signals = np.zeros((len(genomes), step_count, len(columns)), np.float32)
    traces_by_episode: dict[tuple[bytes, str], np.ndarray] = {}
    for (row, signal_index), donor in np.ndenumerate(schedule.donors[:, columns]):
        if donor is None:
            continue
        episode_key = (genomes[row].tobytes(), repr(donor))
        if episode_key not in traces_by_episode:
            traces_by_episode[episode_key] = _stack_traces(record_donor(genomes[row], donor))
        element = schedule.slots[columns[signal_index]].element
        trace = traces_by_episode[episode_key][:, element_names.index(element)]
        signals[row, :, signal_index] = trace.take(range(step_count), mode="clip")
    return replace(schedule, playback_signals=signals)


def _stack_traces(recording: Recording) -> np.ndarray:
    """Return the readings before each step and the neuron states after it, with shape (steps, sensors + neurons)."""
    readings = recording.observation[0, 0].reshape(recording.step.shape[-1], -1)
    return np.hstack([readings[:-1], recording.neuron_state[0, 0, 1:]])
