"""The detection of a rhythm in the walker's leg."""

import pytest

import mincog
from mincog.train.reproduction.gallagher_beer import has_rhythm


@pytest.fixture(scope="module")
def reflex_walker():
    """A walker whose leg is swung by a reflex from the angle sensors."""
    agent = mincog.Agent("VisualWalker-v0")
    agent.controller.set_neuron("FT", tau=1, bias=-16)
    agent.controller.set_neuron("M_L", tau=10, bias=-4)
    agent.controller.connect("angle_R", "M_L", 16)
    return agent


def test_reflex_that_swings_the_leg_is_a_rhythm(reflex_walker):
    assert has_rhythm(reflex_walker, [])


@pytest.mark.parametrize("lesion", ["angle", "M_R"])
def test_interrupted_reflex_is_not_a_rhythm(reflex_walker, lesion):
    assert not has_rhythm(reflex_walker, [lesion])
