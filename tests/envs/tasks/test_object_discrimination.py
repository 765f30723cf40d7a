"""`ObjectDiscrimination-v0`."""

import math

import gymnasium
import numpy as np

import mincog
from mincog.envs.core import trials


def test_scripted_policy_discriminates_circles_from_lines():
    def policy(observation, state):
        """Move under the object, and avoid it if the three central rays hit it at one height, as only a line allows."""
        direction, is_avoiding = state or (0, False)
        distances = 15 + 220 * (1 - observation / 10)
        if observation[2:5].all() and not is_avoiding:
            hit_heights = distances[2:5] * np.cos([math.pi / 36, 0, math.pi / 36])
            is_avoiding = bool(np.ptp(hit_heights) < 0.01)
        if observation.any():
            direction = np.sign((observation > 0) @ np.arange(-3, 4))
        action = [-1, 1] if is_avoiding else [-direction, direction]
        return action, (direction, is_avoiding)

    assert mincog.score(policy, "ObjectDiscrimination-v0", 20, foil="line").error[0] < 0.1


def test_discrimination_test_trials_are_balanced_and_off_centre():
    test_trials = trials.resolve(gymnasium.make("ObjectDiscrimination-v0").task, "test")
    assert (test_trials["shape"] == "circle").sum() == (test_trials["shape"] == "diamond").sum() == 1000
    assert abs(test_trials["offset"]).min() >= 1
