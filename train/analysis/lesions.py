"""Lesion experiments: an agent's error and travel with sets of its elements silenced."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from ...agents.controller import Controller
from ...agents.intervention_schedule import InterventionSchedule, as_list, get_ambiguous_names
from ...envs.core.trials import Trials, select
from ...envs.task import Columns, Task
from ..evaluation.evaluator import Evaluator
from ..evaluation.results import Metric
from .elements import SEPARATOR, is_memory_only
from .lesion_effects import INTACT, Effect, LesionResult, LesionResults, classify_error, classify_impairment
from .tables import add_scope_column, create_table_from_rows
from .trajectories import get_positions

MAX_DEFAULT_NEURONS = 64
EARLIER_GENERATION_FRACTIONS = (0.3, 0.5)  # of a run: generations 15 and 25 of the 50 in Bongard (2002)
PATH_SEGMENTS = 10  # travel is the length of this many straight segments, so that oscillation in place adds nothing
RECORDED_STEPS = 50  # per episode; the segments end at some of them
EPISODES_PER_BATCH = 4096


def get_default_lesion_sets(controller: Controller) -> list[list[str]]:
    """Return Bongard's (2002) lesions: each sensor of a two-sensor modality, each modality, and each neuron."""
    modalities = controller.ports.modalities
    paired_sensors = [
        sensor
        for sensor, modality in zip(controller.ports.sensors, modalities, strict=True)
        if modalities.count(modality) == 2
    ]
    names = [*paired_sensors, *dict.fromkeys(modalities), *controller.neurons[:MAX_DEFAULT_NEURONS]]
    return [[name] for name in names]


def get_earlier_generations(last_generation: int) -> list[int]:
    """Return the generations whose champions are lesioned by default, in addition to the last champion."""
    return [max(1, round(fraction * last_generation)) for fraction in EARLIER_GENERATION_FRACTIONS]


class LesionExperiment:
    """Lesions genomes of `evaluator` on `trials`, from step `start`."""

    def __init__(self, evaluator: Evaluator, trials: Trials, start: int = 0) -> None:
        self.evaluator = evaluator
        self.trials = trials
        self.start = start

    @cached_property
    def zero_action_error(self) -> float:
        """The error when every controller output is 0, as it is for an MLP whose weights are all 0."""
        options = {"controller": "mlp", "controller_args": {"hidden": 1}, "threads": self.evaluator.threads}
        with Evaluator.with_env_args(self.evaluator.env_id, self.evaluator.env_args, **options) as evaluator:
            return float(evaluator(np.zeros(evaluator.genome_size), self.trials).error[0])

    def run(self, genome: np.ndarray, lesion_sets: Sequence[Sequence[str]], held: float = 0) -> LesionResults:
        """Score `genome` intact, and with each of `lesion_sets` silenced. A silenced sensor reads `held`."""
        task = self.evaluator.task
        sets_by_name = _name_lesion_sets(lesion_sets)
        schedule = self._build_schedule(list(sets_by_name.values()), held)
        genomes = np.tile(genome, (len(schedule), 1))
        result = self.evaluator(genomes, self.trials, interventions=schedule)
        # A silenced controller can still drive its motors, through biases or a module's feed-forward path. Alone, it
        # could score far worse than doing nothing, and the tolerance would then hide real losses.
        baseline_error = np.fmin(result.error[-1], self.zero_action_error)

        final_positions = get_positions(result.outcomes)
        if final_positions is None:
            final_positions = np.empty((len(genomes), 0))
            travel = np.full(len(genomes), np.nan)
        else:
            travel = self._measure_travel(genomes, result.trials, schedule)
            travel[np.isnan(result.error)] = np.nan

        results = {}
        for row, (name, lesion_set) in enumerate(sets_by_name.items()):
            memory_only = is_memory_only(self.evaluator.controller, lesion_set)
            effect = classify_error(result.error[row], result.error[0], baseline_error) if row else Effect.INTACT
            if effect == Effect.UNAFFECTED and memory_only:
                effect = Effect.ONLY_MEMORY_REMOVED
            elif effect == Effect.IMPAIRED and task and final_positions.size:
                effect = classify_impairment(travel[row], travel[0], has_target="distance" in result.outcomes)
            results[name] = LesionResult(
                error=result.error[row],
                travel=travel[row],
                final_positions=final_positions[row],
                effect=effect,
                memory_only=memory_only,
                locomotion=(task or Task).locomotion,
            )
        return results

    def _build_schedule(self, lesion_sets: list[list[str]], held: float) -> InterventionSchedule:
        """Return a row for each of `lesion_sets`, and a last row that silences every neuron and sensor."""
        controller = self.evaluator.controller
        # Raises InputError if `held` applies to none of `lesion_sets`. The last row would hide that.
        InterventionSchedule.from_lesions(controller, lesion_sets, self.start, held)
        ambiguous_names = get_ambiguous_names(controller)
        all_elements = [name for name in (*controller.neurons, *controller.input_names) if name not in ambiguous_names]
        return InterventionSchedule.from_lesions(controller, [*lesion_sets, all_elements], self.start, held)

    def _measure_travel(self, genomes: np.ndarray, trials: Columns, schedule: InterventionSchedule) -> np.ndarray:
        """Return each genome's path length from step `start`, averaged over `trials`."""
        stride = math.ceil(self.evaluator.adapter.max_steps / RECORDED_STEPS)
        batch_size = max(1, EPISODES_PER_BATCH // len(genomes))
        path_lengths = []
        for offset in range(0, len(trials["seed"]), batch_size):
            batch = select(trials, slice(offset, offset + batch_size))
            result = self.evaluator(genomes, batch, interventions=schedule, record=True, stride=stride)
            paths = np.asarray(get_positions(result.get_recording().info))  # (genomes, trials, times, coordinates)
            last_index = paths.shape[2] - 1
            first_index = min(math.ceil(self.start / stride), last_index)
            waypoints = paths[:, :, np.linspace(first_index, last_index, PATH_SEGMENTS + 1, dtype=int)]
            segment_lengths = np.linalg.norm(np.diff(waypoints, axis=2), axis=-1)
            path_lengths.append(segment_lengths.sum(axis=2))
        return np.asarray(np.hstack(path_lengths).mean(axis=1))


def _name_lesion_sets(lesion_sets: Sequence[Sequence[str]]) -> dict[str, list[str]]:
    """Key the distinct `lesion_sets` by their joined names, after the empty set `INTACT`."""
    sets_by_name: dict[str, list[str]] = {INTACT: []}
    for lesion_set in map(as_list, lesion_sets):
        if lesion_set in sets_by_name.values():
            continue
        name = SEPARATOR.join(map(str, lesion_set))
        if name in sets_by_name:  # a sensor is named "intact", or "a+b" beside "a" and "b"
            name = SEPARATOR.join(map(repr, lesion_set))
        sets_by_name[name] = lesion_set
    return sets_by_name


def tabulate_lesions[Key](results_by_key: Mapping[Key, LesionResults], key_column: str, metric: Metric) -> pd.DataFrame:
    """Return a row for each lesion of each agent. The first column, `key_column`, has the keys of `results_by_key`."""
    rows = []
    memory_only = []
    for key, results in results_by_key.items():
        for name, result in results.items():
            row = {key_column: key, "lesion": name, metric.name: metric.sign * result.error}
            if result.final_positions.size:
                row["travel"] = result.travel
            row["effect"] = result.effect_label
            rows.append(row)
            memory_only.append(result.memory_only)
    return add_scope_column(create_table_from_rows(rows), memory_only)
