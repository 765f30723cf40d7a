"""Chooses the trials on which a generation is ranked."""

from typing import NamedTuple

import numpy as np

from ...envs.checks import InputError
from ...envs.core.trials import SampledTrials, sample_latin_hypercube
from ...envs.task import Columns
from ..evaluation.episode_batch import concatenate_columns
from ..evaluation.evaluator import EvaluationRequest, Evaluator
from ..storage.checkpoint import SearchState
from ..storage.settings import Settings
from .procedures import Procedure
from .seeds import Stream, derive_seed

INITIAL_SPREAD = 0.3  # the fraction of the options' ranges with which a curriculum starts


class TrialBatch(NamedTuple):
    trials: Columns
    hard_samples: np.ndarray  # the latest screening's selection, which later generations need
    screening_step_count: int = 0  # the env steps that it took to choose the trials


class TrialSampler:
    """In its methods, `age` is the number of generations since the last restart, including `generation` itself."""

    def __init__(self, settings: Settings, evaluator: Evaluator) -> None:
        if settings.trial_set in ("test", "validation"):
            raise InputError(f"the {settings.trial_set} trials must not be trained on")
        self._settings = settings
        self._evaluator = evaluator

    def sample_trials(self, generation: int, state: SearchState) -> Procedure[TrialBatch]:
        """Return the base trials, and `hard_trials` of those in which a recent best genome scored worst."""
        settings = self._settings
        age = generation - state.restart_generation
        base_trials = self.sample_base_trials(generation, age)
        if not settings.hard_trials or age <= 1:  # a new optimizer has no best genome yet
            return TrialBatch(base_trials, state.hard_samples)
        phase = (age - 2) % settings.screen_every
        hard_samples = state.hard_samples
        step_count = 0
        if phase == 0:
            hard_samples, step_count = yield from self._screen_trials(generation, age, state.best_genome)
        hard_trials = self._create_trials(hard_samples[phase :: settings.screen_every], age)
        return TrialBatch(concatenate_columns([base_trials, hard_trials]), hard_samples, step_count)

    def sample_base_trials(self, generation: int, age: int) -> Columns:
        """Return the setting `trial_set`, or else fresh random trials."""
        seed = derive_seed(self._settings.seed, Stream.TRIALS, generation)
        if self._settings.trial_set:
            return self._evaluator.resolve_trials(self._settings.trial_set, seed)
        return self._create_trials(self._sample_uniform(self._settings.trials, seed, age), age)

    def _screen_trials(self, generation: int, age: int, genome: np.ndarray) -> Procedure[tuple[np.ndarray, int]]:
        """Return the uniform samples of the hard trials for `screen_every` generations, and the env steps used."""
        settings = self._settings
        seed = derive_seed(settings.seed, Stream.SCREENING, generation)
        uniform_samples = self._sample_uniform(settings.screen_every * settings.screened_trials, seed, age)
        result = yield EvaluationRequest(genome, SampledTrials(self._create_trials(uniform_samples, age)))
        is_per_trial = result.trial_objectives.ndim == 2
        (scores,) = result.trial_objectives if is_per_trial else result.outcomes["error"]
        worst_indices = scores.argsort(kind="stable")[-settings.screen_every * settings.hard_trials :]  # NaN sorts last
        return uniform_samples[worst_indices], result.steps

    def _sample_uniform(self, trial_count: int, seed: int, age: int) -> np.ndarray:
        return sample_latin_hypercube(trial_count, seed, self._evaluator.adapter.sample_count, self._get_spread(age))

    def _create_trials(self, uniform_samples: np.ndarray, age: int) -> Columns:
        return self._evaluator.adapter.sample_trials(uniform_samples, self._get_spread(age))

    def _get_spread(self, age: int) -> float:
        if not self._settings.curriculum:
            return 1.0
        return float(np.interp(age / self._settings.curriculum_generations, (0, 1), (INITIAL_SPREAD, 1)))
