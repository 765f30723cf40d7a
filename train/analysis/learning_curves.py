"""A run's scores in each generation."""

import pandas as pd

from ..evaluation.results import Metric
from ..storage.run_directory import Run

STATISTICS = ("best", "mean", "validation")


def get_learning_curves(run: Run, metric: Metric) -> dict[int, pd.DataFrame]:
    """Return a table for each seed of `run` that has a checkpoint.

    Its columns are "generation" and each of `STATISTICS` as a `metric`, such as "best_error" or "best_return".
    """
    curves_by_seed = {}
    for member in run.members:
        if not member.checkpoint_file.exists():
            continue
        history = member.history
        curves = pd.DataFrame({"generation": history["generation"]})
        for statistic in STATISTICS:
            curves[f"{statistic}_{metric.name}"] = metric.sign * history[f"{statistic}_error"]
        curves_by_seed[member.settings.seed] = curves
    return curves_by_seed
