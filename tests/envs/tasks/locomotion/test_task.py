"""`Locomotion-v0`: initial poses, observations, joint targets and arguments."""

import math

import gymnasium
import numpy as np
import pytest

import mincog
from mincog.envs.physics.kinematics import compute_clearance

from ...physics.bodies import make_random_tree

ENV_ID = "Locomotion-v0"

SPHERE = '<collision><origin xyz="0 0 0"/><geometry><sphere radius="0.1"/></geometry></collision>'
TWO_SPHERES = f"""<robot name="two">
<link name="a"><inertial><origin xyz="0 0 0"/><mass value="1"/></inertial>{SPHERE}</link>
<link name="b"><inertial><mass value="1"/></inertial>{SPHERE}</link>
<joint name="j" type="revolute"><parent link="a"/><child link="b"/><limit lower="-2" upper="-1"/></joint></robot>"""


def get_initial_body(body, **env_args):
    """Return the links, and the `BodyState` after a reset."""
    env = gymnasium.make(ENV_ID, body=body, physics="batched", **env_args)
    env.reset(seed=0)
    return env.task.links, env.state.body


def test_penetrating_body_starts_on_the_floor():
    assert compute_clearance(*get_initial_body(make_random_tree(0))) == pytest.approx(0, abs=1e-6)
    assert compute_clearance(*get_initial_body("biped", shin_length=0.7)) == pytest.approx(0, abs=1e-6)


def test_body_above_the_floor_starts_at_its_urdf_position():
    _, body_state = get_initial_body(TWO_SPHERES.replace("0 0 0", "2 1 3"))
    assert list(body_state.position) == [2, 1, 3]


@pytest.fixture
def two_sphere_env():
    return gymnasium.make(ENV_ID, body=TWO_SPHERES, physics="batched", joint_range=0.5, nudge=0)


def test_observation_has_touch_then_angles_then_gravity(two_sphere_env):
    sensor_names = [sensor.name for sensor in two_sphere_env.task.sensors]
    assert sensor_names[:4] == ["touch_a", "touch_b", "angle_j", "gravity_x"]
    np.testing.assert_allclose(two_sphere_env.reset(seed=0)[0], [-1, -1, -1, 0, 0, -1])


def test_targets_are_relative_to_the_rest_position_and_clipped_to_the_limits(two_sphere_env):
    two_sphere_env.reset(seed=0)
    for action, expected_angle in ((-1, -1.5), (1, -1), (-0.5, -1.25)):
        for _ in range(10):
            observation, *_ = two_sphere_env.step([action])
        assert observation[2] == pytest.approx(expected_angle, abs=0.01)
        assert observation[:2].max() == 1
        assert math.hypot(*observation[3:]) == pytest.approx(1)


@pytest.mark.parametrize(
    ("body", "expected_message"),
    [("snake", "the snake takes no thigh_length"), (TWO_SPHERES, "a URDF takes no thigh_length")],
    ids=["bundled", "urdf"],
)
def test_unsupported_dimension_argument_is_rejected(body, expected_message):
    with pytest.raises(mincog.InputError, match=expected_message):
        gymnasium.make(ENV_ID, body=body, thigh_length=0.4)


def test_misspelled_body_name_gets_a_suggestion():
    with pytest.raises(mincog.InputError, match="did you mean 'hexapod'"):
        gymnasium.make(ENV_ID, body="hexpod")
