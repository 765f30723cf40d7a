"""The errors and warnings from running a user's module eagerly."""

from collections import deque

import pytest
import snntorch
from torch import nn

from mincog import Evaluator, InputError

from ..base_module import Base, CounterInBuffer
from ..plain_loop import SHORT_EPISODE, WALKER


class HistoryInDeque(Base):
    def set_up(self):
        self.history = deque(maxlen=3)

    def forward(self, x):
        self.history.append(self.linear(x))
        return self.history[0]


class CounterInClass(Base):
    call_count = 0

    def forward(self, x):
        type(self).call_count += 1
        return self.linear(x) * (self.call_count // 50 % 2)


class LearnsInParameters(Base):
    def forward(self, x):
        self.linear.bias.data += 0.01
        return self.linear(x)


class SpikesWithHiddenState(Base):
    def set_up(self):
        self.neurons = snntorch.Leaky(beta=0.9, init_hidden=True)

    def forward(self, x):
        return self.neurons(self.linear(x))


@pytest.mark.parametrize(
    "module_class", [CounterInBuffer, HistoryInDeque, CounterInClass, LearnsInParameters, SpikesWithHiddenState]
)
def test_memory_outside_the_state_is_refused(module_class):
    with pytest.raises(InputError, match=r"keeps memory .* forward\(x, state\)"):
        Evaluator(WALKER, module_class, **SHORT_EPISODE)


def test_module_that_fails_on_one_row_is_refused():
    class Squeezing(Base):
        def forward(self, x):
            return self.linear(x).squeeze()

    with pytest.raises(InputError, match="fails on a batch of one row"):
        Evaluator(WALKER, Squeezing, **SHORT_EPISODE)


def test_parameter_without_effect_is_named(caplog):
    class StaleCopy(Base):
        def set_up(self):
            self.copy = self.linear.weight.detach().clone()

        def forward(self, x):
            return x @ self.copy.T + self.linear.bias

    Evaluator(WALKER, StaleCopy, **SHORT_EPISODE)
    assert "StaleCopy: linear.weight did not change" in caplog.text


def test_unregistered_layer_is_named(caplog):
    class PlainList(Base):
        def set_up(self):
            self.layers = [nn.Linear(3, 3)]

        def forward(self, x):
            return self.layers[0](self.linear(x))

    Evaluator(WALKER, PlainList, **SHORT_EPISODE)
    assert "layers[0] will not evolve" in caplog.text
