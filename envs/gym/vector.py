"""A task as a native `gymnasium.vector.VectorEnv`, equal step for step to a `SyncVectorEnv` of single envs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ..checks import InputError, check_number
from ..core import trials
from ..core.arguments import make_task
from ..core.registry import check_time_limit
from ..task import Columns, Task
from . import spaces
from .batch import Batch, create_env_batch
from .display import RENDER_MODES, Display
from .streams import RandomStreams

MAX_ENVS = 2**20

type ResetOptions = Mapping[str, Any] | Sequence[Mapping[str, Any]]


class TaskVectorEnv(VectorEnv[np.ndarray, Any, np.ndarray]):
    """`num_envs` envs of a task, stepped by one kernel. An env whose episode has ended resets in the next step."""

    metadata = {"render_modes": RENDER_MODES, "autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        task: str | type[Task[Any]],
        num_envs: int,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **arguments: Any,
    ) -> None:
        env_count = check_number("num_envs", num_envs, 1, MAX_ENVS, int)
        max_episode_steps = check_time_limit(max_episode_steps)
        batch = create_env_batch(make_task(task, **arguments), env_count, arguments)
        self._init_from_batch(batch, render_mode, max_episode_steps)

    def _init_from_batch(self, batch: Batch, render_mode: str | None, max_episode_steps: int | None) -> None:
        self.batch = batch
        self.task = batch.task
        self.num_envs = batch.episode_count
        self.render_mode = render_mode
        self.max_episode_steps = max_episode_steps
        self._display = Display(batch, render_mode)
        self.metadata = self._display.metadata | {"autoreset_mode": type(self).metadata["autoreset_mode"]}
        self.single_observation_space = spaces.create_observation_space(self.task)
        self.single_action_space = spaces.create_action_space(self.task)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._info_keys = [(name, f"_{name}") for name in batch.dynamics.info_shapes]  # each with the key of its mask
        self._all_envs_mask = np.ones(self.num_envs, bool)
        self._streams: RandomStreams | None = None  # None before the first `reset`
        self._autoreset_mask: np.ndarray | None = None  # the envs that the next step resets, or None if there are none

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: ResetOptions | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Start new episodes.

        Args:
            seed: One seed for each env, or an integer that seeds env `i` with `seed + i`.
            options: The trial options to fix. In a dict, each is one value for all envs or an array with one for each,
                and "reset_mask" selects the envs to reset. A list has a dict for each env.

        Returns:
            The observations and the info.

        Raises:
            InputError: If `seed` or `options` is invalid.
            ResetNeeded: If the first reset does not include every env.
        """
        options = options or {}
        reset_mask = self._all_envs_mask
        if isinstance(options, Mapping):
            options = dict(options)
            reset_mask = options.pop("reset_mask", reset_mask)
        elif len(options) != self.num_envs:
            raise InputError(f"options must have a dict for each of {self.num_envs} envs, not {len(options)} dicts")
        if not isinstance(reset_mask, np.ndarray) or reset_mask.dtype != bool or reset_mask.shape != (self.num_envs,):
            raise InputError(f"reset_mask must be a NumPy array of {self.num_envs} booleans")
        is_first_reset = self._streams is None
        if is_first_reset and not reset_mask.all():
            raise ResetNeeded("the first reset() must reset every env")

        seeds = self._expand_seed(seed)
        reseeded_indices = [
            index for index in np.flatnonzero(reset_mask).tolist() if is_first_reset or seeds[index] is not None
        ]
        streams = self._streams or RandomStreams(self.num_envs, trials.get_sample_count(self.task))
        streams = streams.copy_with_seeds(reseeded_indices, seeds)
        observations, info = self.start_episodes(self._sample_trials(streams, reset_mask, options), reset_mask)
        self._streams = streams
        first_seed = next((env_seed for env_seed in seeds if env_seed is not None), None)
        super().reset(seed=first_seed)
        return observations, info

    def _expand_seed(self, seed: Any) -> Sequence[int | None]:
        """Validate the `seed` of `reset`, and return a seed or None for each env."""
        if seed is None:
            return [None] * self.num_envs
        if not np.ndim(seed):
            first_seed = trials.check_seed(seed)
            return range(first_seed, first_seed + self.num_envs)
        if len(seed) != self.num_envs:
            raise InputError(f"seed must have a value for each of {self.num_envs} envs, not {len(seed)} seeds")
        return [None if env_seed is None else trials.check_seed(env_seed) for env_seed in seed]

    def start_episodes(
        self, trial_options: Columns, reset_mask: np.ndarray | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Start the envs in `reset_mask` (by default all), and return the observations and the info.

        `trial_options` must specify the trials completely, with a row for each of those envs.
        """
        if reset_mask is None:
            reset_mask = self._all_envs_mask
        reset_indices = np.flatnonzero(reset_mask)
        self.batch.reset_episodes(reset_indices, trial_options)
        if self._autoreset_mask is not None:
            remaining_mask = self._autoreset_mask & ~reset_mask
            self._autoreset_mask = remaining_mask if remaining_mask.any() else None
        outputs = self.batch.allocate_outputs()
        self.batch.observe(outputs)
        info = self._build_info(outputs, reset_mask)
        self._display.update(info, reset_indices)
        return outputs[0][: self.num_envs], info

    def _sample_trials(self, streams: RandomStreams, reset_mask: np.ndarray, options: ResetOptions) -> Columns:
        """Return a trial for each env in `reset_mask`, from the next row of its stream."""
        indices = np.flatnonzero(reset_mask)
        uniform_samples = streams.read_rows(indices)
        if not isinstance(options, Mapping):
            return trials.sample_listed_trials(self.task, uniform_samples, options)
        if options and len(indices) < self.num_envs:  # an option may have a value for each env, reset or not
            options = trials.select(trials.broadcast_options(self.task, options, self.num_envs), indices)
        return trials.sample_trials(self.task, uniform_samples, options)

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        batch = self.batch
        env_count = self.num_envs
        if not batch.has_started:
            raise ResetNeeded("call reset() before the first step")
        batch.actions[:env_count] = spaces.convert_action(self.task, actions, (env_count,))
        rewards = np.empty(batch.padded_count)
        terminated = np.empty(batch.padded_count, bool)
        truncated = np.empty(batch.padded_count, bool)
        outputs = batch.allocate_outputs()
        end_flags = batch.step((rewards, terminated, truncated, *outputs))

        reset_indices = None
        if self._autoreset_mask is not None and self._streams:
            reset_indices = np.flatnonzero(self._autoreset_mask)
            batch.reset_episodes(reset_indices, self._sample_trials(self._streams, self._autoreset_mask, {}))
            batch.observe(outputs)
            rewards[reset_indices] = 0
            terminated[reset_indices] = False
            truncated[reset_indices] = False
            self._autoreset_mask = None

        observations = outputs[0]
        if env_count < batch.padded_count:
            observations = observations[:env_count]
            rewards = rewards[:env_count]
            terminated = terminated[:env_count]
            truncated = truncated[:env_count]
        if self.max_episode_steps:
            episodes = batch.dynamics.unpack(batch.episodes.swapaxes(1, 2))
            elapsed_steps = batch.dynamics.get_step_count(episodes).ravel()[:env_count]
            truncated |= elapsed_steps >= self.max_episode_steps
        if (end_flags or self.max_episode_steps) and self._streams:
            ended_mask = terminated | truncated
            self._autoreset_mask = ended_mask if ended_mask.any() else None
        info = self._build_info(outputs, self._all_envs_mask)
        if self._display.needs_step_updates:
            self._display.update(info, reset_indices)
        return observations, rewards, terminated, truncated, info

    def _build_info(self, outputs: list[np.ndarray], valid_mask: np.ndarray) -> dict[str, Any]:
        """Return Gymnasium's vector info: each key's array from `outputs`, and `valid_mask` under "_key"."""
        info = {}
        is_padded = self.num_envs < self.batch.padded_count
        for index, (name, mask_name) in enumerate(self._info_keys, start=1):
            info[name] = outputs[index][: self.num_envs] if is_padded else outputs[index]
            info[mask_name] = valid_mask.copy()
        return info

    def render(self) -> Any:
        return self._display.render()

    def close_extras(self, **kwargs: Any) -> None:
        self._display.close()
        self.batch.close()


class TrialVectorEnv(TaskVectorEnv):
    """A vector env for evaluation: `start_episodes` starts one episode in each env, and there is no autoreset."""

    metadata = TaskVectorEnv.metadata | {"autoreset_mode": AutoresetMode.DISABLED}

    def __init__(self, batch: Batch) -> None:
        self._init_from_batch(batch, render_mode=None, max_episode_steps=None)
