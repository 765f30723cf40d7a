"""Measure the single-step difference between the physics engines: `python benchmarks/agreement.py [BODY ...]`.

For each body of Locomotion-v0, the first champion of `transfer.py`, which must have been run, walks on PyBullet. The
batched engine then repeats every physics step from PyBullet's state. The gap of a step is the largest difference in any
velocity component, in m/s or rad/s.
"""

import sys

import gymnasium
import numpy as np
from bodies import ENV_ID, select_bodies
from table_output import print_header, print_row

import mincog
from mincog.envs.lanes import pytree
from mincog.envs.lanes.blocks import to_blocks

PHYSICS_STEPS_PER_ACTION = 12  # the default `frame_skip`, with which the champions evolved


def get_velocities(envs, episode_rows):
    """Return the root's and the joints' velocities in the packed `episode_rows`, with shape (components, rows)."""
    body = envs.batch.dynamics.unpack(episode_rows).state.body
    return np.array(pytree.leaves([body.linear_velocity, body.angular_velocity, body.joint_velocities]))


def record_gait(agent, body):
    """Run one episode on PyBullet. Return the packed episode rows, from the start, and each physics step's action."""
    envs = gymnasium.make_vec(ENV_ID, 1, body=body, physics="pybullet", frame_skip=1)
    observation, _ = envs.reset(seed=0)
    controller_state = None
    episode_rows = [envs.batch.get_rows()]
    actions = []
    for step in range(envs.task.steps):
        if step % PHYSICS_STEPS_PER_ACTION == 0:
            action, controller_state = agent.act(observation, controller_state)
        observation, *_ = envs.step(action)
        episode_rows.append(envs.batch.get_rows())
        actions.append(action)
    return np.concatenate(episode_rows), np.concatenate(actions)


def measure_gaps(envs, episode_rows, actions):
    """Repeat each recorded step in one of the batched `envs`, and return the gap of each step."""
    envs.reset(seed=0)
    envs.batch.episodes[:] = to_blocks(episode_rows[:-1], envs.batch.width)
    envs.step(actions)
    differences = get_velocities(envs, envs.batch.get_rows()) - get_velocities(envs, episode_rows[1:])
    return abs(differences).max(axis=0)


def main():
    print_header("Body", "Velocity change in a step", "Quick solver's gap: median, 90%", "Full solver's gap")
    for label, body in select_bodies(sys.argv[1:]).items():
        episode_rows, actions = record_gait(mincog.load(f"runs/transfer/{label}/seed-1000"), body)
        gap_cells = []
        for solver in ("quick", "full"):
            envs = gymnasium.make_vec(ENV_ID, len(actions), body=body, physics="batched", frame_skip=1, solver=solver)
            median_gap, high_gap = np.percentile(measure_gaps(envs, episode_rows, actions), [50, 90])
            gap_cells.append(f"{median_gap:.2g}, {high_gap:.2g}")
        velocity_changes = abs(np.diff(get_velocities(envs, episode_rows))).max(axis=0)
        print_row(label, f"{np.median(velocity_changes):.2g}", *gap_cells)


if __name__ == "__main__":
    main()
