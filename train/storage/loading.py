"""Opens an agent from a file, from a run's directory, or from the bundled champions."""

import re
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from torch import nn

from ...agents.agent import CHAMPION_DIRECTORY, Agent
from ...envs import TASKS
from ...envs.checks import InputError, check_name, check_number
from ...envs.core.arguments import Range
from ...envs.core.registry import find_spec, is_derived_from
from ...envs.log import log_warning
from ..evaluation.env_arg_genes import EnvArgGenes
from ..evaluation.results import Metric
from .run_directory import Run

MAX_GENERATION = 10**7
MODULE_ID_PATTERN = re.compile(r"[\w.]{2,}:[\w-]+-v\d+")  # "module:Id-v0"; one letter would be a Windows drive


class Ensemble(NamedTuple):
    """The champions of a run's seeds."""

    agents: dict[int, Agent]  # by seed
    best: Agent


AgentSource = Agent | Ensemble | Run | str | Path
"""An agent or its file; a run, its directory or its ensemble; or the id of a task, for its bundled champion."""
type ControllerClass = str | type[nn.Module] | None
"""The user's network, or its name as "module:Class"."""


def load(
    source: AgentSource, generation: int | None = None, controller: ControllerClass = None, env: str | None = None
) -> Agent:
    """Open an agent. A file never causes an import, so your own code must be named in `controller` and `env`.

    Args:
        source: An agent's file, a run or its directory, or a task's id for its bundled champion. Of several seeds, the
            best on validation is taken.
        generation: For a run, take the agent that was its champion after this generation. By default, the last.
        controller: Your own network, as its class or as "module:Class".
        env: Your own env, as "module:Id-v0". Or a subclass of the agent's task, to move the agent to.

    Returns:
        The agent.

    Raises:
        InputError: If there is no such agent, its file is damaged, or it does not fit `controller` or `env`.
    """
    if generation is not None:
        generation = check_number("generation", generation, 0, MAX_GENERATION, int)
    if run := find_seed_run(source):
        agent = _load_run_champion(run, generation, controller)
    elif generation is not None:
        raise InputError(f"only a run has earlier generations, so generation={generation} needs a run's directory")
    elif isinstance(source, Ensemble):
        agent = source.best
    elif isinstance(source, Agent):
        agent = source
    elif source in TASKS or not Path(source).exists():
        env_id = find_spec(str(source)).id if MODULE_ID_PATTERN.fullmatch(str(source)) else str(source)
        agent = _load_bundled_champion(env_id)
        env = env or env_id
    else:
        agent = Agent.open(str(source), controller)
    return _move_to_env(agent, env) if env else agent


def load_all(
    folder: Run | str | Path, generation: int | None = None, controller: ControllerClass = None, env: str | None = None
) -> Ensemble:
    """Open the champion of each finished seed of a run.

    Args:
        folder: The run, or its directory.
        generation: As for `load`.
        controller: As for `load`.
        env: As for `load`.

    Returns:
        An ensemble, with `agents` by seed and the `best` of them on validation.

    Raises:
        InputError: If no seed has finished, or as `load` does.
    """
    run = Run(folder)
    agents = {member.settings.seed: load(member, generation, controller, env) for member in list_finished_seeds(run)}
    best_run, _ = select_best_seed(run)
    return Ensemble(agents, agents[best_run.settings.seed])


def load_ensemble(
    source: Any, generation: int | None = None, controller: ControllerClass = None, env: str | None = None
) -> Ensemble | None:
    """Return the champions of `source` if it has several finished seeds, and otherwise None."""
    run = find_run_directory(source) if isinstance(source, Run | str | Path) else None
    if run and run.settings.runs > 1:
        source = load_all(run, generation, controller, env)
    return source if isinstance(source, Ensemble) and len(source.agents) > 1 else None


