"""The CTRNNs of Beer's group in which sensors, interneurons and motor neurons form layers."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import product
from typing import ClassVar

from ...envs.checks import Checked, InputError, setting
from ...envs.leg import DT
from .ctrnn import BaseCTRNN, MirroredCTRNN, check_tau_range, create_symmetric_key, get_sensory_neurons
from .mirroring import get_mirror_key, mirror_name
from .wiring import ABSENT, UNIT, Connection, Wiring

# With the default settings, these ranges include the parameters of Beer's evolved circuit.
MIN_TAU = 1.0
GAIN_RANGE = (1.0, 5.0)


def _create_interneuron_names(count: int) -> list[str]:
    """Return names from left to right: I1_L, I2_L, ..., IC if `count` is odd, ..., I2_R, I1_R."""
    left_names = [f"I{index + 1}_L" for index in range(count // 2)]
    central_names = ["IC"] if count % 2 else []
    return [*left_names, *central_names, *map(mirror_name, reversed(left_names))]


class LayeredCTRNN(MirroredCTRNN):
    """The circuit of Beer (2003): identical sensory neurons, recurrent interneurons, two motor neurons; symmetric."""

    sensory_bias_range: ClassVar[tuple[float, float] | None] = None  # None for the range of the other biases

    @dataclass(frozen=True, kw_only=True)
    class Settings(Checked):
        interneurons: int = setting(5, "number of interneurons", 1, 100)
        weight_limit: float = setting(5.0, "maximum magnitude of weights and biases", 1e-3, 1e6)
        max_tau: float = setting(2.0, "maximum time constant", MIN_TAU + DT, 1e6)

    def get_connections(
        self, sensory_neurons: list[str], interneurons: list[str], motor_neurons: list[str]
    ) -> set[Connection]:
        return {*product(sensory_neurons + interneurons, interneurons), *product(interneurons, motor_neurons)}

    def select_neurons_with_gain(self, sensory_neurons: list[str], interneurons: list[str]) -> list[str]:
        """Return the neurons whose gain evolves. The others have a gain of 1."""
        return sensory_neurons

    def wire(self, wiring: Wiring) -> tuple[str, ...]:
        neurons_by_ray = get_sensory_neurons(self)
        if len(self.ports.motors) != 2:
            raise InputError(f"{self.name} drives two effectors, not a leg; try symmetric-ctrnn")
        sensory_neurons = list(neurons_by_ray.values())
        interneurons = _create_interneuron_names(self.settings.interneurons)
        motor_neurons = ["M_L", "M_R"]
        neurons = (*sensory_neurons, *interneurons, *motor_neurons)
        neurons_with_gain = self.select_neurons_with_gain(sensory_neurons, interneurons)
        self.motor_neurons = [len(neurons) - 2, len(neurons) - 1]

        def get_neuron_key(neuron: str) -> Hashable:
            return "sensory" if neuron in sensory_neurons else get_mirror_key(neuron)

        def get_input_key(sensor: str, neuron: str) -> Hashable:
            return UNIT if neurons_by_ray.get(sensor) == neuron else ABSENT

        def get_gain_key(neuron: str) -> Hashable:
            return get_neuron_key(neuron) if neuron in neurons_with_gain else UNIT

        weight_range = (-self.settings.weight_limit, self.settings.weight_limit)
        wiring.add("tau", (MIN_TAU, self.settings.max_tau), neurons, key=get_neuron_key)
        wiring.add("bias", weight_range, neurons, key=get_neuron_key)
        sensory_bias_index = wiring.tables["bias"].gene_indices[0]
        wiring.limits[sensory_bias_index] = self.sensory_bias_range or weight_range
        connections = self.get_connections(sensory_neurons, interneurons, motor_neurons)
        wiring.add("weight", weight_range, neurons, neurons, key=create_symmetric_key(connections))
        wiring.add("input", weight_range, self.ports.sensors, neurons, key=get_input_key)
        wiring.add("gain", GAIN_RANGE, neurons, key=get_gain_key)
        return neurons


class SlocumCTRNN(LayeredCTRNN):
    """The circuit of Slocum, Downey & Beer (2000): `layered-ctrnn`, with its motor neurons in the recurrent layer."""

    sensory_bias_range = (-10.0, 0.0)
    initial_state_limit = 0.0

    @dataclass(frozen=True, kw_only=True)
    class Settings(LayeredCTRNN.Settings):
        interneurons: int = setting(6, "number of interneurons", 1, 100)

    def get_connections(
        self, sensory_neurons: list[str], interneurons: list[str], motor_neurons: list[str]
    ) -> set[Connection]:
        recurrent_neurons = interneurons + motor_neurons
        return set(product(sensory_neurons + recurrent_neurons, recurrent_neurons))

    def select_neurons_with_gain(self, sensory_neurons: list[str], interneurons: list[str]) -> list[str]:
        return sensory_neurons + interneurons


class WilliamsCTRNN(BaseCTRNN):
    """The circuit of Williams, Beer & Gasser (2008): sensors feed recurrent interneurons, which drive motor neurons."""

    initial_state_limit = 0.0

    @dataclass(frozen=True, kw_only=True)
    class Settings(Checked):
        interneurons: int = setting(3, "number of interneurons", 1, 900)
        weight_limit: float = setting(16.0, "maximum magnitude of weights and biases", 1e-3, 1e6)
        input_limit: float = setting(1.6, "maximum magnitude of the sensors' weights", 1e-3, 1e6)
        min_tau: float = setting(1.0, "minimum time constant", DT, 1e6)
        max_tau: float = setting(30.0, "maximum time constant", DT, 1e6)

    def wire(self, wiring: Wiring) -> tuple[str, ...]:
        settings = self.settings
        check_tau_range(settings.min_tau, settings.max_tau)
        interneurons = [f"I{index + 1}" for index in range(settings.interneurons)]
        motor_neurons = [f"M{index + 1}" for index in range(len(self.ports.motors))]
        neurons = (*interneurons, *motor_neurons)
        self.motor_neurons = list(range(len(interneurons), len(neurons)))

        def get_weight_key(source: str, target: str) -> Hashable:
            return (source, target) if source in interneurons else ABSENT

        def get_input_key(sensor: str, neuron: str) -> Hashable:
            return (sensor, neuron) if neuron in interneurons else ABSENT

        weight_range = (-settings.weight_limit, settings.weight_limit)
        input_range = (-settings.input_limit, settings.input_limit)
        wiring.add("tau", (settings.min_tau, settings.max_tau), neurons)
        wiring.add("bias", weight_range, neurons)
        wiring.add("weight", weight_range, neurons, neurons, key=get_weight_key)
        wiring.add("input", input_range, self.ports.sensors, neurons, key=get_input_key)
        return neurons
