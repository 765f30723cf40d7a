"""Print a digest of some noisy episodes of each task, to compare between machines: `python benchmarks/episodes.py`."""

import hashlib
import platform

import gymnasium
import numpy as np

from mincog.envs import TASKS
from mincog.envs.core.registry import find_task

ENV_COUNT = 8
FRAME_SKIP = 5


def compute_episode_digest(env_id):
    """Return a hash of all observations and rewards under seeded random actions."""
    env_args = {"sensor_noise": 0.01, "motor_noise": 0.05, "frame_skip": FRAME_SKIP}
    if find_task(env_id, {}).physics_engines():
        env_args["physics"] = "batched"
    envs = gymnasium.make_vec(env_id, ENV_COUNT, **env_args)
    observations, _ = envs.reset(seed=0)
    digest = hashlib.sha256(observations)
    step_count = envs.task.steps // FRAME_SKIP
    for actions in np.random.default_rng(0).uniform(-1, 1, (step_count, *envs.action_space.shape)):
        observations, rewards, *_ = envs.step(actions)
        digest.update(observations)
        digest.update(rewards)
    return digest.hexdigest()[:16]


def main():
    print(platform.machine(), platform.python_version())
    for env_id in TASKS:
        print(env_id, compute_episode_digest(env_id), flush=True)


if __name__ == "__main__":
    main()
