"""A task as a `gymnasium.Env`."""

from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded

from ..core import trials
from ..core.arguments import make_task
from ..lanes import pytree
from ..task import Task
from . import spaces
from .batch import create_env_batch
from .display import RENDER_MODES, Display
from .kernels import TERMINATED, TRUNCATED

# `_bind_views` sets these attributes. A copy of the env must bind them to its own arrays.
VIEW_ATTRIBUTES = ("_observation_view", "_reward_view", "_action_view", "_scalar_info_views", "_array_info_views")


class TaskEnv(gymnasium.Env[np.ndarray, Any]):
    """A single env of a task. `metadata["engine"]` names the physics engine, if the task has a choice."""

    metadata = {"render_modes": RENDER_MODES}
    _spec: EnvSpec | None = None

    def __init__(self, task: str | type[Task[Any]], render_mode: str | None = None, **arguments: Any) -> None:
        self.task = make_task(task, **arguments)
        self.render_mode = render_mode
        self.observation_space = spaces.create_observation_space(self.task)
        self.action_space = spaces.create_action_space(self.task)
        self._batch = create_env_batch(self.task, 1, arguments)
        self._display = Display(self._batch, render_mode)
        self.metadata = self._display.metadata
        self._outputs = self._batch.allocate_outputs()
        # The reward, terminated, truncated, the observation and the info, as `Batch.step` fills them.
        self._results = (np.empty(1), np.empty(1, bool), np.empty(1, bool), *self._outputs)
        self._is_running = False
        self._bind_views()

    def _bind_views(self) -> None:
        """Create views of the kernel's arrays. At this size, a memoryview is several times faster than NumPy."""
        self._observation_view = self._outputs[0][0]
        self._reward_view = self._results[0].data
        # Assignment to this memoryview accepts only float32 of the same shape, and `step` converts any other action.
        # A read-only view rejects every assignment, and so forces that conversion.
        self._action_view = self._batch.actions[0].data
        if self.task.discrete_actions or self.task.agent_names:
            self._action_view = self._action_view.toreadonly()
        info_outputs = list(zip(self._batch.dynamics.info_shapes, self._outputs[1:], strict=True))
        self._scalar_info_views = [(name, output.data) for name, output in info_outputs if output.ndim == 1]
        self._array_info_views = [(name, output[0]) for name, output in info_outputs if output.ndim > 1]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | dict.fromkeys(VIEW_ATTRIBUTES)

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)
        self._bind_views()

    @property
    def spec(self) -> EnvSpec | None:
        """The spec that `gymnasium.make` set. Its `max_episode_steps` is the longest episode, in env steps."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        # The registry cannot hold the length: it depends on the env arguments, and would add a TimeLimit wrapper.
        self._spec = spec and replace(spec, max_episode_steps=self._batch.dynamics.max_length)

    def get_state_vector(self) -> np.ndarray:
        """Return a flat float32 array: the task's state, each ranged argument, and the task steps so far."""
        episode = self._batch.get_episode(0)
        return np.array(pytree.leaves([episode.state, episode.arguments, episode.clock]), np.float32)

    @property
    def state(self) -> Any:
        """The task's complete state, as a named tuple of floats."""
        return self._batch.get_episode(0).state

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Start an episode.

        Args:
            seed: If not None, it reseeds the env's random generator.
            options: The trial options to fix. The others are sampled.

        Returns:
            The observation and the info.

        Raises:
            InputError: If `seed` or `options` is invalid.
        """
        super().reset(seed=None if seed is None else trials.check_seed(seed))
        reset_indices = np.zeros(1, int)
        uniform_samples = self.np_random.random((1, trials.get_sample_count(self.task)))
        self._batch.reset_episodes(reset_indices, trials.sample_trials(self.task, uniform_samples, options))
        self._batch.observe(self._outputs)
        self._is_running = True
        info = self._build_info()
        self._display.update(info, reset_indices)
        return self._observation_view.copy(), info

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self._is_running:
            raise ResetNeeded("call reset() before the first step, and after an episode ends")
        try:
            self._action_view[:] = action
        except TypeError, ValueError, BufferError:
            self._batch.actions[0] = spaces.convert_action(self.task, action, ())
        end_flags = self._batch.step(self._results)
        observation = self._observation_view.copy()
        reward = self._reward_view[0]
        info = self._build_info()
        if self._display.needs_step_updates:
            self._display.update(info)
        if end_flags:
            self._is_running = False
            return observation, reward, bool(end_flags & TERMINATED), bool(end_flags & TRUNCATED), info
        return observation, reward, False, False, info

    def _build_info(self) -> dict[str, Any]:
        info = {name: view[0] for name, view in self._scalar_info_views}
        for name, array in self._array_info_views:
            info[name] = array.copy()
        return info

    def render(self) -> Any:
        frames = self._display.render()
        return None if frames is None else frames[0]

    def close(self) -> None:
        self._display.close()
        self._batch.close()
