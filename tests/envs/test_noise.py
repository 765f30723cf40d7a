"""The distribution and the independence of seeded noise."""

import math

import gymnasium
import numpy as np
import pytest
from scipy import stats

from mincog import Evaluator, InputError
from mincog.envs import noise
from mincog.envs.lanes import repeat

from .goal_task import GoalState, register_subclass
from .lanes.lane_runner import run_on_lanes


def test_noise_is_independent_with_documented_standard_deviation():
    envs = gymnasium.make_vec("BlindCatcher-v0", 4000, sensor_noise=0.02, motor_noise=0.05, blinding_speed=10)
    envs.reset(seed=0, options={"offset": 200})
    observations, *_, info = envs.step(np.zeros((4000, 2)))
    sensor_std = np.sqrt(2 * np.mean(observations**2))  # the negative half of the noise is clipped to 0
    assert sensor_std == pytest.approx(0.2, rel=0.02)
    assert info["agent_x"].std() == pytest.approx(0.25 * 0.1 * math.sqrt(2), rel=0.04)
    assert abs(np.corrcoef(observations[:, 0], observations[:, 1])[0, 1]) < 0.05


@pytest.mark.parametrize(
    "sample_noise",
    [lambda seed: noise.hash_to_normal(seed, 3, 1), lambda step: noise.hash_to_normal(7, step, 0)],
    ids=["over_seeds", "over_steps"],
)
def test_gaussian_noise_is_standard_normal_and_uncorrelated(sample_noise):
    samples = run_on_lanes(sample_noise, np.arange(50_000))
    assert stats.kstest(samples, "norm").statistic < 0.01
    assert abs(np.corrcoef(samples[1:], samples[:-1])[0, 1]) < 0.02


def test_noise_is_independent_across_calls_steps_and_trials():
    def move(self, state, action, step):
        return GoalState(
            noise.uniform(-1, 3),
            repeat(4, lambda _, total: total + noise.normal(), 0.0),
            noise.normal(5, 2) - noise.normal(),
        )

    evaluator = Evaluator(register_subclass(move=move))
    states = evaluator(np.zeros(evaluator.genome_size), 200, record=True).recording.state
    expected_distributions = (stats.uniform(-1, 4), stats.norm(0, 2), stats.norm(5, 5**0.5))
    for field_values, distribution in zip(states, expected_distributions, strict=True):
        samples = field_values[0, :, 1:]
        assert stats.kstest(samples.ravel(), distribution.cdf).statistic < 0.02
        assert abs(np.corrcoef(samples[:, 1:].ravel(), samples[:, :-1].ravel())[0, 1]) < 0.04


def test_numpy_random_in_lane_method_is_rejected():
    with pytest.raises(InputError, match=r"noise\.normal"):
        gymnasium.make(register_subclass(move=lambda self, state, *_: state._replace(x=np.random.normal())))
