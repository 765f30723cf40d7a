"""Scores candidates for champion on fixed trials, on which no search trains."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...envs.core.trials import SampledTrials, get_fixed_samples, select
from ...envs.task import Columns
from ..evaluation.evaluator import EvaluationRequest, Evaluator
from ..evaluation.results import OBJECTIVE
from ..storage.checkpoint import Champion
from ..storage.settings import Settings
from .procedures import Procedure

PROBE_TOLERANCE = 0.25  # of the target; a probe has few trials, so it passes a candidate that nearly meets the target


class ValidationResult(NamedTuple):
    candidate: Champion
    means: dict[str, float]  # of its scalar outcomes, and of the objective if that is not the error


class Validator:
    """A score is the objective's value, which by default is the error. Lower is better."""

    def __init__(self, settings: Settings, evaluator: Evaluator) -> None:
        self._settings = settings
        self._evaluator = evaluator
        self._trials_by_set: dict[str, Columns] = {}
        self.metric = evaluator.adapter.metric if evaluator.objective.is_error else OBJECTIVE  # of a score

    def is_due(self, generation: int) -> bool:
        return generation == 1 or generation % self._settings.validate_every == 0

    def meets_target(self, score: float, tolerance: float = 0) -> bool:
        target = self._settings.target
        return target is not None and score <= self.metric.sign * target + tolerance * abs(target)

    def validate(
        self, genomes: Sequence[np.ndarray], generation: int, champion_score: float = math.inf
    ) -> Procedure[ValidationResult]:
        """Return the best of `genomes`. If it meets the target, its scores are those of any confirmation trials.

        A candidate that fails a probe has the probe's scores. To pass, it must be near the target, or in the validation
        trials beat `champion_score`.
        """
        settings = self._settings
        trials = self._get_trials("validation", settings.validation_trials)
        best = yield from self._probe_and_select_best(genomes, trials, generation, champion_score)
        if settings.confirmation_trials and self.meets_target(best.candidate.score):
            trials = self._get_trials("confirmation", settings.confirmation_trials)
            best = yield from self._probe_and_select_best([best.candidate.genome], trials, generation, -math.inf)
        return best

    def _probe_and_select_best(
        self, genomes: Sequence[np.ndarray], trials: Columns, generation: int, score_to_beat: float
    ) -> Procedure[ValidationResult]:
        """Run `genomes` in the first `probe_fraction` of `trials`, and then the best in all of them if it passes."""
        if probe_count := math.ceil(self._settings.probe_fraction * len(trials["seed"])):
            best = yield from self._select_best(genomes, select(trials, slice(probe_count)), generation)
            if not (best.candidate.score < score_to_beat or self.meets_target(best.candidate.score, PROBE_TOLERANCE)):
                return best
            genomes = [best.candidate.genome]
        return (yield from self._select_best(genomes, trials, generation))

    def _select_best(
        self, genomes: Sequence[np.ndarray], trials: Columns, generation: int
    ) -> Procedure[ValidationResult]:
        clipped_genomes = np.clip(genomes, -1, 1)
        result = yield EvaluationRequest(clipped_genomes, SampledTrials(trials))
        scores = np.where(np.isfinite(result.objective), result.objective, np.inf)
        best_index = int(scores.argmin())
        means = {name: float(values[best_index].mean()) for name, values in result.outcomes.items() if values.ndim == 2}
        means["error"] = float(result.error[best_index])
        if not self._evaluator.objective.is_error:
            means["objective"] = scores[best_index]
        candidate = Champion(generation, float(scores[best_index]), clipped_genomes[best_index].astype(np.float32))
        return ValidationResult(candidate, means)

    def _get_trials(self, set_name: str, trial_count: int) -> Columns:
        if set_name not in self._trials_by_set:
            adapter = self._evaluator.adapter
            uniform_samples = get_fixed_samples(set_name, trial_count, adapter.sample_count)
            self._trials_by_set[set_name] = adapter.sample_trials(uniform_samples)
        return self._trials_by_set[set_name]
