"""The figure of Shapley contributions."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ..analysis.shapley import ShapleyValues
from ..evaluation.results import ERROR, Metric
from .style import BLUE, RED, create_subplots, styled
from .tables import format_cell


@styled
def plot_contributions(contributions: ShapleyValues, labels: Sequence[str], metric: Metric) -> Figure:
    """Plot a bar for each element. A contribution that is not finite is shown as text."""
    values, standard_errors = contributions
    is_exact = not standard_errors.any()
    figure, axes = create_subplots(size=(5.2, 1 + 0.24 * len(labels)))
    bars = axes.barh(
        labels,
        np.nan_to_num(values, posinf=0, neginf=0),
        xerr=None if is_exact else standard_errors,
        color=np.where(values > 0, BLUE, RED),
    )
    bar_labels = ["" if np.isfinite(value) else format_cell(value, 3) for value in values]
    axes.bar_label(bars, bar_labels, padding=2, size=7)
    axes.axvline(0, color="black", linewidth=0.6)
    precision = "exact" if is_exact else "± one standard error"
    direction = "decrease" if metric == ERROR else "increase"
    axes.set_xlabel(f"Shapley contribution: {direction} in {metric.name} ({precision})")
    axes.set_ylim(len(labels) - 0.4, -0.6)
    return figure
