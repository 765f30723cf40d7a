"""A resume detects that the task or the controller has been edited."""

import numpy as np
import pytest
import torch
from gymnasium.envs.classic_control import CartPoleEnv

import mincog
from mincog import InputError

from ..run_helpers import TINY_RUN, register_edited_walker

OUTPUT_GAIN = 1


class ScaledLinear(torch.nn.Linear):
    def forward(self, observation):
        return OUTPUT_GAIN * super().forward(observation)


@pytest.fixture
def walker_run(tmp_cwd):
    return mincog.evolve(register_edited_walker(), generations=6, **TINY_RUN)


@pytest.fixture
def cart_pole_run(tmp_cwd):
    return mincog.evolve("CartPole-v1", controller=ScaledLinear, generations=2, early_stop=False, **TINY_RUN)


def test_unchanged_task_is_not_reported(walker_run, caplog):
    mincog.resume(walker_run, quiet=True)
    assert not caplog.get_records("setup")
    assert not caplog.messages


@pytest.mark.parametrize("changes", [{}, {"generations": 8}], ids=["finished", "extended"])
def test_edited_task_is_reported_once_and_champions_are_validated_again(walker_run, caplog, changes):
    previous_genome = mincog.load(walker_run).genome
    register_edited_walker(error=lambda self, state: 3 + abs(state.x))
    mincog.resume(walker_run, quiet=True, **changes)
    (message,) = caplog.messages
    assert "The task has changed since generation 6" in message
    assert walker_run.summary["changes"][0] in message
    scores = [champion.score for champion in walker_run.load_checkpoint().champions]
    assert 3 <= walker_run.summary["validation_error"] <= scores[-1] == min(scores)
    np.testing.assert_array_equal(mincog.load(walker_run.ending_file(6)).genome, previous_genome)
    mincog.resume(walker_run, quiet=True)
    assert caplog.messages == [message]


def test_edit_that_changes_no_champion_score_is_reported(walker_run, caplog):
    register_edited_walker(cost=lambda self, state: -min(state.x, 1e6))
    mincog.resume(walker_run, quiet=True)
    assert "The task has changed" in caplog.text


def test_edited_controller_is_reported(cart_pole_run, caplog, monkeypatch):
    monkeypatch.setitem(globals(), "OUTPUT_GAIN", -1)
    mincog.resume(cart_pole_run, quiet=True, controller=ScaledLinear)
    assert "The controller has changed" in caplog.text


def test_edited_third_party_env_is_reported(cart_pole_run, caplog, monkeypatch):
    original_step = CartPoleEnv.step
    monkeypatch.setattr(CartPoleEnv, "step", lambda self, action: original_step(self, 1 - action))
    mincog.resume(cart_pole_run, quiet=True, controller=ScaledLinear)
    assert "The task has changed" in caplog.text


def test_changed_genome_size_is_rejected_and_leaves_the_run_unchanged(cart_pole_run, monkeypatch):
    def initialize_without_bias(self, *sizes):
        torch.nn.Linear.__init__(self, *sizes, bias=False)

    monkeypatch.setattr(ScaledLinear, "__init__", initialize_without_bias)
    with pytest.raises(InputError, match="have 10 genes"):
        mincog.resume(cart_pole_run, quiet=True, controller=ScaledLinear, generations=5)
    assert cart_pole_run.summary["generations"] == cart_pole_run.settings.generations == 2
