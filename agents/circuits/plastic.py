"""A CTRNN whose weights change during an episode."""

from dataclasses import dataclass

import numpy as np
import torch

from ...envs.checks import setting
from ...envs.leg import DT
from .circuit import Array, Functions, Values
from .ctrnn import CTRNN
from .wiring import Wiring


class PlasticCTRNN(CTRNN):
    """A `ctrnn` whose connections learn, by Hebbian rules that evolve.

    A connection's strength is weight + plasticity × trace. Its trace starts at 0 and follows
    hebb_tau d(trace)/dt = -trace + hebb_both a b + hebb_source a + hebb_target b,
    where a and b are the outputs of its source and its target. All connections to a neuron share one rule.
    """

    @dataclass(frozen=True, kw_only=True)
    class Settings(CTRNN.Settings):
        max_hebb_tau: float = setting(200.0, "maximum time constant of the traces; the minimum is 1", 2, 1e6)

    @property
    def state_size(self) -> int:
        """The state has the neurons' states, followed by the flattened traces, indexed by [source, target]."""
        return len(self.neurons) * (1 + len(self.neurons))

    def wire(self, wiring: Wiring) -> tuple[str, ...]:
        neurons = super().wire(wiring)
        wiring.add("plasticity", (-self.settings.weight_limit, self.settings.weight_limit), neurons, neurons)
        wiring.add("hebb_tau", (1, self.settings.max_hebb_tau), neurons)
        for table_name in ("hebb_both", "hebb_source", "hebb_target"):
            wiring.add(table_name, (-1, 1), neurons)
        return neurons

    def sample_initial_state(self, seeds: np.ndarray) -> np.ndarray:
        trace_count = len(self.neurons) ** 2
        return np.pad(super().sample_initial_state(seeds), ((0, 0), (0, trace_count)))

    def outputs(self, values: Values, state: Array, functions: Functions) -> Array:
        return super().outputs(values, state[..., : len(self.neurons)], functions)

    def advance(self, values: Values, x: Array, state: Array, outputs: Array, functions: Functions) -> Array:
        neuron_count = len(self.neurons)
        neuron_states = state[..., :neuron_count]
        traces = state[..., neuron_count:].unflatten(-1, (neuron_count, neuron_count))  # (..., source, target)
        source_outputs = outputs[..., None]
        plasticity = values["plasticity"]
        if plasticity.ndim == 3:  # one matrix per individual, which must broadcast over trials
            plasticity = plasticity[:, None]
        trace_rate = functions.divide(DT, values["hebb_tau"])

        plastic_input = (source_outputs * (plasticity * traces)).sum(-2)
        next_states = super().advance(values, x, neuron_states, outputs, functions)
        next_states = next_states + self.compute_input_gain(values, functions) * plastic_input

        source_terms = source_outputs * (values["hebb_both"] * outputs + values["hebb_source"])[..., None, :]
        equilibrium_traces = source_terms + (values["hebb_target"] * outputs)[..., None, :]
        next_traces = traces + trace_rate[..., None, :] * (equilibrium_traces - traces)
        return torch.cat([next_states, next_traces.flatten(-2)], -1)

    def connect(self, source: str, target: str, weight: float, plasticity: float = 0) -> None:
        """Set the weight and the plasticity of a connection.

        Args:
            source: The name of a sensor or a neuron.
            target: The name of a neuron.
            weight: The new weight.
            plasticity: The coefficient of the connection's trace. Ignored if `source` is a sensor.

        Raises:
            InputError: If the circuit has no such connection, or a value is outside its range.
        """
        super().connect(source, target, weight)
        if source in self.neurons:
            self.set_table_entries("plasticity", (self.neurons.index(source), self.neurons.index(target)), plasticity)
