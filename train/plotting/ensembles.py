"""Figures and sentences that compare the champions of a run's seeds."""

import math
from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..analysis.ensembles import ConnectionComparison, count_categories
from ..analysis.trajectories import get_trajectory
from ..evaluation.results import Result
from .style import BLUE, COLOUR_CYCLE, GREY, create_subplots, styled
from .trajectories import draw_trajectory

MAX_PANELS = 12
MAX_PANEL_COLUMNS = 4
MAX_LISTED_CONNECTIONS = 12


def describe_rank_correlations(correlations: np.ndarray) -> list[str]:
    """Return a sentence about a result of `compute_rank_correlations`, or none if that is empty."""
    if not len(correlations):
        return []
    return [
        f"Whether they find the same trials hard: a median rank correlation of {np.median(correlations):z.2f} between "
        f"two seeds, from {correlations.min():z.2f} to {correlations.max():z.2f}."
    ]


def describe_category_counts(counts_by_name: Mapping[str, Counter[str | None]]) -> list[str | pd.DataFrame]:
    """Describe a result of `count_categories`: in sentences where all seeds agree, and in a table where they differ."""
    unanimous_names: dict[tuple[str | None, int], list[str]] = {}
    disagreements = []
    for name, counts in counts_by_name.items():
        ranked_counts = counts.most_common()
        if len(ranked_counts) == 1:
            unanimous_names.setdefault(ranked_counts[0], []).append(name)
        else:
            disagreements.append((name, ", ".join(f"{count} {category}" for category, count in ranked_counts)))
    summary: list[str | pd.DataFrame] = [
        f"In all {seed_count} seeds, {category}: {', '.join(names)}."
        for (category, seed_count), names in unanimous_names.items()
    ]
    if disagreements:
        summary.append(pd.DataFrame(disagreements, columns=["they differ in", "seeds"]))
    return summary


def describe_attractor_counts(table: pd.DataFrame) -> list[str | pd.DataFrame]:
    """Describe where the seeds agree and where they differ in `table`, a result of `count_seed_attractors`."""
    descriptions_by_seed: dict[int, dict[str, str]] = {}
    for row in table.to_dict("records"):
        description = f"with {row['stable_equilibria']} stable equilibria and {row['limit_cycles']} limit cycles"
        descriptions_by_seed.setdefault(row["seed"], {})[row["subcircuit"]] = description
    return describe_category_counts(count_categories(descriptions_by_seed))


def describe_connection_comparison(comparison: ConnectionComparison) -> str:
    text = (
        f"{len(comparison.same_sign)} of {len(comparison.weights)} connections have one sign in every seed, "
        f"where chance gives {comparison.expected_same_sign_count:.2g}."
    )
    if comparison.same_sign.empty:
        return text
    strongest = comparison.same_sign.head(MAX_LISTED_CONNECTIONS)
    entries = [f"{row['source']}->{row['target']} {row['median']:+.2g}" for row in strongest.to_dict("records")]
    return f"{text} The strongest: {', '.join(entries)}."


@styled
def plot_seed_values(values: pd.DataFrame, label: str) -> Figure:
    """Plot the columns of `values`, which has a row for each seed, on one axis: a dot for each seed, and the median."""
    names = list(values.columns)
    samples = values.to_numpy().T
    figure, axes = create_subplots(size=(5.6, 1 + 0.24 * len(names)))
    axes.plot(samples, names, "o", color=BLUE, markersize=3.5, alpha=0.5, markeredgewidth=0)
    axes.plot(np.median(samples, axis=1), names, "|", color="black", markersize=11, markeredgewidth=1.5)
    axes.set(xlabel=f"{label}: each seed, and the median", ylim=(len(names) - 0.4, -0.6))
    return figure


@styled
def plot_seed_trajectories(results: Mapping[int, Result]) -> Figure:
    """Plot each seed's trajectory, in a panel for each of some evenly spaced trials that all `results` record."""
    trial_count = len(next(iter(results.values())).trials["seed"])
    trials = np.unique(np.linspace(0, trial_count - 1, MAX_PANELS).round().astype(int))
    row_count = math.ceil(len(trials) / MAX_PANEL_COLUMNS)
    column_count = min(len(trials), MAX_PANEL_COLUMNS)
    size = (1.5 + 2.2 * column_count, 0.6 + 2.1 * row_count)
    figure, panels = create_subplots(row_count, column_count, size, sharex=True, sharey=True, squeeze=False)
    has_colour_per_seed = len(results) <= len(COLOUR_CYCLE)
    for axes, trial in zip(panels.flat, trials, strict=False):
        for index, (seed, result) in enumerate(results.items()):
            trajectory = get_trajectory(result.get_recording(), 0, trial)
            colour = f"C{index}" if has_colour_per_seed else GREY
            draw_trajectory(axes, trajectory, color=colour, linewidth=0.8).set_label(f"seed {seed}")
        axes.set_title(f"trial {trial}")
    for axes in panels.flat[len(trials) :]:
        axes.set_axis_off()
    figure.supxlabel(trajectory.x_label, size=9)
    figure.supylabel(trajectory.y_label, size=9)
    if has_colour_per_seed:
        figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside right upper")
    return figure
