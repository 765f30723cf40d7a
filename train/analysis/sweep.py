"""Parameter sweeps: an outcome as a function of one or two env arguments or trial options.

A parameter is a swept env argument or trial option. A cell is one combination of the parameters' values.
"""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import batched, combinations, product
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...agents.intervention_schedule import as_list
from ...agents.interventions import Intervention
from ...envs.checks import InputError, check_name
from ...envs.core import trials as trial_sets
from ...envs.core.arguments import bind_arguments
from ...envs.core.registry import find_task
from ...envs.core.trials import MAX_TRIALS, Trials
from ...envs.task import Columns, Task
from ..evaluation.evaluator import MAX_EPISODES
from ..evaluation.results import Metric
from .outcomes import TrialAggregator, get_outcome
from .scoring import PolicySource, create_policy_adapter, resolve_agent, score
from .tables import append_columns, create_table, get_column_names

SCORING_OPTIONS = ("batched", "lesions", "lesions_start", "interventions")  # of `score`; others are env arguments
DEFAULT_TRIAL_COUNT = 32  # per cell, unless a single env argument is swept
MAX_CELLS = 100_000

type Grid = dict[str, list[Any]]
"""The values of each parameter. Cells are ordered as by `itertools.product`."""

type Cell = dict[str, Any]
"""One value of each parameter."""


@dataclass(frozen=True)
class SweepResult:
    """One policy's outcome in each cell. The arrays have shape (cells,)."""

    outcome: str
    statistic: str  # see `TrialAggregator.get_statistic_name`
    aggregates: np.ndarray
    standard_errors: np.ndarray
    trial_counts: np.ndarray
    engines: list[str | None]  # the physics engine of each evaluation


class _OptionElement(NamedTuple):
    """The part of a trial option that a parameter sets."""

    option: str
    indices: tuple[int, ...]  # empty for a scalar option


class _BaseTrials(NamedTuple):
    """The task for a cell's env arguments, and its trials before the swept options are set."""

    task: Task[Any] | None
    trials: Columns


def create_grid(values_by_name: Mapping[str, Sequence[Any]]) -> Grid:
    """Validate the size of `values_by_name`, and convert its NumPy scalars to Python values."""
    grid = {}
    for name, values in values_by_name.items():
        grid[name] = [value.item() if isinstance(value, np.generic) else value for value in values]
    if len(grid) not in (1, 2):
        raise InputError(f"a sweep takes one or two names, not {len(grid)}: {list(grid)}")
    cell_count = math.prod(map(len, grid.values()))
    if not 0 < cell_count <= MAX_CELLS:
        raise InputError(
            f"a sweep needs at least one value for each name, and at most {MAX_CELLS:,} combinations of values, "
            f"not {cell_count:,}"
        )
    return grid


def _list_cells(grid: Grid) -> list[Cell]:
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


