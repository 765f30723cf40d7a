"""Continuous-time recurrent neural networks: τ dy/dt = -y + Σ w sigmoid(g (y + θ)) + Σ s I."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TypeGuard

import numpy as np

from ...envs.checks import Checked, InputError, setting
from ...envs.leg import DT
from ...envs.noise import hash_to_uniform
from .circuit import Array, Circuit, Functions, Values
from .mirroring import get_mirror_key, mirror_name
from .wiring import ABSENT, Connection, Wiring

MIN_TAU = 0.5  # Gallagher & Beer (1999) print -0.5, which can only be a misprint
MAX_TAU = 10.0
WEIGHT_LIMIT = 16.0  # the maximum magnitude of weights and biases
INITIAL_STATE_LIMIT = 0.1  # as in Gallagher & Beer (1999)


class BaseCTRNN(Circuit):
    """Neuron i has the state y[i] and the output o[i], and sensor k has the reading x[k]:

        tau[i] dy[i]/dt = -y[i] + Σ_j weight[j,i] o[j] + Σ_k input[k,i] x[k]
        o[i] = sigmoid(gain[i] (y[i] + bias[i]))

    The gain is 1 unless it evolves. Each observation advances the states by one Euler step of 0.1. A motor's action is
    2 o[i] - 1, where i is its motor neuron.
    """

    time_step = DT
    motor_neurons: list[int]  # for each motor, the index of the neuron that drives it
    initial_state_limit = INITIAL_STATE_LIMIT  # initial states are uniform within ± this

    def outputs(self, values: Values, state: Array, functions: Functions) -> Array:
        net_input = state + values["bias"]
        if "gain" in values:
            net_input = net_input * values["gain"]
        return functions.sigmoid(net_input)

    def compute_operating_point(self, values: Values) -> Array:
        return -values["bias"]

    def compute_input_gain(self, values: Values, functions: Functions) -> Array:
        return functions.divide(DT, values["tau"])

    def advance(self, values: Values, x: Array, state: Array, outputs: Array, functions: Functions) -> Array:
        input_gain = self.compute_input_gain(values, functions)
        return state + input_gain * (outputs @ values["weight"] - state + x @ values["input"])

    def act(self, values: Values, outputs: Array, functions: Functions) -> Array:
        return 2 * outputs[..., self.motor_neurons] - 1

    def sample_initial_state(self, seeds: np.ndarray) -> np.ndarray:
        return np.asarray(self.initial_state_limit * (2 * hash_to_uniform(seeds, len(self.neurons)) - 1), np.float32)

    def get_diagram_rows(self) -> list[Sequence[str]]:
        motor_neurons = [self.neurons[index] for index in self.motor_neurons]
        other_neurons = [name for name in self.neurons if name not in motor_neurons]
        return [self.ports.sensors, other_neurons, motor_neurons]


def is_standard_ctrnn(controller: object) -> TypeGuard[BaseCTRNN]:
    """Return whether `controller` is a CTRNN that overrides none of the equations of `BaseCTRNN`."""
    if not isinstance(controller, BaseCTRNN):
        return False
    return all(getattr(type(controller), name) is getattr(BaseCTRNN, name) for name in ("outputs", "advance", "act"))


def check_tau_range(min_tau: float, max_tau: float) -> None:
    if min_tau >= max_tau:
        raise InputError(f"min_tau must be below max_tau, but they are {min_tau:g} and {max_tau:g}")


class CTRNN(BaseCTRNN):
    """A fully connected CTRNN, in which every sensor feeds every neuron. The neurons are N1, N2, ..."""

    @dataclass(frozen=True, kw_only=True)
    class Settings(Checked):
        neurons: int | None = setting(None, "number of neurons (default: 2 more than the motors)", 1, 900, kind=int)
        motors: str = setting("", 'the motor neurons\' numbers in order, such as "14 13" (default: the first ones)')
        weight_limit: float = setting(WEIGHT_LIMIT, "maximum magnitude of weights and biases", 1e-3, 1e6)
        min_tau: float = setting(MIN_TAU, "minimum time constant", DT, 1e6)
        max_tau: float = setting(MAX_TAU, "maximum time constant", DT, 1e6)
        max_gain: float = setting(0.0, "maximum magnitude of the neurons' gains; 0 fixes them at 1", 0, 1e6)
        start: float = setting(INITIAL_STATE_LIMIT, "maximum magnitude of the uniform random initial states", 0, 1e6)

        def __post_init__(self) -> None:
            motors: object = self.motors
            if isinstance(motors, list | tuple):  # the command line parses motors=2,1 as a list
                object.__setattr__(self, "motors", " ".join(map(str, motors)))
            super().__post_init__()

    def wire(self, wiring: Wiring) -> tuple[str, ...]:
        settings = self.settings
        motor_count = len(self.ports.motors)
        neuron_count = settings.neurons or motor_count + 2
        neuron_numbers = [str(index + 1) for index in range(neuron_count)]
        motor_numbers = settings.motors.split() or neuron_numbers[:motor_count]
        if len(motor_numbers) != motor_count or not set(motor_numbers) <= set(neuron_numbers):
            raise InputError(
                f"this env needs {motor_count} motor neurons, numbered from 1 to {neuron_count}, not {motor_numbers}"
            )
        check_tau_range(settings.min_tau, settings.max_tau)
        self.motor_neurons = [neuron_numbers.index(number) for number in motor_numbers]
        self.initial_state_limit = settings.start

        neurons = tuple(f"N{number}" for number in neuron_numbers)
        weight_range = (-settings.weight_limit, settings.weight_limit)
        wiring.add("tau", (settings.min_tau, settings.max_tau), neurons)
        wiring.add("bias", weight_range, neurons)
        wiring.add("weight", weight_range, neurons, neurons)
        wiring.add("input", weight_range, self.ports.sensors, neurons)
        if settings.max_gain:
            wiring.add("gain", (-settings.max_gain, settings.max_gain), neurons)
        return neurons


def create_symmetric_key(connections: set[Connection]) -> Callable[[str, str], Hashable]:
    """Return a `key` for `Wiring.add` with one gene for each of `connections` and its mirror image, and no others."""
    allowed_keys = {get_mirror_key(source, target) for source, target in connections}

    def get_key(source: str, target: str) -> Hashable:
        key = get_mirror_key(source, target)
        return key if key in allowed_keys else ABSENT

    return get_key


def make_bidirectional(connections: Iterable[Connection]) -> set[Connection]:
    forward_connections = set(connections)
    return forward_connections | {(target, source) for source, target in forward_connections}


def get_sensory_neurons(circuit: Circuit) -> dict[str, str]:
    """Return the name of each ray's sensory neuron, by ray name: S1_L for ray1_L."""
    ports = circuit.ports
    rays = [name for name, modality in zip(ports.sensors, ports.modalities, strict=True) if modality == "vision"]
    if not rays or ports.motors not in (("left", "right"), ("swing_left", "swing_right", "foot")):
        raise InputError(f"{circuit.name} needs an env with rays, and a leg or two continuous effectors; try ctrnn")
    return {ray: ray.replace("ray", "S") for ray in rays}


