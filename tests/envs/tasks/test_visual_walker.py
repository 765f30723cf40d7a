"""`VisualWalker-v0`."""

import gymnasium
import numpy as np

import mincog

from ..optimal_gait import decode_leg_angle, step_optimal_gait

STRETCH_LIMIT = 0.99  # rad


def test_scripted_policy_solves_visual_walker():
    def policy(observation, state):
        """Walk towards the side on which the square was last detected, until it is overhead."""
        previous_direction, was_stance = state or (np.zeros(len(observation)), False)
        rays = observation[:, :15]
        is_overhead = rays[:, 7] != 0
        detected_direction = np.where(is_overhead, 0, np.sign(rays @ np.arange(-7, 8)))
        direction = np.where(rays.any(axis=1), detected_direction, previous_direction)
        was_stance = was_stance & (direction == previous_direction)
        action, is_stance = step_optimal_gait(decode_leg_angle(observation), was_stance, direction)
        return action, (direction, is_stance & (direction != 0))

    error = mincog.score(policy, "VisualWalker-v0", 64, batched=True).error[0]
    assert error < 25  # the policy stops under the square's edge, 5 from its centre


def test_wall_stops_walker():
    env = gymnasium.make("VisualWalker-v0", fall_speed=0.5)
    observation, _ = env.reset(seed=0)
    is_stance = False
    for _ in range(6000):
        action, is_stance = step_optimal_gait(decode_leg_angle(observation), is_stance)
        observation = env.step(action)[0]
    assert env.state.x == 250
