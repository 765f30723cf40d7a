"""An adapter from mincog's native vector envs to the `VecEnv` interface of Stable-Baselines3."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvObs, VecEnvStepReturn


class NativeVecEnv(VecEnv):
    """A task's native vector env as a Stable-Baselines3 `VecEnv`.

    As Stable-Baselines3 expects, an env whose episode ends is reset within the same step. The episode's last `info`
    has its "terminal_observation", and the "episode" statistics that a `Monitor` wrapper would add.

    Args:
        env_id: The id of a mincog task.
        num_envs: The number of envs.
        **env_args: The env's arguments.

    Example:
        model = PPO("MlpPolicy", NativeVecEnv("VisualWalker-v0", 64, frame_skip=10))
    """

    def __init__(self, env_id: str, num_envs: int, **env_args: Any) -> None:
        self.envs = gymnasium.make_vec(env_id, num_envs, "vector_entry_point", **env_args)
        super().__init__(num_envs, self.envs.single_observation_space, self.envs.single_action_space)
        self._start_time = time.time()
        self._episode_returns = np.zeros(num_envs)
        self._episode_lengths = np.zeros(num_envs, int)

    def _split_info(self, vector_info: dict[str, Any]) -> list[dict[str, Any]]:
        """Convert Gymnasium's dict of arrays to a dict for each env, without the masks, whose keys start with "_"."""
        columns = {
            name: values.tolist() if values.ndim == 1 else list(values)
            for name, values in vector_info.items()
            if not name.startswith("_")
        }
        if not columns:
            return [{} for _ in range(self.num_envs)]
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def reset(self) -> VecEnvObs:
        options = self._options if any(self._options) else None
        # A native vector env also takes a list with a seed, and one with options, for each env.
        observations, vector_info = self.envs.reset(seed=list(self._seeds), options=options)  # type: ignore[arg-type]
        self.reset_infos = self._split_info(vector_info)
        self._episode_returns[:] = 0
        self._episode_lengths[:] = 0
        self._reset_seeds()
        self._reset_options()
        return np.asarray(observations)

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, vector_info = self.envs.step(self._actions)
        infos = self._split_info(vector_info)
        for info, hit_time_limit in zip(infos, (truncated & ~terminated).tolist(), strict=True):
            info["TimeLimit.truncated"] = hit_time_limit
        self._episode_returns += rewards
        self._episode_lengths += 1

        is_done = terminated | truncated
        if is_done.any():
            terminal_observations = observations
            observations, vector_info = self.envs.reset(options={"reset_mask": is_done})
            reset_infos = self._split_info(vector_info)
            for env_index in np.flatnonzero(is_done).tolist():
                infos[env_index]["terminal_observation"] = terminal_observations[env_index]
                infos[env_index]["episode"] = self._pop_episode_statistics(env_index)
                self.reset_infos[env_index] = reset_infos[env_index]
        return observations, rewards.astype(np.float32), is_done, infos

    def _pop_episode_statistics(self, env_index: int) -> dict[str, float]:
        """Return the return, the length and the elapsed seconds under `Monitor`'s keys, and clear the totals."""
        statistics = {
            "r": round(self._episode_returns[env_index].item(), 6),
            "l": self._episode_lengths[env_index].item(),
            "t": round(time.time() - self._start_time, 6),
        }
        self._episode_returns[env_index] = 0
        self._episode_lengths[env_index] = 0
        return statistics

    def close(self) -> None:
        self.envs.close()

    def get_images(self) -> Sequence[Any]:
        return self.envs.render() or [None] * self.num_envs

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        name = f"single_{attr_name}" if attr_name in ("action_space", "observation_space") else attr_name
        return [getattr(self.envs, name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise NotImplementedError(f"cannot set {attr_name!r}: a native vector env has no sub-envs")

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        raise NotImplementedError(f"cannot call {method_name!r}: a native vector env has no sub-envs")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        # `evaluate_policy` calls this to find out whether infos have episode statistics.
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]
