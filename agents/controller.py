"""The interface through which evolution, evaluation and analysis use a controller."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector

from ..envs.checks import InputError
from .attributes import are_equal
from .genome import attach_ranges, check_ranges, collect_ranges
from .ports import Ports

MAX_GENES = 1_000_000


class Overrides(NamedTuple):
    """The interventions that act on some sensors, neurons or connections in one step.

    The first axis of every tensor is the individual.
    """

    is_clamped: Tensor
    is_frozen: Tensor
    is_played_back: Tensor
    clamp_value: Tensor
    stimulus: Tensor
    playback_value: Tensor

    def apply_to_state(self, state: Tensor, previous_state: Tensor, input_gain: Tensor | float = 1) -> Tensor:
        """Apply stimulation, freezing and playback to `state`, the successor of `previous_state`.

        `input_gain` is the increase of the state that an input of 1 causes in one step.
        """
        stimulated_state = state + input_gain * self.stimulus
        state = torch.where(self.is_frozen, previous_state, stimulated_state)
        return torch.where(self.is_played_back, self.playback_value, state)

    def apply_clamp(self, outputs: Tensor) -> Tensor:
        """Return `outputs` with the clamped elements replaced by `clamp_value`."""
        return torch.where(self.is_clamped, self.clamp_value, outputs)


type OverrideLookup = Callable[[Any], Overrides]
"""Returns the overrides of an array of element names."""


class Perturbations(NamedTuple):
    """The overrides of one controller's neurons and connections."""

    neurons: Overrides
    weights: dict[str, Overrides] = {}  # by table name


class DynamicalSystem(NamedTuple):
    """A controller with fixed weights. States have shape (rows, state size), and start with the neurons' states."""

    step: Callable[[Tensor, Tensor, Overrides], Tensor]  # (observations, states, neuron overrides) -> next states
    compute_outputs: Callable[[Tensor], Tensor]  # states -> neuron outputs
    input_gain: Tensor  # the change of each state variable that an input of 1 causes in one step
    operating_point: Tensor  # the value of each state variable at which its output is most sensitive
    time_step: float | None = None  # None unless `step` integrates a differential equation


class Policy(NamedTuple):
    """The step function of a population. Tensors have shape (individuals, trials, ...), and a memory is a pytree."""

    memory: Any  # before the first step
    step: Callable[[Tensor, Any, Any], tuple[Tensor, Any]]  # (observations, memory, perturbations) -> (outputs, memory)
    read_neurons: Callable[[Any], Tensor]  # memory -> the neurons' outputs followed by their states, on the last axis
    read_state: Callable[[Any], Tensor]  # memory -> all `state_size` values from which `build_policy` can continue


@contextmanager
def use_deterministic_torch() -> Iterator[None]:
    """Run torch in float32 on one CPU thread.

    Its rounding depends on the thread count, and more threads only slow down tensors this small.
    """
    previous_thread_count = torch.get_num_threads()
    previous_dtype = torch.get_default_dtype()
    torch.set_num_threads(1)
    torch.set_default_dtype(torch.float32)
    try:
        with nullcontext() if torch.get_default_device().type == "cpu" else torch.device("cpu"):
            yield
    finally:
        torch.set_num_threads(previous_thread_count)
        torch.set_default_dtype(previous_dtype)


def to_numpy(tensor: Tensor) -> np.ndarray:
    if tensor.dtype == torch.bfloat16:  # NumPy has no such dtype
        tensor = tensor.float()
    return tensor.numpy(force=True)


def check_genomes(genomes: Any, genome_size: int) -> np.ndarray:
    """Return `genomes`, an array-like of one or several genomes, as a float32 array of shape (N, genome_size)."""
    try:
        with np.errstate(over="ignore"):
            array = np.array(to_numpy(genomes) if torch.is_tensor(genomes) else genomes, np.float32, ndmin=2)
    except (TypeError, ValueError) as error:
        raise InputError(f"genomes must be an array of numbers: {error}") from error
    if array.ndim != 2 or array.shape[1] != genome_size or not len(array):
        raise InputError(f"this controller's genomes have shape (N, {genome_size}) with N > 0, not {array.shape}")
    return array


