"""A recurrent controller, or a subset of its neurons, as a dynamical system with constant inputs."""

from collections.abc import Mapping, Sequence
from numbers import Real

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.stats import qmc

from ...agents.attributes import copy_module
from ...agents.controller import Controller, Overrides, use_deterministic_torch
from ...envs.checks import InputError, check_name
from .members import Member, select_neurons

MAX_VARIABLES = 512
BOUNDS_SAMPLE_COUNT = 256
DRIVE_SAMPLE_COUNT = 12  # states at which the effect of an input is measured
MIN_DRIVE = 1e-4  # an input with a smaller effect is treated as disconnected
RESPONSIVE_RADIUS = 4  # of the sampled initial states, around the neurons' operating points
SATURATING_RADIUS = 1000  # of the states that determine the bounds in continuous time
CONTINUOUS_BOUNDS_MARGIN = 2
DISCRETE_BOUNDS_FACTOR = 1.1


class SubcircuitSystem:
    """The dynamics of some neurons of one member of `controller`, in float64. `Subcircuit` is its public interface.

    A state has a variable for each of `neurons`, followed by the controller's other state variables. An input vector
    has a value for each of the member's sensors and then for each of its neurons.

    Attributes:
        member: The member that the neurons belong to.
        neurons: The qualified names of the subcircuit's neurons.
        inputs: The constant inputs, by qualified name.
        input_vector: `inputs` as an input vector.
        input_gain: The change of each state variable that an input of 1 causes in one step.
        time_step: The integration step, or None in discrete time.
    """

    def __init__(self, controller: Controller, neurons: Sequence[str], inputs: Mapping[str, float]) -> None:
        self.member, selected_neurons = _select_member(controller, neurons, inputs)
        circuit = self.member.controller
        self._sensors = [self.member.qualify_name(name) for name in circuit.ports.sensors]
        self._all_neurons = [self.member.qualify_name(name) for name in circuit.neurons]
        self.neurons = selected_neurons or list(self._all_neurons)
        self.inputs = {self.resolve_name(name): value for name, value in inputs.items()}

        self._full_system = copy_module(circuit).cpu().double().requires_grad_(False).build_dynamical_system()
        self._full_size = len(self._full_system.input_gain)
        self._neuron_indices = [self._all_neurons.index(name) for name in self.neurons]
        self._state_indices = [*self._neuron_indices, *range(len(circuit.neurons), self._full_size)]
        self.variable_count = len(self._state_indices)
        if self.variable_count > MAX_VARIABLES:
            raise InputError(
                f"a subcircuit has at most {MAX_VARIABLES} state variables, not {self.variable_count:,}; "
                "select fewer neurons"
            )
        self.input_gain = self._full_system.input_gain.numpy()[self._state_indices]
        self.time_step = self._full_system.time_step
        self.input_vector = self.build_input_vector({})

    @property
    def is_continuous(self) -> bool:
        return self.time_step is not None

    @property
    def input_names(self) -> list[str]:
        """The qualified names of the member's sensors, and of its neurons outside the subcircuit."""
        return self._sensors + [name for name in self._all_neurons if name not in self.neurons]

    def resolve_name(self, name: str) -> str:
        """Return `name` with its agent's prefix, if it is the unqualified name of a sensor or a neuron."""
        circuit = self.member.controller
        is_unqualified = name in (*circuit.ports.sensors, *circuit.neurons)
        return self.member.qualify_name(name) if is_unqualified else name

    def build_input_vector(self, overrides: Mapping[str, float]) -> np.ndarray:
        """Validate `inputs`, updated with `overrides` by qualified name, and return them as an input vector."""
        inputs = {**self.inputs, **overrides}
        for name, value in inputs.items():
            check_name(name, self.input_names, "input")
            if not isinstance(value, Real) or not np.isfinite(value):
                raise InputError(f"input {name} must be a finite number, not {value!r}")
        return np.array([inputs.get(name, 0) for name in (*self._sensors, *self._all_neurons)], float)

    def _embed_states(self, states: ArrayLike) -> torch.Tensor:
        """Return `states` as the controller's states, of shape (rows, full size), with all other neurons at 0."""
        states = np.asarray(states, float)
        if states.shape[-1:] != (self.variable_count,):
            raise InputError(f"a state of this subcircuit has {self.variable_count} numbers, not shape {states.shape}")
        rows = states.reshape(-1, self.variable_count)
        full_states = np.zeros((len(rows), self._full_size))
        full_states[:, self._state_indices] = rows
        return torch.from_numpy(full_states)

    def _clamp_outside_neurons(self, outputs: torch.Tensor) -> Overrides:
        """Return the overrides that hold each neuron outside the subcircuit at its column of `outputs`."""
        false = torch.tensor(False)
        zero = torch.zeros((), dtype=torch.float64)
        return Overrides(
            is_clamped=torch.tensor([name not in self.neurons for name in self._all_neurons]),
            is_frozen=false,
            is_played_back=false,
            clamp_value=outputs,
            stimulus=zero,
            playback_value=zero,
        )

    @use_deterministic_torch()
    @torch.no_grad()
    def simulate(self, states: ArrayLike, input_vectors: np.ndarray, step_count: int) -> np.ndarray:
        """Return the states after each step, with shape (step_count, *states.shape).

        `input_vectors` is one vector for all `states`, or has a row for each.
        """
        full_states = self._embed_states(states)
        row_count = len(full_states)
        inputs = torch.tensor(input_vectors).expand(row_count, -1)
        observations, neuron_outputs = inputs.tensor_split([len(self._sensors)], dim=1)
        overrides = self._clamp_outside_neurons(neuron_outputs)
        state_indices = torch.tensor(self._state_indices)
        trajectory = full_states.new_empty(step_count, row_count, self.variable_count)
        for step_states in trajectory:
            full_states = self._full_system.step(observations, full_states, overrides)
            torch.index_select(full_states, 1, state_indices, out=step_states)
        return np.reshape(trajectory.numpy(), (step_count, *np.shape(states)))

    def compute_trajectory(self, initial_states: ArrayLike, step_count: int) -> np.ndarray:
        """Return `initial_states`, followed on a new first axis by the states after each step."""
        later_states = self.simulate(initial_states, self.input_vector, step_count)
        return np.concatenate([np.asarray(initial_states)[None], later_states])

    def compute_residuals(self, states: np.ndarray, input_vectors: np.ndarray) -> np.ndarray:
        """Return the change of `states` in one step, divided by `input_gain`, which removes the time constants."""
        next_states = self.simulate(states, input_vectors, 1)[0]
        return np.asarray((next_states - states) / self.input_gain)

    def compute_velocities(self, states: np.ndarray) -> np.ndarray:
        """Return dy/dt at `states`; in discrete time, the change in one step."""
        return np.asarray(self.compute_residuals(states, self.input_vector) * self.input_gain / (self.time_step or 1))

    def compute_outputs(self, states: np.ndarray) -> np.ndarray:
        """Return the outputs of `neurons`, with shape (*states.shape[:-1], neurons)."""
        full_outputs = self._full_system.compute_outputs(self._embed_states(states)).numpy()
        return np.reshape(full_outputs[:, self._neuron_indices], (*np.shape(states)[:-1], -1))

    def find_strongest_input(self) -> str | None:
        """Return the sensor whose change from 0 to 1 affects the subcircuit most; if none does, such a neuron."""
        states = self.sample_initial_states(DRIVE_SAMPLE_COUNT, self.input_vector)
        priorities = {}
        for name in self.input_names:
            residuals_at_0 = self.compute_residuals(states, self.build_input_vector({name: 0}))
            residuals_at_1 = self.compute_residuals(states, self.build_input_vector({name: 1}))
            drive = np.abs(residuals_at_0 - residuals_at_1).sum()
            if drive > MIN_DRIVE:
                priorities[name] = (name in self._sensors, round(drive, 6))
        return max(priorities, key=lambda name: priorities[name], default=None)

    def _sample_unit_cube(self, count: int) -> np.ndarray:
        return np.asarray(qmc.Halton(self.variable_count, rng=0).random(count))

    def _sample_targets(self, count: int, radius: float, input_vector: np.ndarray) -> np.ndarray:
        """Return state + residual, the value towards which a state relaxes, for `count` sampled states.

        Their neurons' variables lie within `radius` of the operating point, and the other variables at it.
        """
        is_neuron = np.arange(self.variable_count) < len(self.neurons)
        offsets = (2 * self._sample_unit_cube(count) - 1) * is_neuron
        states = self._full_system.operating_point.numpy()[self._state_indices] + radius * offsets
        return np.asarray(states + self.compute_residuals(states, input_vector))

    def sample_initial_states(self, count: int, input_vector: np.ndarray) -> np.ndarray:
        """Return `count` quasi-random states in the region that can contain equilibria."""
        if self.is_continuous:  # an equilibrium is a weighted sum of outputs, and so is each target
            return self._sample_targets(count, RESPONSIVE_RADIUS, input_vector)
        return np.asarray(qmc.scale(self._sample_unit_cube(count), *self.compute_bounds()))

    def compute_bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the lower and upper corners of a box, with a margin, around the values towards which states relax."""
        if self.is_continuous:
            targets = self._sample_targets(BOUNDS_SAMPLE_COUNT, SATURATING_RADIUS, self.input_vector)
            return targets.min(axis=0) - CONTINUOUS_BOUNDS_MARGIN, targets.max(axis=0) + CONTINUOUS_BOUNDS_MARGIN
        targets = self._sample_targets(BOUNDS_SAMPLE_COUNT, 1, self.input_vector)
        limits = DISCRETE_BOUNDS_FACTOR * np.abs(targets).max(axis=0, initial=1)
        return -limits, limits


def _select_member(
    controller: Controller, neurons: Sequence[str], inputs: Mapping[str, float]
) -> tuple[Member, list[str]]:
    """Return the only member that `neurons` belong to, and their qualified names."""
    neurons_by_member = select_neurons(controller, neurons, inputs)
    if len(neurons_by_member) > 1:
        examples = " or ".join(repr(member.qualify_name(member.controller.neurons[0])) for member in neurons_by_member)
        raise InputError(f"neurons must all belong to one agent, such as {examples}, not {list(neurons)}")
    return next(iter(neurons_by_member.items()))
