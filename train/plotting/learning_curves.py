"""The figure of a run's scores in each generation."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..analysis.learning_curves import STATISTICS
from ..evaluation.results import ERROR, Metric
from .style import COLOUR_CYCLE, create_subplots, needs_log_scale, set_log_scale, styled


@styled
def plot_learning_curves(curves_by_seed: Mapping[int, pd.DataFrame], metric: Metric) -> Figure:
    """Plot one seed's best, mean and validation scores, or the best score of each of several seeds."""
    is_single_seed = len(curves_by_seed) == 1
    statistics = STATISTICS if is_single_seed else ("best",)
    figure, axes = create_subplots()
    for seed, curves in curves_by_seed.items():
        for statistic in statistics:
            column = f"{statistic}_{metric.name}"
            finite_rows = curves[np.isfinite(curves[column])]
            if not finite_rows.empty:
                label = statistic if is_single_seed else f"seed {seed}"
                axes.plot(finite_rows["generation"], finite_rows[column], label=label, linewidth=0.9)
    if metric == ERROR:
        best_errors = np.concatenate([curves["best_error"] for curves in curves_by_seed.values()])
        if needs_log_scale(best_errors):
            set_log_scale(axes)
    y_label = metric.name if is_single_seed else f"best {metric.name} in the generation"
    axes.set(xlabel="generation", ylabel=y_label)
    if len(curves_by_seed) <= len(COLOUR_CYCLE):  # beyond that, colours repeat
        figure.legend(loc="outside right upper")
    return figure
