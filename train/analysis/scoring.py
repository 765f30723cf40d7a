"""Scores one agent, or any other policy."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

from ...agents.agent import Agent
from ...agents.intervention_schedule import Treatment, as_list
from ...agents.interventions import clamp
from ...envs.checks import InputError
from ...envs.core.trials import Trials
from ...envs.log import warn_once
from ..evaluation.config import create_adapter
from ..evaluation.env_adapter import EnvAdapter
from ..evaluation.evaluator import Evaluator
from ..evaluation.external_policy import ExternalPolicy, evaluate_external_policy
from ..evaluation.results import Result
from ..storage.loading import AgentSource, load

FIXED_TRIAL_SETS = ("test", "validation")

type PolicySource = AgentSource | ExternalPolicy
"""An agent or where to find one; a function; or a model with Stable-Baselines3's `predict`."""


def score(
    policy: PolicySource,
    env: str | None = None,
    trials: Trials = "test",
    seed: int = 0,
    batched: bool = False,
    lesions: Sequence[str] = (),
    lesions_start: int = 0,
    record: bool = False,
    interventions: Treatment = (),
    **env_args: Any,
) -> Result:
    """Evaluate one policy.

    Args:
        policy: An agent, its file, a run's directory or a task's id; a model with Stable-Baselines3's `predict`; or a
            function, either `action = f(observation)` or `action, state = f(observation, state)` with a first state
            of None.
        env: The env's id. A function or a model needs it. For an agent, it is as in `load`.
        trials: A set's name, a number of random trials, a list of `reset` options, or an array for each option.
        seed: Determines the options that `trials` leaves open.
        batched: Whether a function takes the observations of all trials at once, which is far faster.
        lesions: The names of an agent's sensors, neurons or connections to silence.
        lesions_start: The step at which the lesions begin.
        record: Whether to record every step.
        interventions: Interventions on an agent, such as `clamp` returns.
        **env_args: The env's arguments. They override an agent's own.

    Returns:
        The result of one individual, whose score is `error[0]`.

    Raises:
        InputError: If an argument is invalid, or a function or a model has no `env` or is given an intervention.
    """
    treatment = [clamp(name, 0, lesions_start) for name in as_list(lesions)] + as_list(interventions)
    warn_if_seed_ignored(trials, seed)
    if isinstance(policy, AgentSource):
        agent = load(policy, env=env)
        with Evaluator.of(agent, **env_args) as evaluator:
            return evaluator(agent.genome, trials, seed, [treatment], record)
    _check_external_policy(policy, env)
    if treatment:
        raise InputError("only an agent can be lesioned or stimulated, and not a function or a model")
    with closing(create_adapter(str(env), env_args)) as adapter:
        return evaluate_external_policy(adapter, policy, trials, seed=seed, is_batched=batched, record=record)


def resolve_agent(policy: PolicySource, env: str | None) -> Agent | None:
    """Return the agent that `policy` denotes, or None if it is a valid function or model."""
    if isinstance(policy, AgentSource):
        return load(policy, env=env)
    _check_external_policy(policy, env)
    return None


def _check_external_policy(policy: object, env: str | None) -> None:
    if not (callable(policy) or hasattr(policy, "predict")):
        raise InputError(
            f"policy must be an agent, its path, a task's id, a function or a model with predict(), not {policy!r}"
        )
    if not env:
        raise InputError("a function or a model does not know its env: give env=")


def create_policy_adapter(policy: PolicySource, env: str | None, env_args: dict[str, Any]) -> EnvAdapter:
    """Create the adapter of the env in which `score` would run `policy`."""
    agent = resolve_agent(policy, env)
    if agent:
        return create_adapter(agent.env_id, agent.env_args | env_args)
    return create_adapter(str(env), env_args)


def warn_if_seed_ignored(trials: Trials | None, seed: int) -> None:
    """Log a warning if `seed` is not the default, although `trials` names a set that no seed changes."""
    if seed and isinstance(trials, str) and trials in FIXED_TRIAL_SETS:
        warn_once(f"seed={seed} does not change the {trials} trials, which are fixed; for random ones, use --trials N")
