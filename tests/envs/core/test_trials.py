"""Trial sampling: the fixed trial sets, `chance_count` and `accept`."""

import gymnasium
import numpy as np
import pytest
from scipy import stats

from mincog import InputError
from mincog.envs.core import trials
from mincog.envs.task import Option

from ..goal_task import GoalTask, register_subclass, resolve_trials


@pytest.fixture(scope="module")
def walker_task():
    return gymnasium.make("VisualWalker-v0").task


def test_test_trials_are_fixed_for_every_seed(walker_task):
    test_trials = trials.resolve(walker_task, "test", 0)
    np.testing.assert_equal(test_trials, trials.resolve(walker_task, "test", 9))
    assert test_trials["offset"][:2].tolist() == pytest.approx([-39.06798, 102.5649])
    assert len(test_trials["offset"]) == 2000


def test_test_and_validation_trials_are_disjoint(walker_task):
    test_trials = trials.resolve(walker_task, "test", 0)
    validation_trials = trials.resolve(walker_task, "validation", 0)
    assert set(test_trials["offset"]).isdisjoint(validation_trials["offset"])


def choose_with_seven_samples(self, chance):
    return {"goal": 8 * chance[:, 0] - 4, "threshold": chance[:, 6]}


SEVEN_SAMPLE_MEMBERS = {
    "choose": choose_with_seven_samples,
    "chance_count": 7,
    "options": GoalTask.options | {"threshold": Option(1)},
}


@pytest.fixture(scope="module")
def rejecting_env_id():
    return register_subclass(
        **SEVEN_SAMPLE_MEMBERS, accept=lambda self, trial: abs(trial["goal"]) > 4 * trial["threshold"]
    )


def test_choose_that_exceeds_chance_count_is_rejected():
    with pytest.raises(InputError, match="set chance_count"):
        gymnasium.make(register_subclass(choose=choose_with_seven_samples))


def test_larger_chance_count_adds_uniform_samples_and_preserves_existing_options():
    base_trials = resolve_trials(register_subclass(), 4000)
    extended_trials = resolve_trials(register_subclass(**SEVEN_SAMPLE_MEMBERS), 4000)
    np.testing.assert_array_equal(base_trials["goal"], extended_trials["goal"])
    assert stats.kstest(extended_trials["threshold"], "uniform").statistic < 0.001


def test_accept_gives_conditional_distribution(rejecting_env_id):
    trials = resolve_trials(rejecting_env_id, 4000)
    assert (abs(trials["goal"]) > 4 * trials["threshold"]).all()
    assert stats.kstest(abs(trials["goal"]) / 4, lambda x: x**2).statistic < 0.03


def test_vector_env_resamples_like_single_envs(rejecting_env_id):
    env = gymnasium.make(rejecting_env_id)
    expected_distances = [env.reset(seed=seed)[1]["distance"] for seed in range(9)]
    _, info = gymnasium.make_vec(rejecting_env_id, 9).reset(seed=0)
    np.testing.assert_array_equal(info["distance"], expected_distances)


def test_accept_applies_unless_every_option_is_fixed(rejecting_env_id):
    env = gymnasium.make(rejecting_env_id)
    assert env.reset(seed=8, options={"threshold": 0.9})[1]["distance"] > 3.6
    assert env.reset(options={"threshold": 0.9, "goal": 0})[1]["distance"] == 0
    with pytest.raises(InputError, match="give every option"):
        env.reset(options={"goal": 0})
