"""The lifetime of an embodied task's PyBullet simulators, and the fallback if PyBullet is not installed."""

import sys

import gymnasium
import numpy as np
import psutil
import pytest
from gymnasium.error import DependencyNotInstalled

import mincog
from mincog.envs.log import warn_once
from mincog.envs.physics import bullet

ENV_ID = "ChemoQuadruped-v0"


def reset_and_step(env):
    env.reset(seed=0)
    return env.step(np.ones(8))[0]


@pytest.mark.pybullet
def test_closing_an_env_twice_does_not_affect_another_env():
    closed_env = gymnasium.make(ENV_ID)
    closed_env.reset(seed=0)
    closed_env.close()
    other_env = gymnasium.make(ENV_ID)
    other_env.reset(seed=0)
    closed_env.close()
    observation = other_env.step(np.ones(8))[0]
    np.testing.assert_array_equal(observation, reset_and_step(other_env))


@pytest.mark.pybullet
def test_repeated_resets_leak_neither_state_nor_memory():
    env = gymnasium.make(ENV_ID)
    first_observation = reset_and_step(env)
    resident_sizes = []
    for _ in range(1100):
        last_observation = reset_and_step(env)
        resident_sizes.append(psutil.Process().memory_info().rss)
    np.testing.assert_array_equal(first_observation, last_observation)
    assert resident_sizes[-1] - resident_sizes[100] < 2**20


@pytest.mark.pybullet
def test_too_many_pybullet_envs_are_rejected():
    with pytest.raises(mincog.InputError, match="28 MB"):
        gymnasium.make_vec(ENV_ID, 1024)


def hide_pybullet(monkeypatch):
    monkeypatch.setitem(sys.modules, "pybullet", None)
    bullet.import_pybullet.cache_clear()
    warn_once.cache_clear()


def test_requesting_missing_pybullet_raises_with_instructions(monkeypatch):
    hide_pybullet(monkeypatch)
    with pytest.raises(DependencyNotInstalled, match=r'pip install pybullet.*physics="batched"'):
        gymnasium.make(ENV_ID, physics="pybullet")


def test_envs_fall_back_to_the_batched_engine_with_one_warning(monkeypatch, caplog):
    hide_pybullet(monkeypatch)
    assert gymnasium.make(ENV_ID).metadata["engine"] == gymnasium.make_vec(ENV_ID, 2).metadata["engine"] == "batched"
    assert caplog.messages == ["PyBullet is not installed, so ChemoQuadruped runs on the batched engine"]


def test_commands_fall_back_to_the_batched_engine(monkeypatch, cli, few_body_trials):
    train_args = ["train", "--env", ENV_ID, "--generations", 3, "--validate-every", 1, "--validation-trials", 8]
    cli(*train_args, "--out", "baseline run")
    hide_pybullet(monkeypatch)
    assert "on the batched engine (PyBullet is not installed)" in cli(*train_args, "--out", "fallback")
    np.testing.assert_array_equal(mincog.load("fallback").genome, mincog.load("baseline run").genome)
    assert "on the batched engine" in cli("eval", "fallback")
    assert "on the batched engine" in cli("lesion", "fallback", "smell")
    cli("replay", "fallback", "--frames", 2)
