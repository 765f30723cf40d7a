"""The information that each sensor, each neuron and the position carry about a feature of the trials, over time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from ...envs.checks import InputError, check_name
from ...envs.core.trials import Trials, select
from ...envs.task import Columns
from ..evaluation.evaluator import Evaluator
from .entropy import Decomposition, Feature, bin_by_quantile
from .tables import deduplicate_names, flatten_columns, get_column_names

DEFAULT_TRIAL_COUNT = 10_000
THIRD_PARTY_TRIAL_COUNT = 1000  # the default in a third-party env
TRIALS_PER_BATCH = 2048
QUANTIZATION_LEVELS = 1000  # over a variable's full range; without quantization, rounding errors would be informative
MAX_RECORDED_VALUES = 5 * 10**8  # trials times time points times variables
POSITION_KEYS = ("agent_x", "position")  # in order of preference


class PairInformation(NamedTuple):
    """Two variables' information, in arrays of shape (times, permutations). `Feature` describes the permutations."""

    decomposition: Decomposition
    transfer_to_second: np.ndarray  # since the previous time point, and so 0 at the first
    transfer_to_first: np.ndarray


@dataclass(frozen=True)
class InformationResults:
    """Information in bits. A chance level is the maximum over the shuffles of the feature."""

    feature: str
    feature_entropy: float
    value_labels: list[str]  # the range of the feature in each of its bins
    trial_count: int
    variable_names: list[str]
    ranking: list[int]  # indices of the variables, by descending mean of `bits`
    steps: np.ndarray  # (times,)
    bits: np.ndarray  # (variables, times): the mutual information
    chance_bits: np.ndarray
    specific_bits: np.ndarray  # (variables, times, feature values)
    specific_chance_bits: np.ndarray
    pairs: dict[tuple[str, str], PairInformation]


class _Signals(NamedTuple):
    steps: np.ndarray  # (times,)
    values: np.ndarray  # (times, variables, trials)
    outcomes: pd.DataFrame  # a row for each trial


def measure_information(
    evaluator: Evaluator,
    genome: np.ndarray,
    *,
    feature: str | None,
    trials: Trials | None,
    pairs: Sequence[Sequence[str]],
    bin_count: int,
    interval_count: int,
    seed: int,
) -> InformationResults:
    """Record `genome` at the start and after each of `interval_count` intervals, and measure the information.

    `mincog.information` documents the other parameters.
    """
    adapter = evaluator.adapter
    if trials is None:
        trials = DEFAULT_TRIAL_COUNT if adapter.task else THIRD_PARTY_TRIAL_COUNT
    trials = adapter.resolve_trials(trials, seed, symmetric=False)
    trial_count = len(trials["seed"])
    options = flatten_columns(trials).drop(columns="seed")
    feature = _resolve_feature(feature, evaluator, list(options.columns))
    variable_names = _get_variable_names(evaluator)
    _check_pairs(pairs, variable_names)
    _check_size(trial_count, bin_count, interval_count, len(variable_names))

    signals = _record_signals(evaluator, genome, trials, interval_count)
    feature_table = options if feature in options else signals.outcomes
    feature_bins, value_labels = _discretize_feature(feature_table[feature].to_numpy(), bin_count)
    if len(value_labels) < 2:
        raise InputError(
            f"feature {feature!r} has the same value in nearly all trials, so it has no information to measure; "
            "choose another feature or other trials"
        )
    target = Feature(feature_bins, seed)
    signal_bins = _discretize_signals(signals.values, bin_count)
    # Shape (permutations, variables, times, feature values).
    specific_bits = np.stack([target.compute_specific_information(variables) for variables in signal_bins], axis=2)
    mutual_bits = specific_bits @ target.probabilities
    ranking = np.argsort(-mutual_bits[0].mean(axis=1), kind="stable").tolist()

    if not pairs:
        pairs = _get_default_pairs([variable_names[index] for index in ranking], evaluator.controller.neurons)
    bins_by_name = dict(zip(variable_names, signal_bins.swapaxes(0, 1), strict=True))
    pair_information = {
        (first, second): _measure_pair(target, bins_by_name[first], bins_by_name[second]) for first, second in pairs
    }
    return InformationResults(
        feature=feature,
        feature_entropy=float(stats.entropy(target.probabilities, base=2)),
        value_labels=value_labels,
        trial_count=trial_count,
        variable_names=variable_names,
        ranking=ranking,
        steps=signals.steps,
        bits=mutual_bits[0],
        chance_bits=mutual_bits[1:].max(axis=0),
        specific_bits=specific_bits[0],
        specific_chance_bits=specific_bits[1:].max(axis=0),
        pairs=pair_information,
    )


