"""A user's module is run as it is written, or refused."""

import threading

import numpy as np
import pytest
import snntorch
import torch
from ncps.torch import LTC, CfC
from ncps.wirings import AutoNCP
from torch import nn

from mincog import Agent, Evaluator, InputError, Subcircuit
from mincog.agents.batching import Batching

from .base_module import Base, CounterInBuffer
from .plain_loop import SHORT_EPISODE, WALKER, assert_matches_module

LEGGED = "LeggedWalker-v0"


class AliasInContainer(Base):
    def set_up(self):
        self.tables = {"affine": [self.linear.weight, self.linear.bias]}

    def forward(self, x):
        return nn.functional.linear(x, *self.tables["affine"])


class ViewOfParameter(Base):
    def set_up(self):
        self.transposed = self.linear.weight.T

    def forward(self, x):
        return x @ self.transposed + self.linear(x).tanh()


class ClosureOverSelf(Base):
    def set_up(self):
        self.project = lambda x: self.linear(x)

    def forward(self, x):
        return self.project(x)


class CachedOnFirstCall(Base):
    def forward(self, x):
        if not hasattr(self, "doubled"):
            self.doubled = 2 * self.linear.weight
        return x @ self.doubled.T + self.linear.bias


class LogsActivations(Base):
    def set_up(self):
        self.log = []
        self.register_buffer("latest", torch.zeros(0))

    def forward(self, x):
        self.latest = self.linear(x)
        self.log.append(self.latest)
        return self.latest


class OptionalArguments(Base):
    def forward(self, x, mask=None, temperature=2.0, **options):
        assert mask is None
        return torch.distributions.Normal(self.linear(x) / temperature, 0.1).mean


class ConstraintInPlace(Base):
    def forward(self, x):
        self.linear.weight.data.clamp_(min=0)
        return self.linear(x)


class MeanOverRows(Base):
    def forward(self, x, state=None):
        state = torch.tanh(self.linear(x) + (0 if state is None else state - state.mean()))
        return state, state


class LateMeanOverRows(Base):
    def forward(self, x, state=None):
        clock = x.new_zeros(len(x), 1) if state is None else state + 1
        y = self.linear(x)
        return y - (clock > 30) * y.mean(), clock


class LiquidTimeConstant(nn.Module):
    def __init__(self, sensor_count, motor_count):
        super().__init__()
        self.network = LTC(sensor_count, AutoNCP(6, motor_count), ode_unfolds=2)

    def forward(self, x, state=None):
        y, state = self.network(x[:, None], state)
        return y[:, 0], state


class ClosedForm(LiquidTimeConstant):
    def __init__(self, sensor_count, motor_count):
        nn.Module.__init__(self)
        self.network = CfC(sensor_count, AutoNCP(6, motor_count))


class LeakySpikes(Base):
    def set_up(self):
        self.neurons = snntorch.Leaky(beta=0.9, threshold=0.3)

    def forward(self, x, state=None):
        spikes, potential = self.neurons(self.linear(x), state)
        return 0.5 * spikes - 0.1 * potential, potential


class SynapticSpikes(Base):
    def set_up(self):
        self.neurons = snntorch.Synaptic(alpha=0.5, beta=0.8, threshold=0.3, learn_beta=True, reset_mechanism="zero")

    def forward(self, x, state=None):
        spikes, *state = self.neurons(self.linear(x), *state or self.neurons.reset_mem())
        return 0.5 * spikes - 0.1 * state[0], state


