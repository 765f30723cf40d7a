"""The trials of a replay, and the re-simulation of recorded episodes in a third-party env."""

import math
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
import torch

from ...agents.agent import Agent
from ...envs.checks import InputError
from ...envs.core.trials import Trials, select
from ..evaluation.env_adapter import EnvAdapter
from ..evaluation.results import Result


def select_replay_trials(adapter: EnvAdapter, seed: int) -> Trials:
    """Return the trials at one and two thirds of a task's example set, or one random trial of a third-party env."""
    if adapter.dynamics is None:
        return 1
    example_trials = adapter.resolve_trials(adapter.example_set, seed, symmetric=False)
    trial_count = len(example_trials["seed"])
    return select(example_trials, np.array([trial_count // 3, 2 * trial_count // 3]))


def replay_actions(
    env: gymnasium.Env[Any, Any], agent: Agent | None, result: Result, max_frame_count: int
) -> Iterator[np.ndarray]:
    """Step `env` through the actions recorded in `result`, and yield at most `max_frame_count` frames per trial.

    `agent` converts its recorded outputs to actions. Without one, the recording already holds actions.
    """
    if "rgb_array" not in env.metadata["render_modes"]:
        raise InputError("this env has no render mode rgb_array, so it cannot be replayed")
    for trial_index, seed in enumerate(result.trials["seed"]):
        actions = result.get_recording().episode(0, trial_index).action[1:]
        if agent:
            actions = agent.controller.ports.convert_to_action(torch.tensor(actions)).numpy()
        stride = math.ceil(len(actions) / max_frame_count)
        env.reset(seed=int(seed))
        for step, action in enumerate(actions):
            env.step(action.reshape(env.action_space.shape)[()])  # [()] converts a 0-d array to a scalar
            if step % stride == 0:
                yield np.asarray(env.render())
