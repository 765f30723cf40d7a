"""`mincog.shapley`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...agents.intervention_schedule import as_list
from ...envs.core.trials import Trials
from ..analysis.evaluators import create_fast_evaluator, create_fast_evaluators
from ..analysis.shapley import ShapleyExperiment, get_default_elements
from ..plotting.elements import describe_scope, format_label
from ..plotting.shapley import plot_contributions
from ..plotting.tables import describe_engines
from ..storage.loading import AgentSource, load, load_ensemble
from .ensembles import report_seed_values
from .findings import Findings


def shapley(
    source: AgentSource,
    elements: Sequence[str] = (),
    out: str | Path | None = None,
    trials: Trials | None = None,
    samples: int = 256,
    start: int = 0,
    held: float = 0,
    **env_args: Any,
) -> Findings:
    """Compute each element's Shapley contribution to the agent's score, over all combinations of lesions.

    A contribution is a decrease in error, or in a third-party env an increase in return. The contributions sum to the
    loss from silencing all `elements`. For a neuron of a torch module, the contribution is that of its memory alone.

    Args:
        source: An agent, an agent file, a run, an ensemble, or a task's id for its bundled champion.
        elements: Names of sensors, modalities, neurons or connections. Names joined by "+" form one element. The
            default is the neurons, or their mirrored pairs in a symmetric circuit, or the sensors if there are none.
        out: The output directory for the tables and figures. With None, nothing is written.
        trials: The trials, in any form that `score` accepts. The default is the env's example trials.
        samples: The number of random permutations, if there are more than 12 elements. Otherwise the result is exact.
        start: The step at which the lesions begin.
        held: The reading of a silenced sensor.
        **env_args: Env arguments that override the agent's.

    Returns:
        The table and figure "shapley". With several seeds, "seeds-shapley" has the contributions in every champion.

    Raises:
        InputError: If an element is unknown or repeated, `held` is not 0 although no sensor is named, or `samples` or
            `start` is out of range.
    """
    agent = load(source)
    evaluator = create_fast_evaluator(agent, env_args)
    adapter = evaluator.adapter
    if trials is None:
        trials = adapter.example_set
    elements = as_list(elements) or get_default_elements(agent.controller)
    experiment = ShapleyExperiment(agent.controller, elements, start, held)
    contributions = experiment.run(evaluator, agent.genome, trials, samples)
    table = experiment.tabulate_contributions(contributions)
    labels = list(map(format_label, elements, experiment.memory_only, strict=True))
    findings = Findings(
        tables={"shapley": table},
        figures={"shapley": plot_contributions(contributions, labels, adapter.metric)},
        summary=[table, *describe_scope(experiment.memory_only), *describe_engines(adapter.engine_title)],
    )
    if ensemble := load_ensemble(source):
        evaluators = create_fast_evaluators(ensemble.agents, env_args)
        values_by_seed = {}
        for seed, seed_agent in ensemble.agents.items():
            seed_contributions = experiment.run(evaluators[seed], seed_agent.genome, trials, samples)
            values_by_seed[seed] = dict(zip(labels, seed_contributions.values, strict=True))
        findings |= report_seed_values("shapley", "contribution", values_by_seed)
    return findings.save(out)
