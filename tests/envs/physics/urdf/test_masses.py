"""The masses of links without an <inertial>, on small models and on real robots' files."""

import gymnasium
import numpy as np
import pytest

from mincog.envs.physics import bullet
from mincog.envs.physics.urdf.parser import parse_body

from ..robots import CAR, get_masses, make_joint, make_link, make_robot, run_episodes

ENV_ID = "Locomotion-v0"
ENGINES = ["batched", pytest.param("pybullet", marks=pytest.mark.pybullet)]
BOX = '<geometry><box size="0.4 0.2 0.1"/></geometry>'
CYLINDER = '<geometry><cylinder radius="0.1" length="0.04"/></geometry>'
# A universal joint's massless cross, a massless leaf with a shape, and one without.
MASSLESS_LINKS = make_robot(
    make_link("cross"),
    make_joint("base", "cross", xyz="0.3 0 0", axis="0 0 1"),
    make_link("leg", 1, f'<origin xyz="0.2 0 0"/>{BOX}'),
    make_joint("cross", "leg"),
    make_link("tail", collision=f'<origin xyz="-0.2 0 0"/>{BOX}'),
    make_joint("base", "tail", xyz="-0.3 0 0"),
    make_link("lidar"),
    make_joint("leg", "lidar", xyz="0.4 0 0.1"),
)


def test_links_without_inertial_add_no_mass():
    assert sum(get_masses(CAR).values()) == pytest.approx(2.8)


def test_massless_root_reports_the_position_of_its_segment():
    assert parse_body(CAR).links[0].inertial_pose.xyz == pytest.approx((0, 0, 0.1))


@pytest.mark.pybullet
@pytest.mark.parametrize(
    ("name", "expected_mass"), [("go2.urdf", 16.087), ("aliengo.urdf", 24.937), ("turtlebot3_burger.urdf", 1.0017)]
)
def test_pybullet_simulates_a_real_robot_with_its_files_mass(robots, name, expected_mass):
    env = gymnasium.make(ENV_ID, body=robots / name)
    env.reset(seed=0)
    simulation = env._batch._simulators[0].simulation
    indices = range(-1, len(env.task.links) - 1)
    masses = [
        bullet.import_pybullet().getDynamicsInfo(simulation.robot, index, simulation.client)[0] for index in indices
    ]
    assert sum(masses) == pytest.approx(expected_mass, rel=1e-4)
    assert masses == pytest.approx([link.mass for link in env.task.links])


def test_only_massless_leaves_get_a_guessed_mass():
    assert get_masses(MASSLESS_LINKS) == pytest.approx({"base": 2, "cross": 0, "leg": 1, "tail": 0.03, "lidar": 3e-6})
    assert "link 'tail' moves but has no mass, and is given 0.03 kg" in "".join(parse_body(MASSLESS_LINKS).warnings)


def test_massless_link_between_coaxial_joints_gets_a_guessed_mass():
    assert get_masses(MASSLESS_LINKS.replace('axis xyz="0 0 1"', 'axis xyz="0 1 0"'))["cross"] == pytest.approx(3e-6)


@pytest.mark.parametrize("physics", ENGINES)
def test_massless_moving_links_track_their_targets(physics):
    observations, positions = run_episodes(MASSLESS_LINKS, physics, lambda index: (-1) ** (index // 20), step_count=80)
    np.testing.assert_allclose(observations[[19, 39, 59, 79], 0, 5:9].T / 0.75, [[1, -1, 1, -1]] * 4, atol=0.03)
    assert abs(positions).max() < 1
