"""The figures that a task requests with `FinalPositions`, `Footfalls` and `Plot`."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from ...envs.figures import Plot
from ..analysis.behaviour import FootContacts
from ..analysis.tables import create_table
from ..evaluation.results import Result
from .style import BLUE, GREY, create_subplots, styled

CONTACT_BAR_HALF_HEIGHT = 0.35  # in rows


@styled
def plot_final_positions(table: pd.DataFrame) -> Figure:
    """Plot a result of `compute_final_positions`: each genome's final position against the desired one."""
    targets = table["desired"]
    final_positions = table.drop(columns="desired")
    figure, axes = create_subplots(size=(4.4, 4))
    axes.plot(targets, targets, color=GREY, linestyle="--", linewidth=0.8)
    for label, positions in final_positions.items():
        axes.plot(targets, positions, ".", markersize=3, label=label)
    axes.set(xlabel="desired final position", ylabel="actual final position")
    if len(final_positions.columns) > 1:
        axes.legend(markerscale=3)
    return figure


@styled
def plot_foot_contacts(contacts: FootContacts) -> Figure:
    """Plot a gait diagram: a row for each foot, with a bar while it touches the ground."""
    foot_count = len(contacts.labels)
    figure, axes = create_subplots(size=(7, 0.9 + 0.25 * foot_count))
    for row, is_touching in enumerate(contacts.is_touching.T):
        half_height = CONTACT_BAR_HALF_HEIGHT * is_touching
        axes.fill_between(contacts.seconds, row - half_height, row + half_height, step="post", color=BLUE, linewidth=0)
    axes.set_yticks(range(foot_count), contacts.labels)
    axes.set(xlabel="time (s)", xlim=(0, contacts.seconds[-1]), ylim=(foot_count - 0.4, -0.6), title="On the floor")
    return figure


@styled
def plot_custom_figure(spec: Plot, result: Result) -> tuple[Figure, pd.DataFrame | None]:
    """Call `spec.draw` on new axes. Return the figure, and a table of the columns that `draw` returns, if any."""
    figure, axes = create_subplots()
    columns = spec.draw(axes, result)
    if not isinstance(columns, Mapping):
        return figure, None
    # A column may be any iterable. As a list, one with several dimensions has an array in each cell.
    return figure, create_table({name: list(values) for name, values in columns.items()})
