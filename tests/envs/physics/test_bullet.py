"""The PyBullet simulation, and the bodies that only it supports."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest

import mincog
from mincog.envs.physics import bullet

from .bodies import (
    FRAME_SKIP,
    assert_link_frames_match_pybullet,
    get_pybullet_data_path,
    make_random_tree,
    make_sine_actions,
)

ENV_ID = "Locomotion-v0"

ROOT_X_INDEX = 3  # in an episode's row


@pytest.mark.pybullet
@pytest.mark.parametrize(
    ("original", "replacement", "expected_reason"),
    [
        ('type="fixed"', 'type="planar"', "joint 'j3' is planar"),
        ('type="fixed"', 'type="spherical"', "joint 'j3' is spherical"),
        ("<contact>", '<contact><spinning_friction value="0.1"/>', "link 'l0' has <spinning_friction>"),
    ],
)
class TestPyBulletOnlyBody:
    @pytest.fixture(autouse=True)
    def write_urdf(self, tmp_cwd, original, replacement, expected_reason):
        Path("body.urdf").write_text(make_random_tree(0).replace(original, replacement))

    def test_env_runs_on_pybullet_with_a_warning(self, expected_reason, caplog):
        env = gymnasium.make(ENV_ID, body="body.urdf", render_mode="rgb_array")
        assert expected_reason in caplog.text
        assert_link_frames_match_pybullet(env)
        assert env.render().shape == (480, 480, 3)

    def test_batched_engine_rejects_it(self, expected_reason):
        with pytest.raises(mincog.InputError, match=f"needs PyBullet: {expected_reason}"):
            gymnasium.make(ENV_ID, body="body.urdf", physics="batched")

    def test_training_and_lesions_run_on_pybullet(self, cli):
        flags = "--env-arg body=body.urdf --env-arg duration=0.1 --generations 1 --population 4 --threads 1"
        assert "by the general path" in cli("train", "--env", ENV_ID, *flags.split(), "--out", "run")
        assert "on PyBullet" in cli("lesion", "run", "touch")


@pytest.mark.pybullet
def test_env_matches_a_plain_pybullet_script(tmp_path):
    path = tmp_path / "tree.urdf"
    path.write_text(make_random_tree(1))
    env = gymnasium.make(ENV_ID, body=path)
    env.reset(seed=0)
    links = env.task.links
    initial_state = env.state.body

    pybullet = bullet.import_pybullet()
    client_args = {"physicsClientId": pybullet.connect(pybullet.DIRECT)}
    pybullet.setGravity(0, 0, -9.8, **client_args)
    pybullet.loadURDF(get_pybullet_data_path("plane.urdf"), **client_args)
    robot = pybullet.loadURDF(str(path), **client_args)
    joint_indices = [index for index, link in enumerate(links[1:]) if link.joint.type != "fixed"]
    pybullet.resetBasePositionAndOrientation(
        robot, list(initial_state.position), list(initial_state.orientation), **client_args
    )
    for index, angle in zip(joint_indices, initial_state.angles, strict=True):
        pybullet.resetJointState(robot, index, angle, **client_args)

    # The script does not clip its targets, so they must stay within the joint limits.
    amplitudes = [0.06 if links[1 + index].joint.type == "prismatic" else 0.5 for index in joint_indices]
    forces = [30] * len(joint_indices)
    for action in np.float32(make_sine_actions(len(joint_indices), 480)[::FRAME_SKIP] * amplitudes):
        observation, *_, info = env.step(action)
        targets = (0.75 * action).tolist()
        pybullet.setJointMotorControlArray(
            robot, joint_indices, pybullet.POSITION_CONTROL, targets, forces=forces, **client_args
        )
        for _ in range(FRAME_SKIP):
            pybullet.stepSimulation(**client_args)
        expected_contact_links = {point[3] for point in pybullet.getContactPoints(robot, **client_args)}
        assert set(np.flatnonzero(observation[: len(links)] > 0) - 1) == expected_contact_links
    expected_position, _ = pybullet.getBasePositionAndOrientation(robot, **client_args)
    np.testing.assert_allclose(info["position"], expected_position, atol=1e-5)
    pybullet.disconnect(**client_args)


@pytest.mark.pybullet
def test_pybullet_floor_supports_a_body_far_from_the_origin():
    env = gymnasium.make(ENV_ID, body="hexapod")
    standing_height = env.reset(seed=0)[1]["position"][2]
    env._batch.episodes[0, ROOT_X_INDEX, 0] = 500
    env.close()  # the next step initialises PyBullet from the modified state
    heights = [env.step(np.zeros(12))[-1]["position"][2] for _ in range(20)]
    assert heights[-1] == pytest.approx(standing_height, abs=0.03)
