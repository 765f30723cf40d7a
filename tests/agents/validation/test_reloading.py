"""A module is stored only if it can be rebuilt from its arguments."""

import pytest
import torch
from torch import nn

import mincog
from mincog import Agent, InputError


class Amplifier(nn.Linear):
    def __init__(self, sensor_count, motor_count, gain=1):
        super().__init__(sensor_count, motor_count)
        self.gain = gain

    def forward(self, x):
        self.last_output = super().forward(x.mul_(self.gain))
        return self.last_output


@pytest.fixture
def amplifier():
    """A module with a non-default constructor argument, and an attribute that `forward` has set."""
    module = Amplifier(2, 3, gain=5)
    module(torch.ones(1, 2))
    return module


def test_module_without_its_constructor_arguments_is_not_stored(tmp_cwd, amplifier):
    with pytest.raises(InputError, match="as controller_args"):
        Agent("LeggedWalker-v0", None, amplifier).save("a.npz")
    with pytest.raises(InputError, match="as controller_args"):
        mincog.evolve("LeggedWalker-v0", controller=amplifier)


def test_module_with_its_constructor_arguments_round_trips(tmp_cwd, amplifier):
    agent = Agent("LeggedWalker-v0", None, amplifier, {"gain": 5})
    agent.save("a.npz")
    assert mincog.score(mincog.load("a.npz", controller=Amplifier)).error == mincog.score(agent).error
