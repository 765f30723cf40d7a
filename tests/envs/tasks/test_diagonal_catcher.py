"""`DiagonalCatcher-v0`, compared with its paper's rules and its authors' circuit."""

import gymnasium
import numpy as np
import pytest

import mincog

from .scoring import compute_trial_errors, load_slocum_reference, make_constant_speed_policy

DIAGONAL = "DiagonalCatcher-v0"


def test_diagonal_catcher_goes_blind_at_blinding_distance():
    env = gymnasium.make(DIAGONAL)
    env.reset(options={"offset": 0, "drift": 0})
    actions = ([0, 0.36], [0.36, 0], [0.36, 0], [0.08, 0], [0, 0.44])  # to x = 0.09, 0, -0.09, -0.11, 0
    detections = [env.step(action)[0].any() for action in actions]
    assert detections == [True, True, True, False, False]


@pytest.mark.parametrize(("delay_steps", "penalty"), [(4, 20), (5, 0)])
def test_diagonal_catcher_penalises_early_blindness(delay_steps, penalty):
    policy = make_constant_speed_policy(2, delay_steps)
    errors = compute_trial_errors(DIAGONAL, policy, {"offset": 0, "drift": 0})
    assert errors == pytest.approx(0.2 * (875 - delay_steps) + penalty, abs=0.01)


def test_diagonal_catcher_reproduces_reference_outcomes(reference):
    agent, expected = load_slocum_reference(reference, "diagonal", DIAGONAL, 17)
    result = mincog.score(agent, trials="paper")
    columns = [
        result.trials["offset"],
        result.trials["drift"],
        result.outcomes["agent_x"][0],
        result.outcomes["error"][0],
    ]
    np.testing.assert_allclose(np.transpose(columns), expected, atol=0.02)