def _order_symmetrically(names: Sequence[str]) -> list[str]:
    """Return the left neurons in `names`, then the central ones, then the left ones' mirror images in reverse order."""
    left_names = [name for name in names if name.endswith("_L")]
    central_names = [name for name in names if mirror_name(name) == name]
    return [*left_names, *central_names, *map(mirror_name, reversed(left_names))]


class MirroredCTRNN(BaseCTRNN):
    """The left and right halves of the circuit are mirror images, and each ray has a sensory neuron."""

    symmetric = True

    def get_diagram_rows(self) -> list[Sequence[str]]:
        sensors, non_motor_neurons, motor_neurons = super().get_diagram_rows()
        neurons_by_ray = get_sensory_neurons(self)
        interneurons = [name for name in non_motor_neurons if name not in neurons_by_ray.values()]
        other_sensors = [name for name in sensors if name not in neurons_by_ray]
        return [
            list(neurons_by_ray),
            list(neurons_by_ray.values()),
            _order_symmetrically(interneurons),
            _order_symmetrically(motor_neurons),
            other_sensors,
        ]


class SymmetricCTRNN(MirroredCTRNN):
    """The circuit of Gallagher & Beer (1999): 94 parameters on the walker, 91 on the catcher."""

    @dataclass(frozen=True, kw_only=True)
    class Settings(Checked):
        max_tau: float = setting(MAX_TAU, "maximum time constant", MIN_TAU + DT, 1e6)

    def get_visual_connections(self, left_sensory_neurons: Sequence[str]) -> set[Connection]:
        """Return the connections between `left_sensory_neurons` and the interneurons."""
        return make_bidirectional(product(left_sensory_neurons, ("A_L", "B_R")))

    def wire(self, wiring: Wiring) -> tuple[str, ...]:
        neurons_by_ray = get_sensory_neurons(self)
        motor_neurons: Sequence[str] = ("M_L", "M_R", "FT")
        neurons = (*neurons_by_ray.values(), "A_L", "A_R", "B_L", "B_R", *motor_neurons)
        self.motor_neurons = [neurons.index(name) for name in motor_neurons[: len(self.ports.motors)]]

        connections = make_bidirectional(product(("A_L", "B_L", "SC", "M_L"), motor_neurons))
        connections |= {(name, name) for name in neurons}
        connections |= self.get_visual_connections([name for name in neurons_by_ray.values() if name.endswith("_L")])
        input_connections = set(neurons_by_ray.items()) | {("angle_L", name) for name in motor_neurons}

        weight_range = (-WEIGHT_LIMIT, WEIGHT_LIMIT)
        wiring.add("tau", (MIN_TAU, self.settings.max_tau), neurons, key=get_mirror_key)
        wiring.add("bias", weight_range, neurons, key=get_mirror_key)
        wiring.add("weight", weight_range, neurons, neurons, key=create_symmetric_key(connections))
        wiring.add("input", weight_range, self.ports.sensors, neurons, key=create_symmetric_key(input_connections))
        return neurons
