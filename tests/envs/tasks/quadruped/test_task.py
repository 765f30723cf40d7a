"""The quadruped's body and sensors, and the batched engine against PyBullet."""

import functools
import itertools

import gymnasium
import numpy as np
import pytest

import mincog
from mincog.envs.lanes import pytree
from mincog.envs.tasks.quadruped.body import JOINT_LIMIT
from mincog.envs.tasks.quadruped.task import ChemoQuadruped

ENV_ID = "ChemoQuadruped-v0"
ENGINES = ["batched", pytest.param("pybullet", marks=pytest.mark.pybullet)]
DIMENSION_RANGES = dict(
    antenna_angle=(0.1, 2), antenna_length=(0.5, 2), leg_angle=(0.2, 1.3), thigh_length=(0.2, 1), shin_length=(0.2, 1)
)
SINE_ACTIONS = np.sin(np.arange(10)[:, None] / 2 + np.arange(8))  # (step, motor)

# Columns of an episode's row.
BODY_COLUMNS = slice(3, 32)
SOURCE_COLUMNS = slice(32, 34)

# Indices into a flattened `BodyState`.
HEIGHT = 2
ORIENTATION = slice(3, 7)
ROOT_VELOCITY = slice(7, 13)
JOINT_ANGLES = slice(13, 21)
CONFIGURATION = np.r_[0:7, JOINT_ANGLES]  # the position, the orientation and the joint angles


@functools.cache
def get_standing_state():
    env = gymnasium.make(ENV_ID, physics="batched")
    env.reset(seed=0)
    return env.state.body


def flatten_state(body_state):
    return np.array(pytree.leaves(body_state), float)


def make_standing_states(count):
    """Return `count` rows, each a flattened standing `BodyState`."""
    return np.tile(flatten_state(get_standing_state()), (count, 1))


def simulate_episodes(physics, initial_states, actions, env_args):
    """Return the flattened `BodyState` after each step, as (episode, step, value).

    `actions` is (episode, step, motor). An initial state may continue with the fields that follow `body`.
    """
    env = gymnasium.make(ENV_ID, physics=physics, **env_args)
    trajectories = []
    for initial_state, episode_actions in zip(initial_states, actions, strict=True):
        env.reset(seed=0)
        env._batch.episodes[0, BODY_COLUMNS.start : BODY_COLUMNS.start + len(initial_state), 0] = initial_state
        env.close()  # the next step initialises PyBullet from the modified state
        trajectory = []
        for action in episode_actions:
            env.step(action)
            trajectory.append(flatten_state(env.state.body))
        trajectories.append(trajectory)
    return np.array(trajectories)


def simulate_on_both_engines(initial_states, actions, **env_args):
    """Return the results of `simulate_episodes` on the batched engine and on PyBullet."""
    return [simulate_episodes(physics, initial_states, actions, env_args) for physics in ("batched", "pybullet")]


def compute_sphere_clearances(task, flat_state):
    """Return the height of each sphere's lowest point, by the sphere's name."""
    body_state = pytree.unflatten(get_standing_state(), flat_state.tolist())
    return {name: sphere.centre[2] - sphere.radius for name, sphere in task.locate_spheres(body_state).items()}


@pytest.fixture
def batched_env():
    return gymnasium.make(ENV_ID, physics="batched")


def test_geom_and_link_counts_match_the_paper(batched_env):
    links = batched_env.task.links
    shapes = [geom.shape for link in links for geom in link.geoms]
    assert (len(shapes), shapes.count("sphere"), len(links)) == (23, 12, 9)


def test_initial_distances_to_the_papers_sources(batched_env):
    distances = [batched_env.reset(options={"source": (6, y)})[1]["distance"] for y in (6, 2, -2, -6)]
    assert sum(distances) == pytest.approx(29.62, abs=0.01)


def test_positive_action_lifts_the_leg(batched_env):
    batched_env.reset(seed=0)
    for _ in range(5):
        observation, *_ = batched_env.step([1, 1, 0, 0, 0, 0, 0, 0])
    clearances = compute_sphere_clearances(batched_env.task, flatten_state(batched_env.state.body))
    assert observation[6] > 0.5
    assert clearances["knee_FL"] > clearances["knee_FR"]


@pytest.mark.parametrize("physics", ENGINES)
def test_resized_hexapod_stands_with_its_centre_of_mass_over_the_origin(physics):
    env = gymnasium.make(ENV_ID, physics=physics, legs=6, **DIMENSION_RANGES)
    assert (env.observation_space.shape, env.action_space.shape) == ((14,), (12,))
    assert env.task.motors[4:6] == ("hip_M1L", "knee_M1L")
    _, initial_info = env.reset(seed=1)
    for _ in range(20):
        observation, *_, final_info = env.step(np.zeros(12))
    assert observation[:6].tolist() == [1] * 6
    assert env.state.body.position[2] == pytest.approx(initial_info["shin_length"] + 0.6, abs=1e-3)
    np.testing.assert_allclose([initial_info["position"], final_info["position"]], 0, atol=2e-3)


