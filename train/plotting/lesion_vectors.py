"""The displacement of an agent in each trial, intact and with lesions, as in figures 6 to 10 of Bongard (2002)."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..analysis.lesion_effects import INTACT
from .style import GREY, ORANGE, create_subplots, styled


@styled
def plot_lesion_vectors(table: pd.DataFrame, source_positions: np.ndarray) -> Figure:
    """Plot a line from the origin to each final position, with a row for each agent and a column for each trial.

    `table` has the columns "agent", "trial", "lesion", "x" and "y", in m. `source_positions` has shape (trials, 2).
    """
    agent_count = table["agent"].nunique()
    size = (9, 0.9 + 2.1 * agent_count)
    figure, axes_grid = create_subplots(
        agent_count, len(source_positions), size, sharex=True, sharey=True, squeeze=False
    )
    lesion_names = [name for name in table["lesion"].unique() if name != INTACT]
    colours = {INTACT: "black"} | {name: f"C{index}" for index, name in enumerate(lesion_names)}

    for (label, agent_table), axes_row in zip(table.groupby("agent", sort=False), axes_grid, strict=True):
        axes_row[0].set_ylabel(f"{label}\ny (m)")
        for trial_index, axes in enumerate(axes_row):
            trial_table = agent_table[agent_table["trial"] == trial_index]
            _draw_trial(axes, trial_table, source_positions[trial_index], colours)
    for axes in axes_grid[-1]:
        axes.set_xlabel("x (m)")

    handles = [
        Line2D([], [], color=colour, label=name if name == INTACT else f"without {name}")
        for name, colour in colours.items()
    ]
    figure.legend(handles=handles, loc="outside upper center", ncols=len(handles), columnspacing=1)
    return figure


def _draw_trial(axes: Axes, table: pd.DataFrame, source_position: np.ndarray, colours: dict[str, str]) -> None:
    source_x, source_y = source_position
    axes.plot([0, source_x], [0, source_y], color=GREY, alpha=0.3, linewidth=5)
    axes.plot(source_x, source_y, "*", color=ORANGE, markeredgecolor="black", markersize=10, markeredgewidth=0.5)
    axes.set_aspect("equal")
    for lesion_name, x, y in table[["lesion", "x", "y"]].itertuples(index=False):
        axes.plot([0, x], [0, y], color=colours[lesion_name], marker="o", markersize=3, markevery=[1])
