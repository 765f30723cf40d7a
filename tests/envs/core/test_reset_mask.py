"""The option `reset_mask` of a vector env."""

import gymnasium
import numpy as np


def test_all_false_reset_mask_changes_no_observation():
    envs = gymnasium.make_vec("VisualWalker-v0", 3, fall_speed=(1, 2))
    expected = envs.reset(seed=0)[0].copy()
    actual, _ = envs.reset(options={"reset_mask": np.zeros(3, bool)})
    np.testing.assert_array_equal(actual, expected)
