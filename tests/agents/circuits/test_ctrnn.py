"""The CTRNNs' equations and wiring."""

import numpy as np
import pytest
import torch
from scipy.special import expit

from mincog import Agent

from .random_agents import create_random_agent, get_tables

WALKER = "VisualWalker-v0"
CATCHER = "BlindCatcher-v0"


def test_ctrnn_matches_its_equation():
    agent = create_random_agent(WALKER)
    tables = get_tables(agent)
    state = None
    expected_state = np.zeros(22)
    for observation in np.random.default_rng(1).uniform(0, 2, (20, 17)):
        net_input = expit(expected_state + tables["bias"]) @ tables["weight"] + observation @ tables["input"]
        expected_state = expected_state + 0.1 / tables["tau"] * (net_input - expected_state)
        action, state = agent(observation, state)
    np.testing.assert_allclose(state, expected_state, atol=1e-4)
    np.testing.assert_allclose(action, 2 * expit(expected_state + tables["bias"])[-3:] - 1, atol=1e-5)
    assert 0.5 <= tables["tau"].min() < tables["tau"].max() <= 10


def test_symmetric_ctrnn_has_published_connections():
    circuit = Agent(WALKER).controller
    connections = circuit.wiring.get_connections()
    assert {target for source, target in connections if source == "S3_L"} == {"S3_L", "A_L", "B_R"}
    assert {target for source, target in connections if source == "SC"} == {"SC", "M_L", "M_R", "FT"}
    assert all((target, source) in connections for source, target in connections if source in circuit.neurons)


def test_symmetric_ctrnn_maps_mirrored_observations_to_mirrored_actions():
    agent = create_random_agent(WALKER)
    states = None
    for observation in np.random.default_rng(1).uniform(0, 2, (20, 17)):
        mirrored_observation = [*observation[14::-1], observation[16], observation[15]]
        actions, states = agent(np.array([observation, mirrored_observation]), states)
    np.testing.assert_allclose(actions[0], actions[1, [1, 0, 2]], atol=1e-5)


@pytest.mark.parametrize("name", ["symmetric-ctrnn", "layered-ctrnn", "ctrnn"])
def test_ctrnn_is_differentiable(name):
    circuit = create_random_agent(CATCHER, name).controller
    observation = torch.rand(15, dtype=torch.float64)

    def run_three_steps(genes):
        state = None
        for _ in range(3):
            action, state = torch.func.functional_call(circuit, {"genes": genes}, (observation, state))
        return action

    genes = (0.2 * circuit.genes.double()).requires_grad_()
    assert torch.autograd.gradcheck(run_three_steps, genes, fast_mode=True)
    assert torch.autograd.grad(run_three_steps(genes)[0], genes)[0].count_nonzero() > 20
