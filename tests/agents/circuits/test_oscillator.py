"""The oscillator's equation and symmetry."""

import numpy as np
import pytest
import torch

from .random_agents import create_random_agent, get_tables

PLUME = "PlumeQuadruped-v0"


def test_oscillator_matches_its_equation():
    agent = create_random_agent(PLUME, "oscillator")
    tables = get_tables(agent)
    state = None
    expected_state = np.zeros(len(agent.controller.neurons) - 2)
    for observation in np.random.default_rng(1).uniform(-0.1, 0.1, (40, 12)):
        net_input = tables["bias"] + np.tanh(expected_state) @ tables["weight"] + observation @ tables["input"]
        expected_state = expected_state + 0.1 / tables["tau"] * (net_input - expected_state)
        action, state = agent(observation, state)
    sin_amplitude = tables["drive"][0] + np.tanh(expected_state) @ tables["sin_drive"]
    cos_amplitude = tables["drive"][1] + np.tanh(expected_state) @ tables["cos_drive"]
    phase = 40 * tables["pace"][0]
    expected_action = np.tanh(tables["rest"] + sin_amplitude * np.sin(phase) + cos_amplitude * np.cos(phase))
    np.testing.assert_allclose(action, expected_action, atol=1e-3)


@pytest.fixture
def symmetric_oscillator():
    return create_random_agent(PLUME, controller_args={"symmetric": True, "senses": ""}).controller


def test_mirroring_oscillator_equals_half_cycle_phase_shift(symmetric_oscillator):
    observation = torch.rand(12) / 10
    mirrored_observation = observation[[1, 0, 3, 2, 5, 4, 7, 6, 9, 8, 10, 11]] * torch.tensor([1] * 11 + [-1])
    states = torch.zeros(2, len(symmetric_oscillator.neurons))
    states[1, -2:] = np.pi
    for _ in range(10):
        actions, states = symmetric_oscillator(torch.stack([observation, mirrored_observation]), states)
    torch.testing.assert_close(actions[0], actions[1, [2, 3, 0, 1, 6, 7, 4, 5]], atol=1e-3, rtol=0)


def test_connect_negates_drive_of_mirrored_motor(symmetric_oscillator):
    symmetric_oscillator.connect("sin", "hip_FR", 2)
    assert symmetric_oscillator.values()["drive"][0, [0, 2]].tolist() == pytest.approx([-2, 2])
