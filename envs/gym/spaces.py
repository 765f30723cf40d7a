"""A task's Gymnasium spaces, and the validation of actions against them."""

from typing import Any

import numpy as np
from gymnasium import spaces

from ..checks import InputError
from ..task import Task


def _get_agent_shape(task: Task[Any]) -> tuple[int, ...]:
    return (len(task.agent_names),) if task.agent_names else ()


def create_observation_space(task: Task[Any], single_agent: bool = False) -> spaces.Box:
    """Return the observation space. With several agents it has a row for each, unless `single_agent` is true."""
    agent_shape = () if single_agent else _get_agent_shape(task)
    low, high = np.array([(sensor.low, sensor.high) for sensor in task.sensors], np.float32).T
    return spaces.Box(np.tile(low, (*agent_shape, 1)), np.tile(high, (*agent_shape, 1)))


def create_action_space(task: Task[Any], single_agent: bool = False) -> spaces.Space[Any]:
    """Return the action space. With several agents it has a row for each, unless `single_agent` is true."""
    agent_shape = () if single_agent else _get_agent_shape(task)
    action_count = len(task.discrete_actions)
    if not action_count:
        return spaces.Box(-1, 1, (*agent_shape, len(task.motors)), np.float32)
    if agent_shape:
        return spaces.MultiDiscrete(np.full(agent_shape, action_count))
    return spaces.Discrete(action_count)


def as_array(action: Any) -> np.ndarray:
    """Convert `action` to an array. It may be a tensor that requires gradients or is on another device."""
    try:
        if hasattr(action, "detach"):
            if action.is_floating_point():
                action = action.float()
            action = action.numpy(force=True)
        return np.asarray(action)
    except (ValueError, RuntimeError) as error:
        raise InputError(f"the action must be an array of numbers: {error}") from error


def convert_action(task: Task[Any], action: Any, batch_shape: tuple[int, ...]) -> np.ndarray:
    """Validate a continuous or discrete `action`. Return motor values of shape (*batch_shape, [agents,] motors)."""
    if type(action) is not np.ndarray:
        action = as_array(action)
    discrete_actions = task.discrete_actions
    if discrete_actions:
        expected_shape = (*batch_shape, *_get_agent_shape(task))
    else:
        expected_shape = (*batch_shape, *_get_agent_shape(task), len(task.motors))
    if action.shape != expected_shape:
        raise InputError(f"the action must have shape {expected_shape}, not {action.shape}")
    if action.dtype.kind not in "biuf":
        raise InputError(f"the action must be real numbers, not {action.dtype}")
    if not discrete_actions:
        return action  # type: ignore[no-any-return]
    if action.dtype.kind not in "iu" or action.min() < 0 or action.max() >= len(discrete_actions):
        raise InputError(f"the action must be an integer from 0 to {len(discrete_actions) - 1}, not {action}")
    return np.asarray(discrete_actions)[action]  # type: ignore[no-any-return]
