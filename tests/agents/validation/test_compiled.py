"""A module runs on the fused path only if its compiled step reproduces it."""

import numpy as np
import pytest
import torch

from mincog import Evaluator, InputError
from mincog.agents.tracing import pointwise

from ..base_module import Base
from ..plain_loop import SHORT_EPISODE, WALKER, assert_matches_module


class BitMask(Base):
    def forward(self, x, state=None):
        state = torch.zeros(len(x), 1, dtype=torch.long) if state is None else state + 1
        return self.linear(x) * (state & 2), state


class DoubleAccumulator(Base):
    def forward(self, x, state=None):
        state = (1e9 if state is None else state) + self.linear(x).double()
        return (state - 1e9).tanh(), state


class LargeCounter(Base):
    def forward(self, x, state=None):
        state = torch.full((len(x), 1), 2**24 - 40) if state is None else state + 1
        return self.linear(x) * (state % 2), state


class DoubleModule(Base):
    def set_up(self):
        self.double()

    def forward(self, x):
        return self.linear(x)


@pytest.mark.parametrize(
    ("module_class", "reason"),
    [
        (BitMask, "bitwise_and on integers"),
        (DoubleAccumulator, "torch.float64"),
        (DoubleModule, "torch.float64"),
        (LargeCounter, "does not agree"),
    ],
)
def test_arithmetic_that_lanes_cannot_reproduce_takes_the_general_path(module_class, reason, caplog):
    assert assert_matches_module(module_class, "auto").path == "general"
    assert reason in caplog.text


class LateRelu(Base):
    def forward(self, x, state=None):
        clock = x.new_zeros(len(x), 1) if state is None else state + 1
        return torch.where(clock == 40, self.linear(x).abs().relu(), 0), clock


class ReluOfWeights(Base):
    def forward(self, x):
        return self.linear(x).tanh() / 2 + self.linear.weight.relu().mean() / 8


class ReluOfObservations(Base):
    def forward(self, x):
        return self.linear((x + 0.0).relu()).tanh()


@pytest.mark.parametrize(
    ("module_class", "wrong_relu"),
    [
        (LateRelu, lambda x: 0 * x),
        (ReluOfWeights, lambda x: np.clip(x, 0, 3.5)),
        (ReluOfWeights, lambda x: np.where(x == 0, 1, np.maximum(x, 0))),
        (ReluOfObservations, lambda x: np.where(x == 0, 1, np.maximum(x, 0))),
    ],
    ids=["one late step", "large weights", "weights of 0", "observations of 0"],
)
def test_validation_finds_a_rare_mistranslation(module_class, wrong_relu, monkeypatch):
    assert Evaluator(WALKER, module_class, **SHORT_EPISODE).path == "fused"
    monkeypatch.setitem(pointwise.POINTWISE, "relu", wrong_relu)
    with pytest.raises(InputError, match="does not agree"):
        Evaluator(WALKER, module_class, path="fused", **SHORT_EPISODE)
