"""`BlindCatcher-v0`."""

import math

import gymnasium
import numpy as np
import pytest

import mincog


@pytest.mark.parametrize("actions", ["continuous", "discrete"])
def test_scripted_policy_solves_blind_catcher(actions):
    def policy(observation, remaining_distance):
        """Wait for the first ray hit, estimate the square's offset from it, and move there by dead reckoning."""
        ray_index = int(observation.argmax())
        if remaining_distance is None and observation[ray_index]:
            ray_angle = (ray_index - 7) * math.pi / 80
            remaining_distance = math.sin(ray_angle) * 450 * (1 - observation[ray_index] / 10)
        direction = 0
        if remaining_distance is not None and abs(remaining_distance) >= 0.5:
            direction = int(np.sign(remaining_distance))
            remaining_distance -= 0.5 * direction
        action = direction + 1 if actions == "discrete" else [-direction, direction]
        return action, remaining_distance

    assert mincog.score(policy, "BlindCatcher-v0", 12, actions=actions).error[0] < 30


def test_exceeding_blinding_speed_blinds_permanently():
    env = gymnasium.make("BlindCatcher-v0")
    env.reset(options={"offset": 0})
    observation, *_, info = env.step([0, 0.0039])  # a speed just below 0.01
    assert observation.any()
    assert info["blind"] is False
    for action in ([0, 0.0041], [0, 0]):
        observation, *_, info = env.step(action)
        assert not observation.any()
        assert info["blind"] is True
