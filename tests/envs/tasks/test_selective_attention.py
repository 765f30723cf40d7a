"""`SelectiveAttention-v0`, compared with its paper's rules and its authors' circuit."""

import gymnasium
import numpy as np
import pytest

import mincog
from mincog import InputError
from mincog.envs.core import trials

from .scoring import STAY, compute_trial_errors, get_trial_set, load_slocum_reference, make_constant_speed_policy

ATTENTION = "SelectiveAttention-v0"


def test_selective_attention_reproduces_reference_outcomes(reference):
    agent, table = load_slocum_reference(reference, "attention", ATTENTION, 21)
    options = {"offset": table[:, 0:2], "drift": table[:, 2:4], "speed": table[:, 4:6]}
    errors = mincog.score(agent, trials=options).outcomes["error"][0]
    is_close = abs(errors - table[:, 6]) < 0.02
    ill_conditioned_trials = [2, 10, 28]  # their outcomes change with the last bit of a weight
    assert np.delete(is_close, ill_conditioned_trials).all()


@pytest.fixture(scope="module")
def attention_test_trials():
    return get_trial_set(ATTENTION, "test")


def compute_landings(attention_trials):
    """Return each circle's landing time and landing x, both with shape (trials, 2)."""
    landing_times = 175 / attention_trials["speed"]
    landing_x = attention_trials["offset"] + attention_trials["drift"] * landing_times
    return landing_times, landing_x.clip(-200, 200)


def test_attention_trials_have_reachable_circles(attention_test_trials):
    landing_times, landing_x = compute_landings(attention_test_trials)
    assert np.all(abs(landing_x[:, 0] - landing_x[:, 1]) <= 3.5 * (landing_times[:, 1] - landing_times[:, 0]))


def test_attention_trials_have_initially_visible_circles(attention_test_trials):
    ray_angles = np.linspace(-np.pi / 12, np.pi / 12, 9)
    offsets = attention_test_trials["offset"][..., None]
    distances_to_rays = abs(offsets * np.cos(ray_angles) - 190 * np.sin(ray_angles))
    assert np.all(distances_to_rays.min(axis=-1) <= 13)


def test_attention_error_of_stationary_agent_is_sum_of_landing_distances(attention_test_trials):
    _, landing_x = compute_landings(attention_test_trials)
    expected = abs(landing_x).sum(axis=1)
    errors = compute_trial_errors(ATTENTION, make_constant_speed_policy(0), attention_test_trials)
    np.testing.assert_allclose(errors, expected, atol=0.5)
    assert expected.mean() == pytest.approx(162, abs=4)


def test_passing_trials_start_fast_circle_farther_out():
    fast_offsets, slow_offsets = get_trial_set(ATTENTION, "passing")["offset"].T
    assert np.all(abs(fast_offsets) > abs(slow_offsets))


def test_permanence_trials_hide_slow_circle_at_first_catch():
    def compute_visible_fraction(trial_set):
        """Catch the fast circle exactly, and return the fraction of trials with a ray hit at that step."""
        envs = gymnasium.make_vec(ATTENTION, 200)
        options = trials.select(get_trial_set(ATTENTION, trial_set), slice(200))
        landing_steps = np.ceil(1750 / options["speed"][:, 0])
        distance_per_step = options["offset"][:, 0] / landing_steps + 0.1 * options["drift"][:, 0]
        right_actions = distance_per_step / 0.5  # the top speed is 0.5 per step
        actions = np.stack([-right_actions, right_actions], axis=1)
        envs.reset(options=options)
        is_visible = np.array([envs.step(actions)[0].any(axis=1) for _ in range(int(landing_steps.max()))])
        return is_visible[landing_steps.astype(int) - 1, np.arange(200)].mean()

    assert compute_visible_fraction("permanence") < 0.02
    assert compute_visible_fraction("test") > 0.2


@pytest.fixture(scope="module")
def attention_env():
    return gymnasium.make(ATTENTION)


def test_attention_terminates_at_second_landing_when_slow_circle_lands_first(attention_env):
    attention_env.reset(options={"offset": (10, -40), "drift": (0, 0), "speed": (2, 3.5)})
    history = []
    for _ in range(875):
        _, _, terminated, _, info = attention_env.step(STAY)
        history.append((terminated, info["object_x"]))
    assert history[498] == (False, -40)
    assert history[499] == (False, 10)
    assert history[-1] == (True, 10)


def test_attention_rejects_speed_below_minimum(attention_env):
    with pytest.raises(InputError, match="speed must be 2 numbers from 1 to"):
        attention_env.reset(options={"speed": (3, 0.5)})
