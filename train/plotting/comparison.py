"""Figures and sentences for a comparison of conditions."""

import numpy as np
from matplotlib.figure import Figure

from ..analysis.comparison import FALSE_DISCOVERY_RATE, Comparison, get_pair_column_names
from ..analysis.conditions import Grouping, PoolingConflict
from .style import create_subplots, needs_log_scale, set_log_scale, styled

MAX_DISPLAYED_PAIRS = 15
MAX_CURVES = 10
MAX_POINT_OFFSET = 0.22  # in rows; a condition's runs are spread vertically so that equal scores stay visible


@styled
def plot_final_scores(comparison: Comparison) -> Figure:
    """Plot a row for each condition, with its runs' scores, their median and its 95% interval."""
    table = comparison.score_table
    metric = comparison.score_metric
    signed_scores = [metric.sign * scores for scores in comparison.scores_by_label.values()]
    figure, axes = create_subplots(size=(6.5, 1.1 + 0.38 * len(table)))
    for index, (scores, row) in enumerate(zip(signed_scores, table.itertuples(), strict=True)):
        offsets = np.linspace(-MAX_POINT_OFFSET, MAX_POINT_OFFSET, len(scores)) if len(scores) > 1 else np.zeros(1)
        axes.plot(scores, index + offsets, "o", color=f"C{index}", markersize=3.5, alpha=0.6, markeredgewidth=0)
        axes.plot([row.interval_low, row.interval_high], [index, index], color="black", linewidth=1.2)
        axes.plot(row.median, index, "|", color="black", markersize=12, markeredgewidth=1.6)
    axes.set_yticks(range(len(table)), list(comparison.scores_by_label))
    axes.set(xlabel=f"{metric.name}: each run, the median and its 95% interval", ylim=(len(table) - 0.5, -0.5))
    if needs_log_scale(np.concatenate(signed_scores)):
        set_log_scale(axes, "x")
    return figure


@styled
def plot_curve_quartiles(comparison: Comparison) -> Figure:
    """Plot the median and the quartiles of the learning curves of the best `MAX_CURVES` conditions."""
    table = comparison.curve_table
    ranked_labels = [condition.label for condition in comparison.rank_conditions()]
    figure, axes = create_subplots(size=(6.5, 4))
    for index, (label, curve) in enumerate(table.groupby("condition", sort=False)):
        if label not in ranked_labels[:MAX_CURVES]:
            continue
        colour = f"C{index}"
        env_steps = curve["env_steps"]
        axes.fill_between(
            env_steps, curve["lower_quartile"], curve["upper_quartile"], color=colour, alpha=0.15, linewidth=0
        )
        axes.plot(env_steps, curve["median"], color=colour, label=label)
    if needs_log_scale(table[["lower_quartile", "upper_quartile"]].to_numpy()):
        set_log_scale(axes)
    quantity = "champion's validation" if comparison.is_validated else "generation's best"
    axes.set(xlabel="env steps", ylabel=f"{quantity} {comparison.metric.name}: median, quartiles")
    title = f"the best {MAX_CURVES} of {len(ranked_labels)}" if len(ranked_labels) > MAX_CURVES else None
    figure.legend(loc="outside lower center", ncols=2, title=title)
    return figure


def describe_score_table(comparison: Comparison) -> str:
    return f"{comparison.score_metric.name.capitalize()}, with the median's 95% interval:"


def describe_pair_table(comparison: Comparison) -> str:
    pair_count = len(comparison.pair_table)
    winner_column, _ = get_pair_column_names(comparison.score_metric)
    text = (
        f"\n{comparison.count_significant_pairs()} of {pair_count} pairs differ at a false discovery rate of "
        f"{FALSE_DISCOVERY_RATE:.0%} (Mann-Whitney U). `wins` is the probability that a run of the first is the "
        f"{winner_column}, and `shift` their median difference."
    )
    if pair_count > MAX_DISPLAYED_PAIRS:
        text += f" These are the {MAX_DISPLAYED_PAIRS} with the smallest p:"
    return text


def describe_grouping(grouping: Grouping) -> list[str]:
    """Return sentences about the runs that were listed twice, not pooled, omitted or pooled."""
    sentences = [f"Runs of {label} are named twice, and counted once." for label in grouping.repeated_labels]
    sentences += map(_describe_conflict, grouping.conflicts)
    if grouping.finished_run_count < grouping.run_count:
        sentences.append(
            f"Only {grouping.finished_run_count} of {grouping.run_count} runs have finished, "
            "and the others are left out."
        )
    for condition in grouping.conditions:
        if condition.pooled_labels:
            pooled_labels = ", ".join(condition.pooled_labels)
            sentences.append(f"{condition.label} includes {pooled_labels}: only their seeds differ.")
    return sentences


def _describe_conflict(conflict: PoolingConflict) -> str:
    if conflict.provenance_differences:
        reason = f"they differ in {' and '.join(conflict.provenance_differences)}"
    else:
        reason = f"both have seed {min(conflict.shared_seeds)}"
    return f"{conflict.label} has the settings of {conflict.earlier_label}, but is not pooled with it: {reason}."


def describe_envs(comparison: Comparison) -> list[str]:
    if comparison.has_several_envs:
        return ["The conditions differ in their env, and each is tested in its own."]
    return []
