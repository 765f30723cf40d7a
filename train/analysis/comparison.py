"""Statistical comparison of conditions: final scores, pairwise tests and learning curves."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from ...envs.checks import InputError, check_name
from ..evaluation.results import Metric
from ..storage.run_directory import Run
from .conditions import Condition, Grouping
from .rank_test import run_rank_test
from .seed_statistics import compute_interquartile_mean

FALSE_DISCOVERY_RATE = 0.05
CURVE_POINT_COUNT = 200


@dataclass(frozen=True)
class Comparison:
    grouping: Grouping
    metric: Metric  # of the learning curves
    score_metric: Metric  # of the compared scores
    scores_by_label: dict[str, np.ndarray]  # (runs,), before `score_metric.sign`; lower is better, and inf the worst
    score_table: pd.DataFrame  # a row for each condition
    run_table: pd.DataFrame  # a row for each run
    pair_table: pd.DataFrame  # a row for each pair of conditions, by ascending p-value
    curve_table: pd.DataFrame  # a row for each condition and number of env steps
    is_validated: bool  # the curves are of the champion on validation trials, not of each generation's best
    has_several_envs: bool

    def rank_conditions(self) -> list[Condition]:
        """Return the conditions by median score, best first."""
        return sorted(self.grouping.conditions, key=lambda condition: np.median(self.scores_by_label[condition.label]))

    def count_significant_pairs(self) -> int:
        return int((self.pair_table["corrected_p"] < FALSE_DISCOVERY_RATE).sum())


def compare_conditions(grouping: Grouping, score_name: str) -> Comparison:
    """Compare the conditions by the entry `score_name` of their runs' summaries."""
    conditions = grouping.conditions
    first_runs = [condition.runs[0] for condition in conditions]
    metrics = {Metric.from_summary(run.summary) for run in first_runs}
    if len(metrics) > 1:
        raise InputError("sources has runs scored by error and runs scored by return, which cannot be compared")
    metric = metrics.pop()

    summary_key = score_name.replace(metric.name, "error")  # a summary stores a return as an error
    score_metric = Metric(
        name=summary_key.replace("error", metric.name).replace("_", " "),
        sign=metric.sign if "error" in summary_key else 1,
    )
    scores_by_label = {condition.label: _read_scores(condition.runs, summary_key) for condition in conditions}

    all_settings = [run.settings for run in first_runs]
    is_validated = all(settings.validation_trials for settings in all_settings)
    distinct_envs = {(settings.env, str(sorted(settings.env_args.items()))) for settings in all_settings}
    curves = [_compute_curve_quartiles(condition, metric, is_validated) for condition in conditions]
    return Comparison(
        grouping=grouping,
        metric=metric,
        score_metric=score_metric,
        scores_by_label=scores_by_label,
        score_table=_summarise_scores(scores_by_label, score_metric),
        run_table=_tabulate_runs(conditions, scores_by_label, score_metric),
        pair_table=_run_pairwise_tests(scores_by_label, score_metric),
        curve_table=pd.concat(curves, ignore_index=True),
        is_validated=is_validated,
        has_several_envs=len(distinct_envs) > 1,
    )


def get_pair_column_names(score_metric: Metric) -> tuple[str, str]:
    """Return the names of the pair table's two condition columns. Only an error or a return can be "better"."""
    if {"error", "return"} & set(score_metric.name.split()):
        return "better", "worse"
    return "lower", "higher"


def _read_scores(runs: list[Run], summary_key: str) -> np.ndarray:
    scores = []
    for run in runs:
        summary = run.summary
        numeric_keys = [key for key, value in summary.items() if type(value) in (int, float) or "error" in key]
        check_name(summary_key, numeric_keys, "score")
        score = summary[summary_key]
        scores.append(np.inf if score is None else score)  # a summary stores a non-finite value as None
    return np.array(scores, float)


