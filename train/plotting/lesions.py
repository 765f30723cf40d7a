"""Figures and sentences about lesions."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..analysis.ensembles import count_categories
from ..analysis.lesion_effects import INTACT, Effect, LesionResults
from ..evaluation.results import Metric
from .elements import format_label
from .ensembles import describe_category_counts
from .style import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, create_subplots, styled
from .tables import format_cell

MAX_LEGEND_COLUMNS = 4
MAX_HORIZONTAL_SEED_LABELS = 6  # with more seeds, the tick labels are rotated
EFFECT_COLOURS = {
    Effect.INTACT: "black",
    Effect.IMPROVED: GREEN,
    Effect.UNAFFECTED: GREY,
    Effect.ONLY_MEMORY_REMOVED: PURPLE,
    Effect.LOST_DIRECTION: ORANGE,
    Effect.STOPPED: RED,
    Effect.IMPAIRED: BLUE,
    Effect.NO_VERDICT: "#e4e7ea",
}


@styled
def plot_lesion_scores(results_by_agent: Mapping[str, LesionResults], metric: Metric) -> Figure:
    """Plot a panel for each agent, with a bar for each lesion in the colour of its effect."""
    bar_count = max(map(len, results_by_agent.values()))
    panel_count = len(results_by_agent)
    size = (2.6 + 2.6 * panel_count, 1.3 + 0.21 * bar_count)
    figure, (panels,) = create_subplots(1, panel_count, size, sharex=True, sharey=True, squeeze=False)
    for axes, (title, results) in zip(panels, results_by_agent.items(), strict=True):
        labels = [format_label(name, result.memory_only) for name, result in results.items()]
        scores = [metric.sign * result.error for result in results.values()]
        colours = [EFFECT_COLOURS[result.effect] for result in results.values()]
        bars = axes.barh(labels, np.nan_to_num(scores, posinf=0, neginf=0), color=colours)
        axes.bar_label(bars, [format_cell(score, 3) for score in scores], padding=2, size=7)
        axes.set(xlabel=metric.name, title=title, ylim=(bar_count - 0.4, -0.6))
        axes.margins(x=0.16)
        axes.locator_params(axis="x", nbins=4)
    _add_effect_legend(figure, results_by_agent.values())
    return figure


@styled
def plot_seed_effects(results_by_seed: Mapping[int, LesionResults]) -> Figure:
    """Plot a grid with a row for each lesion and a column for each seed, coloured by effect."""
    seed_lesions = [_label_lesions(results) for results in results_by_seed.values()]
    seed_count = len(seed_lesions)
    labels = list(seed_lesions[0])
    colours = []
    for label in labels:
        colours.append([to_rgb(EFFECT_COLOURS[lesions[label].effect]) for lesions in seed_lesions])
    figure, axes = create_subplots(size=(4.5 + 0.12 * seed_count, 1.2 + 0.21 * len(labels)))
    seed_labels = [str(seed) for seed in results_by_seed]
    axes.pcolormesh(seed_labels, labels, colours, shading="nearest", edgecolors="white", linewidth=1)
    axes.set(xlabel="seed", ylim=(len(labels) - 0.5, -0.5))
    axes.tick_params(axis="x", labelrotation=90 if seed_count > MAX_HORIZONTAL_SEED_LABELS else 0)
    _add_effect_legend(figure, seed_lesions)
    return figure


def describe_seed_effects(results_by_seed: Mapping[int, LesionResults]) -> list[str | pd.DataFrame]:
    """List the lesions that have the same effect in every seed, and tabulate the others."""
    effects_by_seed = {}
    for seed, results in results_by_seed.items():
        effects_by_seed[seed] = {label: result.effect_label for label, result in _label_lesions(results).items()}
    return describe_category_counts(count_categories(effects_by_seed))


def _label_lesions(results: LesionResults) -> LesionResults:
    """Return `results` by display label, without the intact agent."""
    return {format_label(name, result.memory_only): result for name, result in results.items() if name != INTACT}


def _add_effect_legend(figure: Figure, agent_results: Iterable[LesionResults]) -> None:
    """Add a legend of the effects that occur in `agent_results`."""
    labels = {result.effect: result.effect_label for results in agent_results for result in results.values()}
    handles = [Patch(color=EFFECT_COLOURS[effect], label=labels[effect]) for effect in Effect if effect in labels]
    column_count = min(len(handles), MAX_LEGEND_COLUMNS)
    figure.legend(handles=handles, loc="outside lower center", ncols=column_count, columnspacing=1, handlelength=1)
