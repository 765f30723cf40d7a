"""What all built-in controllers share: their sizes, genomes, compiled step and setters."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn.utils import parameters_to_vector

from mincog import Agent, Evaluator
from mincog.agents.registry import CONTROLLERS

from .random_agents import get_tables

WALKER = "VisualWalker-v0"
CATCHER = "BlindCatcher-v0"


@pytest.mark.parametrize(
    ("env_id", "kwargs", "gene_count", "neuron_count"),
    [
        (WALKER, {}, 94, 22),
        (CATCHER, {}, 91, 22),
        (WALKER, {"rays": 7}, 94 - 4 * 8, 14),
        (WALKER, {"rays": 14}, 94 - 8, 21),
        ("ChemoQuadruped-v0", {}, 158, 6),
        ("ObjectDiscrimination-v0", {}, 47, 14),
        ("DiagonalCatcher-v0", {}, 82, 17),
        ("SelectiveAttention-v0", {}, 146, 21),
        ("RelationalCategorization-v0", {}, 46, 5),
        ("PerceptualCrossing-v0", {}, 18, 6),
        (WALKER, {"controller": "ctrnn", "controller_args": {"neurons": 100}}, 100 * (2 + 100 + 17), 100),
    ],
)
def test_controller_has_expected_gene_and_neuron_counts(env_id, kwargs, gene_count, neuron_count):
    agent = Agent(env_id, **kwargs)
    assert len(agent.genome) == gene_count
    assert len(agent.controller.neurons) == neuron_count


@pytest.mark.parametrize("name", CONTROLLERS)
@settings(derandomize=True, max_examples=5, deadline=None, database=None)
@given(seed=st.integers(0, 10**6))
def test_loaded_genome_round_trips_exactly_after_clipping(name, seed):
    controller = Agent(CATCHER, None, name).controller
    genome = np.random.default_rng(seed).normal(size=controller.genome_size).astype(np.float32)
    controller.load_genome(genome)
    np.testing.assert_array_equal(controller.genome, genome.clip(-1, 1))
    np.testing.assert_array_equal(parameters_to_vector(controller.parameters()), controller.genome)


@pytest.mark.parametrize("name", CONTROLLERS)
def test_compiled_step_matches_forward(name):
    evaluator = Evaluator(CATCHER, name, fall_speed=30, blinding_speed=10)
    agent = evaluator.agent(np.random.default_rng(0).uniform(-0.2, 0.2, evaluator.genome_size))
    result = evaluator(agent.genome, [{"offset": 9}], record=True)
    episode = result.recording.episode(0, 0)
    assert evaluator.path == "fused"
    assert episode.observation.any()
    state = torch.from_numpy(agent.controller.sample_initial_state(result.trials["seed"])[0])
    for observation, expected_action in zip(episode.observation[:40], episode.action[1:], strict=False):
        action, state = agent(observation, state)
        np.testing.assert_allclose(action, expected_action, atol=1e-4)


def test_connect_sets_only_connection_and_its_mirror_image():
    agent = Agent(WALKER)
    agent.controller.connect("A_L", "M_R", -7.5)
    weights = get_tables(agent)["weight"]
    get_index = agent.controller.neurons.index
    assert weights[get_index("A_L"), get_index("M_R")] == weights[get_index("A_R"), get_index("M_L")] == -7.5
    assert np.count_nonzero(weights) == 2


def test_set_neuron_sets_tau_and_bias():
    agent = Agent(WALKER)
    agent.controller.set_neuron("FT", tau=2, bias=3)
    tables = get_tables(agent)
    index = agent.controller.neurons.index("FT")
    assert (tables["tau"][index], tables["bias"][index]) == pytest.approx((2, 3))
