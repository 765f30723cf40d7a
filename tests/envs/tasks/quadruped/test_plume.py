"""The plume's statistics, and the quadruped's observations of it."""

import gymnasium
import numpy as np
import pytest

import mincog
from mincog.envs.noise import hash_to_signed_uniform
from mincog.envs.tasks.quadruped.plume import Plume

ENV_ID = "PlumeQuadruped-v0"
SAMPLE_COUNT = 20_000
RNG = np.random.default_rng(0)
SEED_COUNT = RNG.integers(0, 2**24, SAMPLE_COUNT).astype(float)
TIMES = RNG.uniform(0, 50, SAMPLE_COUNT)
PLUMES = Plume((5.0, 1.0), SEED_COUNT, TIMES, wind_speed=1.0, sway=0.12, growth=0.005)


def sum_all_puffs(plumes, point):
    """Return the reference concentration at `point`, from the 60 newest puffs."""
    total = 0
    for offset in range(60):
        centre, variance = plumes.compute_puff(plumes.newest_puff_index - offset)
        squared_distance = ((np.transpose(centre) - point) ** 2).sum(axis=1)
        total += (0.01 / variance) ** 1.5 * np.exp(-squared_distance / (2 * variance))
    return total


@pytest.mark.parametrize(("distance", "expected_probability"), [(1, 0.98), (3, 0.65), (5, 0.40)])
def test_detection_probability_on_the_plume_axis(distance, expected_probability):
    concentrations = PLUMES.compute_concentration((5 - distance, 1, 1.1))
    assert np.mean(concentrations > 0.02) == pytest.approx(expected_probability, abs=0.025)


def test_puff_distribution_matches_the_parameters():
    age = 4  # s, of puff -8 at time 2
    centres, variance = PLUMES._replace(time=2.0).compute_puff(-8.0)
    assert variance == pytest.approx(0.01 + 0.005 * age)
    sway_variance = 0.12**2 * (1 + 1 + 0.7**2) / 2
    expected_velocity_variances = [0.05**2 / 3, 0.15**2 / 3 + sway_variance, 0.1**2 / 3]
    np.testing.assert_allclose(np.mean(centres, axis=1), [1, 1, 1], atol=0.02)
    np.testing.assert_allclose(np.var(centres, axis=1) / age**2, expected_velocity_variances, rtol=0.03)


@pytest.mark.parametrize("point", [(4.9, 1.05, 1.1), (2.0, 1.2, 0.9), (-1.0, 0.5, 1.0), (6.0, 1.0, 1.0)])
def test_ten_nearest_puffs_approximate_the_full_sum(point):
    plumes = PLUMES._replace(seed=SEED_COUNT[:500], time=TIMES[:500])
    np.testing.assert_allclose(plumes.compute_concentration(point), sum_all_puffs(plumes, point), atol=1e-4)


def test_concentration_is_negligible_upwind_of_the_source():
    plumes = PLUMES._replace(seed=SEED_COUNT[:500], time=TIMES[:500])
    assert sum_all_puffs(plumes, (6.0, 1.0, 1.0)).max() < 1e-9


def test_signed_uniform_streams_are_uncorrelated_with_uniform_variance():
    indices = np.arange(SAMPLE_COUNT)
    samples = np.array(
        [
            hash_to_signed_uniform(7, indices, 0),
            hash_to_signed_uniform(7, indices, 1),
            hash_to_signed_uniform(8, indices, 0),
        ]
    )
    np.testing.assert_allclose(np.cov(samples), np.eye(3) / 3, atol=0.01)


def test_observations_match_the_plume_and_the_wind_direction():
    plume_args = {"wind_speed": 1.5, "sway": 0.05, "growth": 0.02}
    options = {"source": (4, 1.2), "seed": 12345}
    env = gymnasium.make(ENV_ID, physics="batched", **plume_args)
    agent = mincog.load(ENV_ID)
    observation, _ = env.reset(options=options)
    np.testing.assert_allclose(observation[10:], [-1, 0], atol=1e-6)
    agent_state = None
    peak_concentration = 0
    for step in range(1, 201):
        action, agent_state = agent(observation, agent_state)
        observation, *_ = env.step(action)
        spheres = env.task.locate_spheres(env.state.body)
        left_tip = spheres["tip_L"].centre
        right_tip = spheres["tip_R"].centre
        plume = Plume(time=0.05 * step, **options, **plume_args)
        concentrations = np.array([plume.compute_concentration(tip) for tip in (left_tip, right_tip)])
        np.testing.assert_allclose(observation[4:6], 2 * concentrations / (concentrations + 0.02) - 1, atol=5e-3)
        torso_y_axis = left_tip - right_tip
        assert observation[11] == pytest.approx(-torso_y_axis[0] / np.linalg.norm(torso_y_axis), abs=1e-4)
        peak_concentration = max(peak_concentration, concentrations.max())
    assert peak_concentration > 0.02