@pytest.mark.parametrize(
    ("module_class", "batching"),
    [
        (AliasInContainer, Batching.POPULATION),
        (ViewOfParameter, Batching.INDIVIDUAL),
        (ClosureOverSelf, Batching.POPULATION),
        (CachedOnFirstCall, Batching.POPULATION),
        (LogsActivations, Batching.POPULATION),
        (OptionalArguments, Batching.POPULATION),
        (MeanOverRows, Batching.EPISODE),
        (LateMeanOverRows, Batching.EPISODE),
        (LiquidTimeConstant, Batching.POPULATION),
        (ClosedForm, Batching.POPULATION),
        (LeakySpikes, Batching.INDIVIDUAL),
        (SynapticSpikes, Batching.INDIVIDUAL),
    ],
)
def test_both_paths_match_direct_calls(module_class, batching, caplog):
    assert_matches_module(module_class, "fused")
    assert assert_matches_module(module_class, "general").controller.batching == batching
    assert not caplog.messages


def test_parameter_constrained_in_place_matches_direct_calls():
    assert_matches_module(ConstraintInPlace, "auto")
    assert_matches_module(ConstraintInPlace, "general")


def test_agent_called_directly_keeps_the_attributes_of_its_module():
    agent = Agent(LEGGED, None, CounterInBuffer)
    actions = [agent.act(np.ones(2))[0] for _ in range(41)]
    assert [index for index, action in enumerate(actions) if not action.any()] == [39]


def test_module_that_cannot_be_copied_is_refused():
    class Locked(AliasInContainer):
        def set_up(self):
            self.lock = threading.Lock()

    with pytest.raises(InputError, match=r"Locked must support copy\.deepcopy"):
        Agent(LEGGED, None, Locked)


@pytest.mark.parametrize("path", ["fused", "general"])
def test_discrete_action_is_the_largest_unclipped_logit(path):
    evaluator = Evaluator("BlindCatcher-v0", nn.Linear, path=path, actions="discrete", fall_speed=100)
    genomes = np.zeros((2, evaluator.genome_size))
    genomes[:, -3:] = [[0.5, 0.3, 0.9], [0, 0, 0.1]]
    large_logits, small_logits = evaluator(genomes, 2).outcomes["agent_x"]
    np.testing.assert_array_equal(large_logits, small_logits)
    assert evaluator.agent(genomes[0]).act(np.zeros(15))[0] == 2


def test_frozen_parameters_are_not_genes():
    module = nn.Sequential(nn.Linear(2, 5).requires_grad_(False), nn.Linear(5, 3))
    agent = Evaluator(LEGGED, module, frame_skip=100).agent(np.full(18, 0.5))
    torch.testing.assert_close(agent.controller.module[0].state_dict(), module[0].state_dict())
    assert agent.controller.module[1].weight.eq(2).all()


def test_all_parameters_are_genes_if_all_are_frozen():
    assert len(Agent(LEGGED, None, nn.Linear(2, 3).requires_grad_(False)).genome) == 9


def test_lazy_layer_is_initialised_before_genes_are_counted():
    class Lazy(nn.Sequential):
        def __init__(self, sensor_count, motor_count):
            super().__init__(nn.LazyLinear(motor_count))

    evaluator = Evaluator(WALKER, Lazy, **SHORT_EPISODE)
    assert (evaluator.genome_size, evaluator.path) == (54, "fused")


def test_numpy_noise_in_forward_is_reproducible():
    class Noisy(Base):
        def forward(self, x):
            return self.linear(x) + torch.tensor(np.random.normal(size=(len(x), 1))).float()

    evaluator = Evaluator(WALKER, Noisy, **SHORT_EPISODE)
    assert evaluator.controller.batching == Batching.INDIVIDUAL
    assert evaluator(np.zeros(54), 2).error == evaluator(np.zeros(54), 2).error


def test_dynamics_of_a_module_that_mixes_rows_are_those_of_single_rows():
    genome = np.linspace(-0.1, 0.2, 9)
    agent = Agent(LEGGED, genome, MeanOverRows)
    equilibria = Subcircuit(agent).equilibria()
    assert equilibria
    for equilibrium in equilibria:
        state = torch.tensor(equilibrium.state, dtype=torch.float32)[None]
        torch.testing.assert_close(agent(np.zeros((1, 2)), state)[1], state, atol=1e-4, rtol=0)