def _resolve_feature(feature: str | None, evaluator: Evaluator, option_names: list[str]) -> str:
    """Validate `feature`. The default is the first option, or the env's metric if there are no options."""
    if not feature:
        feature = option_names[0] if option_names else evaluator.adapter.metric.name
    valid_names = list(option_names)
    for name, shape in evaluator.adapter.outcome_shapes.items():
        valid_names += get_column_names(name, shape)
    check_name(feature, valid_names, "option or outcome")
    return feature


def _check_pairs(pairs: Sequence[Sequence[str]], variable_names: list[str]) -> None:
    for pair in pairs:
        if isinstance(pair, str) or len(pair) != 2:
            raise InputError(f"each of pairs must be two names, not {pair!r}")
        for name in pair:
            check_name(name, variable_names, "sensor, neuron or position")


def _check_size(trial_count: int, bin_count: int, interval_count: int, variable_count: int) -> None:
    if trial_count < bin_count**2:
        raise InputError(
            f"bins={bin_count} needs at least {bin_count**2} trials, not {trial_count}; thousands are better"
        )
    value_count = trial_count * (interval_count + 1) * variable_count
    if value_count > MAX_RECORDED_VALUES:
        raise InputError(
            f"{trial_count:,} trials with moments={interval_count} and {variable_count} variables would record "
            f"{value_count:,} values, but the maximum is {MAX_RECORDED_VALUES:,}"
        )


def _get_position_key(evaluator: Evaluator) -> str | None:
    return next((key for key in POSITION_KEYS if key in evaluator.adapter.outcome_shapes), None)


def _get_variable_names(evaluator: Evaluator) -> list[str]:
    """Return the names of the sensors, the neurons and the position's coordinates, in the order of `_Signals`."""
    names = [*evaluator.controller.input_names, *evaluator.controller.neurons]
    if position_key := _get_position_key(evaluator):
        names += get_column_names(position_key, evaluator.adapter.outcome_shapes[position_key])
    return deduplicate_names(names)


def _record_signals(evaluator: Evaluator, genome: np.ndarray, trials: Columns, interval_count: int) -> _Signals:
    """Record the sensors, neurons and position at the ends of `interval_count` intervals, in batches of trials."""
    max_steps = evaluator.adapter.max_steps
    stride = math.ceil(max_steps / interval_count)
    position_key = _get_position_key(evaluator)
    batch_values = []
    batch_outcomes = []
    for offset in range(0, len(trials["seed"]), TRIALS_PER_BATCH):
        batch = select(trials, slice(offset, offset + TRIALS_PER_BATCH))
        result = evaluator(genome, batch, record=True, stride=stride)
        recording = result.get_recording()
        signals = [recording.observation, recording.activity]
        if position_key:
            signals.append(recording.info[position_key])
        _, trial_count, time_count = recording.step.shape
        flat_signals = [signal[0].reshape(trial_count, time_count, -1) for signal in signals if signal.size]
        batch_values.append(np.concatenate(flat_signals, axis=-1, dtype=np.float32).transpose(1, 2, 0))
        batch_outcomes.append(flatten_columns(select(result.outcomes, 0)))

    # A third-party env is recorded only until the batch's last episode ends, so shorter batches repeat their last row.
    time_indices = np.arange(max(map(len, batch_values)))
    values = np.concatenate([batch.take(time_indices, axis=0, mode="clip") for batch in batch_values], axis=-1)
    if not np.isfinite(values).all():
        raise InputError("the agent's sensors or neurons are not always finite, so their information is undefined")
    steps = np.minimum(time_indices * stride, max_steps)
    return _Signals(steps, values, pd.concat(batch_outcomes, ignore_index=True))


def _discretize_feature(values: np.ndarray, bin_count: int) -> tuple[np.ndarray, list[str]]:
    """Return each trial's bin index, and a label with the range of `values` in each non-empty bin."""
    _, levels = np.unique(values, return_inverse=True)
    bin_indices = bin_by_quantile(levels[None], bin_count)[0]
    value_format = "{:.3g}" if values.dtype.kind == "f" else "{}"
    labels = []
    for bin_index in np.unique(bin_indices):
        bin_values = np.unique(values[bin_indices == bin_index])
        minimum = value_format.format(bin_values[0])
        maximum = value_format.format(bin_values[-1])
        labels.append(minimum if minimum == maximum else f"{minimum} to {maximum}")
    return bin_indices, labels


