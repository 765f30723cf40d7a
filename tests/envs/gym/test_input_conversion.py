"""The types of seeds and actions that single and vector envs accept."""

import gymnasium
import numpy as np
import pytest
import torch

from mincog import InputError


@pytest.fixture(scope="module")
def walker_env():
    return gymnasium.make("VisualWalker-v0")


@pytest.fixture(scope="module")
def walker_vector_env():
    return gymnasium.make_vec("VisualWalker-v0", 2)


def test_reset_accepts_numpy_float_and_sequence_seeds(walker_env, walker_vector_env):
    expected_observations = walker_vector_env.reset(seed=3)[0]
    expected_sample = walker_vector_env.np_random.random()
    for seed in (np.int64(3), np.arange(3, 5), 3.0, [np.uint8(3), 4]):
        np.testing.assert_equal(walker_vector_env.reset(seed=seed)[0], expected_observations)
        assert walker_vector_env.np_random.random() == expected_sample
    np.testing.assert_array_equal(walker_env.reset(seed=np.int64(3))[0], expected_observations[0])


def test_step_accepts_tensors_and_negative_strides(walker_env, walker_vector_env):
    walker_env.reset(seed=3)
    walker_vector_env.reset(seed=3)
    action = torch.tensor([1, -0.5, 0.25], requires_grad=True)
    vector_observations = walker_vector_env.step(action.bfloat16().expand(2, -1))[0]
    np.testing.assert_array_equal(walker_env.step(action)[0], vector_observations[0])
    walker_env.step(np.arange(3, dtype=np.float32)[::-1])


def test_reset_rejects_fractional_seed(walker_env, walker_vector_env):
    for env in (walker_env, walker_vector_env):
        with pytest.raises(InputError, match="seed must be"):
            env.reset(seed=2.5)
