"""Wheels, on small models and on real robots' files."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import mincog
from mincog.envs.core.registry import find_task
from mincog.envs.physics.model import get_actuated_joints

from .robots import CAR, COAXIAL_CYLINDER, get_masses, make_joint, make_link, make_robot, run_episodes

ENV_ID = "Locomotion-v0"
ENGINES = ["batched", pytest.param("pybullet", marks=pytest.mark.pybullet)]
BOX = '<geometry><box size="0.4 0.2 0.1"/></geometry>'
SPHERE = '<geometry><sphere radius="0.1"/></geometry>'
CYLINDER = '<geometry><cylinder radius="0.1" length="0.04"/></geometry>'


def get_wheel_names(body, **env_args):
    links = find_task(ENV_ID, {"body": body} | env_args).links
    return [joint.name for joint in get_actuated_joints(links) if joint.is_wheel]


@pytest.mark.parametrize(
    ("collision", "axis", "is_wheel"),
    [
        (COAXIAL_CYLINDER, "0 1 0", True),
        (SPHERE, "0 1 0", True),
        (CYLINDER, "0 1 0", False),
        (CYLINDER, "0 0 1", False),
        (f'<origin xyz="0 0 -0.1"/>{SPHERE}', "0 1 0", False),
        ('<geometry><box size="0.2 0.2 0.2"/></geometry>', "0 1 0", False),
    ],
    ids=["cylinder", "sphere", "crosswise cylinder", "turret", "eccentric sphere", "cube"],
)
def test_wheel_is_recognised_by_shape(collision, axis, is_wheel):
    body = make_robot(make_link("rotor", 1, collision), make_joint("base", "rotor", axis=axis))
    assert get_wheel_names(body) == (["to_rotor"] if is_wheel else [])


def test_round_hip_that_carries_a_leg_is_a_servo():
    hip = make_link("hip", 1, COAXIAL_CYLINDER) + make_joint("base", "hip")
    leg = make_link("leg", 1, BOX) + make_joint("hip", "leg", xyz="0 0 -0.2")
    assert get_wheel_names(make_robot(hip, leg)) == []


def test_real_wheels_are_recognised_and_real_hips_are_not(robots):
    assert get_wheel_names(robots / "turtlebot3_burger.urdf") == ["wheel_left_joint", "wheel_right_joint"]
    assert get_wheel_names(robots / "aliengo.urdf") == []


def test_recognised_wheels_are_logged(caplog):
    get_wheel_names(CAR)
    assert "'to_wheel2', 'to_wheel3': wheel by shape, so velocity motor; to override, set wheels" in caplog.text


@pytest.mark.parametrize(("wheels", "expected"), [("none", []), ("to_wheel3, to_wheel1", ["to_wheel1", "to_wheel3"])])
def test_wheels_argument_overrides_recognition(wheels, expected):
    assert get_wheel_names(CAR, wheels=wheels) == expected


def test_unknown_wheel_name_is_rejected():
    with pytest.raises(mincog.InputError, match="wheels .* 'to_whel1'; did you mean 'to_wheel1'"):  # noqa: RUF043
        get_wheel_names(CAR, wheels="to_whel1")


@pytest.mark.parametrize("physics", ENGINES)
def test_wheels_roll_at_their_target_speed_and_sense_it(physics):
    observations, positions = run_episodes(CAR, physics, lambda _: 0.5, step_count=60, wheel_speed=8)
    np.testing.assert_allclose((positions[59] - positions[19]) / 2, [[0.5 * 8 * 0.1, 0, 0]] * 2, atol=0.015)
    np.testing.assert_allclose(observations[20:, :, 7:11], 0.5, atol=0.02)


def test_exported_robot_keeps_its_masses_and_wheels(tmp_cwd):
    (path,) = mincog.save_urdf(mincog.Agent(ENV_ID, body=CAR), "car.urdf")
    assert get_masses(Path(path).read_text()) == get_masses(CAR)
    assert get_wheel_names(path) == get_wheel_names(CAR)


@pytest.mark.pybullet
def test_manuals_plain_script_drives_wheels_as_the_env_does(tmp_cwd):
    manual = (Path(__file__).parents[3] / "docs" / "bodies.md").read_text("utf-8")
    script = re.search(r"# plain.py\n(.*?)```", manual, re.DOTALL)[1]
    mincog.save_urdf(mincog.Agent(ENV_ID, body=CAR), "car.urdf")
    # The feedback settles at 0.5 only if sensors and actions have the same scale. The script needs client 0.
    agent = "type('Agent', (), {'act': lambda observation, state: (0.75 - np.array(observation[7:11]) / 2, state)})"
    code = f"{script}\nprint(distance({agent}, 'car.urdf', {get_wheel_names(CAR)}))"
    output = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout
    assert float(output.split()[-1]) == pytest.approx(0.5 * 10 * 0.1 * 10, rel=0.03)
