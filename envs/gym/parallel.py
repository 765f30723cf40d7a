"""A task with several agents as a PettingZoo parallel env."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from pettingzoo import ParallelEnv

from ..checks import InputError
from ..core.registry import find_spec, get_task_arguments, get_task_class, get_time_limit
from . import spaces
from .single import TaskEnv

DEFAULT_AGENT_NAME = "agent"  # for a task without `agent_names`


class TaskParallelEnv(ParallelEnv):  # type: ignore[misc]
    """The agents share the task's reward and its info, and their episode ends together."""

    def __init__(self, env: TaskEnv, name: str, max_episode_steps: int | None = None) -> None:
        self.env = env
        self.render_mode = env.render_mode
        self.metadata = env.metadata | {"name": name}
        self.possible_agents = list(env.task.agent_names or [DEFAULT_AGENT_NAME])
        self.agents: list[str] = []
        self.observation_spaces = {
            agent: spaces.create_observation_space(env.task, single_agent=True) for agent in self.possible_agents
        }
        self.action_spaces = {
            agent: spaces.create_action_space(env.task, single_agent=True) for agent in self.possible_agents
        }
        self.state_space = gymnasium.spaces.Box(-np.inf, np.inf, env.get_state_vector().shape, np.float32)
        self.max_episode_steps = max_episode_steps
        self._elapsed_steps: int | None = None  # None before the first reset

    def state(self) -> np.ndarray:
        """Return the global state: the task's state, each ranged argument, and the task steps so far."""
        if self._elapsed_steps is None:
            raise ResetNeeded("call reset() before state()")
        return self.env.get_state_vector()

    def observation_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> tuple[dict[str, Any], ...]:
        # PettingZoo's API test requires that an option named "options" is accepted and ignored.
        trial_options = {name: value for name, value in (options or {}).items() if name != "options"}
        observation, info = self.env.reset(seed=seed, options=trial_options)
        self.agents = list(self.possible_agents)
        self._elapsed_steps = 0
        return self._split_observation(observation), {agent: dict(info) for agent in self.agents}

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        if not self.agents or self._elapsed_steps is None:
            raise ResetNeeded("call reset() before the first step, and after an episode ends")
        if set(actions) != set(self.agents):
            raise InputError(f"actions must have exactly the keys {self.agents}, not {list(actions)}")
        agent_actions = [spaces.as_array(actions[agent]) for agent in self.agents]
        joint_action = agent_actions if self.env.task.agent_names else agent_actions[0]
        observation, reward, terminated, truncated, info = self.env.step(joint_action)
        self._elapsed_steps += 1
        truncated |= self._elapsed_steps == self.max_episode_steps
        observations = self._split_observation(observation)
        rewards = dict.fromkeys(self.agents, reward)
        terminations = dict.fromkeys(self.agents, terminated)
        truncations = dict.fromkeys(self.agents, truncated)
        infos = {agent: dict(info) for agent in self.agents}
        if terminated or truncated:
            self.agents = []
        return observations, rewards, terminations, truncations, infos

    def _split_observation(self, observation: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip(self.agents, np.atleast_2d(observation), strict=True))

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()


def parallel_env(env_id: str, **arguments: Any) -> TaskParallelEnv:
    """Create a PettingZoo parallel env of a task.

    Args:
        env_id: The id of a registered task, or "module:Id-v0" to import its module first.
        **arguments: The env arguments, `render_mode` and `max_episode_steps`.

    Returns:
        The env. The only agent of a task without `agent_names` is named "agent".

    Raises:
        InputError: If `env_id` is not a mincog task, or an argument is invalid.
    """
    spec = find_spec(env_id)
    if not get_task_class(spec.id):
        raise InputError(f"{env_id} is not a mincog task")
    max_episode_steps = get_time_limit(env_id, arguments)
    return TaskParallelEnv(TaskEnv(**get_task_arguments(spec, arguments)), spec.id, max_episode_steps)
