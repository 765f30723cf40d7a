"""Sampling and validation of trials. A trial is the options, ranged arguments and seed that determine an episode."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..checks import InputError, TaskError, check_name, check_number
from ..noise import SEED_COUNT, hash_to_uniform, mix_bits
from ..task import Columns, Option, Task
from .arguments import Range, bind_arguments, get_ranges
from .trace_errors import explain_array_errors

# A trial is computed from a row of uniform samples: the first four for `Task.choose`, one for the seed, any others for
# `Task.choose`, and one for each ranged argument. So a task that increases `chance_count` keeps its earlier trials.
SEED_COLUMN = 4
BASE_SAMPLE_COUNT = 5
MAX_TRIALS = 1_000_000
MAX_RESAMPLING_ATTEMPTS = 10_000  # for one trial, until `Task.accept` accepts it
SEED_RANGE = Range(0, SEED_COUNT - 1, is_integer=True)  # of the trial's noise and of a circuit's initial state
FLOAT32_TOLERANCE = 1e-6  # relative to an option's limit; admits values that have been rounded to float32

type Trials = str | int | Sequence[Mapping[str, Any]] | Mapping[str, Any]
"""A trial set's name, a number of random trials, a list of `reset` options, or an array for each option."""


class SampledTrials(dict[str, np.ndarray]):
    """Trials that the task has sampled. `resolve` skips their validation, which would slow a small generation."""


def get_sample_count(task: Task[Any]) -> int:
    """Return the number of uniform samples that one trial of `task` needs."""
    return max(BASE_SAMPLE_COUNT, task.chance_count + 1) + len(get_ranges(task))


def convert_to_seeds(uniform_samples: np.ndarray) -> np.ndarray:
    """Return the trial seed of each row of `uniform_samples`: an integer-valued float in [0, SEED_COUNT)."""
    return np.asarray(np.floor(uniform_samples[:, SEED_COLUMN] * SEED_COUNT))


def sample_trials(
    task: Task[Any], uniform_samples: np.ndarray, fixed_options: Mapping[str, Any] | None = None, spread: float = 1
) -> Columns:
    """Return the options, seed and ranged arguments of one trial for each row of `uniform_samples`.

    Args:
        task: The task.
        uniform_samples: Shape (trials, `get_sample_count(task)`), in [0, 1).
        fixed_options: Values that replace the sampled ones: one for all trials, or one for each.
        spread: The fraction of [0, 1) that the first column covers. Rejected trials are resampled over the same.
    """
    overrides = {name: _check_option(task, name, value) for name, value in (fixed_options or {}).items()}
    seed_and_arguments = {"seed": convert_to_seeds(uniform_samples)}
    for index, (name, value_range) in enumerate(get_ranges(task).items(), start=1):
        seed_and_arguments[name] = value_range.interpolate(uniform_samples[:, -index])
    seed_and_arguments = _apply_overrides(seed_and_arguments, overrides)

    task_samples = uniform_samples[:, :SEED_COLUMN]
    if task.chance_count != SEED_COLUMN:
        task_samples = np.hstack([task_samples, uniform_samples[:, BASE_SAMPLE_COUNT:]])[:, : task.chance_count]
    options = _choose_options(bind_arguments(task, seed_and_arguments), task_samples)
    trials = _apply_overrides(options, overrides) | seed_and_arguments
    are_all_options_fixed = overrides.keys() >= (task.options or options).keys()
    if type(task).accept is Task.accept or are_all_options_fixed:
        return trials

    # Rejection sampling. The new samples are a hash of the row's seed, and so do not depend on the other rows.
    trials = {name: np.array(column) for name, column in trials.items()}  # writable copies
    hash_keys = mix_bits(convert_to_seeds(uniform_samples).astype(np.uint32))
    pending_rows = np.arange(len(uniform_samples))
    for attempt in range(MAX_RESAMPLING_ATTEMPTS):
        pending_rows = _find_rejected_rows(task, trials, pending_rows)
        if not len(pending_rows):
            return trials
        new_samples = hash_to_uniform(hash_keys[pending_rows] + np.uint32(attempt), task.chance_count)
        bound_task = bind_arguments(task, select(seed_and_arguments, pending_rows))
        for name, column in _choose_options(bound_task, _apply_spread(new_samples, spread)).items():
            if name not in overrides:
                trials[name] = trials[name].astype(np.result_type(trials[name], column), copy=False)
                trials[name][pending_rows] = column
    hint = "; give every option to bypass `accept`" if overrides else ""
    raise InputError(f"{type(task).__name__}.accept rejected a trial {MAX_RESAMPLING_ATTEMPTS:,} times in a row{hint}")