class Controller(nn.Module, ABC):
    """A torch module, `forward(x, state=None) -> (y, state)`, whose flattened parameters are a genome."""

    symmetric: ClassVar[bool] = False  # whether its left and right halves are mirror images
    neurons: tuple[str, ...] = ()  # names
    recurrent = True
    parameter_scale = 1.0  # parameter / gene

    def __init__(self, name: str, ports: Ports, arguments: dict[str, Any]) -> None:
        super().__init__()
        self.name = name
        self.ports = ports
        self.arguments = arguments

    def gene_parameters(self) -> Iterator[nn.Parameter]:
        """Yield the parameters that evolve, in the order of the genome."""
        return self.parameters()

    @property
    def genome_size(self) -> int:
        return sum(parameter.numel() for parameter in self.gene_parameters())

    @property
    def state_size(self) -> int:
        """The number of state variables. The neurons' states come first."""
        return len(self.neurons)

    @property
    def input_names(self) -> tuple[str, ...]:
        """The sensor names of all the agents that it controls."""
        return self.ports.sensors

    @property
    def weights(self) -> Tensor:
        """The parameters that evolve, as one vector."""
        return parameters_to_vector([parameter.contiguous() for parameter in self.gene_parameters()]).detach()

    @property
    def genome(self) -> np.ndarray:
        genes = np.asarray(to_numpy(self.weights.double()) / self.parameter_scale, np.float32)
        return attach_ranges(genes, (self.get_gene_ranges(),))

    def get_gene_ranges(self) -> np.ndarray:
        """Return the values that genes of -1 and 1 decode to, with shape (2, genes)."""
        bounds = torch.tensor([[-1], [1]], dtype=torch.float64, device=next(self.gene_parameters()).device)
        return to_numpy(self.decode_genes(bounds.expand(2, self.genome_size)))

    def check_gene_ranges(self, genomes: Any) -> None:
        """Raise InputError if any of `genomes` came from a controller whose genes have other ranges."""
        if recorded_ranges := collect_ranges(genomes):
            expected = self.get_gene_ranges()
            for ranges in recorded_ranges:
                check_ranges(ranges, expected, self.name)

    def clip_genes(self, genes: np.ndarray) -> np.ndarray:
        """Clip each gene to ±max(1, |its current value|), so that the controller's current genome is never clipped."""
        if np.abs(genes).max() <= 1:  # fast path: reading `self.genome` would slow down a search
            return genes
        limits = np.fmax(1, np.abs(self.genome))
        return np.asarray(genes.clip(-limits, limits))

    def load_genome(self, genome: Any) -> None:
        """Set the weights from `genome`, after clipping it with `clip_genes`."""
        genomes = check_genomes(genome, self.genome_size)
        self.check_gene_ranges(genome)
        if len(genomes) != 1 or not np.isfinite(genomes).all():
            raise InputError("genome must be a single genome of finite numbers")
        self.load_weights(torch.from_numpy(self.clip_genes(genomes[0]) * self.parameter_scale))

    def zero_weights(self) -> None:
        """Set every weight to 0, so that `clip_genes` clips to [-1, 1]."""
        self.load_weights(torch.zeros(self.genome_size))

    @torch.no_grad()
    def load_weights(self, weights: Tensor) -> None:
        parameters = list(self.gene_parameters())
        chunks = weights.split([parameter.numel() for parameter in parameters])
        for parameter, chunk in zip(parameters, chunks, strict=True):
            parameter.copy_(chunk.view_as(parameter))

    def get_constants(self) -> dict[str, Tensor | np.ndarray]:
        """Return, by path, the arrays that are not genes and are not derived from the controller's arguments."""
        return dict(self._get_stored_buffers())

    def _get_stored_buffers(self) -> dict[str, Tensor]:
        return {path: buffer for path, buffer in self.named_buffers() if not path.endswith("_derived")}

    def export_constants(self) -> dict[str, np.ndarray]:
        return {
            path: to_numpy(constant) if isinstance(constant, Tensor) else constant
            for path, constant in self.get_constants().items()
        }

    @torch.no_grad()
    def load_constants(self, stored_constants: dict[str, Any]) -> None:
        """Overwrite the constants with `stored_constants`, a result of `export_constants`."""
        required_paths = self._get_stored_buffers().keys()  # files before format 3 hold no other constants
        for path, constant in self.get_constants().items():
            if path not in stored_constants and path not in required_paths:
                continue
            if path not in stored_constants or np.shape(stored_constants[path]) != constant.shape:
                raise InputError(
                    f"{self.name} has changed: it now has a buffer {path} of shape {tuple(constant.shape)}"
                )
            values: Any = np.array(stored_constants[path])
            if isinstance(constant, Tensor):
                values = torch.from_numpy(values).to(constant)
            if not are_equal(constant, values):  # an expanded tensor cannot be written to
                constant[...] = values

    def reset_scratch(self) -> None:
        """Undo what earlier calls have written to the controller's attributes."""

    def load_weights_and_constants(self, weights: Tensor, constants: dict[str, Any]) -> None:
        """Convert the controller to the dtype of `weights`, and load `weights` and `constants`."""
        if weights.dtype != self.weights.dtype:
            self.to(weights.dtype)
        self.load_constants(constants)
        self.load_weights(weights)

    def decode_genes(self, genes: Tensor) -> Tensor:
        """Return the parameter value of each gene in `genes`, which has shape (..., genome_size)."""
        return genes * self.parameter_scale

    def sample_initial_state(self, seeds: np.ndarray) -> np.ndarray:
        """Return the values of the initial memory that the trials' `seeds` determine, with shape (trials, values)."""
        return np.empty((len(seeds), 0), np.float32)

    @abstractmethod
    def build_policy(self, parameters: Tensor, initial_state: Tensor, traced: bool = False) -> Policy:
        """Return the policy of a population.

        Args:
            parameters: Decoded genomes, with shape (individuals, genome_size).
            initial_state: A result of `sample_initial_state`, or else of an earlier policy's `read_state`.
            traced: Whether the tensors are placeholders for lanes. There is then one individual in one trial.
        """

    def build_dynamical_system(self) -> DynamicalSystem:
        """Return the controller, with its current weights, as a dynamical system."""
        raise InputError(f"{self.name} consists of several controllers; select one with member(NAME)")

    def get_element_groups(self) -> dict[str, list[str]]:
        """Return the elements that each name in an intervention denotes.

        A name is a sensor, a modality, a neuron, or a neuron group, such as A for the mirrored pair A_L and A_R.
        """
        groups: dict[str, list[str]] = {}
        for sensor, modality in zip(self.ports.sensors, self.ports.modalities, strict=True):
            groups.setdefault(modality, []).append(sensor)
        for neuron in self.neurons:
            groups.setdefault(self.get_group_name(neuron), []).append(neuron)
        return groups | {name: [name] for name in (*self.ports.sensors, *self.neurons)}

    def get_group_name(self, neuron: str) -> str:
        """Return the name of the group of neurons with which `neuron` can be lesioned together."""
        return neuron

    def build_perturbations(self, get_overrides: OverrideLookup, include_connections: bool) -> Any:
        """Return the third argument of `Policy.step`. Connections are overridden only if `include_connections`."""
        return Perturbations(get_overrides(self.neurons))
