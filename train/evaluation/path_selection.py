"""Chooses between the fused and the general path, and validates a user's controller for the one that it takes."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
import torch

from ...agents.controller import Controller, use_deterministic_torch
from ...agents.module_controller import ModuleController
from ...agents.multi_agent import get_first_member, get_members
from ...agents.randomness import use_seed
from ...agents.registry import is_user_defined
from ...agents.tracing.layers import UntraceableError
from ...agents.validation.compiled import TransitionKernel
from ...agents.validation.eager import check_stateless, choose_batching, describe_unused_parameters
from ...agents.validation.reference import Reference
from ...agents.validation.verdicts import compute_verdict_key, load_verdict, save_verdict
from ...envs.checks import InputError
from ...envs.log import warn_once
from ...envs.task import is_compiled
from .eager import EagerBackend
from .env_adapter import EnvAdapter
from .env_loop import PolicyOutput, run_episodes
from .fused import MAX_PARAMETERS, FusedBackend

MAX_REFERENCE_STEPS = 10_000
ACTION_AMPLITUDES = (1.0, 0.3, 0.03, 0.0)  # one trial for each; some senses work only while an agent is slow
ACTION_HOLD_STEPS = 20


@use_deterministic_torch()
@torch.no_grad()
@use_seed(0)
def create_backend(
    adapter: EnvAdapter, controller: Controller, path: str, core_count: int, warns_of_fallback: bool
) -> FusedBackend | EagerBackend:
    """Return the back end for `path`: "fused", "general", or "auto" for fused where it is possible."""
    get_reference = cache(partial(_create_reference, adapter, controller))
    if path != "general" and adapter.dynamics and is_compiled(adapter.dynamics.task):
        reason = _find_unsupported_reason(adapter, controller, get_reference)
        if reason is None:
            return FusedBackend(adapter.dynamics, controller, core_count)
        if path == "fused":
            raise InputError(f"{controller.name} cannot take the fused path: {reason}")
        if warns_of_fallback:
            warn_once(f"{controller.name} takes the general path, which is far slower: {reason}")
    elif path == "fused":
        raise InputError("the fused path needs a mincog task on compiled physics")
    if is_user_defined(controller):
        reference = get_reference()
        for warning in describe_unused_parameters(reference):
            warn_once(warning)
        if isinstance(reference.controller, ModuleController):
            batching = choose_batching(reference, reference.controller)
            for member in get_members(controller):
                member.batching = batching  # type: ignore[assignment]
    return EagerBackend(adapter, controller, core_count)


def _create_reference(adapter: EnvAdapter, controller: Controller) -> Reference:
    """Record the reference episodes of one member, as all share their code. Raise InputError for hidden state."""
    member = get_first_member(controller)
    observations = _sample_observations(adapter, controller)[..., : member.ports.input_count]
    reference = Reference(member, observations)
    check_stateless(reference)
    return reference


def _find_unsupported_reason(
    adapter: EnvAdapter, controller: Controller, get_reference: Callable[[], Reference]
) -> str | None:
    """Return why `controller` cannot be compiled, or None."""
    if controller.genome_size > MAX_PARAMETERS:
        return f"it has {controller.genome_size:,} parameters, and the limit is {MAX_PARAMETERS:,}"
    if not is_user_defined(controller):
        return None
    member = get_first_member(controller)
    try:
        kernel = TransitionKernel(member)
    except UntraceableError as error:
        return str(error)
    except Exception as error:  # it may reject the tracer's placeholder values
        is_stochastic = get_reference().is_stochastic
        cause = " ".join(str(error).split())
        return "it draws random numbers" if is_stochastic else f"tracing it raised {type(error).__name__}: {cause}"
    key = compute_verdict_key(member, kernel.source.text, repr((adapter.task, adapter.max_steps)))
    warnings = load_verdict(key)
    if warnings is None:
        if not kernel.matches(get_reference()):
            return "its compiled form does not agree with the module"
        warnings = describe_unused_parameters(get_reference())
        save_verdict(key, warnings)
    for warning in warnings:
        warn_once(warning)
    return None


def _sample_observations(adapter: EnvAdapter, controller: Controller) -> np.ndarray:
    """Return observations under random actions, with shape (steps, trials, sensors).

    Random actions may end an episode early, so the observations repeat up to the longest possible episode.
    """
    ports = controller.ports
    trial_count = len(ACTION_AMPLITUDES)
    generator = np.random.default_rng(0)
    shape = (trial_count, *ports.agent_shape, len(ports.motors))
    amplitudes = np.reshape(ACTION_AMPLITUDES, (-1, *[1] * (len(shape) - 1)))
    observations: list[np.ndarray] = []
    held_outputs: list[PolicyOutput] = []

    def act_randomly(observation: np.ndarray) -> PolicyOutput:
        if len(observations) % ACTION_HOLD_STEPS == 0:
            outputs = np.asarray(amplitudes * generator.uniform(-1, 1, shape), np.float32)
            actions = ports.convert_to_action(torch.from_numpy(outputs)).numpy()
            held_outputs.append(PolicyOutput(actions, outputs, neurons=outputs[:, :0]))
        observations.append(observation.astype(np.float32).reshape(trial_count, -1))
        return held_outputs[-1]

    step_count = min(adapter.max_steps, MAX_REFERENCE_STEPS)
    trials = adapter.resolve_trials(trial_count, seed=0, symmetric=False)
    run_episodes(adapter, trials, act_randomly, max_steps=step_count)
    return np.array(observations).take(range(step_count), axis=0, mode="wrap")
