"""`mincog.intervene`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...agents.intervention_schedule import Treatment
from ...envs.core.trials import Trials
from ..analysis.evaluators import create_fast_evaluator
from ..analysis.interventions import (
    record_examples,
    resolve_donor_trials,
    run_conditions,
    tabulate_conditions,
    tabulate_episodes,
)
from ..plotting.elements import describe_scope
from ..plotting.interventions import (
    describe_donor_trial,
    describe_example_count,
    describe_treatment,
    plot_changes,
    plot_conditions,
)
from ..plotting.tables import describe_engines
from ..storage.loading import AgentSource, load
from .findings import Findings


def intervene(
    source: AgentSource,
    conditions: Treatment | Mapping[str, Treatment],
    out: str | Path | None = None,
    trials: Trials | None = None,
    outcome: str | None = None,
    seed: int = 0,
    **env_args: Any,
) -> Findings:
    """Compare an outcome under each condition with the intact agent's, on the same trials.

    Args:
        source: An agent, an agent file, a run, an ensemble, or a task's id for its bundled champion.
        conditions: A list of interventions that act together, or a dict of such lists by label. A string in a list
            is the name of an element to silence.
        out: The output directory for the tables and figures. With None, nothing is written.
        trials: The trials, in any form that `score` accepts. The default is the env's example trials.
        outcome: The outcome to compare. The default is the error, which is combined over the trials as by `score`,
            or in a third-party env the return. Any other outcome is averaged.
        seed: The seed for random trials, and for the options that a trial or a donor does not specify.
        **env_args: Env arguments that override the agent's.

    Returns:
        The table "interventions", with a row for each condition; the table "interventions-trials", with a row for
        each episode; and the figure "interventions", which shows the middle trial. That figure is limited to 11
        conditions; with more, the table and figure "interventions-scan" show the change in every condition.

    Raises:
        InputError: If `conditions` contains no intervention, a name or `outcome` is unknown, or interventions
            conflict or start after the episode's end.
    """
    agent = load(source)
    evaluator = create_fast_evaluator(agent, env_args)
    metric = evaluator.adapter.metric
    if not isinstance(conditions, Mapping):
        conditions = {describe_treatment(conditions): conditions}
    if trials is None:
        trials = evaluator.adapter.example_set
    genome = agent.genome
    results = run_conditions(evaluator, genome, conditions, trials=trials, seed=seed, outcome=outcome or metric.name)
    examples = record_examples(evaluator, genome, results, seed)
    donor_trials = resolve_donor_trials(evaluator, results.treatments, seed)

    table = tabulate_conditions(results)
    findings = Findings(
        tables={"interventions": table, "interventions-trials": tabulate_episodes(results, metric)},
        figures={"interventions": plot_conditions(results, examples)},
        summary=[table, *describe_scope(results.memory_only), *map(describe_donor_trial, donor_trials)],
    )
    if len(examples.condition_indices) < len(results.names):
        findings |= Findings(
            tables={"interventions-scan": table},
            figures={"interventions-scan": plot_changes(results)},
            summary=[describe_example_count(results, examples)],
        )
    findings.summary += describe_engines(results.evaluation.engine)
    return findings.save(out)
