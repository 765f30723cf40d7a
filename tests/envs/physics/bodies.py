"""Bodies and actions for the tests of both physics engines."""

import math
from pathlib import Path

import numpy as np
import pytest

from mincog.envs.physics.kinematics import compute_world_frames

JOINT_TYPES = ("revolute", "prismatic", "revolute", "fixed", "continuous")
FRAME_SKIP = 12  # the env's default


def make_random_tree(seed):
    """Return URDF text with every supported joint type and shape, at random poses, with its elements shuffled."""
    rng = np.random.default_rng(seed)

    def sample_numbers(low, high, count=3):
        return " ".join(map(str, rng.uniform(low, high, count)))

    def sample_origin(max_offset):
        return f'<origin xyz="{sample_numbers(-max_offset, max_offset)}" rpy="{sample_numbers(-3, 3)}"/>'

    def sample_collision(shape_index):
        radius_and_length = f'radius="{sample_numbers(0.05, 0.12, 1)}" length="{sample_numbers(0.1, 0.5, 1)}"'
        shapes = (
            f'box size="{sample_numbers(0.1, 0.5)}"',
            f'sphere radius="{sample_numbers(0.08, 0.2, 1)}"',
            f"capsule {radius_and_length}",
            f"cylinder {radius_and_length}",
        )
        return f"<collision>{sample_origin(0.1)}<geometry><{shapes[shape_index % 4]}/></geometry></collision>"

    def sample_link(index):
        inertial = f'{sample_origin(0.05)}<mass value="{sample_numbers(0.5, 3, 1)}"/><inertia ixx="1" iyy="1" izz="1"/>'
        collisions = sample_collision(index + seed)
        second_collision = sample_collision(index + 1)
        if index == 2:
            collisions += second_collision
        contact = f'<contact><lateral_friction value="{sample_numbers(0.3, 1, 1)}"/></contact>'
        return f'<link name="l{index}"><inertial>{inertial}</inertial>{collisions}{contact}</link>'

    def sample_joint(index):
        joint_type = JOINT_TYPES[(index + seed) % len(JOINT_TYPES)]
        axis = rng.normal(size=3)
        axis_text = " ".join(map(str, axis / math.hypot(*axis)))
        limit = 0.1 if joint_type == "prismatic" else 0.8
        return (
            f'<joint name="j{index}" type="{joint_type}"><parent link="l{rng.integers(index)}"/>'
            f'<child link="l{index}"/>{sample_origin(0.35)}<axis xyz="{axis_text}"/>'
            f'<limit lower="{-limit}" upper="{limit / 2}"/><dynamics damping="{sample_numbers(0, 0.2, 1)}"/></joint>'
        )

    elements = [sample_link(0)]
    for index in range(1, 6 + seed % 2):
        elements += [sample_link(index), sample_joint(index)]
    return f'<robot name="tree">{"".join(rng.permutation(elements))}</robot>'


def get_pybullet_data_path(name):
    return str(Path(pytest.importorskip("pybullet_data").getDataPath(), name))


def make_sine_actions(motor_count, step_count):
    """Return phase-shifted sinusoids, as (physics step, motor), that change every `FRAME_SKIP` steps."""
    return np.sin(0.4 * (np.arange(step_count)[:, None] // FRAME_SKIP) + 2.4 * np.arange(motor_count))


def assert_link_frames_match_pybullet(env):
    env.reset(seed=0)
    for action in make_sine_actions(len(env.task.motors), 120)[::FRAME_SKIP]:
        env.step(action)
    simulation = env._batch._simulators[0].simulation
    for index, frame in enumerate(compute_world_frames(env.task.links, env.state.body)[1:]):
        origin, quaternion = simulation.pybullet.getLinkState(simulation.robot, index, 0, 1, simulation.client)[4:6]
        expected = [*origin, *simulation.pybullet.getMatrixFromQuaternion(quaternion)]
        np.testing.assert_allclose([*frame.origin, *frame.rotation.flat], expected, atol=1e-4)
