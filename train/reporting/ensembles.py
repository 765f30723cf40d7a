"""The findings that compare the champions of a run's seeds. Their tables and figures are named `seeds-...`."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ...agents.agent import Agent
from ...envs.core.trials import Trials
from ...envs.figures import Memory
from ..analysis import ensembles
from ..analysis.dynamics import SubcircuitSystem
from ..analysis.memory import decode_memory
from ..analysis.subcircuits import count_seed_attractors
from ..analysis.tables import append_columns, flatten_columns
from ..analysis.trajectories import tabulate_trajectories
from ..evaluation.evaluator import Evaluator
from ..plotting.ensembles import (
    describe_attractor_counts,
    describe_connection_comparison,
    describe_rank_correlations,
    plot_seed_trajectories,
    plot_seed_values,
)
from ..plotting.tables import format_cells
from .findings import Findings

MAX_PLOTTED_STEPS = 500  # of each seed's trajectory
SUMMARY_DIGITS = 3  # significant digits of the printed medians and ranges


def report_seed_values(name: str, label: str, values_by_seed: Mapping[int, Mapping[str, float]]) -> Findings:
    """Tabulate and plot each seed's quantities as `seeds-{name}`. They share one scale, which `label` names."""
    values = ensembles.tabulate_by_seed(values_by_seed)
    table = _add_seed_column(values)
    return Findings(
        tables={f"seeds-{name}": table},
        figures={f"seeds-{name}": plot_seed_values(values, label)},
        summary=[_summarize_table(table, label)],
    )


def report_seed_behaviour(agents: Mapping[int, Agent], evaluators: Mapping[int, Evaluator], trials: Trials) -> Findings:
    """Report each seed's mean outcomes in the test trials, and its trajectories in `trials`."""
    adapter = next(iter(evaluators.values())).adapter
    stride = adapter.get_plot_stride(MAX_PLOTTED_STEPS)
    test_results = {seed: evaluators[seed](agent.genome, "test") for seed, agent in agents.items()}
    recorded_results = {
        seed: evaluators[seed](agent.genome, trials, record=True, stride=stride) for seed, agent in agents.items()
    }
    outcome_table = _add_seed_column(ensembles.compute_mean_outcomes(test_results, adapter.metric))
    errors = np.array([result.outcomes["error"][0] for result in test_results.values()])
    correlations = ensembles.compute_rank_correlations(errors)
    trajectory_tables = {seed: tabulate_trajectories(result) for seed, result in recorded_results.items()}
    return Findings(
        tables={
            "seeds-outcomes": outcome_table,
            "seeds-trajectories": ensembles.concatenate_seed_tables(trajectory_tables),
            "seeds-trials": flatten_columns(next(iter(recorded_results.values())).trials),
        },
        figures={"seeds-trajectories": plot_seed_trajectories(recorded_results)},
        summary=[_summarize_table(outcome_table, "mean test outcome"), *describe_rank_correlations(correlations)],
    )


def report_seed_connections(agents: Mapping[int, Agent]) -> Findings:
    """Report each seed's weights, and those with one sign in every seed. Only built-in circuits have connections."""
    comparison = ensembles.compare_connections(agents)
    if comparison is None:
        return Findings()
    return Findings({"seeds-connections": comparison.weights}, summary=[describe_connection_comparison(comparison)])


def report_seed_attractors(agents: Mapping[int, Agent], subcircuits: Sequence[SubcircuitSystem]) -> Findings:
    """Report how many attractors each seed's agent has, with the neurons and inputs of each of `subcircuits`."""
    table = count_seed_attractors(agents, subcircuits)
    return Findings({"seeds-dynamics": table}, summary=describe_attractor_counts(table))


def report_seed_memory(spec: Memory, agents: Mapping[int, Agent], evaluators: Mapping[int, Evaluator]) -> Findings:
    """Report how well the neurons encode the remaining distance, in each seed that has a blind period."""
    r2_by_seed = {}
    for seed, agent in agents.items():
        decoding = decode_memory(spec, evaluators[seed], agent.genome)
        if decoding is not None:
            r2_by_seed[seed] = decoding.overall_r2
    if not r2_by_seed:
        return Findings()
    return report_seed_values("memory", "R² of the distance to go", r2_by_seed)


def _add_seed_column(values: pd.DataFrame) -> pd.DataFrame:
    """Move the index of `values` into a leading column "seed"."""
    columns = [column.to_numpy() for _, column in values.items()]
    return append_columns(pd.DataFrame({"seed": values.index}), list(values.columns), columns)


def _summarize_table(table: pd.DataFrame, label: str) -> pd.DataFrame:
    """Return the medians and ranges of a result of `_add_seed_column`, as text."""
    summary = ensembles.summarize_over_seeds(table.drop(columns="seed"), label)
    return format_cells(summary, SUMMARY_DIGITS)
