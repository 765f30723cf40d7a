"""Figures of parameter sweeps: a curve for one parameter, and a heat map for two."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axis import Axis
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure

from ..analysis.sweep import Grid, SweepResult
from .style import GREY, create_subplots, styled

MAX_TICK_INTERVALS = 8


class _AxisValues(NamedTuple):
    values: np.ndarray  # in plotting order
    order: np.ndarray  # the index of each in the grid's list


@styled
def plot_sweep(grid: Grid, results: Sequence[SweepResult]) -> Figure:
    """Plot `results`, which has one item, or one for each seed."""
    aggregates = np.array([result.aggregates for result in results])
    label = f"{results[0].statistic} {results[0].outcome}"
    if len(grid) == 1:
        return _plot_curve(grid, aggregates, results[0].standard_errors, label)
    return _plot_heat_maps(grid, aggregates, label)


def _get_axis_values(values: list[Any]) -> _AxisValues:
    """Sort `values` if they are numbers. Otherwise convert them to category labels, in their original order."""
    if all(isinstance(value, Real) and not isinstance(value, bool) for value in values):
        return _AxisValues(np.sort(values), np.argsort(values))
    return _AxisValues(np.array([str(value) for value in values]), np.arange(len(values)))


def _plot_curve(grid: Grid, aggregates: np.ndarray, standard_errors: np.ndarray, label: str) -> Figure:
    """Plot `aggregates`, of shape (seeds, cells). `standard_errors` are shown only for a single seed."""
    (parameter,) = grid
    x_values, order = _get_axis_values(grid[parameter])
    figure, axes = create_subplots(size=(4.8, 3.3))
    if len(aggregates) == 1:
        axes.errorbar(x_values, aggregates[0, order], standard_errors[order], marker="o", markersize=4, capsize=2)
        axes.set_ylabel(f"{label} ± one standard error")
    else:
        axes.plot(x_values, aggregates.T[order], color=GREY, linewidth=0.6)
        axes.plot(x_values, np.median(aggregates, axis=0)[order], marker="o", markersize=4)
        axes.set_ylabel(f"{label}: each seed, and the median")
    axes.set_xlabel(parameter)
    return figure


def _plot_heat_maps(grid: Grid, aggregates: np.ndarray, label: str) -> Figure:
    """Plot `aggregates`, of shape (seeds, cells). Every cell has the same size, however the values are spaced."""
    if len(aggregates) == 1:
        values_by_title = {label: aggregates[0]}
    else:
        values_by_title = {
            f"{label}: median over seeds": np.median(aggregates, axis=0),
            "range over seeds": np.ptp(aggregates, axis=0),
        }
    x_parameter, y_parameter = grid
    x_values, x_order = _get_axis_values(grid[x_parameter])
    y_values, y_order = _get_axis_values(grid[y_parameter])
    panel_count = len(values_by_title)
    figure, (panels,) = create_subplots(1, panel_count, (5.2 * panel_count, 4), squeeze=False)
    for axes, (title, values) in zip(panels, values_by_title.items(), strict=True):
        matrix = values.reshape(len(x_values), len(y_values))[np.ix_(x_order, y_order)].T
        finite_values = np.nan_to_num(values)
        has_both_signs = finite_values.min() < 0 < finite_values.max()
        colour_options = {"cmap": "RdBu_r", "norm": CenteredNorm()} if has_both_signs else {}
        image = axes.imshow(matrix, origin="lower", aspect="auto", interpolation="nearest", **colour_options)
        figure.colorbar(image, label=title)
        _label_axis(axes.xaxis, x_parameter, x_values)
        _label_axis(axes.yaxis, y_parameter, y_values)
    return figure


def _label_axis(axis: Axis, parameter: str, values: np.ndarray) -> None:
    stride = max(1, math.ceil((len(values) - 1) / MAX_TICK_INTERVALS))
    tick_labels = [value if isinstance(value, str) else f"{value:.4g}" for value in values[::stride]]
    axis.set_ticks(range(0, len(values), stride), tick_labels)
    axis.set_label_text(parameter)
