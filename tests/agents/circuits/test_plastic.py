"""The plastic CTRNN."""

import numpy as np
import pytest

import mincog
from mincog import Agent, InputError

from ..path_comparison import assert_paths_agree

WALKER = "VisualWalker-v0"


def test_fused_plastic_ctrnn_matches_general_path():
    assert_paths_agree("plastic-ctrnn", lesion_sets=[[], ["N1->N2"], ["N3"]])


def test_plastic_ctrnn_matches_its_equations():
    genome_size = len(Agent(WALKER, None, "plastic-ctrnn").genome)
    agent = Agent(WALKER, np.random.default_rng(0).uniform(-1, 1, genome_size), "plastic-ctrnn", {"max_hebb_tau": 3})
    tables = {name: table.numpy() for name, table in agent.controller.values().items()}
    state = None
    neuron_states = np.zeros(5)
    traces = np.zeros((5, 5))
    for observation in np.random.default_rng(1).uniform(0, 0.3, (30, 17)):
        outputs = 1 / (1 + np.exp(-neuron_states - tables["bias"]))
        net_input = outputs @ (tables["weight"] + tables["plasticity"] * traces) + observation @ tables["input"]
        neuron_states = neuron_states + 0.1 / tables["tau"] * (net_input - neuron_states)
        equilibrium_traces = (
            tables["hebb_both"] * np.outer(outputs, outputs)
            + tables["hebb_source"] * outputs[:, None]
            + tables["hebb_target"] * outputs
        )
        traces = traces + 0.1 / tables["hebb_tau"] * (equilibrium_traces - traces)
        _, state = agent(observation, state)
    np.testing.assert_allclose(state, [*neuron_states, *traces.ravel()], atol=1e-4)
    assert abs(traces).max() > 0.2


def test_save_ns_rejects_plastic_ctrnn(tmp_cwd):
    with pytest.raises(InputError, match="plain CTRNN"):
        mincog.save_ns(Agent(WALKER, None, "plastic-ctrnn"), "plastic.ns")
