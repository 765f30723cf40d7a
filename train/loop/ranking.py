"""Reduces a generation's results to the values by which its individuals are ranked and logged."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..evaluation.evaluator import Evaluator
from ..evaluation.results import Result
from ..storage.settings import Settings


class BestIndividual(NamedTuple):
    genome_index: int  # among all the genomes that the generation evaluated
    score: float
    non_finite_count: int  # of individuals whose score is not finite


class Ranker:
    def __init__(self, settings: Settings, evaluator: Evaluator) -> None:
        self._settings = settings
        self._evaluator = evaluator

    def combine_trials(self, values: np.ndarray, power: float = 1) -> np.ndarray:
        """Reduce `values` in the training trials, each raised to `power` with its sign kept, to one per individual."""
        if values.ndim == 1:  # the user's objective has combined them
            return values
        powers = np.sign(values) * np.abs(values) ** power
        return self._evaluator.adapter.combine_trials(powers, self._settings.trial_set or None)

    def compute_objectives(self, result: Result) -> np.ndarray:
        """Return the finite values to tell the optimizer, with shape (individuals, 1)."""
        values = self.combine_trials(result.trial_objectives, self._settings.error_power)
        return replace_non_finite(values)[:, None]

    def find_best(self, results: Sequence[Result]) -> BestIndividual:
        """Return the best individual of a generation that has had the evaluations `results`."""
        scores = self._combine_results([result.trial_objectives for result in results])
        best_index = int(replace_non_finite(scores).argmin())
        return BestIndividual(best_index, scores[best_index], int(np.count_nonzero(~np.isfinite(scores))))

    def compute_statistics(self, results: Sequence[Result], best_index: int) -> dict[str, float]:
        """Return the history's columns best_* and mean_*, for the same `results` as `find_best`."""
        objective = self._evaluator.objective
        columns = {}
        for name in ("error", *objective.weights):
            columns[name] = self._combine_results([result.outcomes[name] for result in results])
        if not objective.is_error:
            columns["objective"] = self._combine_results([result.trial_objectives for result in results])
        is_finite = np.isfinite(columns.get("objective", columns["error"]))
        statistics = {f"best_{name}": values[best_index] for name, values in columns.items()}
        for name, values in columns.items():
            statistics[f"mean_{name}"] = values[is_finite].mean() if is_finite.any() else np.nan
        return statistics

    def _combine_results(self, values_by_result: Sequence[np.ndarray]) -> np.ndarray:
        return np.concatenate([self.combine_trials(values) for values in values_by_result])


def replace_non_finite(errors: np.ndarray) -> np.ndarray:
    """Replace NaN and infinities with a number above all the others. Searchers crash on NaN, or select it."""
    is_finite = np.isfinite(errors)
    if is_finite.all():
        return errors
    worst_error = errors[is_finite].max() if is_finite.any() else 0.0
    return np.where(is_finite, errors, worst_error + abs(worst_error) + 1)