def _summarise_scores(scores_by_label: dict[str, np.ndarray], score_metric: Metric) -> pd.DataFrame:
    rows = []
    for label, scores in scores_by_label.items():
        signed_scores = score_metric.sign * scores
        # The order statistics that contain the median with 95% confidence; they need at least 6 runs.
        interval = stats.quantile_test(signed_scores).confidence_interval()
        rows.append(
            {
                "condition": label,
                "runs": len(scores),
                "median": np.median(signed_scores),
                "interval_low": interval.low,
                "interval_high": interval.high,
                "interquartile_mean": compute_interquartile_mean(signed_scores),
                "worst": score_metric.sign * scores.max(),
            }
        )
    return pd.DataFrame(rows)


def _tabulate_runs(
    conditions: list[Condition], scores_by_label: dict[str, np.ndarray], score_metric: Metric
) -> pd.DataFrame:
    tables = []
    for condition in conditions:
        columns = {
            "condition": condition.label,
            "seed": list(condition.runs_by_seed),
            score_metric.name: score_metric.sign * scores_by_label[condition.label],
            "directory": [str(run.folder) for run in condition.runs],
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def _run_pairwise_tests(scores_by_label: dict[str, np.ndarray], score_metric: Metric) -> pd.DataFrame:
    winner_column, loser_column = get_pair_column_names(score_metric)
    rows = []
    for first_label, second_label in combinations(scores_by_label, 2):
        first_scores = scores_by_label[first_label]
        second_scores = scores_by_label[second_label]
        test = run_rank_test(first_scores, second_scores)
        shift = score_metric.sign * _compute_median_difference(first_scores, second_scores)
        first_wins = test.win_probability >= 0.5
        rows.append(
            {
                winner_column: first_label if first_wins else second_label,
                loser_column: second_label if first_wins else first_label,
                "wins": max(test.win_probability, 1 - test.win_probability),
                "shift": shift if first_wins else -shift,
                "method": test.method,
                "p": test.p_value,
            }
        )
    if not rows:
        return pd.DataFrame()
    table = pd.DataFrame(rows)
    table["corrected_p"] = stats.false_discovery_control(table["p"])
    return table.sort_values("p", kind="stable", ignore_index=True)


def _compute_median_difference(first_scores: np.ndarray, second_scores: np.ndarray) -> float:
    """Return the median over all pairs of runs. Two infinite scores differ by 0."""
    with np.errstate(invalid="ignore"):
        differences = first_scores[:, None] - second_scores
        return float(np.median(np.nan_to_num(differences, posinf=np.inf, neginf=-np.inf)))


def _compute_curve_quartiles(condition: Condition, metric: Metric, is_validated: bool) -> pd.DataFrame:
    """Return the quartiles of the runs' curves against env steps. A run that has ended keeps its last value."""
    histories = [run.history for run in condition.runs]
    first_step = max(history["env_steps"][0] for history in histories)
    last_step = max(history["env_steps"][-1] for history in histories)
    env_steps = np.unique(np.linspace(first_step, last_step, CURVE_POINT_COUNT).round())
    curves = []
    for history in histories:
        errors = _get_champion_errors(history) if is_validated else history["best_error"]
        generation_indices = history["env_steps"].searchsorted(env_steps, "right") - 1
        curves.append(metric.sign * errors[generation_indices])
    lower_quartile, median, upper_quartile = np.quantile(curves, (0.25, 0.5, 0.75), axis=0)
    return pd.DataFrame(
        {
            "condition": condition.label,
            "env_steps": env_steps,
            "lower_quartile": lower_quartile,
            "median": median,
            "upper_quartile": upper_quartile,
        }
    )


def _get_champion_errors(history: dict[str, np.ndarray]) -> np.ndarray:
    """Return the champion's validation error in each generation, filled forward between validations."""
    errors = history.get("champion_error", history["validation_error"])  # without validation, all are NaN
    return pd.Series(errors).ffill().to_numpy()