def find_run_directory(source: AgentSource) -> Run | None:
    """Return the run, of one seed or several, that `source` denotes. Return None if it is another kind of source."""
    if not isinstance(source, AgentSource | PathLike):
        raise InputError(
            f"expected an agent, a run, a path or a task's id, not a {type(source).__name__}: only score and replay "
            "take a function or a Stable-Baselines3 model, and a torch module needs Agent(ID, controller=module)"
        )
    if isinstance(source, Run):
        return source
    if isinstance(source, Agent | Ensemble) or source in TASKS or not Path(source).is_dir():
        return None
    return Run(source)


def find_seed_run(source: AgentSource) -> Run | None:
    """As `find_run_directory`, but of several seeds return the best one's run, and log that choice."""
    run = find_run_directory(source)
    if not run or run.settings.runs == 1:
        return run
    best_run, description = select_best_seed(run)
    log_warning(f"Taking {description}; for another, name its directory in {run.folder}")
    return best_run


def list_finished_seeds(run: Run) -> list[Run]:
    members = [member for member in run.members if member.is_finished]
    if not members:
        raise InputError(f"no seed in {run.folder} has finished; name one's directory, or continue with --resume")
    return members


def select_best_seed(run: Run) -> tuple[Run, str]:
    """Return the finished seed with the best validation score, or else training score, and a phrase that says so."""
    settings = run.settings
    members = list_finished_seeds(run)
    key_prefix = "validation" if settings.validation_trials else "train"
    quantity = "objective" if settings.objective else "error"
    scores = np.array([member.summary[f"{key_prefix}_{quantity}"] for member in members], float)
    best_run = members[np.nanargmin(scores)]
    trial_label = "validation" if settings.validation_trials else "training"
    score_label = "objective" if settings.objective else Metric.from_summary(best_run.summary).name
    return best_run, f"seed {best_run.settings.seed}, the best of {len(members)} by {trial_label} {score_label}"


def _load_bundled_champion(env_id: str) -> Agent:
    """Open the champion of the task `env_id`, or else of the bundled task from which that is derived."""
    if env_id not in TASKS:
        env_id = next((task_id for task_id in TASKS if is_derived_from(env_id, task_id)), env_id)
    check_name(env_id, TASKS, "file, run directory or task")
    return Agent.open(CHAMPION_DIRECTORY / f"{env_id}.npz")


def _move_to_env(agent: Agent, env: str) -> Agent:
    env_id = find_spec(env).id
    if env_id == agent.env_id:
        return agent
    if not is_derived_from(env_id, agent.env_id):
        raise InputError(f"this agent belongs in {agent.env_id}, not {env}")
    moved_agent = Agent(env, None, agent.controller, **agent.env_args)
    moved_agent.origin = agent.origin
    return moved_agent


def _load_run_champion(run: Run, generation: int | None, controller: ControllerClass) -> Agent:
    if not run.champion_file.exists():
        raise InputError(f"{run.folder} has no champion yet; continue it with --resume")
    if generation is None or (run.is_finished and generation == run.summary["generations"]):
        return Agent.open(run.champion_file, controller)
    if run.ending_file(generation).exists():
        return Agent.open(run.ending_file(generation), controller)
    return _load_earlier_champion(run, generation, controller)


def _load_earlier_champion(run: Run, generation: int, controller: ControllerClass) -> Agent:
    """Return the run's last champion, with the genome that the checkpoint has for `generation`."""
    agent = Agent.open(run.champion_file, controller)
    state = run.load_checkpoint()
    earlier_champions = [champion for champion in state.champions if champion.generation <= generation]
    if not earlier_champions or generation > state.generation:
        raise InputError(f"{run.folder} has generations 1 to {state.generation}, not {generation}")
    champion = earlier_champions[-1]
    # The ranges come from the files alone, since a user's task may not have been imported yet.
    genes = EnvArgGenes()
    for name, (low, high) in sorted(run.settings.evolve.items()):
        genes[name] = Range(low, high, is_integer=isinstance(agent.env_args[name], int))
    controller_genes, _ = genes.split_genomes(champion.genome)
    agent.controller.load_genome(controller_genes)
    agent.env_args |= genes.decode_arguments(champion.genome)
    agent.origin = {"seed": run.settings.seed, "generation": champion.generation}
    return agent
