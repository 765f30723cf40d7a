"""Linear decoding of the remaining distance from a blind catcher's neurons: the 1999 paper's closing question."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...envs.figures import Memory
from ..evaluation.evaluator import Evaluator

FOLD_COUNT = 5
MIN_BLIND_TRIALS = 2 * FOLD_COUNT
SAMPLE_COUNT = 30  # time points in each trial, from the onset of blindness to the arrival
RIDGE_SCALE = 1e-4  # an output that varies by less than about this cannot be decoded
ARRIVAL_FRACTION = 0.99  # of the final displacement; beyond it, the agent counts as having stopped

# The feature sets other than single neurons.
WHOLE_CIRCUIT = "whole circuit"
TIME_ALONE = "time alone"  # the steps since the onset of blindness
CLOCK_ALONE = "clock alone"  # the steps since the start; sufficient for an agent that departs at the right step


class MemoryDecoding(NamedTuple):
    """Cross-validated R² of the remaining distance, for each neuron and for the other feature sets."""

    neurons: tuple[str, ...]
    overall_r2: dict[str, float]  # of one readout for the whole blind period
    r2_by_delay: pd.DataFrame  # of a readout for each "delay" after the onset; the neurons and `WHOLE_CIRCUIT`

    @property
    def best_neuron(self) -> str:
        return max(self.neurons, key=lambda name: self.overall_r2[name])


class BlindTrials(NamedTuple):
    """The trials that end with the agent blind."""

    onsets: np.ndarray  # (trials,): the first blind step
    durations: np.ndarray  # (trials,): the steps from the onset to the arrival
    outputs: np.ndarray  # (trials, steps, neurons)
    remaining_distances: np.ndarray  # (trials, steps): to the object's landing position


def compute_cross_validated_r2(features: np.ndarray, targets: np.ndarray) -> float:
    """Return the R² of ridge regression from `features`, of shape (trials, samples, features), to `targets`.

    `targets` has shape (trials, samples). Every prediction is for a held-out trial. Constant targets give NaN.
    """
    feature_count = features.shape[-1]
    predictions = np.empty_like(targets)
    folds = np.arange(len(targets)) % FOLD_COUNT
    for fold in range(FOLD_COUNT):
        is_held_out = folds == fold
        train_features = features[~is_held_out].reshape(-1, feature_count)
        train_targets = targets[~is_held_out].ravel()
        feature_means = train_features.mean(axis=0)
        centred = train_features - feature_means
        covariance = centred.T @ centred / len(centred)
        cross_covariance = centred.T @ train_targets / len(centred)
        weights = np.linalg.solve(covariance + RIDGE_SCALE**2 * np.eye(feature_count), cross_covariance)
        estimates = (features[is_held_out] - feature_means) @ weights + train_targets.mean()
        # Without clipping, one outlying trial could dominate the mean squared error.
        predictions[is_held_out] = estimates.clip(train_targets.min(), train_targets.max())
    if not targets.var():
        return np.nan
    return float(1 - np.mean((predictions - targets) ** 2) / targets.var())


def decode_memory(spec: Memory, evaluator: Evaluator, genome: np.ndarray) -> MemoryDecoding | None:
    """Decode the remaining distance in `spec.trials`. Return None if fewer than `MIN_BLIND_TRIALS` end blind."""
    trials = _record_blind_trials(spec, evaluator, genome)
    if len(trials.onsets) < MIN_BLIND_TRIALS:
        return None
    neurons = evaluator.controller.neurons
    neuron_indices = {name: [index] for index, name in enumerate(neurons)}
    neuron_indices[WHOLE_CIRCUIT] = list(range(len(neurons)))
    fractions = np.linspace(0, 1, SAMPLE_COUNT, endpoint=False)
    trial_delays = (trials.durations[:, None] * fractions).astype(int)
    overall_r2 = _score_readouts(trials, np.arange(len(trial_delays)), trial_delays, neuron_indices)

    # All trials share each delay: at a common fraction of their durations, time itself would predict the distance.
    rows = []
    for delay in np.unique((np.median(trials.durations) * fractions).astype(int)):
        moving_trials = np.flatnonzero(trials.durations >= delay)
        r2 = _score_readouts(trials, moving_trials, np.array([delay]), neuron_indices)
        rows.append({"delay": delay} | {name: r2[name] for name in neuron_indices})
    return MemoryDecoding(neurons, overall_r2, pd.DataFrame(rows))


def _record_blind_trials(spec: Memory, evaluator: Evaluator, genome: np.ndarray) -> BlindTrials:
    recording = evaluator(genome, spec.trials, record=True).get_recording()
    is_blind = recording.info[spec.flag][0]
    trials = np.flatnonzero(is_blind[:, -1])
    onsets = is_blind[trials].argmax(axis=1)
    agent_x = recording.info["agent_x"][0, trials]
    landing_x = recording.info["object_x"][0, trials, -1:]
    has_arrived = np.abs(agent_x) >= ARRIVAL_FRACTION * np.abs(agent_x[:, -1:])
    durations = np.maximum(has_arrived.argmax(axis=1) - onsets, 0)
    return BlindTrials(onsets, durations, recording.activity[0, trials], agent_x - landing_x)


def _score_readouts(
    trials: BlindTrials, trial_indices: np.ndarray, delays: np.ndarray, neuron_indices: Mapping[str, list[int]]
) -> dict[str, float]:
    """Return the R² of each set of `neuron_indices`, and of the two baselines, at `delays` steps after the onsets.

    `delays` broadcasts to (len(trial_indices), samples).
    """
    rows = trial_indices[:, None]
    steps = trials.onsets[rows] + delays
    outputs = trials.outputs[rows, steps].astype(float)
    targets = trials.remaining_distances[rows, steps].astype(float)
    feature_sets = {name: outputs[..., indices] for name, indices in neuron_indices.items()}
    feature_sets[TIME_ALONE] = np.broadcast_to(delays, targets.shape)[..., None]
    feature_sets[CLOCK_ALONE] = steps[..., None]
    return {name: compute_cross_validated_r2(features, targets) for name, features in feature_sets.items()}
