"""Every third-party env that is created is also closed."""

import gc

import numpy as np
import pytest
from gymnasium.envs.classic_control import CartPoleEnv

import mincog
from mincog import Evaluator

from ..run_helpers import TINY_RUN


@pytest.fixture
def open_envs(monkeypatch):
    """The set of the CartPole envs that have been created and not yet closed."""
    envs = set()
    original_init = CartPoleEnv.__init__
    original_close = CartPoleEnv.close

    def track_init(env, **env_args):
        envs.add(env)
        original_init(env, **env_args)

    def track_close(env):
        envs.discard(env)
        original_close(env)

    monkeypatch.setattr(CartPoleEnv, "__init__", track_init)
    monkeypatch.setattr(CartPoleEnv, "close", track_close)
    return envs


def test_evaluator_keeps_its_envs_until_it_is_closed(open_envs):
    with Evaluator("CartPole-v1") as evaluator:
        evaluator(np.zeros(evaluator.genome_size), 10)
        gc.collect()
        assert len(open_envs) == 10
    assert not open_envs


def test_garbage_collection_closes_the_envs_of_a_reused_evaluator(open_envs):
    evaluator = Evaluator("CartPole-v1")
    evaluator.close()
    evaluator(np.zeros(evaluator.genome_size), 3)
    assert open_envs
    del evaluator
    gc.collect()
    assert not open_envs


def test_score_records_many_episodes_and_closes_their_envs(open_envs):
    recording = mincog.score(lambda observation: int(observation[2] > 0), "CartPole-v1", 600, record=True).recording
    np.testing.assert_array_equal(recording.step[0, :, -1], recording.info["length"][0, :, -1])
    gc.collect()
    assert not open_envs


def test_run_closes_its_envs(open_envs, tmp_cwd):
    mincog.evolve("CartPole-v1", generations=1, **TINY_RUN)
    gc.collect()
    assert not open_envs
