"""Intervention experiments: an outcome under each of several conditions, compared with the intact agent's."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...agents.intervention_schedule import START, InterventionSchedule, Treatment, as_list
from ...agents.interventions import Intervention
from ...envs.checks import InputError
from ...envs.core.trials import Trials, select
from ...envs.task import Columns
from ..evaluation.evaluator import Evaluator
from ..evaluation.results import Metric, Recording, Result
from .elements import is_memory_only
from .lesion_effects import INTACT
from .outcomes import TrialAggregator, get_outcome, get_reported_outcomes
from .scoring import warn_if_seed_ignored
from .tables import add_scope_column, deduplicate_names, flatten_columns

MAX_RECORDED_CONDITIONS = 12  # including the intact agent


@dataclass(frozen=True)
class InterventionResults:
    """An outcome under each condition. Index 0 of every list and array is the intact agent."""

    names: list[str]
    treatments: list[Treatment]
    memory_only: list[bool]
    evaluation: Result  # an individual for each condition
    outcome: str
    statistic: str  # see `TrialAggregator.get_statistic_name`
    values: np.ndarray  # (conditions, trials)
    aggregates: np.ndarray  # (conditions,)
    standard_errors: np.ndarray  # (conditions,): of `changes`

    @property
    def changes(self) -> np.ndarray:
        """Each aggregate's difference from the intact agent's."""
        return np.asarray(self.aggregates - self.aggregates[0])


@dataclass(frozen=True)
class ExampleEpisodes:
    """The middle trial under a subset of the conditions."""

    condition_indices: list[int]
    recording: Recording  # an individual for each of `condition_indices`
    start_steps: list[float]  # the positive steps at which an intervention starts
    neuron: str | None  # the first neuron that an intervention acts on
    neuron_outputs: np.ndarray | None  # (individuals, steps + 1)


def run_conditions(
    evaluator: Evaluator,
    genome: np.ndarray,
    conditions: Mapping[str, Treatment],
    *,
    trials: Trials,
    seed: int,
    outcome: str,
) -> InterventionResults:
    """Evaluate `genome` intact and under each of `conditions`, on the same `trials`."""
    if not any(as_list(treatment) for treatment in conditions.values()):
        raise InputError("conditions contains no intervention; give at least one clamp, stimulate, freeze or play_back")
    treatments: list[Treatment] = [[], *conditions.values()]
    evaluation = evaluator([genome] * len(treatments), trials, seed, interventions=treatments)
    warn_if_seed_ignored(trials, seed)
    values = get_outcome(evaluation, outcome)
    aggregator = TrialAggregator(evaluator.task, trials, outcome)
    return InterventionResults(
        names=[INTACT, *map(str, conditions)],
        treatments=treatments,
        memory_only=[is_memory_only(evaluator.controller, treatment) for treatment in treatments],
        evaluation=evaluation,
        outcome=outcome,
        statistic=aggregator.get_statistic_name(trial_count=values.shape[1]),
        values=values,
        aggregates=aggregator.aggregate(values),
        standard_errors=np.array([aggregator.compute_standard_error(row, reference=values[0]) for row in values]),
    )


def record_examples(
    evaluator: Evaluator, genome: np.ndarray, results: InterventionResults, seed: int
) -> ExampleEpisodes:
    """Record the middle trial of `results` under at most `MAX_RECORDED_CONDITIONS` evenly spaced conditions."""
    condition_count, trial_count = results.values.shape
    spaced_indices = np.linspace(0, condition_count - 1, MAX_RECORDED_CONDITIONS).round().astype(int)
    condition_indices = np.unique(spaced_indices).tolist()
    treatments = [results.treatments[index] for index in condition_indices]
    schedule = InterventionSchedule.from_treatments(evaluator.controller, treatments)
    middle_trial = select(results.evaluation.trials, [trial_count // 2])
    evaluation = evaluator([genome] * len(treatments), middle_trial, seed, interventions=schedule, record=True)
    recording = evaluation.get_recording()
    neurons = evaluator.controller.neurons
    neuron = next((slot.element for slot in schedule.slots if slot.element in neurons), None)
    return ExampleEpisodes(
        condition_indices=condition_indices,
        recording=recording,
        start_steps=[step for step in np.unique(schedule.timing[..., START]).tolist() if step > 0],
        neuron=neuron,
        neuron_outputs=recording.activity[:, 0, :, neurons.index(neuron)] if neuron else None,
    )


def resolve_donor_trials(evaluator: Evaluator, treatments: list[Treatment], seed: int) -> list[Columns]:
    """Return each distinct donor trial of `treatments`, with the unspecified options sampled from `seed`."""
    donors = {}
    for treatment in treatments:
        for item in as_list(treatment):
            if isinstance(item, Intervention) and item.donor is not None:
                donors[repr(item.donor)] = item.donor
    return [evaluator.adapter.resolve_trials([donor], seed, symmetric=False) for donor in donors.values()]


def tabulate_conditions(results: InterventionResults) -> pd.DataFrame:
    """Return a row for each condition: the aggregate outcome, its change, and the standard error of the change."""
    columns = {
        "condition": results.names,
        f"{results.statistic}_{results.outcome}": results.aggregates,
        "change": results.changes,
        "standard_error": results.standard_errors,
    }
    return add_scope_column(pd.DataFrame(columns), results.memory_only)


def tabulate_episodes(results: InterventionResults, metric: Metric) -> pd.DataFrame:
    """Return a row for each condition and trial, with the trial's options and every outcome."""
    condition_count, trial_count = results.values.shape
    options = select(results.evaluation.trials, np.tile(np.arange(trial_count), condition_count))
    outcomes = get_reported_outcomes(results.evaluation, metric)
    episode_outcomes = {name: np.concatenate(values) for name, values in outcomes.items()}
    table = flatten_columns(options | episode_outcomes)
    table.columns = deduplicate_names(table.columns, reserved=["condition"])
    table.insert(0, "condition", np.repeat(results.names, trial_count))
    return add_scope_column(table, np.repeat(results.memory_only, trial_count))