@pytest.mark.parametrize(
    ("legs", "expected_message"), [(5, "even"), (2, "from 4 to 12"), ((4, 8), "shapes the observation")]
)
def test_invalid_leg_count_is_rejected(legs, expected_message):
    with pytest.raises(mincog.InputError, match=expected_message):
        gymnasium.make(ENV_ID, legs=legs)


def test_concentration_decreases_linearly_with_the_distance_in_cells(batched_env):
    compute_concentration = batched_env.task.compute_concentration
    source = (6, 6)
    assert compute_concentration((5.9, 5.5), source) == compute_concentration((9, 9), source) == 1
    assert compute_concentration((-6, -6), source) == pytest.approx(0)
    assert compute_concentration((4.1, 3.5), source) == pytest.approx(1 - 5 / (19 * 2**0.5))


def test_chemosensors_read_the_concentration_at_the_antenna_tips(batched_env):
    left_reading, right_reading = batched_env.reset(options={"source": (6, 6)})[0][4:6]
    assert left_reading == pytest.approx(2 * batched_env.task.compute_concentration((1.5, 1.27), (6, 6)) - 1)
    assert left_reading > right_reading


def test_moving_source_stays_within_the_field():
    envs = gymnasium.make_vec(ENV_ID, 16, physics="batched", sources="anywhere", source_speed=2)
    envs.reset(seed=0)
    sources = []
    for _ in range(300):
        envs.step(np.zeros((16, 8)))
        sources.append(envs.batch.get_rows()[:, SOURCE_COLUMNS])
    sources = np.array(sources)
    assert sources[0, :, 0].min() < -2
    assert abs(sources).max() == 6
    assert np.median(np.linalg.norm(np.diff(sources, axis=0), axis=-1)) == pytest.approx(0.1, rel=1e-3)


