"""A genome is never decoded with other ranges than those of its controller."""

import copy
import pickle

import numpy as np
import pytest

import mincog
from mincog import Agent, Evaluator, InputError

CATCHER = "BlindCatcher-v0"


@pytest.fixture(scope="module")
def champion():
    return mincog.load(CATCHER)


@pytest.fixture(scope="module")
def default_evaluator():
    return Evaluator(CATCHER)


@pytest.mark.parametrize(
    "derive",
    [
        lambda genome: genome,
        lambda genome: [np.zeros(91), genome],
        lambda genome: np.tile(genome, (3, 1)),
        lambda genome: np.stack([np.zeros(91), genome]),
        lambda genome: np.vstack([np.zeros((2, 91)), genome]),
        lambda genome: np.zeros((4, 91)) + genome.astype(float),
        lambda genome: np.clip(genome, -0.5, 0.5),
        lambda genome: np.where(genome > 0, genome, 0),
        lambda genome: np.mean(np.stack([genome, genome]), axis=0),
        lambda genome: pickle.loads(pickle.dumps(genome)),
        copy.deepcopy,
        np.copy,
    ],
)
def test_evaluator_refuses_genes_with_other_ranges(champion, default_evaluator, derive):
    with pytest.raises(InputError, match=r"gene 0 spans 0.5 to 200, but 0.5 to 10 .* Evaluator.of\(agent\)"):
        default_evaluator(derive(champion.genome), 1)


def test_agent_refuses_genes_with_other_ranges(champion, default_evaluator):
    with pytest.raises(InputError, match="other ranges"):
        Agent(CATCHER, champion.genome)
    with pytest.raises(InputError, match="other ranges"):
        default_evaluator.agent(champion.genome)


def test_controller_with_the_same_ranges_accepts_the_genome(champion):
    agent = Agent(CATCHER, champion.genome, controller_args={"max_tau": 200}, fall_speed=2)
    np.testing.assert_array_equal(agent.genome, champion.genome)


def test_reduction_of_a_genome_is_a_scalar(champion):
    assert type(champion.genome.max()) is np.float32
