"""The catching tasks' `hold` argument."""

import numpy as np
import pytest

import mincog

from .scoring import compute_trial_errors, make_constant_speed_policy

DIAGONAL = "DiagonalCatcher-v0"


@pytest.mark.parametrize(("env_id", "fall_time", "exponent"), [("BlindCatcher-v0", 450, 2), (DIAGONAL, 87.5, 1)])
def test_hold_averages_miss_after_landing(env_id, fall_time, exponent):
    trial = {"offset": 30, "drift": 0.1}
    policy = make_constant_speed_policy(0.25, delay_steps=10)
    landing_x = 30 + 0.1 * fall_time
    agent_x = 0.25 * (fall_time - 1 + 0.1 * np.arange(201))  # at the landing, and at each of the 200 steps after it
    misses = abs(agent_x - landing_x) ** exponent

    outcomes = mincog.score(policy, env_id, trial, batched=True, hold=20).outcomes
    assert outcomes["error"][0] == pytest.approx(misses[1:].mean(), rel=1e-3)
    assert outcomes["landing_miss"] == pytest.approx(misses[0], rel=1e-3)

    ranged_errors = compute_trial_errors(env_id, policy, trial | {"hold": [0, 5, 20]}, hold=(0, 20))
    assert ranged_errors == pytest.approx([misses[0], misses[1:51].mean(), misses[1:].mean()], rel=1e-3)