@pytest.mark.parametrize(
    ("physics", "env_count"), [("batched", 64), pytest.param("pybullet", 4, marks=pytest.mark.pybullet)]
)
def test_random_actions_keep_height_angles_and_penetration_bounded(physics, env_count):
    envs = gymnasium.make_vec(ENV_ID, env_count, physics=physics)
    envs.reset(seed=0)
    rng = np.random.default_rng(0)
    actions = np.zeros((env_count, 8))
    resample_periods = np.resize([1, 3, 10, 40], env_count)
    states = []
    for step in range(500):
        samples = rng.uniform(-1, 1, actions.shape)
        samples[env_count // 2 :] = np.sign(samples[env_count // 2 :])
        is_resampled = step % resample_periods == 0
        actions[is_resampled] = samples[is_resampled]
        envs.step(actions)
        states.append(envs.batch.get_rows()[:, BODY_COLUMNS])
    states = np.concatenate(states)
    assert np.isfinite(states).all()
    assert states[:, HEIGHT].max() < 2.5
    assert abs(states[:, JOINT_ANGLES]).max() < JOINT_LIMIT + 0.15
    clearances = [min(compute_sphere_clearances(envs.task, state).values()) for state in states[::97]]
    assert min(clearances) > -0.15


@pytest.mark.pybullet
class TestBatchedEngineMatchesPyBullet:
    def test_free_flight(self):
        rng = np.random.default_rng(0)
        initial_states = make_standing_states(8)
        initial_states[:, HEIGHT] = 50
        initial_states[:, ROOT_VELOCITY] = rng.normal(size=(8, 6))
        actual, expected = simulate_on_both_engines(initial_states, rng.uniform(-1, 1, (8, 20, 8)))
        np.testing.assert_allclose(actual[..., CONFIGURATION], expected[..., CONFIGURATION], atol=1e-4)
        np.testing.assert_allclose(actual, expected, atol=1e-3)  # PyBullet stops its solver at a residual of 3e-4

    def test_standing(self):
        initial_states = make_standing_states(1)
        actual, expected = simulate_on_both_engines(initial_states, np.zeros((1, 100, 8)))
        np.testing.assert_allclose(actual, expected, atol=1e-4)
        np.testing.assert_allclose(actual[0, -1], initial_states[0], atol=1e-3)

    def test_single_steps_of_the_champions_gait(self):
        recording = mincog.score(ENV_ID, trials="paper", record=True, physics="batched").recording
        states = np.stack(pytree.leaves(recording.state), axis=-1)[0, :, :-1:8]
        actions = recording.action[0, :, 1::8].reshape(-1, 1, 8)
        actual, expected = simulate_on_both_engines(np.vstack(states), actions)
        # The quaternions q and -q represent the same rotation.
        expected[..., ORIENTATION] *= np.sign((actual * expected)[..., ORIENTATION].sum(axis=-1, keepdims=True))
        errors = abs(actual - expected)[:, 0, CONFIGURATION].max(axis=1)
        assert np.percentile(errors, 95) < 1e-5
        assert errors.max() < 0.02  # where a point is just within the contact margin in only one engine

    def test_joint_limits_without_motor_torque(self):
        initial_states = make_standing_states(4)
        initial_states[:, JOINT_ANGLES] = np.random.default_rng(0).uniform(0, 0.1, (4, 8))
        actual, expected = simulate_on_both_engines(initial_states, np.zeros((4, 40, 8)), max_torque=0)
        np.testing.assert_allclose(actual[..., CONFIGURATION], expected[..., CONFIGURATION], atol=0.01)
        # A joint overshoots its limit by up to one step's motion.
        assert abs(actual[:, -1, JOINT_ANGLES]).max() == pytest.approx(JOINT_LIMIT + 0.03, abs=0.03)

    def test_falls_onto_spheres_other_than_the_feet(self, batched_env):
        initial_states = make_standing_states(3)
        initial_states[:, HEIGHT] = 2.2
        initial_states[:, ORIENTATION] = [[1, 0, 0, 0], [0.96, 0, 0, 0.28], [0, 0.5, 0, 0.75**0.5]]
        actual, expected = simulate_on_both_engines(initial_states, np.zeros((3, 20, 8)))
        np.testing.assert_allclose(actual[..., CONFIGURATION], expected[..., CONFIGURATION], atol=0.03)
        contact_sphere_types = set()
        for state in np.vstack(actual):
            clearances = compute_sphere_clearances(batched_env.task, state)
            contact_sphere_types |= {name.split("_")[0] for name, clearance in clearances.items() if clearance < 0.01}
        assert contact_sphere_types >= {"tip", "knee", "shoulder", "pelvis"}

    def test_non_default_arguments(self):
        initial_states = make_standing_states(1)
        baseline = simulate_episodes("batched", initial_states, [SINE_ACTIONS], {})
        actual, expected = simulate_on_both_engines(
            initial_states, [SINE_ACTIONS], friction=0.3, max_torque=40, antenna_angle=1.2
        )
        np.testing.assert_allclose(actual[..., CONFIGURATION], expected[..., CONFIGURATION], atol=1e-3)
        assert abs(actual - baseline)[..., CONFIGURATION].max() > 0.05

    def test_champions_score(self):
        # Without noise there are only 20 distinct episodes, and the champion is fitted to one engine's rounding.
        actual = mincog.score(ENV_ID, trials=100, physics="batched", motor_noise=0.002)
        expected = mincog.score(ENV_ID, trials=100, physics="pybullet", motor_noise=0.002)
        assert (actual.engine, expected.engine) == ("the batched engine", "PyBullet")
        assert actual.error[0] == pytest.approx(expected.error[0], abs=0.04)

    def test_overridden_links_with_ranged_arguments(self):
        class HeavyQuadruped(ChemoQuadruped):
            @property
            def links(self):
                torso, *legs = super().links
                return (torso._replace(mass=3 * torso.mass, inertia=3 * torso.inertia), *legs)

        heavy_id = "HeavyQuadruped-v0"
        mincog.register(heavy_id, HeavyQuadruped)
        final_states = {}
        for env_id, physics in itertools.product((ENV_ID, heavy_id), ("batched", "pybullet")):
            env = gymnasium.make(env_id, physics=physics, friction=(0.2, 2), max_torque=(20, 60), **DIMENSION_RANGES)
            env.reset(seed=3)
            for action in SINE_ACTIONS:
                env.step(action)
            final_states[env_id, physics] = flatten_state(env.state.body)[CONFIGURATION]
        for env_id in (ENV_ID, heavy_id):
            np.testing.assert_allclose(final_states[env_id, "batched"], final_states[env_id, "pybullet"], atol=1e-3)
        assert abs(final_states[ENV_ID, "pybullet"] - final_states[heavy_id, "pybullet"]).max() > 0.02


@pytest.mark.parametrize("physics", ENGINES)
def test_body_does_not_drift_while_holding_a_pose(physics):
    actions = np.random.default_rng(1).uniform(-1, 1, (32, 8))
    actions[0] = 0
    actions[20:] = np.sign(actions[20:])
    envs = gymnasium.make_vec(ENV_ID, len(actions), physics=physics)
    initial_positions = envs.reset(seed=0)[1]["position"]
    positions = np.array([envs.step(actions)[-1]["position"] for _ in range(500)])
    final_angles = envs.batch.get_rows()[:, BODY_COLUMNS][:, JOINT_ANGLES]
    holds_pose = abs(final_angles - JOINT_LIMIT * actions).max(axis=1) < 0.05
    assert holds_pose.sum() >= len(actions) / 2
    assert abs(positions[:, 0] - initial_positions[0]).max() < 1e-3
    settled_positions = positions[100:, holds_pose]
    assert np.linalg.norm(settled_positions - settled_positions[0], axis=-1).max() < 1e-3
