"""`RelationalCategorization-v0`, compared with its paper's rules."""

import gymnasium
import numpy as np
import pytest

from .scoring import MOVE_RIGHT, STAY, compute_trial_errors, get_trial_set, make_constant_speed_policy

RELATIONAL = "RelationalCategorization-v0"


def test_relational_agent_moves_only_while_second_circle_falls():
    env = gymnasium.make(RELATIONAL)
    env.reset(options={"sizes": (40, 26)})
    # At 0.3 per step, the first circle falls 240 in 800 steps, and the second falls 233 in 777.
    observations, *_, infos = zip(*(env.step(MOVE_RIGHT) for _ in range(801)), strict=True)
    assert [info["agent_x"] for info in infos[-2:]] == [0, 0.5]
    assert observations[798][3] == pytest.approx(10 * (1 - 0.3 / 220))
    assert not observations[799].any()
    terminations = [env.step(STAY)[2] for _ in range(776)]
    assert terminations.index(True) == 775


def test_relational_error_depends_on_which_circle_is_smaller():
    options = {"sizes": [(40, 26), (26, 40)]}
    slow_errors = compute_trial_errors(RELATIONAL, make_constant_speed_policy(0.25), options)
    assert slow_errors == pytest.approx([77.7 / 300, 1 - 80 / 300], abs=1e-4)
    fast_errors = compute_trial_errors(RELATIONAL, make_constant_speed_policy(2), options)
    assert fast_errors.tolist() == [1, 0]


@pytest.mark.parametrize(("trial_set", "expected_accuracy"), [("test", 1 - 13**2 / 28**2), ("close", 0.6)])
def test_relational_trials_limit_accuracy_from_one_diameter(trial_set, expected_accuracy):
    first_diameters, second_diameters = get_trial_set(RELATIONAL, trial_set)["sizes"].T
    assert abs(first_diameters - second_diameters).min() >= 2
    is_second_smaller = second_diameters < first_diameters
    for prediction in (first_diameters > 35, second_diameters < 35):
        assert np.mean(prediction == is_second_smaller) == pytest.approx(expected_accuracy, abs=0.025)
