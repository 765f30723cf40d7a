"""Computes a `Result` from the rollouts of some individuals in the same trials."""

import numpy as np

from ...envs.checks import InputError, check_number
from ...envs.core.trials import Trials
from ...envs.task import Columns
from .env_adapter import EnvAdapter
from .objective import Objective
from .results import Recording, Result, count_recorded_steps
from .rollouts import Rollouts, StepLog

MAX_RECORDED_STEPS = 10_000_000  # in one evaluation
MAX_STRIDE = 10**9


def get_set_name(trials: Trials | None) -> str | None:
    """Return the name of `trials`, if they are a named set."""
    return trials if isinstance(trials, str) else None


def check_recording_size(adapter: EnvAdapter, episode_count: int, stride: int) -> int:
    """Return `stride` as an int. Raise InputError if it is invalid, or the recording would be too large."""
    stride = check_number("stride", stride, 1, MAX_STRIDE, int)
    step_count = episode_count * (adapter.max_steps // stride)
    if step_count > MAX_RECORDED_STEPS:
        raise InputError(
            f"at most {MAX_RECORDED_STEPS:,} steps can be recorded at once, not {step_count:,}; choose fewer trials"
        )
    return stride


def build_result(
    adapter: EnvAdapter, objective: Objective, rollouts: Rollouts, trials: Columns, set_name: str | None, stride: int
) -> Result:
    """Return the result of `rollouts`, which has each individual's episodes of `trials` in turn.

    `set_name` is the name of `trials`, if they are a named set, and `stride` is that of the rollouts' log.
    """
    trial_count = len(trials["seed"])
    rollouts = rollouts.reshape(len(rollouts.has_failed) // trial_count, trial_count)
    outcomes = adapter.compute_outcomes(rollouts.final_rows)
    outcomes["error"] = outcomes["error"].astype(float, order="C")  # a mean's rounding depends on the memory layout
    outcomes["error"][rollouts.has_failed] = np.nan
    step_counts = adapter.get_step_counts(rollouts.final_rows)
    errors = adapter.combine_trials(outcomes["error"], set_name)
    trial_objectives = objective.compute_values(outcomes)
    if objective.is_error:
        objectives = errors.copy()
    elif trial_objectives.ndim == 2:
        objectives = adapter.combine_trials(trial_objectives, set_name)
    else:
        objectives = trial_objectives
    return Result(
        error=errors,
        steps=int(step_counts.sum()),
        outcomes=outcomes,
        trials=trials,
        objective=objectives,
        engine=adapter.engine_title,
        recording=_build_recording(adapter, rollouts.log, step_counts, stride) if rollouts.log else None,
        trial_objectives=trial_objectives,
    )


def _build_recording(adapter: EnvAdapter, log: StepLog, step_counts: np.ndarray, stride: int) -> Recording:
    """Return the recording of `log`, in which each episode repeats its last step to a common length."""
    # A third-party env's time limit may be far beyond its episodes.
    max_step_count = adapter.max_steps if adapter.task else step_counts.max()
    log_indices = np.arange(count_recorded_steps(max_step_count, stride))
    last_indices = np.ceil(step_counts / stride).astype(int)
    if last_indices.min() < log_indices[-1]:
        indices = np.minimum(log_indices[:, None], last_indices[..., None, None])
        log = StepLog(*(np.take_along_axis(array, indices, axis=-2) for array in log))
    return adapter.build_recording(log)
