"""The outcomes of an evaluation as analyses report them, and their aggregation over trials."""

from typing import Any

import numpy as np

from ...envs.checks import check_name
from ...envs.core.trials import Trials
from ...envs.task import Columns, Task
from ..evaluation.results import RETURN, Metric, Result
from .tables import flatten_columns

BOOTSTRAP_SAMPLE_COUNT = 1000


def get_reported_outcomes(result: Result, metric: Metric) -> Columns:
    """Return `result.outcomes`. If `metric` is the return, it replaces the error, and is NaN where the error is."""
    if metric != RETURN:
        return result.outcomes
    outcomes = result.outcomes | {metric.name: metric.sign * result.outcomes["error"]}
    del outcomes["error"]
    return outcomes


def get_outcome(result: Result, name: str) -> np.ndarray:
    """Return outcome `name` with shape (individuals, trials). It is NaN for an episode whose error is NaN.

    A point's coordinates are named as in `position_x`.
    """
    episodes = flatten_columns({key: np.concatenate(values) for key, values in result.outcomes.items()})
    check_name(name, list(episodes.columns), "outcome")
    values = episodes[name].to_numpy(float).reshape(len(result.error), -1)
    return np.where(np.isnan(result.outcomes["error"]), np.nan, values)


class TrialAggregator:
    """Reduces an outcome over the trials: the error with `Task.combine`, as `score` does, and any other by its mean."""

    def __init__(self, task: Task[Any] | None, trials: Trials, outcome: str) -> None:
        self._task = task if outcome == "error" else None
        self._trial_set = trials if isinstance(trials, str) else None

    def aggregate(self, values: np.ndarray) -> np.ndarray:
        """Reduce `values` from shape (rows, trials) to (rows,)."""
        return self._task.combine(values, self._trial_set) if self._task else np.asarray(values.mean(axis=-1))

    def get_statistic_name(self, trial_count: int) -> str:
        """Return "mean" if `aggregate` averages `trial_count` trials, and otherwise "combined"."""
        probe = np.arange(1.0, trial_count + 1)[None] ** 2  # its sum, median and extremes all differ from its mean
        return "mean" if np.allclose(self.aggregate(probe), probe.mean()) else "combined"

    def compute_standard_error(self, values: np.ndarray, reference: np.ndarray | None = None) -> float:
        """Return the standard error of the aggregate of `values`, or of its paired difference from `reference`'s.

        Both have shape (trials,). The result is exact for a mean, and a bootstrap estimate otherwise.
        """
        trial_count = len(values)
        if trial_count < 2:
            return np.nan
        if self.get_statistic_name(trial_count) == "mean":
            differences = values if reference is None else values - reference
            return float(differences.std() / np.sqrt(trial_count - 1))
        indices = np.random.default_rng(0).integers(trial_count, size=(BOOTSTRAP_SAMPLE_COUNT, trial_count))
        estimates = self.aggregate(values[indices])
        if reference is not None:
            estimates = estimates - self.aggregate(reference[indices])
        return float(estimates.std() * np.sqrt(trial_count / (trial_count - 1)))  # Bessel's correction, as for a mean
