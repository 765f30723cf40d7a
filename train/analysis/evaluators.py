"""The evaluators and the default trials of analyses."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...agents.agent import Agent
from ...envs.core.trials import Trials, select
from ..evaluation import engines
from ..evaluation.evaluator import Evaluator


def create_fast_evaluator(agent: Agent, env_args: dict[str, Any]) -> Evaluator:
    """Create an evaluator of `agent` on its task's fastest engine, unless `env_args` select another engine."""
    engine_args = engines.get_fast_args(agent.env_id, agent.env_args | env_args)
    return Evaluator.of(agent, **engine_args | env_args)


def create_fast_evaluators[Key](agents: Mapping[Key, Agent], env_args: dict[str, Any]) -> dict[Key, Evaluator]:
    """Create an evaluator for each of a run's champions. Those with equal (evolved) env arguments share one."""
    distinct_agents = {repr(agent.env_args): agent for agent in agents.values()}
    evaluators = {text: create_fast_evaluator(agent, env_args) for text, agent in distinct_agents.items()}
    return {key: evaluators[repr(agent.env_args)] for key, agent in agents.items()}


def select_example_trials(evaluator: Evaluator, max_count: int) -> Trials:
    """Return the env's example set, evenly subsampled to `max_count` trials and to the task's `shown_trials`."""
    example_set = evaluator.adapter.example_set
    trials = evaluator.resolve_trials(example_set)
    trial_count = len(trials["seed"])
    if evaluator.task:
        max_count = min(max_count, evaluator.task.shown_trials)
    if trial_count <= max_count:
        return example_set
    indices = np.linspace(0, trial_count - 1, max_count).round().astype(int)
    return select(trials, indices)
