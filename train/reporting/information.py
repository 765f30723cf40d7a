"""`mincog.information`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...envs.checks import check_number
from ...envs.core.trials import Trials
from ..analysis.evaluators import create_fast_evaluator
from ..analysis.information import (
    measure_information,
    tabulate_mutual_information,
    tabulate_pair_information,
    tabulate_specific_information,
    tabulate_top_variables,
)
from ..plotting.information import (
    describe_feature,
    plot_mutual_information,
    plot_pair_information,
    plot_specific_information,
)
from ..plotting.tables import describe_engines, format_cells
from ..storage.loading import AgentSource, load
from .findings import Findings

MAX_BINS = 32
MAX_MOMENTS = 1000
MAX_TOP_VARIABLES = 8  # in the printed table, and in the figure of specific information
SUMMARY_DIGITS = 3


def information(
    source: AgentSource,
    feature: str | None = None,
    out: str | Path | None = None,
    trials: Trials | None = None,
    pairs: Sequence[Sequence[str]] = (),
    bins: int = 8,
    moments: int = 60,
    seed: int = 0,
    **env_args: Any,
) -> Findings:
    """Measure the information that each sensor, each neuron and the position carry about a feature, over time.

    This follows Beer and Williams (2015). A chance level is the maximum over 19 shuffles of the feature.

    Args:
        source: An agent, an agent file, a run, an ensemble, or a task's id for its bundled champion.
        feature: A trial option or an outcome. The default is the first option, or in a third-party env the return.
        out: The output directory for the tables and figures. With None, nothing is written.
        trials: The trials, in any form that `score` accepts. The default is 10,000 random trials, or 1,000 in a
            third-party env.
        pairs: Pairs of variable names whose joint information is decomposed. The default is the two most informative
            neurons.
        bins: The number of equal-count bins for the feature and for each variable, from 2 to 32.
        moments: The number of evenly spaced time points that are measured after the start, from 1 to 1,000.
        seed: The seed for random trials and for the shuffles.
        **env_args: Env arguments that override the agent's.

    Returns:
        Tables and figures named "information" (the mutual information), "information-specific" (the information about
        each value of the feature) and, if there is a pair, "information-pairs" (its decomposition and transfer).

    Raises:
        InputError: If a name is unknown, `bins` or `moments` is out of range, there are fewer than `bins` squared
            trials or too many to record, the feature is nearly constant, or a variable is not finite.
    """
    bin_count = check_number("bins", bins, 2, MAX_BINS, int)
    interval_count = check_number("moments", moments, 1, MAX_MOMENTS, int)
    agent = load(source)
    evaluator = create_fast_evaluator(agent, env_args)
    results = measure_information(
        evaluator,
        agent.genome,
        feature=feature,
        trials=trials,
        pairs=pairs,
        bin_count=bin_count,
        interval_count=interval_count,
        seed=seed,
    )
    top_variables = format_cells(tabulate_top_variables(results, MAX_TOP_VARIABLES), SUMMARY_DIGITS)
    findings = Findings(
        tables={
            "information": tabulate_mutual_information(results),
            "information-specific": tabulate_specific_information(results),
        },
        figures={
            "information": plot_mutual_information(results),
            "information-specific": plot_specific_information(results, MAX_TOP_VARIABLES),
        },
        summary=[describe_feature(results), top_variables, *describe_engines(evaluator.adapter.engine_title)],
    )
    if results.pairs:
        findings.tables["information-pairs"] = tabulate_pair_information(results)
        findings.figures["information-pairs"] = plot_pair_information(results)
    return findings.save(out)
