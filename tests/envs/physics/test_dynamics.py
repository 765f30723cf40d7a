"""The batched engine against PyBullet, on bundled bodies, real URDF files and random trees."""

import gymnasium
import numpy as np
import pytest

import mincog
from mincog.envs.lanes import pytree
from mincog.envs.lanes.blocks import to_blocks
from mincog.envs.physics import bullet
from mincog.envs.physics.kinematics import compute_clearance, compute_root_frame
from mincog.envs.tasks.locomotion.bodies import BODIES

from .bodies import assert_link_frames_match_pybullet, get_pybullet_data_path, make_random_tree, make_sine_actions

ENV_ID = "Locomotion-v0"
REFERENCE_FILES = ("evolved_tree.urdf", "quadruped.urdf", "snake.urdf", "three_link.urdf")
TREE_SEEDS = range(4)

# Indices into an episode's row.
ROOT_Z_INDEX = 5
ROOT_VELOCITY_SLICE = slice(10, 16)


@pytest.fixture(params=[*BODIES, *REFERENCE_FILES, "a1/a1.urdf", *TREE_SEEDS])
def body(request, tmp_path):
    """A value of the env argument `body`."""
    if request.param in TREE_SEEDS:
        path = tmp_path / "tree.urdf"
        path.write_text(make_random_tree(request.param))
        return str(path)
    if request.param in REFERENCE_FILES:
        return str(request.getfixturevalue("reference") / "bodies" / request.param)
    return request.param if request.param in BODIES else get_pybullet_data_path(request.param)


def unpack_body_state(envs, rows):
    return envs.batch.dynamics.unpack(rows).state.body


def stack_velocities(body_state):
    velocities = [body_state.linear_velocity, body_state.angular_velocity, body_state.joint_velocities]
    return np.array(pytree.leaves(velocities))


def simulate_on_pybullet(body, actions, drop_height=0):
    """Return the episode's row at the start and after each physics step. A dropped body also starts tumbling."""
    envs = gymnasium.make_vec(ENV_ID, 1, body=body, physics="pybullet", frame_skip=1)
    envs.reset(seed=0)
    if drop_height:
        envs.batch.episodes[0, ROOT_Z_INDEX, 0] += drop_height
        envs.batch.episodes[0, ROOT_VELOCITY_SLICE, 0] = [1, -2, 0.5, 2, -1, 3]
        envs.close()  # the next step initialises PyBullet from the modified state
    rows = [envs.batch.get_rows()]
    for action in actions:
        envs.step(action[None])
        rows.append(envs.batch.get_rows())
    return np.concatenate(rows)


def make_batched_envs(body, rows, **env_args):
    """Return a vector env on the batched engine, with one env in the state of each of `rows`."""
    envs = gymnasium.make_vec(ENV_ID, len(rows), body=body, physics="batched", frame_skip=1, **env_args)
    envs.reset(seed=0)
    envs.batch.episodes[:] = to_blocks(rows, envs.batch.width)
    return envs


def count_motors(body):
    return len(mincog.Agent(ENV_ID, body=body).controller.ports.motors)


@pytest.mark.pybullet
def test_single_gait_steps_match_pybullet(body):
    actions = make_sine_actions(count_motors(body), 960)
    rows = simulate_on_pybullet(body, actions)
    envs = make_batched_envs(body, rows[:-1])
    envs.step(actions)
    actual = unpack_body_state(envs, envs.batch.get_rows())
    expected = unpack_body_state(envs, rows[1:])
    velocity_errors = abs(stack_velocities(actual) - stack_velocities(expected)).max(axis=0)
    velocity_changes = abs(np.diff(stack_velocities(expected))).max(axis=0)
    assert np.any(expected.contact_flags, axis=0).mean() > 0.3
    assert np.median(velocity_errors) < min(0.06, 0.1 * np.median(velocity_changes))  # rad/s or m/s
    assert np.percentile(velocity_errors, 90) < 0.25
    assert np.mean(np.not_equal(actual.contact_flags, expected.contact_flags)) < 0.003


