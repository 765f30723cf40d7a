"""Figures and sentences about information over time."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..analysis.information import InformationResults
from .style import BLUE, GREEN, GREY, ORANGE, RED, create_subplots, styled

MAX_HEAT_MAP_ROWS = 48
MAX_CURVES = 5
MAX_PANEL_COLUMNS = 4
HEAT_MAP_STYLE = {"shading": "nearest", "cmap": "YlGnBu", "vmin": 0}
CHANCE_LINE_STYLE = {"color": "black", "linewidth": 0.8, "linestyle": ":", "label": "chance"}


def describe_feature(results: InformationResults) -> str:
    """Return the sentence that introduces the table of the most informative variables."""
    return (
        f"The variables with the most information about the {results.feature_entropy:.3g} bits in {results.feature}, "
        f"over {results.trial_count:,} trials:"
    )


@styled
def plot_mutual_information(results: InformationResults) -> Figure:
    """Plot a heat map of the variables' mutual information over time, and below it the most informative as curves."""
    names = results.variable_names
    row_indices = sorted(results.ranking[:MAX_HEAT_MAP_ROWS])
    heat_map_height = 0.6 + 0.13 * len(row_indices)
    figure, (heat_map_axes, curve_axes) = create_subplots(
        2, 1, (7, heat_map_height + 2.4), sharex=True, height_ratios=(heat_map_height, 2)
    )

    rows = range(len(row_indices))
    significant_bits = np.ma.masked_where(results.bits <= results.chance_bits, results.bits)[row_indices]
    mesh = heat_map_axes.pcolormesh(
        results.steps, rows, significant_bits, vmax=results.feature_entropy, **HEAT_MAP_STYLE
    )
    heat_map_axes.set_yticks(rows, [names[index] for index in row_indices], size=7)
    heat_map_axes.invert_yaxis()
    figure.colorbar(mesh, label=f"bits about {results.feature}; white is at or below chance", aspect=30)

    curve_indices = results.ranking[:MAX_CURVES]
    for index in curve_indices:
        curve_axes.plot(results.steps, results.bits[index], label=names[index])
    curve_axes.plot(results.steps, results.chance_bits[curve_indices].max(axis=0), **CHANCE_LINE_STYLE)
    curve_axes.set(xlabel="step", ylabel=f"bits about {results.feature}", ylim=(0, 1.03 * results.feature_entropy))
    figure.legend(handles=list(curve_axes.lines), loc="outside lower center", ncols=MAX_CURVES + 1)
    return figure


@styled
def plot_specific_information(results: InformationResults, max_panel_count: int) -> Figure:
    """Plot a heat map over time and feature values for each of the most informative variables."""
    indices = results.ranking[:max_panel_count]
    row_count = math.ceil(len(indices) / MAX_PANEL_COLUMNS)
    column_count = min(len(indices), MAX_PANEL_COLUMNS)
    value_rows = range(len(results.value_labels))
    panel_height = max(1.8, 0.15 * len(value_rows))
    size = (2 + 2 * column_count, 0.6 + row_count * panel_height)
    figure, panels = create_subplots(row_count, column_count, size, sharex=True, sharey=True, squeeze=False)
    max_bits = results.specific_bits[indices].max()
    for axes, index in zip(panels.flat, indices, strict=False):
        bits = results.specific_bits[index]
        mesh = axes.pcolormesh(results.steps, value_rows, bits.T, vmax=max_bits, **HEAT_MAP_STYLE)
        axes.set_title(results.variable_names[index])
    for axes in panels.flat[len(indices) :]:
        axes.set_axis_off()
    panels[0, 0].set_yticks(value_rows, results.value_labels)
    figure.colorbar(mesh, ax=panels, label="specific information (bits)", aspect=30)
    figure.supxlabel("step", size=9)
    figure.supylabel(results.feature, size=9)
    return figure


@styled
def plot_pair_information(results: InformationResults) -> Figure:
    """Plot a row for each pair: the decomposition of its joint information, and the transfer in each direction."""
    steps = results.steps
    pair_count = len(results.pairs)
    figure, panels = create_subplots(pair_count, 2, (8.5, 3.2 * pair_count), sharex=True, squeeze=False)
    for row, ((first, second), pair) in enumerate(results.pairs.items()):
        decomposition_axes, transfer_axes = panels[row]

        terms = np.array(pair.decomposition)  # (terms, times, permutations)
        labels = ("redundant", f"unique to {first}", f"unique to {second}", "synergistic")
        decomposition_axes.stackplot(steps, terms[..., 0], labels=labels, colors=(GREY, BLUE, ORANGE, GREEN))
        joint_bits = terms.sum(axis=0)
        decomposition_axes.plot(steps, joint_bits[:, 1:].max(axis=1), **CHANCE_LINE_STYLE)
        _label_pair_axes(decomposition_axes, "joint information (bits)", steps[-1])

        transfer_axes.plot(steps, pair.transfer_to_second[:, 0], color=BLUE, label=f"{first} to {second}")
        transfer_axes.plot(steps, pair.transfer_to_first[:, 0], color=RED, label=f"{second} to {first}")
        max_transfer = np.maximum(pair.transfer_to_second, pair.transfer_to_first)
        transfer_axes.plot(steps, max_transfer[:, 1:].max(axis=1), **CHANCE_LINE_STYLE)
        _label_pair_axes(transfer_axes, "transfer since the previous time (bits)", steps[-1])
    return figure


def _label_pair_axes(axes: Axes, y_label: str, last_step: int) -> None:
    axes.set(xlabel="step", ylabel=y_label, xlim=(0, last_step), ylim=(0, None))
    axes.legend(
        handles=[*axes.collections, *axes.lines],  # by default, Matplotlib omits a label that starts with "_"
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=3,
        columnspacing=1,
        handlelength=1.4,
        fontsize=8,
    )
