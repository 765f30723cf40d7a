"""Statistics over the seeds of a run."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats

from ..evaluation.results import Metric

SUMMED_FIELDS = ("generations", "env_steps", "seconds")
SUCCESS_FIELDS = ("test_error", "test_error_as_trained")  # a successful seed meets the threshold in each that it has


def compute_interquartile_mean(values: np.ndarray, axis: int = 0) -> Any:
    return stats.trim_mean(values, 0.25, axis)


def summarise_seeds(summaries: Sequence[dict[str, Any]], success: float | None) -> dict[str, Any]:
    """Combine the seeds' `summaries` into the summary of the whole run.

    Errors are medians, and `SUMMED_FIELDS` are totals. The interval is the 95% percentile bootstrap interval of the
    test errors' interquartile mean. `success` is the test error, or return, that counts as a success.
    """
    first_summary = summaries[0]
    test_errors = _collect_field(summaries, "test_error")
    bootstrap = stats.bootstrap([test_errors], compute_interquartile_mean, method="percentile", rng=0)
    median_fields = ["train_error", *(name for name in first_summary if name.startswith("test_"))]
    return {
        "runs": len(summaries),
        **{name: float(np.median(_collect_field(summaries, name))) for name in median_fields},
        "test_errors": [summary["test_error"] for summary in summaries],
        "interquartile_mean": float(compute_interquartile_mean(test_errors)),
        "interval_low": float(bootstrap.confidence_interval.low),
        "interval_high": float(bootstrap.confidence_interval.high),
        "success_rate": None if success is None else _compute_success_rate(summaries, success),
        **{name: sum(summary[name] for summary in summaries) for name in SUMMED_FIELDS},
        "engine": first_summary["engine"],
        "shown_as_return": first_summary["shown_as_return"],
    }


def _collect_field(summaries: Sequence[dict[str, Any]], name: str) -> np.ndarray:
    """Return the field `name` of each summary, with NaN for None."""
    return np.array([summary[name] for summary in summaries], float)


def _compute_success_rate(summaries: Sequence[dict[str, Any]], success: float) -> float:
    max_error = Metric.from_summary(summaries[0]).sign * success
    errors = [_collect_field(summaries, name) for name in SUCCESS_FIELDS if name in summaries[0]]
    return float(np.mean(np.max(errors, axis=0) <= max_error))
