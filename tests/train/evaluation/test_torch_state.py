"""An evaluator neither changes torch's global state nor depends on it."""

import numpy as np
import pytest
import torch

from mincog import Agent, Evaluator

from ..run_helpers import LEGGED_WALKER


class LinearNetwork(torch.nn.Linear):
    pass


@pytest.fixture(autouse=True)
def restore_default_dtype():
    default_dtype = torch.get_default_dtype()
    yield
    torch.set_default_dtype(default_dtype)


def test_creating_an_evaluator_seeds_no_global_generator(monkeypatch):
    accelerator_seeds = []
    for accelerator in (torch.cuda, torch.xpu):
        monkeypatch.setattr(accelerator, "manual_seed_all", accelerator_seeds.append)
    generator_state = torch.get_rng_state()
    Evaluator(LEGGED_WALKER, LinearNetwork)
    assert not accelerator_seeds
    assert torch.equal(torch.get_rng_state(), generator_state)


@pytest.mark.parametrize("controller", [LinearNetwork, "ctrnn"])
def test_errors_do_not_depend_on_the_default_dtype(controller):
    def compute_errors():
        evaluator = Evaluator(LEGGED_WALKER, controller, path="general", frame_skip=100)
        return evaluator(np.full((2, evaluator.genome_size), 0.3), 2).error

    expected = compute_errors()
    torch.set_default_dtype(torch.float64)
    np.testing.assert_array_equal(compute_errors(), expected)
    assert torch.get_default_dtype() == torch.float64


def test_new_agent_has_the_default_dtype():
    torch.set_default_dtype(torch.float64)
    action, _ = Agent(LEGGED_WALKER)(np.zeros(2))
    assert action.dtype == torch.get_default_dtype() == torch.float64
