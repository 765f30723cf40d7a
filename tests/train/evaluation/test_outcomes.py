"""The outcomes that an objective can use equal their definitions, computed here from recordings."""

import numpy as np
import pytest

import mincog

QUADRUPED_JOINT_RANGE = np.pi / 6  # rad, for an action of 1


def compute_foot_contacts(recording, is_quadruped):
    """Return whether each foot is on the ground, with shape (trials, steps + 1, feet). A task may have no feet."""
    return recording.observation[0, ..., :4] > 0 if is_quadruped else recording.action[0, ..., 2:] > 0


def assert_effort_matches(result, is_quadruped):
    recording = result.recording
    actions = recording.action[0, :, 1:]
    actions = actions.reshape(*actions.shape[:2], -1)
    if is_quadruped:
        joint_angles = np.moveaxis(np.stack(recording.state.body.angles)[:, 0, :, :-1], 0, -1)
        commands = actions - joint_angles / QUADRUPED_JOINT_RANGE
    else:
        commands = (actions + 1) / 2
    is_running = np.diff(recording.step[0])[..., None] > 0
    expected = np.mean(commands**2, axis=(1, 2), where=is_running)
    np.testing.assert_allclose(result.outcomes["effort"][0], expected, rtol=1e-3, atol=1e-6)


def assert_tilt_matches(result):
    x, y, *_ = result.recording.state.body.orientation
    tilt_sines = np.sin(np.arccos(1 - 2 * (x**2 + y**2).astype(float)))
    np.testing.assert_allclose(result.outcomes["tilt"][0], tilt_sines[0, :, 1:].mean(axis=1), rtol=1e-3)


def assert_gait_matches(result, contacts):
    footfall_counts = (np.diff(contacts.astype(int), axis=1) > 0).sum(axis=(1, 2))
    swing_step_counts = (~contacts[:, 1:]).sum(axis=(1, 2))
    foot_step_count = contacts[0, 1:].size
    np.testing.assert_allclose(result.outcomes["footfall_rate"][0], footfall_counts / foot_step_count, rtol=1e-5)
    np.testing.assert_allclose(result.outcomes["mean_swing"][0], swing_step_counts / footfall_counts, rtol=1e-5)


def test_effort_and_gait_outcomes_match_the_recording(compiled_env):
    env_id, env_args = compiled_env
    if env_id == "Locomotion-v0":
        pytest.skip("its outcomes count physics steps, so it has a test of its own")
    is_quadruped = "physics" in env_args
    result = mincog.score(env_id, trials=2, record=True, **env_args)
    assert_effort_matches(result, is_quadruped)
    if is_quadruped:
        assert_tilt_matches(result)
    contacts = compute_foot_contacts(result.recording, is_quadruped)
    if contacts.size:
        assert_gait_matches(result, contacts)


def test_locomotion_outcomes_match_the_recording():
    result = mincog.score("Locomotion-v0", trials=2, record=True, physics="batched", frame_skip=1, duration=2)
    actions = result.recording.action[0, :, 1:]
    touch, joint_angles, gravity = np.split(result.recording.observation[0], [9, 17], axis=-1)
    expected_outcomes = {
        "effort": np.mean((0.75 * actions - joint_angles[:, :-1]) ** 2, axis=(1, 2)),
        "airborne_share": np.mean(touch[:, 1:].max(axis=-1) < 0, axis=1),
        "uprightness": -gravity[:, 1:, 2].mean(axis=1),
    }
    for name, expected in expected_outcomes.items():
        assert expected.min() > 0
        np.testing.assert_allclose(result.outcomes[name][0], expected, rtol=1e-3)