@pytest.mark.pybullet
def test_one_second_of_tumbling_flight_matches_pybullet(body):
    actions = 0.3 * make_sine_actions(count_motors(body), 240)
    rows = simulate_on_pybullet(body, actions, drop_height=20)
    envs = make_batched_envs(body, rows[[0, 0]])
    for action in actions:
        envs.step([action, action])
    actual = unpack_body_state(envs, envs.batch.get_rows()[0])
    expected = unpack_body_state(envs, rows[-1])
    np.testing.assert_allclose(
        pytree.leaves([compute_root_frame(actual), actual.angles]),
        pytree.leaves([compute_root_frame(expected), expected.angles]),
        atol=0.02,
    )


@pytest.mark.pybullet
@pytest.mark.parametrize("seed", TREE_SEEDS[:2])
def test_full_solver_matches_pybullet_closely_in_flight(seed):
    body = make_random_tree(seed)
    actions = 0.1 * make_sine_actions(count_motors(body), 120)
    rows = simulate_on_pybullet(body, actions, drop_height=20)
    envs = make_batched_envs(body, rows[:-1], solver="full")
    envs.step(actions)
    actual = stack_velocities(unpack_body_state(envs, envs.batch.get_rows()))
    expected = stack_velocities(unpack_body_state(envs, rows[1:]))
    assert np.percentile(abs(actual - expected).max(axis=0), 90) < 3e-3  # PyBullet's own solver residual


@pytest.mark.pybullet
def test_resting_state_matches_pybullet(body):
    action = np.zeros(count_motors(body))
    if "a1" in body:
        action = np.tile([0, 1, -0.8], 4)  # this robot is unstable with straight legs
    rows = simulate_on_pybullet(body, np.tile(action, (1920, 1)))
    envs = make_batched_envs(body, rows[[-241, -241]])
    for _ in range(240):
        envs.step([action, action])
    actual = unpack_body_state(envs, envs.batch.get_rows()[0])
    expected = unpack_body_state(envs, rows[-1])
    np.testing.assert_allclose(np.array(actual.position, float), np.array(expected.position, float), atol=5e-3)
    np.testing.assert_allclose(np.array(actual.angles, float), np.array(expected.angles, float), atol=5e-3)


def test_random_actions_keep_height_and_penetration_bounded(body):
    envs = gymnasium.make_vec(ENV_ID, 32, body=body, physics="batched", frame_skip=1)
    envs.reset(seed=0)
    rng = np.random.default_rng(0)
    actions = np.zeros(envs.action_space.shape)
    resample_periods = np.resize([1, 12, 36, 120, 480], 32)
    rows = []
    for step in range(2400):
        samples = rng.uniform(-1, 1, actions.shape)
        samples[16:] = np.sign(samples[16:])
        is_resampled = step % resample_periods == 0
        actions[is_resampled] = samples[is_resampled]
        envs.step(actions)
        rows.append(envs.batch.get_rows())
    rows = np.concatenate(rows)
    assert np.isfinite(rows).all()
    assert unpack_body_state(envs, rows).position[2].max() < 4
    clearances = [
        compute_clearance(envs.task.links, envs.batch.dynamics.unpack_row(row).state.body) for row in rows[::997]
    ]
    assert -0.08 < min(clearances) < 0


@pytest.mark.pybullet
def test_link_properties_and_frames_match_plain_load_urdf(body, tmp_path):
    env = gymnasium.make(ENV_ID, body=body, physics="pybullet")
    pybullet = bullet.import_pybullet()
    if body in BODIES:
        (body,) = mincog.save_urdf(mincog.Agent(ENV_ID, body=body), tmp_path / "bundled.urdf")
    client = pybullet.connect(pybullet.DIRECT)
    robot = pybullet.loadURDF(str(body), flags=pybullet.URDF_IGNORE_VISUAL_SHAPES, physicsClientId=client)
    for index, link in enumerate(env.task.links, start=-1):
        mass, friction, inertia, *_ = pybullet.getDynamicsInfo(robot, index, client)
        assert (link.mass, link.friction) == pytest.approx((mass, friction))
        np.testing.assert_allclose(np.diag(link.inertia).astype(float), inertia, rtol=1e-5)
        assert index < 0 or pybullet.getJointInfo(robot, index, client)[12].decode() == link.name
    pybullet.disconnect(client)
    assert_link_frames_match_pybullet(env)
