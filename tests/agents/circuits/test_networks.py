"""The equations of the discrete-time networks."""

import numpy as np
import torch
from torch import nn

from .random_agents import create_random_agent, get_tables

CATCHER = "BlindCatcher-v0"


def test_bongard_rnn_matches_its_equation():
    def apply_activation(net_input):
        return 2 / (1 + np.exp(-net_input)) - 1

    agent = create_random_agent("ChemoQuadruped-v0")
    tables = get_tables(agent)
    state = None
    hidden = np.zeros(6)
    for observation in np.random.default_rng(1).uniform(-1, 1, (5, 10)):
        hidden = apply_activation(observation @ tables["input"] + tables["bias"] + hidden @ tables["weight"])
        action, state = agent(observation, state)
    np.testing.assert_allclose(action, apply_activation(hidden @ tables["output"] + tables["output_bias"]), atol=1e-5)


@torch.no_grad()
def test_gru_matches_torch_gru_cell():
    agent = create_random_agent(CATCHER, "gru")
    tables = agent.controller.values()
    cell = nn.GRUCell(15, 8)
    for parameter, name in ((cell.weight_ih, "input"), (cell.weight_hh, "weight"), (cell.bias_ih, "bias")):
        parameter.copy_(torch.cat([tables[prefix + name].t() for prefix in ("reset_", "update_", "")]))
    cell.bias_hh.zero_()
    observations = torch.rand(4, 15) / 4
    states = torch.rand(4, 8)
    torch.testing.assert_close(agent(observations, states)[1], cell(observations, states))