def _find_rejected_rows(task: Task[Any], trials: Columns, rows: np.ndarray) -> np.ndarray:
    """Return the indices among `rows` of the trials that `task.accept` rejects."""
    candidates = select(trials, rows)
    with explain_array_errors(task, "accept"):
        is_accepted = bind_arguments(task, candidates).accept(candidates)
    if is_accepted is not True and np.shape(is_accepted) != rows.shape:
        raise TaskError(
            f"{type(task).__name__}.accept must return a boolean for each trial, not shape {np.shape(is_accepted)}"
        )
    return np.asarray(rows[~np.broadcast_to(is_accepted, rows.shape).astype(bool)])


def _choose_options(task: Task[Any], uniform_samples: np.ndarray) -> Columns:
    """Call `task.choose` on `uniform_samples` of shape (trials, chance_count), and validate its result."""
    task_name = type(task).__name__
    trial_count, sample_count = uniform_samples.shape
    try:
        with explain_array_errors(task, "choose"):
            options = {name: np.asarray(column) for name, column in task.choose(uniform_samples).items()}
    except IndexError as error:
        raise TaskError(
            f"{task_name}.choose: {error}; for more than {sample_count} random numbers, set chance_count"
        ) from error
    if missing_names := task.options.keys() - options.keys():
        raise TaskError(f"{task_name}.choose must return every key of `options`, but omits {min(missing_names)!r}")
    for name, column in options.items():
        if column.shape[:1] != (trial_count,):
            raise TaskError(
                f"{task_name}.choose must return {name} with a row for each trial, not shape {column.shape}"
            )
    return options


def _apply_overrides(trials: Columns, overrides: Columns) -> Columns:
    """Replace columns of `trials` in place with `overrides`, broadcast to all rows, and return `trials`."""
    for name in trials.keys() & overrides.keys():
        shape = trials[name].shape
        values = overrides[name]
        if values.shape not in (shape, shape[1:]):
            raise InputError(f"option {name} needs shape {shape[1:]} for each trial, not {values.shape}")
        trials[name] = np.broadcast_to(values, shape)
    return trials


def broadcast_options(task: Task[Any], options: Mapping[str, Any], trial_count: int) -> Columns:
    """Validate `options`, each one value for all trials or one for each, and return them with `trial_count` rows."""
    overrides = {name: _check_option(task, name, value) for name, value in options.items()}
    placeholders = {name: np.empty((trial_count, *_get_option_shape(task, name))) for name in overrides}
    return _apply_overrides(placeholders, overrides)


def _get_option_shape(task: Task[Any], name: str) -> tuple[int, ...]:
    """Return the shape of `name` in one trial. The seed and ranged arguments are scalars."""
    return task.options.get(name, Option()).shape


def _check_option(task: Task[Any], name: str, value: Any) -> np.ndarray:
    """Validate `value` for the option, ranged argument or seed `name`, and return it as an array."""
    ranges = {"seed": SEED_RANGE} | get_ranges(task)
    check_name(name, [*task.options, *ranges], "option")
    values = np.asarray(value)
    value_text = repr(value) if values.size <= 2 else "the values given"
    if name in ranges:
        _check_values_in_range(name, ranges[name], values, value_text)
        return values
    option = task.options[name]
    if option.names:
        for unique_value in np.unique(values).tolist():
            check_name(unique_value, option.names, name)
    elif option.switch:
        if values.dtype.kind not in "biuf" or not np.isin(values, (0, 1)).all():
            raise InputError(f"option {name} must be true or false, not {value_text}")
    else:
        _check_numeric_option(name, option, values, value_text)
    return values


def _check_values_in_range(name: str, value_range: Range, values: np.ndarray, value_text: str) -> None:
    low, high, is_integer = value_range
    is_in_range = values.dtype.kind in "iuf" and np.all((low <= values) & (values <= high))
    if not is_in_range or (is_integer and np.any(values % 1)):
        qualifier = "whole and " if is_integer else ""
        raise InputError(f"option {name} must be {qualifier}from {low:.8g} to {high:.8g}, not {value_text}")


def _check_numeric_option(name: str, option: Option, values: np.ndarray, value_text: str) -> None:
    high = option.limit
    low = -high if option.least is None else option.least
    if values.dtype.kind in "iuf":
        tolerance = high * FLOAT32_TOLERANCE
        invalid_values = values[~((low - tolerance <= values) & (values <= high + tolerance))]
        if not len(invalid_values):
            return
        if values.size > 2:
            value_text = f"{invalid_values[0]:g}"
    expected = f"within ±{high:g}" if option.least is None else f"from {low:g} to {high:g}"
    if option.shape:
        expected = f"{option.shape[0]} numbers {expected}"
    raise InputError(f"option {name} must be {expected}, not {value_text}")


