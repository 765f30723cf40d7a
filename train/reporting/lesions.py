"""`mincog.lesion`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from torch import nn

from ...agents.agent import Agent
from ...envs.core.trials import Trials
from ..analysis.evaluators import create_fast_evaluators
from ..analysis.lesion_effects import LesionResults
from ..analysis.lesions import LesionExperiment, get_default_lesion_sets, get_earlier_generations, tabulate_lesions
from ..plotting.elements import describe_scope
from ..plotting.lesions import describe_seed_effects, plot_lesion_scores, plot_seed_effects
from ..plotting.tables import describe_engines
from ..storage.loading import AgentSource, find_seed_run, load, load_ensemble
from .findings import Findings

CHAMPION = "champion"  # the label of the last champion


def lesion(
    source: AgentSource,
    sets: Sequence[Sequence[str]] | None = None,
    out: str | Path | None = None,
    trials: Trials | None = None,
    start: int = 0,
    held: float = 0,
    generations: Sequence[int] | None = None,
    controller: str | type[nn.Module] | None = None,
    env: str | None = None,
    **env_args: Any,
) -> Findings:
    """Silence each set of elements in turn, and classify the effect on the agent's score.

    A lesion of a neuron of a torch module removes only its memory, and the results mark it as "memory only".

    Args:
        source: An agent, an agent file, a run, an ensemble, or a task's id for its bundled champion.
        sets: Lists of the sensors, modalities, neurons and connections to silence together. The default is each
            sensor of a pair, each modality, and each of the first 64 neurons.
        out: The output directory for the tables and figures. With None, nothing is written.
        trials: The trials, in any form that `score` accepts. The default is the env's example trials.
        start: The step at which the lesions begin.
        held: The reading of a silenced sensor.
        generations: The generations of a run whose champions are lesioned too. The default is those at 30% and 50%
            of the run.
        controller: The agent's user-defined network, as for `load`.
        env: The agent's user-defined env, as for `load`.
        **env_args: Env arguments that override the agent's.

    Returns:
        The table and figure "lesions". With several seeds, "seeds-lesions" has the effects on every last champion.

    Raises:
        InputError: If a name is unknown, `held` is not 0 although no sensor is named, `start` is not within the
            episode, or `source` has no champion for one of `generations`.
    """
    agents = _load_champions(source, generations, controller, env)
    ensemble = load_ensemble(source, controller=controller, env=env)
    seed_agents = ensemble.agents if ensemble else {}
    all_agents: dict[Any, Agent] = {**agents, **seed_agents}
    evaluators = create_fast_evaluators(all_agents, env_args)
    adapter = evaluators[CHAMPION].adapter
    if sets is None:
        sets = get_default_lesion_sets(agents[CHAMPION].controller)
    elif isinstance(sets, str):
        sets = [sets]
    if trials is None:
        trials = adapter.example_set
    # Agents that share an evaluator share an experiment, which caches its baseline error.
    experiments = {evaluator: LesionExperiment(evaluator, trials, start) for evaluator in evaluators.values()}

    def run_lesions[Key](agents_by_key: Mapping[Key, Agent]) -> dict[Key, LesionResults]:
        return {key: experiments[evaluators[key]].run(agent.genome, sets, held) for key, agent in agents_by_key.items()}

    results_by_agent = run_lesions(agents)
    table = tabulate_lesions(results_by_agent, "agent", adapter.metric)
    memory_only = [result.memory_only for result in results_by_agent[CHAMPION].values()]
    findings = Findings(
        tables={"lesions": table},
        figures={"lesions": plot_lesion_scores(results_by_agent, adapter.metric)},
        summary=[table, *describe_scope(memory_only), *describe_engines(adapter.engine_title)],
    )
    if seed_agents:
        results_by_seed = run_lesions(seed_agents)
        findings |= Findings(
            tables={"seeds-lesions": tabulate_lesions(results_by_seed, "seed", adapter.metric)},
            figures={"seeds-lesions": plot_seed_effects(results_by_seed)},
            summary=describe_seed_effects(results_by_seed),
        )
    return findings.save(out)


def _load_champions(
    source: AgentSource, generations: Sequence[int] | None, controller: str | type[nn.Module] | None, env: str | None
) -> dict[str, Agent]:
    """Return the champions of `generations` and then the last champion, by label."""
    run = find_seed_run(source)
    champion = load(run or source, controller=controller, env=env)
    if generations is None:
        generations = get_earlier_generations(len(run.history["generation"])) if run else []
    agents = {}
    for generation in generations:
        agents[f"generation {generation}"] = load(run or source, generation, controller, env)
    agents[CHAMPION] = champion
    return agents