class Sweep:
    """Evaluates `policy` in every cell of `grid`.

    `options` has keyword arguments of `score`, including env arguments. `mincog.sweep` documents the other parameters.
    """

    def __init__(
        self,
        policy: PolicySource,
        grid: Grid,
        *,
        env: str | None,
        trials: Trials | None,
        seed: int,
        outcome: str | None,
        options: dict[str, Any],
    ) -> None:
        self._policy = policy
        self._grid = grid
        self._env = env
        self._seed = seed
        self._options = options
        agent = resolve_agent(policy, env)
        self._env_id = agent.env_id if agent else str(env)
        self._outcome = outcome or Metric.from_env_id(self._env_id).name
        env_arg_overrides = {name: value for name, value in options.items() if name not in SCORING_OPTIONS}
        self._env_args = (agent.env_args if agent else {}) | env_arg_overrides
        self._task = find_task(self._env_id, self._env_args)
        self._swept_options = _find_swept_options(self._task, grid) if self._task else {}
        self._swept_arguments = [name for name in grid if name not in self._swept_options]
        self._treatment = [*as_list(options.get("lesions", ())), *as_list(options.get("interventions", ()))]
        self._base_trials_cache: dict[str, _BaseTrials] = {}

        is_single_argument = len(grid) == 1 and not self._swept_options
        if trials is None:
            trials = "test" if is_single_argument else DEFAULT_TRIAL_COUNT
        self.trials = trials
        # Mirrored trials are redundant only for the error of a symmetric, untreated agent.
        is_symmetric_agent = agent is not None and agent.controller.symmetric and not self._treatment
        self._is_symmetric = is_symmetric_agent and is_single_argument and self._outcome == "error"

    def run(self) -> SweepResult:
        """Evaluate every cell. As many env arguments as possible are ranges, so that their values share a kernel."""
        candidates = self._get_range_candidates()
        for count in range(len(candidates), 0, -1):
            for ranged_arguments in combinations(candidates, count):
                with suppress(InputError):  # an error that ranges did not cause is raised again below
                    return self._run_with_ranges(ranged_arguments)
        return self._run_with_ranges(())

    def _get_range_candidates(self) -> list[str]:
        """Return the swept env arguments that might be passed as ranges, with a value for each trial."""
        has_donor = any(isinstance(item, Intervention) and item.donor is not None for item in self._treatment)
        if not self._task or has_donor:  # a donor trial would sample a different value from the range
            return []
        candidates = []
        for name in self._swept_arguments:
            changes_timing = name == "frame_skip" and bool(self._treatment)  # a step's length would vary
            if not changes_timing and all(isinstance(value, Real) for value in self._grid[name]):
                candidates.append(name)
        return candidates

    def _run_with_ranges(self, ranged_arguments: Sequence[str]) -> SweepResult:
        cells = _list_cells(self._grid)
        aggregates = np.empty(len(cells))
        standard_errors = np.empty(len(cells))
        trial_counts = np.empty(len(cells), int)
        engines = []
        for batch in self._split_into_batches(cells, ranged_arguments):
            cell_values, engine = self._evaluate_batch([cells[index] for index in batch], ranged_arguments)
            engines.append(engine)
            for index, values in zip(batch, cell_values, strict=True):
                task = self._get_base_trials(cells[index]).task  # `Task.combine` may depend on a swept argument
                aggregator = TrialAggregator(task, self.trials, self._outcome)
                aggregates[index] = aggregator.aggregate(values[None])[0]
                standard_errors[index] = aggregator.compute_standard_error(values)
                trial_counts[index] = len(values)
        statistic = TrialAggregator(self._task, self.trials, self._outcome).get_statistic_name(int(trial_counts.max()))
        return SweepResult(self._outcome, statistic, aggregates, standard_errors, trial_counts, engines)

    def _split_into_batches(self, cells: list[Cell], ranged_arguments: Sequence[str]) -> list[tuple[int, ...]]:
        """Return the indices of the cells in each evaluation. They share all env arguments but `ranged_arguments`."""
        trial_count = len(self._get_base_trials(cells[0]).trials["seed"])
        if trial_count * len(cells) > MAX_EPISODES:
            raise InputError(
                f"a sweep runs at most {MAX_EPISODES:,} episodes, not {len(cells):,} combinations of values times "
                f"{trial_count:,} trials"
            )
        constant_arguments = [name for name in self._swept_arguments if name not in ranged_arguments]
        groups: dict[str, list[int]] = {}
        for index, cell in enumerate(cells):
            key = repr([cell[name] for name in constant_arguments])  # the values may be unhashable
            groups.setdefault(key, []).append(index)
        batch_size = max(1, MAX_TRIALS // trial_count)
        return [batch for group in groups.values() for batch in batched(group, batch_size, strict=False)]

    def _evaluate_batch(
        self, cells: list[Cell], ranged_arguments: Sequence[str]
    ) -> tuple[list[np.ndarray], str | None]:
        """Score `cells` in one evaluation. Return each cell's outcomes, of shape (trials,), and the physics engine."""
        cell_trials = [self._build_cell_trials(cell, ranged_arguments) for cell in cells]
        batch_trials = {name: np.concatenate([trials[name] for trials in cell_trials]) for name in cell_trials[0]}
        ranges = {name: (min(self._grid[name]), max(self._grid[name])) for name in ranged_arguments}
        options: dict[str, Any] = self._options | self._get_swept_env_args(cells[0]) | ranges
        result = score(self._policy, self._env, batch_trials, self._seed, **options)
        end_indices = np.cumsum([len(trials["seed"]) for trials in cell_trials])
        return np.split(get_outcome(result, self._outcome)[0], end_indices[:-1]), result.engine

    def _build_cell_trials(self, cell: Cell, ranged_arguments: Sequence[str]) -> Columns:
        """Return the trials of `cell`. Those that the task rejects are omitted, unless it rejects all of them."""
        task, trials = self._get_base_trials(cell)
        for name, value in cell.items():
            if name in self._swept_options:
                trials = _set_option(trials, self._swept_options[name], value)
            elif name in ranged_arguments:
                trials = _set_option(trials, _OptionElement(name, ()), value)
        if task and self._swept_options:
            is_accepted = bind_arguments(task, trials).accept(trials)
            if np.any(is_accepted) and not np.all(is_accepted):
                return trial_sets.select(trials, is_accepted)
        return trials

    def _get_swept_env_args(self, cell: Cell) -> dict[str, Any]:
        return {name: cell[name] for name in self._swept_arguments}

    def _get_base_trials(self, cell: Cell) -> _BaseTrials:
        swept_env_args = self._get_swept_env_args(cell)
        key = repr(swept_env_args)
        if key not in self._base_trials_cache:
            self._base_trials_cache[key] = self._resolve_base_trials(self._env_args | swept_env_args)
        return self._base_trials_cache[key]

    def _resolve_base_trials(self, env_args: dict[str, Any]) -> _BaseTrials:
        if task := find_task(self._env_id, env_args):
            return _BaseTrials(task, trial_sets.resolve(task, self.trials, self._seed, self._is_symmetric))
        adapter = create_policy_adapter(self._policy, self._env, env_args)
        return _BaseTrials(None, adapter.resolve_trials(self.trials, self._seed, symmetric=False))


def _find_swept_options(task: Task[Any], grid: Grid) -> dict[str, _OptionElement]:
    """Return the parameters of `grid` that are trial options. Raise InputError unless the others are env arguments."""
    argument_names = [field.name for field in dataclasses.fields(task)]
    elements = {}
    for option_name, option in task.options.items():
        column_names = get_column_names(option_name, option.shape)
        for name, indices in zip(column_names, np.ndindex(option.shape), strict=True):
            if name not in argument_names:
                elements[name] = _OptionElement(option_name, indices)
    for name in grid:
        check_name(name, [*argument_names, *elements], "env argument or trial option")
    return {name: elements[name] for name in grid if name in elements}


def _set_option(trials: Columns, element: _OptionElement, value: Any) -> Columns:
    """Return a copy of `trials` in which `element` is `value` in every trial."""
    column = np.full(len(trials["seed"]), value)
    if not element.indices:
        return trials | {element.option: column}
    original_values = trials[element.option]
    option_values = original_values.astype(np.result_type(original_values, column))
    np.moveaxis(option_values, 0, -1)[element.indices] = column  # a view with the trials last
    return trials | {element.option: option_values}


def tabulate_sweep(grid: Grid, result: SweepResult) -> pd.DataFrame:
    """Return a row for each cell, with one policy's aggregate outcome and its standard error."""
    columns = {
        f"{result.statistic}_{result.outcome}": result.aggregates,
        "standard_error": result.standard_errors,
        "trials": result.trial_counts,
    }
    return _tabulate_cells(grid, columns)


def tabulate_seed_sweeps(grid: Grid, results: Sequence[SweepResult]) -> pd.DataFrame:
    """Return a row for each cell, with the median, minimum and maximum of the seeds' aggregate outcomes."""
    aggregates = np.array([result.aggregates for result in results])
    columns = {
        f"median_{results[0].outcome}": np.median(aggregates, axis=0),
        "least": aggregates.min(axis=0),
        "greatest": aggregates.max(axis=0),
        "trials": results[0].trial_counts,
    }
    return _tabulate_cells(grid, columns)


def _tabulate_cells(grid: Grid, columns: dict[str, np.ndarray]) -> pd.DataFrame:
    """Return a table with a column for each parameter, followed by `columns`."""
    cells = _list_cells(grid)
    parameter_columns = {}
    for name in grid:
        parameter_columns[name] = [cell[name] for cell in cells]
    return append_columns(create_table(parameter_columns), columns, columns.values())