def _apply_spread(uniform_samples: np.ndarray, spread: float) -> np.ndarray:
    """Scale the first column of `uniform_samples` in place by `spread` about 0.5, and return the array."""
    uniform_samples[:, :1] = 0.5 + spread * (uniform_samples[:, :1] - 0.5)
    return uniform_samples


def sample_latin_hypercube(
    trial_count: int, seed: int, sample_count: int = BASE_SAMPLE_COUNT, spread: float = 1.0
) -> np.ndarray:
    """Return stratified uniform samples of shape (trial_count, sample_count).

    The first column covers only the fraction `spread` of [0, 1), centred on 0.5.
    """
    rng = np.random.default_rng(check_seed(seed))

    def sample_columns(column_count: int) -> np.ndarray:
        strata = rng.permuted(np.arange(trial_count)[None].repeat(column_count, axis=0), axis=1).T
        return np.asarray((strata + rng.random(strata.shape)) / trial_count)

    samples = sample_columns(BASE_SAMPLE_COUNT)  # sampled separately, so they do not depend on `sample_count`
    if sample_count > BASE_SAMPLE_COUNT:
        samples = np.hstack([samples, sample_columns(sample_count - BASE_SAMPLE_COUNT)])
    return _apply_spread(samples, spread)


def get_fixed_samples(set_name: str, trial_count: int, sample_count: int = BASE_SAMPLE_COUNT) -> np.ndarray:
    """Return uniform samples of shape (trial_count, sample_count), seeded by `set_name` alone.

    The first column is stratified, in shuffled order.
    """
    samples = hash_to_uniform(np.arange(trial_count) + zlib.crc32(set_name.encode()) // 2, sample_count + 1)
    strata = samples[:, BASE_SAMPLE_COUNT].argsort(kind="stable")  # this extra column serves only to shuffle
    samples[:, 0] = (strata + samples[:, 0]) / max(trial_count, 1)
    return np.delete(samples, BASE_SAMPLE_COUNT, axis=1)


def check_count(trial_count: Any) -> int:
    return check_number("the number of trials", trial_count, 1, MAX_TRIALS, int)


def check_seed(seed: Any) -> int:
    return check_number("seed", seed, 0, 2**128, int)


def resolve(task: Task[Any], trials: Any, seed: int = 0, symmetric: bool = False) -> Columns:
    """Return every option of `trials`, which may have any form of `Trials`.

    `seed` determines the unspecified options. `symmetric` is passed to `Task.trial_sets`.
    """
    sample_count = get_sample_count(task)
    if isinstance(trials, SampledTrials):
        return trials
    if isinstance(trials, str):
        if trials in ("test", "validation"):
            return sample_trials(task, get_fixed_samples(trials, task.test_trials, sample_count))
        trial_sets = task.trial_sets(symmetric)
        check_name(trials, ["test", "validation", *trial_sets], "set of trials")
        return resolve(task, trial_sets[trials], seed)
    if isinstance(trials, Mapping):
        row_counts = [
            len(value) for name, value in trials.items() if np.ndim(value) > len(_get_option_shape(task, name))
        ]
        trial_count = check_count(max(row_counts, default=1 if trials else 0))
        return sample_trials(task, sample_latin_hypercube(trial_count, seed, sample_count), trials)
    if isinstance(trials, Sequence):
        if not all(isinstance(options, Mapping) for options in trials):
            raise InputError(f"a list of trials must hold a dict of options for each: {', '.join(task.options)}")
        trial_count = check_count(len(trials))
        return sample_listed_trials(task, sample_latin_hypercube(trial_count, seed, sample_count), trials)
    return sample_trials(task, sample_latin_hypercube(check_count(trials), seed, sample_count))


def sample_listed_trials(
    task: Task[Any], uniform_samples: np.ndarray, options_by_trial: Sequence[Mapping[str, Any]]
) -> Columns:
    """Like `sample_trials`, but with a separate dict of fixed options for each trial."""
    single_trials = [
        sample_trials(task, row[None], options) for row, options in zip(uniform_samples, options_by_trial, strict=True)
    ]
    return {name: np.concatenate([trial[name] for trial in single_trials]) for name in single_trials[0]}


def select(trials: Columns, rows: Any) -> Columns:
    """Return the subset of `trials` at the NumPy index `rows`."""
    return {name: column[rows] for name, column in trials.items()}
