"""Measure how far the quadruped drifts while it holds a pose, on each engine: `python benchmarks/standing.py`."""

import gymnasium
import numpy as np

from mincog.envs.tasks.quadruped.body import JOINT_LIMIT

POSE_COUNTS = {"batched": 1024, "pybullet": 64}  # by physics engine
JOINT_COUNT = 8
EPISODE_STEPS = 500
SETTLING_STEPS = 100
POSE_TOLERANCE = 0.05  # rad; if a joint ends farther from its target, the motors are too weak to hold the pose
MM_PER_M = 1000


def sample_poses(pose_count):
    """Return constant actions. The first is zero, and the second half have every joint at a limit."""
    poses = np.random.default_rng(2).uniform(-1, 1, (pose_count, JOINT_COUNT))
    poses[0] = 0
    poses[pose_count // 2 :] = np.sign(poses[pose_count // 2 :])
    return poses


def print_drifts(physics, pose_count):
    poses = sample_poses(pose_count)
    envs = gymnasium.make_vec("ChemoQuadruped-v0", pose_count, physics=physics)
    _, initial_info = envs.reset(seed=0)
    positions = np.array([envs.step(poses)[-1]["position"] for _ in range(EPISODE_STEPS)])  # (steps, poses, axes)
    final_angles = np.array([envs.batch.get_episode(index).state.body.angles for index in range(pose_count)], float)
    is_held = abs(final_angles - JOINT_LIMIT * poses).max(axis=1) < POSE_TOLERANCE

    displacements = positions[SETTLING_STEPS:, is_held] - positions[SETTLING_STEPS, is_held]
    drifts = MM_PER_M * np.linalg.norm(displacements, axis=-1).max(axis=0)
    zero_action_drift = MM_PER_M * np.linalg.norm(positions[:, 0] - initial_info["position"][0], axis=-1).max()
    print(
        f"{physics}: {zero_action_drift:.2f} mm with zero action; "
        f"{is_held.sum()} poses held, {(drifts >= 1).sum()} over 1 mm"
    )
    print(f"  median {np.median(drifts):.3f} mm, maximum {drifts.max():.2f} mm")


def main():
    for physics, pose_count in POSE_COUNTS.items():
        print_drifts(physics, pose_count)


if __name__ == "__main__":
    main()
