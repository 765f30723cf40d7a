"""The interface between a controller and an env: its sensors and motors."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from gymnasium import spaces

from ..envs.checks import InputError
from ..envs.core.registry import find_task, make_third_party_env
from ..envs.gym import spaces as task_spaces


@dataclass(frozen=True)
class Ports:
    """The inputs and outputs of a controller. The field names are keys in stored files.

    A controller has one output in [-1, 1] per motor. A discrete action is the index of the largest output.
    """

    sensors: tuple[str, ...]
    modalities: tuple[str, ...]  # one per sensor
    motors: tuple[str, ...]
    observation_shape: tuple[int, ...]
    action_shape: tuple[int, ...]  # empty for discrete actions
    low: tuple[float, ...]  # the lower bound of each motor; for discrete actions, the first action
    high: tuple[float, ...]  # the upper bound of each motor; empty for discrete actions
    agents: tuple[str, ...] = ()  # names, in a multi-agent task; the other fields then describe one agent

    @classmethod
    def from_env(cls, env_id: str, env_args: dict[str, Any]) -> Ports:
        if task := find_task(env_id, env_args):
            sensors, modalities, *_ = zip(*task.sensors, strict=True)
            action_space = task_spaces.create_action_space(task, single_agent=True)
            single_agent_ports = cls._from_action_space(sensors, modalities, task.motors, (len(sensors),), action_space)
            return replace(single_agent_ports, agents=tuple(task.agent_names))
        return cls._from_third_party_env(env_id, env_args)

    @classmethod
    def _from_third_party_env(cls, env_id: str, env_args: dict[str, Any]) -> Ports:
        with make_third_party_env(env_id, env_args) as env:
            observation_space = env.observation_space
            action_space = env.action_space
            try:  # most envs do not validate an argument until they use it
                env.reset(seed=0)
                env.step(action_space.sample())
            except (TypeError, ValueError) as error:
                raise InputError(f"{env_id} cannot take a step with the arguments {env_args}: {error}") from error
        if not isinstance(observation_space, spaces.Box):
            raise InputError(
                f"{env_id} has the observation space {observation_space}; only a Box is supported "
                "(see FlattenObservation)"
            )
        sensors = tuple(f"in{index}" for index in range(math.prod(observation_space.shape)))
        return cls._from_action_space(sensors, ("input",) * len(sensors), (), observation_space.shape, action_space)

    @classmethod
    def _from_action_space(
        cls,
        sensors: tuple[str, ...],
        modalities: tuple[str, ...],
        motors: tuple[str, ...],
        observation_shape: tuple[int, ...],
        action_space: spaces.Space[Any],
    ) -> Ports:
        """Return one agent's ports. The outputs are numbered if `motors` is empty or the actions are discrete."""
        if isinstance(action_space, spaces.Discrete):
            choices = tuple(f"choice{index}" for index in range(action_space.n))
            first_action = int(action_space.start)
            return cls(sensors, modalities, choices, observation_shape, action_shape=(), low=(first_action,), high=())
        if not (isinstance(action_space, spaces.Box) and action_space.is_bounded() and action_space.shape):
            raise InputError(f"the env's action space is {action_space}; only Discrete and a bounded Box are supported")
        low = tuple(action_space.low.ravel().tolist())
        high = tuple(action_space.high.ravel().tolist())
        motors = motors or tuple(f"out{index}" for index in range(len(low)))
        return cls(sensors, modalities, motors, observation_shape, action_space.shape, low, high)

    @property
    def agent_shape(self) -> tuple[int, ...]:
        """The shape of the agent axis of observations and actions; empty in a single-agent env."""
        return (len(self.agents),) if self.agents else ()

    @property
    def input_count(self) -> int:
        """The number of sensors of all agents together."""
        return math.prod(self.agent_shape) * len(self.sensors)

    @property
    def output_count(self) -> int:
        """The number of motors of all agents together."""
        return math.prod(self.agent_shape) * len(self.motors)

    def flatten_observation(self, observation: Any, like: torch.Tensor) -> torch.Tensor:
        """Return `observation` with shape (*batch, *agent_shape, sensors), and the dtype and device of `like`."""
        # Copy an array, since torch rejects negative strides and warns about read-only arrays.
        tensor = observation if torch.is_tensor(observation) else torch.from_numpy(np.array(observation))
        tensor = tensor.to(like)
        expected_shape = (*self.agent_shape, *self.observation_shape)
        batch_shape = tensor.shape[: tensor.ndim - len(expected_shape)]
        if tensor.shape[len(batch_shape) :] != expected_shape:
            raise InputError(f"an observation must have shape {expected_shape}, not {tuple(tensor.shape)}")
        return tensor.reshape(*batch_shape, *self.agent_shape, len(self.sensors))

    def convert_to_action(self, outputs: torch.Tensor) -> torch.Tensor:
        """Map a controller's `outputs`, with shape (..., motors), to the env's action space."""
        if not self.action_shape:
            return outputs.argmax(-1) + int(self.low[0])
        if set(self.low) != {-1} or set(self.high) != {1}:
            low, high = outputs.new_tensor([self.low, self.high])
            outputs = torch.lerp(low, high, (outputs + 1) / 2)
        return outputs.reshape(*outputs.shape[:-1], *self.action_shape)