def _discretize_signals(values: np.ndarray, bin_count: int) -> np.ndarray:
    """Return the bin indices of `values`, of shape (times, variables, trials). Each time point has separate bins."""
    ranges = np.ptp(values, axis=(0, 2))[:, None]
    scales = QUANTIZATION_LEVELS / np.where(ranges > 0, ranges, 1)
    bin_indices = np.empty(values.shape, np.int16)
    for time_index, variables in enumerate(values):
        # Levels are relative to the first trial's value, so that no level boundary splits a nearly constant variable.
        relative_levels = np.rint((variables - variables[:, :1]) * scales).astype(int)
        bin_indices[time_index] = bin_by_quantile(relative_levels + QUANTIZATION_LEVELS, bin_count)
    return bin_indices


def _get_default_pairs(ranked_names: list[str], neurons: Sequence[str]) -> list[list[str]]:
    """Return one pair: the two most informative neurons, or variables if there are no neurons. Or else no pair."""
    candidates = [name for name in ranked_names if name in neurons] if neurons else ranked_names
    return [candidates[:2]] if len(candidates) >= 2 else []


def _measure_pair(target: Feature, first: np.ndarray, second: np.ndarray) -> PairInformation:
    """Measure the variables `first` and `second`, which have shape (times, trials)."""
    decompositions = np.array(list(map(target.decompose_information, first, second, strict=True)))
    return PairInformation(
        decomposition=Decomposition(*decompositions.swapaxes(0, 1)),
        transfer_to_second=_measure_transfer(target, source=first, receiver=second),
        transfer_to_first=_measure_transfer(target, source=second, receiver=first),
    )


def _measure_transfer(target: Feature, source: np.ndarray, receiver: np.ndarray) -> np.ndarray:
    transfers = [
        target.compute_transfer(source[time_index - 1], receiver[time_index - 1], receiver[time_index])
        for time_index in range(1, len(source))
    ]
    return np.pad(transfers, ((1, 0), (0, 0)))


def tabulate_mutual_information(results: InformationResults) -> pd.DataFrame:
    """Return a row for each variable and time point."""
    table = _tabulate_product(variable=results.variable_names, step=results.steps)
    return table.assign(bits=results.bits.ravel(), chance=results.chance_bits.ravel())


def tabulate_specific_information(results: InformationResults) -> pd.DataFrame:
    """Return a row for each variable, time point and feature value."""
    table = _tabulate_product(variable=results.variable_names, step=results.steps, value=results.value_labels)
    return table.assign(bits=results.specific_bits.ravel(), chance=results.specific_chance_bits.ravel())


def _tabulate_product(**factors: list[str] | np.ndarray) -> pd.DataFrame:
    """Return the Cartesian product of `factors`, with a column for each. The last one varies fastest."""
    return pd.MultiIndex.from_product(list(factors.values()), names=list(factors)).to_frame(index=False)


def tabulate_pair_information(results: InformationResults) -> pd.DataFrame:
    """Return a row for each pair and time point, with every term and its chance level."""
    tables = []
    for (first, second), pair in results.pairs.items():
        table = pd.DataFrame({"first": first, "second": second, "step": results.steps})
        transfers = {"transfer_to_second": pair.transfer_to_second, "transfer_to_first": pair.transfer_to_first}
        for name, bits in (pair.decomposition._asdict() | transfers).items():
            table[name] = bits[:, 0]
            table[f"{name}_chance"] = bits[:, 1:].max(axis=1)
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def tabulate_top_variables(results: InformationResults, max_count: int) -> pd.DataFrame:
    """Return the mean and peak information of the `max_count` most informative variables."""
    indices = results.ranking[:max_count]
    bits = results.bits[indices]
    return pd.DataFrame(
        {
            "variable": [results.variable_names[index] for index in indices],
            "mean_bits": bits.mean(axis=1),
            "most_bits": bits.max(axis=1),
            "at_step": results.steps[bits.argmax(axis=1)],
            "chance": results.chance_bits[indices].max(axis=1),
        }
    )
