"""Discrete-time networks with one hidden layer, whose units are H1, H2, ..."""

from dataclasses import dataclass
from typing import ClassVar

from ...envs.checks import Checked, setting
from .circuit import Array, Circuit, Functions, Values
from .wiring import Wiring


class Network(Circuit):
    # One table name prefix per set of input weights, biases and recurrent weights.
    gate_prefixes: ClassVar[tuple[str, ...]] = ("",)

    @dataclass(frozen=True, kw_only=True)
    class Settings(Checked):
        hidden: int = setting(8, "number of hidden units", 1, 4096)
        weight_limit: float = setting(4.0, "maximum magnitude of weights and biases", 1e-3, 1e6)

    def wire(self, wiring: Wiring) -> tuple[str, ...]:
        hidden_units = tuple(f"H{index + 1}" for index in range(self.settings.hidden))
        weight_range = (-self.settings.weight_limit, self.settings.weight_limit)
        for prefix in self.gate_prefixes:
            wiring.add(prefix + "input", weight_range, self.ports.sensors, hidden_units)
            wiring.add(prefix + "bias", weight_range, hidden_units)
            if self.recurrent:
                wiring.add(prefix + "weight", weight_range, hidden_units, hidden_units)
        wiring.add("output", weight_range, hidden_units, self.ports.motors)
        wiring.add("output_bias", weight_range, self.ports.motors)
        return hidden_units

    def apply_activation(self, net_input: Array, functions: Functions) -> Array:
        return functions.tanh(net_input)

    def compute_net_input(self, values: Values, x: Array, outputs: Array, gate_prefix: str = "") -> Array:
        net_input = values[gate_prefix + "bias"] + x @ values[gate_prefix + "input"]
        if self.recurrent:
            net_input = net_input + outputs @ values[gate_prefix + "weight"]
        return net_input

    def advance(self, values: Values, x: Array, state: Array, outputs: Array, functions: Functions) -> Array:
        return self.apply_activation(self.compute_net_input(values, x, outputs), functions)

    def act(self, values: Values, outputs: Array, functions: Functions) -> Array:
        return self.apply_activation(values["output_bias"] + outputs @ values["output"], functions)


class MLP(Network):
    """A feed-forward network. The state that it returns is its hidden layer, and its input state is ignored."""

    recurrent = False


class BongardRNN(Network):
    """The network of Bongard (2002): 158 weights on the quadruped."""

    @dataclass(frozen=True, kw_only=True)
    class Settings(Checked):
        hidden: int = setting(6, "number of hidden units", 1, 4096)
        weight_limit: float = setting(1.0, "maximum magnitude of weights and biases", 1e-3, 1e6)

    def apply_activation(self, net_input: Array, functions: Functions) -> Array:
        return 2 * functions.sigmoid(net_input) - 1


class GRU(Network):
    """The equations of `torch.nn.GRUCell` with one bias per gate, followed by a tanh layer."""

    gate_prefixes = ("reset_", "update_", "")

    def advance(self, values: Values, x: Array, state: Array, outputs: Array, functions: Functions) -> Array:
        reset_gate = functions.sigmoid(self.compute_net_input(values, x, outputs, "reset_"))
        update_gate = functions.sigmoid(self.compute_net_input(values, x, outputs, "update_"))
        candidate = functions.tanh(values["bias"] + x @ values["input"] + reset_gate * (outputs @ values["weight"]))
        return candidate + update_gate * (state - candidate)
