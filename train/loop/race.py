"""One seed's race: its searches run side by side, share a champion, and are eliminated as they fall behind."""

import math
import time
from collections.abc import Sequence

import numpy as np

from ..evaluation.evaluator import Evaluator
from ..storage.checkpoint import Champion, SearchState, TrainingState
from ..storage.run_directory import RunConfig
from . import schedule
from .procedures import Procedure, run_procedure, run_procedures
from .ranking import Ranker
from .search import GenerationReport, Search
from .validation import ValidationResult, Validator

ROUND_DURATION = 0.2  # s; the progress bar and checkpoints wait for the end of a round

type HistoryRow = dict[str, float]


class Race:
    """`config` and `state` determine all that follows, so a race resumes exactly. It reads and writes no files.

    The searches affect each other only when they are validated. In between, they run in rounds of several generations,
    so that one search's episodes run while another's optimizer works. No result depends on the rounds' lengths.

    Attributes:
        state: The history, the champions and the remaining searches, which each round updates.
        searches: Those that remain. The first is the leader, whose statistics the history has.
        population: The genomes of the leader's latest generation. It is empty until this object has run one.
    """

    def __init__(self, config: RunConfig, evaluator: Evaluator, state: TrainingState) -> None:
        self.settings = config.settings
        self.evaluator = evaluator
        self.state = state
        self.population = np.empty((0, evaluator.genome_size))
        self.validator = Validator(self.settings, evaluator)
        self.ranker = Ranker(self.settings, evaluator)
        if not state.searches:
            state.searches = [SearchState(index) for index in range(self.settings.searches)]
        self.searches = [Search(config, evaluator, search_state) for search_state in state.searches]
        self._initial_genome = config.initial_genome
        self._generation_duration = math.inf  # s, in the latest round
        self.start_clock()

    @property
    def leader(self) -> Search:
        return self.searches[0]

    @property
    def is_solved(self) -> bool:
        """Whether the race stops early, as its champion meets the target."""
        champion = self.state.champion
        if not (self.settings.early_stop and self.settings.validation_trials and champion):
            return False
        return self.validator.meets_target(champion.score)

    @property
    def is_finished(self) -> bool:
        return self.is_solved or schedule.has_reached_limit(self.settings, self.state)

    def start_clock(self) -> None:
        """Let `get_seconds` continue from the history's last value."""
        self._start_time = time.perf_counter() - self.state.get_latest("seconds")

    def get_seconds(self) -> float:
        """Return the run's elapsed time, without the periods in which it was stopped."""
        return time.perf_counter() - self._start_time

    def run_round(self) -> None:
        """Run one or more generations of every search, and append a row to the history for each generation."""
        state = self.state
        generations = range(state.generation + 1, state.generation + 1 + self._choose_round_length())
        validation_columns: HistoryRow = {}
        if not state.generation and self._initial_genome is not None and self.settings.validation_trials:
            procedure = self.validator.validate([self._initial_genome], generation=0)
            validation_columns |= self._record_champion(run_procedure(self.evaluator, procedure))

        start_time = self.get_seconds()
        procedures = [_run_generations(search, generations) for search in self.searches]
        reports_by_search = dict(zip(self.searches, run_procedures(self.evaluator, procedures), strict=True))
        self._generation_duration = (self.get_seconds() - start_time) / len(generations)

        for offset, generation in enumerate(generations):
            reports = {search: search_reports[offset] for search, search_reports in reports_by_search.items()}
            state.restart_count += sum(report.has_collapsed for report in reports.values())
            if not self.settings.validation_trials:
                self._record_best_as_champion(generation, reports[self.leader])
            elif self.validator.is_due(generation):
                validation_columns |= self._validate_searches(generation, reports)
            seconds = self.get_seconds() - (generations[-1] - generation) * self._generation_duration
            row = self._build_row(generation, seconds, reports)
            state.append_row(row | validation_columns)

    def beats_champion(self, candidate: Champion) -> bool:
        return candidate.score < self._get_champion_score()

    def store_optimizer_states(self) -> None:
        for search in self.searches:
            search.store_optimizer_state()

    def _get_champion_score(self) -> float:
        return self.state.champion.score if self.state.champion else math.inf

    def _choose_round_length(self) -> int:
        if len(self.searches) == 1 or not self.evaluator.is_asynchronous:
            return 1
        max_length = schedule.count_independent_generations(self.settings, self.state)
        return max(1, min(max_length, int(ROUND_DURATION / self._generation_duration)))

    def _validate_searches(self, generation: int, reports: dict[Search, GenerationReport]) -> HistoryRow:
        """Validate, rank and eliminate the searches. Return the history's columns for the best validation."""
        searches = [search for search, report in reports.items() if not report.has_collapsed]
        champion_score = self._get_champion_score()
        procedures = [
            self.validator.validate(search.get_candidates(), generation, champion_score) for search in searches
        ]
        validations = run_procedures(self.evaluator, procedures)
        for search, validation in zip(searches, validations, strict=True):
            self.state.restart_count += search.record_validation(validation.candidate)

        ranked_searches = sorted(self.searches, key=lambda search: (search.state.best_score, search.state.index))
        self.searches = ranked_searches[: schedule.count_searches(self.settings, generation)]
        self.state.searches = [search.state for search in self.searches]
        return self._record_best_validation(validations) if validations else {}

    def _record_best_validation(self, validations: Sequence[ValidationResult]) -> HistoryRow:
        """Update the champion, and return the history's columns for the best of `validations`."""
        best = min(validations, key=lambda validation: validation.candidate.score)
        names = ("error", "objective", *self.evaluator.objective.weights)
        columns = {f"validation_{name}": best.means[name] for name in names if name in best.means}
        if self.beats_champion(best.candidate):
            columns |= self._record_champion(best)
        return columns

    def _record_champion(self, validation: ValidationResult) -> HistoryRow:
        """Make the validated candidate the champion, and return the history's columns for it."""
        self.state.champions.append(validation.candidate)
        return {f"champion_{name}": mean for name, mean in validation.means.items()}

    def _record_best_as_champion(self, generation: int, report: GenerationReport) -> None:
        """Without validation trials, the champion is the latest generation's best individual."""
        genome = report.population[report.best.genome_index].astype(np.float32)
        champion = self.state.champion
        if np.isfinite(report.best.score) and not (champion and np.array_equal(champion.genome, genome)):
            self.state.champions.append(Champion(generation, report.best.score, genome))

    def _build_row(self, generation: int, seconds: float, reports: dict[Search, GenerationReport]) -> HistoryRow:
        leader_report = reports[self.leader]
        self.population = leader_report.population
        step_count = sum(report.step_count for report in reports.values())
        row = {
            "generation": generation,
            "env_steps": self.state.get_latest("env_steps") + step_count,
            "seconds": seconds,
            # These three are set later. Listing them here fixes the order of the columns.
            "best_error": np.nan,
            "mean_error": np.nan,
            "validation_error": np.nan,
            "diversity": self.population.std(axis=0).mean(),
            "steps_per_second": step_count / self._generation_duration,
            "non_finite": sum(report.best.non_finite_count for report in reports.values()),
            "restarts": self.state.restart_count,
        }
        if self.settings.searches > 1:
            row["searches"] = len(reports)
        return row | self.ranker.compute_statistics(leader_report.results, leader_report.best.genome_index)


def _run_generations(search: Search, generations: range) -> Procedure[list[GenerationReport]]:
    reports = []
    for generation in generations:
        report = yield from search.run_generation(generation)
        reports.append(report)
    return reports
