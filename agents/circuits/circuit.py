"""The base class of the built-in controllers: named neurons, with their parameters in named tables."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import asdict
from operator import itemgetter
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ...envs.checks import Checked, InputError, check_name
from ..controller import Controller, DynamicalSystem, OverrideLookup, Overrides, Perturbations, Policy
from ..ports import Ports
from .wiring import CONSTANTS, Wiring, gather_table

ARROW = "->"  # a connection is named source->target

type Array = Tensor
type Values = dict[str, Array]
"""The parameter values of each of the wiring's tables, by table name."""


class Functions(NamedTuple):
    """The functions that a circuit's equations use in place of torch's, for reproducible rounding."""

    sigmoid: Callable[[Array], Array]
    tanh: Callable[[Array], Array]
    divide: Callable[[float, Array], Array]  # torch's `number / tensor` rounds twice


TORCH_FUNCTIONS = Functions(torch.sigmoid, torch.tanh, torch.div)
# torch.sigmoid rounds the last few elements of a tensor differently, so results would depend on the batch.
BATCH_INVARIANT_FUNCTIONS = TORCH_FUNCTIONS._replace(sigmoid=lambda x: 0.5 + 0.5 * torch.tanh(0.5 * x))


class Circuit(Controller):
    """A controller whose only parameter, `genes`, is the genome.

    A subclass defines `wire`, `advance` and `act`, and may override `outputs`.
    """

    Settings: ClassVar[type[Checked]] = Checked
    time_step: ClassVar[float | None] = None  # None unless `advance` integrates a differential equation
    # The suffix `_derived` excludes a buffer from stored files.
    centre_derived: Tensor  # the midpoint of each gene's range
    radius_derived: Tensor  # half the width of each gene's range
    constants_derived: Tensor  # `CONSTANTS`

    def __init__(self, name: str, ports: Ports, arguments: dict[str, Any]) -> None:
        self.settings: Any = self.Settings.build(arguments, f"argument of {name}")
        super().__init__(name, ports, asdict(self.settings))
        if type(self).forward is not Circuit.forward:
            raise InputError(
                f"{type(self).__name__} overrides forward, which evolution skips: override advance, outputs or act"
            )
        self.wiring = Wiring()
        self.neurons = self.wire(self.wiring)
        low, high = torch.tensor(self.wiring.limits, dtype=torch.float32).T
        self.register_buffer("centre_derived", (high + low) / 2, persistent=False)
        self.register_buffer("radius_derived", (high - low) / 2, persistent=False)
        self.register_buffer("constants_derived", low.new_tensor(CONSTANTS), persistent=False)
        self.genes = nn.Parameter(torch.zeros_like(low))

    @abstractmethod
    def wire(self, wiring: Wiring) -> tuple[str, ...]:
        """Declare the circuit's parameter tables. The constructor calls this once.

        Args:
            wiring: An empty wiring, to fill with `wiring.add`. The order of those calls is the order of the genes.

        Returns:
            The names of the neurons.
        """

    def outputs(self, values: Values, state: Array, functions: Functions) -> Array:
        """Compute the neurons' outputs from their states. By default, they are equal.

        Args:
            values: The parameter tables, by name.
            state: The state, with shape (..., state_size).
            functions: The sigmoid, tanh and division to use.

        Returns:
            The outputs, with shape (..., neurons).
        """
        return state

    @abstractmethod
    def advance(self, values: Values, x: Array, state: Array, outputs: Array, functions: Functions) -> Array:
        """Compute the next state.

        Args:
            values: The parameter tables, by name.
            x: The sensors' readings, with shape (..., sensors).
            state: The current state, with shape (..., state_size).
            outputs: The neurons' current outputs after any clamps, with shape (..., neurons).
            functions: The sigmoid, tanh and division to use.

        Returns:
            The state after one step, with shape (..., state_size).
        """

    @abstractmethod
    def act(self, values: Values, outputs: Array, functions: Functions) -> Array:
        """Compute the action.

        Args:
            values: The parameter tables, by name.
            outputs: The neurons' outputs after the step, with shape (..., neurons).
            functions: The sigmoid, tanh and division to use.

        Returns:
            One value in [-1, 1] per motor, with shape (..., motors).
        """

    def compute_operating_point(self, values: Values) -> Array | float:
        """Return the state at which each neuron's output is most sensitive."""
        return 0

    def compute_input_gain(self, values: Values, functions: Functions) -> Array | float:
        """Return the change of each neuron's state that an input of 1 causes in one step."""
        return 1

    def step(
        self,
        values: Values,
        x: Array,
        state: Array,
        outputs: Array,
        functions: Functions,
        perturbations: Perturbations | None = None,
    ) -> tuple[Array, Array, Array]:
        """Return the action, the next state and the next outputs."""
        if perturbations:
            return self._step_perturbed(values, x, state, functions, perturbations)
        state = self.advance(values, x, state, outputs, functions)
        outputs = self.outputs(values, state, functions)
        return self.act(values, outputs, functions), state, outputs

    def _step_perturbed(
        self, values: Values, x: Array, state: Array, functions: Functions, perturbations: Perturbations
    ) -> tuple[Array, Array, Array]:
        values = dict(values)
        for name, weight_overrides in perturbations.weights.items():
            values[name] = weight_overrides.apply_clamp(values[name])
        overrides = perturbations.neurons
        neuron_count = len(self.neurons)
        # Recompute the outputs, since those of the previous step may include a clamp that has just ended.
        outputs = overrides.apply_clamp(self.outputs(values, state, functions))
        next_state = self.advance(values, x, state, outputs, functions)
        neuron_states = overrides.apply_to_state(
            next_state[..., :neuron_count], state[..., :neuron_count], self.compute_input_gain(values, functions)
        )
        next_state = torch.cat([neuron_states, next_state[..., neuron_count:]], -1)
        next_outputs = overrides.apply_clamp(self.outputs(values, next_state, functions))
        return self.act(values, next_outputs, functions), next_state, next_outputs

    def decode_genes(self, genes: Tensor) -> Tensor:
        return self.centre_derived + self.radius_derived * genes.clamp(-1, 1)

    def values(self, genes: Tensor | None = None) -> Values:
        """Decode genes into the parameter tables, such as "tau", "bias" and "weight".

        Args:
            genes: One genome, or an array of shape (individuals, genome_size). If None, the circuit's current genes.

        Returns:
            The tables, by name. A matrix is indexed by [source, target].
        """
        return self._build_tables(self.decode_genes(self.genes if genes is None else genes))

    def _build_tables(self, parameters: Tensor) -> Values:
        constants = self.constants_derived.expand(*parameters.shape[:-1], -1)
        parameters_and_constants = torch.cat([parameters, constants], -1)
        return {name: gather_table(parameters_and_constants, table) for name, table in self.wiring.tables.items()}

    def forward(self, x: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        values = self.values()
        if state is None:
            state = x.new_zeros(*x.shape[:-1], self.state_size)
        outputs = self.outputs(values, state, BATCH_INVARIANT_FUNCTIONS)
        action, next_state, _ = self.step(values, x, state, outputs, BATCH_INVARIANT_FUNCTIONS)
        return action, next_state

    def sample_initial_state(self, seeds: np.ndarray) -> np.ndarray:
        return np.zeros((len(seeds), self.state_size), np.float32)

    def build_policy(self, parameters: Tensor, initial_state: Tensor, traced: bool = False) -> Policy:
        """Return a policy whose memory is (state, outputs)."""
        values = self._build_tables(parameters)
        functions = TORCH_FUNCTIONS if traced else BATCH_INVARIANT_FUNCTIONS

        def step(x: Tensor, memory: Sequence[Tensor], perturbations: Perturbations | None) -> tuple[Tensor, Any]:
            state, outputs = memory
            action, next_state, next_outputs = self.step(values, x, state, outputs, functions, perturbations)
            return action, (next_state, next_outputs)

        def read_neurons(memory: Sequence[Tensor]) -> Tensor:
            state, outputs = memory
            return torch.cat([outputs, state[..., : len(self.neurons)]], -1)

        initial_state = initial_state.expand(len(parameters), -1, -1)
        initial_outputs = self.outputs(values, initial_state, functions)
        return Policy((initial_state, initial_outputs), step, read_neurons, read_state=itemgetter(0))

    def build_dynamical_system(self) -> DynamicalSystem:
        values = self.values()
        neuron_count = len(self.neurons)
        input_gain = self.genes.new_ones(self.state_size)
        input_gain[:neuron_count] = self.compute_input_gain(values, TORCH_FUNCTIONS)
        operating_point = self.genes.new_zeros(self.state_size)
        operating_point[:neuron_count] = self.compute_operating_point(values)

        def compute_outputs(state: Tensor) -> Tensor:
            return self.outputs(values, state, TORCH_FUNCTIONS)

        def step(x: Tensor, state: Tensor, overrides: Overrides) -> Tensor:
            return self.advance(values, x, state, overrides.apply_clamp(compute_outputs(state)), TORCH_FUNCTIONS)

        return DynamicalSystem(step, compute_outputs, input_gain, operating_point, self.time_step)

    def get_element_groups(self) -> dict[str, list[str]]:
        connection_names = map(ARROW.join, self.wiring.get_connections())
        return super().get_element_groups() | {name: [name] for name in connection_names}

    def get_group_name(self, neuron: str) -> str:
        return neuron.removesuffix("_L").removesuffix("_R")

    def build_perturbations(self, get_overrides: OverrideLookup, include_connections: bool) -> Perturbations:
        weight_overrides = {}
        for name, table in self.wiring.tables.items():
            if table.sources and include_connections:
                connection_names = [[source + ARROW + target for target in table.targets] for source in table.sources]
                weight_overrides[name] = get_overrides(connection_names)
        return Perturbations(get_overrides(self.neurons), weight_overrides)

    def get_diagram_rows(self) -> list[Sequence[str]]:
        """Return the rows of sensors, neurons and motors in the circuit diagram, top to bottom and left to right."""
        return [self.ports.sensors, self.neurons, self.ports.motors]

    def connect(self, source: str, target: str, weight: float) -> None:
        """Set the weight of a connection, and of every connection that shares its gene, such as its mirror image.

        Args:
            source: The name of a sensor or a neuron.
            target: The name of a neuron or a motor.
            weight: The new weight.

        Raises:
            InputError: If the circuit has no such connection, or `weight` is outside its range.
        """
        valid_sources = dict.fromkeys(name for table in self.wiring.tables.values() for name in table.sources)
        check_name(source, list(valid_sources), "source")
        connections = self.wiring.get_connections()
        valid_targets = [other_target for other_source, other_target in connections if other_source == source]
        check_name(target, valid_targets, f"target of {source}")
        for table_name, index in connections[source, target]:
            self.set_table_entries(table_name, index, weight)

    def set_neuron(self, neuron: str, **values: float) -> None:
        """Set parameters of a neuron, and of every neuron that shares their genes.

        Args:
            neuron: The neuron's name.
            **values: The new values by table name, such as `tau=1, bias=-4`.

        Raises:
            InputError: If `neuron` or a table name is unknown, or a value is outside its range.
        """
        check_name(neuron, self.neurons, "neuron")
        tables = self.wiring.tables
        valid_names = [name for name, table in tables.items() if neuron in table.targets and not table.sources]
        for name, value in values.items():
            check_name(name, valid_names, "parameter")
            self.set_table_entries(name, tables[name].targets.index(neuron), value)

    @torch.no_grad()
    def set_table_entries(self, table_name: str, index: Any, value: float | Sequence[float] | np.ndarray) -> None:
        """Set the genes so that `self.values()[table_name][index]` equals `value`. `index` is any NumPy index."""
        table = self.wiring.tables[table_name]
        sign = 1 if table.signs is None else table.signs[index]
        gene_indices, values = np.broadcast_arrays(np.atleast_1d(table.gene_indices[index]), np.multiply(sign, value))
        limits = np.array([*self.wiring.limits, *((constant, constant) for constant in CONSTANTS)])
        low, high = np.moveaxis(limits[gene_indices], -1, 0)
        is_invalid = ~((low <= values) & (values <= high))
        if is_invalid.any():
            raise InputError(
                f"this {table_name} must be from {low[is_invalid][0]:g} to {high[is_invalid][0]:g}, "
                f"not {values[is_invalid][0]:g}"
            )
        has_gene = gene_indices >= 0  # a negative index denotes a constant
        genes = (2 * values - high - low)[has_gene] / (high - low)[has_gene]
        self.genes[gene_indices[has_gene]] = torch.from_numpy(genes).to(self.genes)
