"""One search: an optimizer with its own trials and restarts."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...envs.checks import InputError
from ...envs.core.trials import SampledTrials
from ...envs.task import Columns
from ..evaluation.evaluator import MAX_EPISODES, EvaluationRequest, Evaluator
from ..evaluation.results import Result
from ..search.optimizer import Optimizer, OptimizerCollapsedError, OptimizerConfig
from ..search.registry import create_optimizer
from ..storage.checkpoint import Champion, SearchState
from ..storage.run_directory import RunConfig
from . import restarts
from .procedures import Procedure
from .ranking import BestIndividual, Ranker
from .seeds import Stream, derive_search_seed, derive_seed
from .trial_sampling import TrialBatch, TrialSampler

MAX_GENERATION_EPISODES = MAX_EPISODES // 2  # a genetic algorithm evaluates parents and children in one call
MAX_POPULATION_GENES = 10**8


class GenerationReport(NamedTuple):
    population: np.ndarray  # all the genomes that the generation evaluated
    results: list[Result]  # of each round of ask and tell
    step_count: int  # env steps, with those that chose the trials
    best: BestIndividual
    has_collapsed: bool  # if so, the optimizer has been replaced


class Search:
    """`config` and `state` determine all that follows, so a search resumes exactly. It updates `state` as it runs."""

    def __init__(self, config: RunConfig, evaluator: Evaluator, state: SearchState) -> None:
        self.state = state
        self._settings = replace(config.settings, seed=derive_search_seed(config.settings.seed, state.index))
        self._evaluator = evaluator
        self._ranker = Ranker(self._settings, evaluator)
        self._trial_sampler = TrialSampler(self._settings, evaluator)
        self._initial_genome = config.initial_genome
        self._has_stepped = False  # whether the optimizer has changed since it was created or loaded
        self._check_generation_size()
        self._optimizer = self._create_optimizer()
        if state.optimizer_state:
            self._optimizer.load_state_dict(state.optimizer_state)

    def run_generation(self, generation: int) -> Procedure[GenerationReport]:
        trial_batch = yield from self.sample_trials(generation)
        self.state.hard_samples = trial_batch.hard_samples
        population, results, has_collapsed = yield from self._step_optimizer(SampledTrials(trial_batch.trials))
        best = self._ranker.find_best(results)
        self.state.best_genome = population[best.genome_index]
        if has_collapsed:
            self._restart(generation)
        step_count = trial_batch.screening_step_count + sum(result.steps for result in results)
        return GenerationReport(population, results, step_count, best, has_collapsed)

    def sample_trials(self, generation: int) -> Procedure[TrialBatch]:
        return self._trial_sampler.sample_trials(generation, self.state)

    def get_candidates(self) -> list[np.ndarray]:
        """Return the genomes to validate: the latest generation's best, and the optimizer's mean if it has one."""
        mean = self._optimizer.get_mean()
        return [self.state.best_genome] if mean is None else [self.state.best_genome, mean]

    def record_validation(self, candidate: Champion) -> bool:
        """Record the score of `candidate`. Restart if the search has stalled, and return whether it has."""
        self.state.best_score = min(self.state.best_score, candidate.score)
        restarts.record_improvement(self._settings, self.state, candidate)
        has_stalled = restarts.has_stalled(self._settings, self.state, candidate.generation)
        if has_stalled:
            self._restart(candidate.generation)
        return has_stalled

    def store_optimizer_state(self) -> None:
        """Bring `state.optimizer_state` up to date, for a checkpoint. That is too slow to do in every generation."""
        if self._has_stepped:
            self.state.optimizer_state = self._optimizer.state_dict()

    def _restart(self, generation: int) -> None:
        restarts.record_restart(self.state, generation)
        self._optimizer = self._create_optimizer()
        self._has_stepped = False

    def _check_generation_size(self) -> None:
        settings = self._settings
        base_trials = self._trial_sampler.sample_base_trials(generation=1, age=1)
        individual_count = settings.searches * settings.population
        episode_count = individual_count * (len(base_trials["seed"]) + settings.hard_trials)
        gene_count = individual_count * self._evaluator.genome_size
        if episode_count > MAX_GENERATION_EPISODES or gene_count > MAX_POPULATION_GENES:
            hint = f", in {settings.searches} searches" if settings.searches > 1 else ""
            raise InputError(
                f"a generation may have at most {MAX_GENERATION_EPISODES:,} episodes and {MAX_POPULATION_GENES:,} "
                f"genes, not {episode_count:,} and {gene_count:,}{hint}"
            )

    def _create_optimizer(self) -> Optimizer:
        settings = self._settings
        config = OptimizerConfig(
            genome_size=self._evaluator.genome_size,
            population_size=settings.population,
            step_size=settings.step_size,
            bound_penalty=settings.bound_penalty,
            seed=derive_seed(settings.seed, Stream.OPTIMIZER, self.state.restart_count),
            initial_genome=self._initial_genome,
            arguments=settings.algorithm_args,
        )
        return create_optimizer(settings.algorithm, config)

    def _step_optimizer(self, trials: Columns) -> Procedure[tuple[np.ndarray, list[Result], bool]]:
        """Ask and tell for one generation. Return its genomes, their results, and whether the optimizer collapsed."""
        populations = []
        results: list[Result] = []
        has_collapsed = False
        self._has_stepped = True
        try:
            while not results or not self._optimizer.is_generation_complete:
                genomes = self._optimizer.ask()
                clipped_genomes = genomes.clip(-1, 1)
                # Clipping would make an infinite gene valid.
                result = yield EvaluationRequest(np.where(np.isfinite(genomes), clipped_genomes, np.nan), trials)
                populations.append(clipped_genomes)
                results.append(result)
                self._optimizer.tell(self._ranker.compute_objectives(result), measures=np.empty((len(genomes), 0)))
        except OptimizerCollapsedError:
            has_collapsed = True
        return np.concatenate(populations), results, has_collapsed
