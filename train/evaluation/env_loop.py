"""Steps a Gymnasium vector env with any policy, through one episode of each trial."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...envs.log import warn_once
from ...envs.task import Columns
from .env_adapter import EnvAdapter
from .rollouts import Rollouts, StepLog


class PolicyOutput(NamedTuple):
    """One step of a policy. Each array has a row for each episode."""

    actions: Any  # for the env
    outputs: np.ndarray  # to record as the action; a NaN fails the episode
    neurons: np.ndarray  # to record
    states: np.ndarray | None = None  # the controller's, if those at the end of the episodes are needed


type BatchPolicy = Callable[[np.ndarray], PolicyOutput]
"""Takes the observations of all episodes, and keeps its own memory."""


def run_episodes(
    adapter: EnvAdapter,
    trials: Columns,
    policy: BatchPolicy,
    stride: int = 0,
    first_neurons: np.ndarray | None = None,
    max_steps: int | None = None,
) -> Rollouts:
    """Run one episode of each of `trials`, all at the same time.

    Args:
        adapter: The env.
        trials: The options of each episode.
        policy: Chooses the actions.
        stride: Every `stride`-th step is recorded, and the last one. With 0, none is.
        first_neurons: The neurons to record before the first step. By default, zeros.
        max_steps: A step limit in place of the adapter's.
    """
    envs, first_observations = adapter.start_episodes(trials)
    observations = first_observations
    is_running = np.ones(envs.num_envs, bool)
    has_failed = np.zeros(envs.num_envs, bool)
    returns = np.zeros(envs.num_envs)
    lengths = np.zeros(envs.num_envs)
    first_rows = adapter.read_rows(envs, returns, lengths)
    log_entries: list[StepLog] = []
    final_states = None
    try:
        for step in range(max_steps or adapter.max_steps):
            actions, outputs, neurons, states = policy(observations)
            observations, rewards, terminated, truncated, _ = envs.step(actions)
            if np.isnan(outputs).any():
                has_failed |= is_running & np.isnan(outputs).reshape(envs.num_envs, -1).any(axis=1)
            returns += np.where(is_running, rewards, 0)  # a third-party env resets itself after its episode
            lengths += is_running
            if states is not None:
                final_states = np.where(is_running[:, None], states, states if final_states is None else final_states)
            if stride:
                if step == 0:
                    initial_neurons = np.zeros_like(neurons) if first_neurons is None else first_neurons
                    log_entries.append(
                        _copy_entry(first_rows, first_observations, np.zeros_like(outputs), initial_neurons)
                    )
                if step % stride == 0:
                    log_entries.append(_copy_entry(*log_entries[-1]))
                entry = _copy_entry(adapter.read_rows(envs, returns, lengths), observations, outputs, neurons)
                for logged_values, values in zip(log_entries[-1], entry, strict=True):
                    logged_values[is_running] = values[is_running]
            is_running &= ~(terminated | truncated)
            if not is_running.any():
                break
        if is_running.any() and not adapter.task:
            warn_once(
                f"an episode was stopped after {adapter.max_steps:,} steps; set max_episode_steps for another limit"
            )
        final_rows = adapter.read_rows(envs, returns, lengths)
    finally:
        adapter.release_envs(envs)
    log = StepLog(*(np.stack(arrays, axis=1) for arrays in zip(*log_entries, strict=True))) if stride else None
    return Rollouts(final_rows, has_failed, log, final_states)


def _copy_entry(*arrays: np.ndarray) -> StepLog:
    """Return one step of a log, with copies of `arrays` in the shape (episodes, fields)."""
    return StepLog(*(np.array(array).reshape(len(array), -1) for array in arrays))
