"""`mincog.compare`."""

from pathlib import Path

from ...envs.checks import InputError, check_path
from ..analysis.comparison import Comparison, compare_conditions
from ..analysis.conditions import Sources, group_runs
from ..plotting.comparison import (
    MAX_DISPLAYED_PAIRS,
    describe_envs,
    describe_grouping,
    describe_pair_table,
    describe_score_table,
    plot_curve_quartiles,
    plot_final_scores,
)
from ..plotting.tables import format_cells
from .findings import Findings


def compare(sources: Sources, out: str | Path | None = None, score: str = "test_error") -> Findings:
    """Compare conditions by their final scores and learning curves, with a Mann-Whitney U test for each pair.

    Runs that differ only in their seeds are pooled into one condition. Unfinished runs are omitted.

    Args:
        sources: A study, a run or the directory of either, or a list of those. In a dict, each key labels its
            source, and different sources are never pooled.
        out: The directory for the CSV and PNG files. With None, nothing is written.
        score: The name of the number to compare, from each seed's summary.json, such as "env_steps".

    Returns:
        The tables "scores", "runs", "curves" and, with several conditions, "pairs"; and the figures "scores" and
        "curves".

    Raises:
        InputError: If no run has finished, `score` is not in the summaries, labels conflict, or some runs are scored
            by error and others by return.
    """
    if not isinstance(score, str):
        raise InputError(f"score must be the name of a number in summary.json, not {score!r}")
    output_directory = None if out is None else check_path("out", out)
    comparison = compare_conditions(group_runs(sources), score)
    return render_comparison(comparison).save(output_directory)


def render_comparison(comparison: Comparison) -> Findings:
    findings = Findings(
        tables={"scores": comparison.score_table, "runs": comparison.run_table},
        figures={"scores": plot_final_scores(comparison), "curves": plot_curve_quartiles(comparison)},
        summary=[describe_score_table(comparison), format_cells(comparison.score_table, digits=4)],
    )
    if not comparison.pair_table.empty:
        findings.tables["pairs"] = comparison.pair_table
        displayed_pairs = comparison.pair_table.head(MAX_DISPLAYED_PAIRS)
        findings.summary += [describe_pair_table(comparison), format_cells(displayed_pairs, digits=3)]
    findings.tables["curves"] = comparison.curve_table
    findings.summary += [*describe_grouping(comparison.grouping), *describe_envs(comparison)]
    return findings
