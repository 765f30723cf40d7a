"""A user's torch module as a controller."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import vmap
from torch.utils import _pytree as pytree

from ..envs.checks import InputError, check_name, check_number
from ..envs.core.import_utils import get_parameters
from .attributes import copy_module, is_dense_tensor, list_attributes, list_leaves
from .batching import Batching, Forward, build_loop_policy, build_vmap_policy
from .controller import MAX_GENES, Controller, DynamicalSystem, Overrides, Policy
from .ports import Ports
from .randomness import disable_distribution_checks, use_seed
from .scratch import AttributeSnapshot, ScratchValues, restore_scratch
from .state_layout import StateLayout

WEIGHT_LIMIT = 4.0
FROZEN_PARAMETERS = "frozen_parameters"
CLIP_LOGITS = "clip_logits"
# Controller arguments that `ModuleController` reads. The module gets one only if its constructor declares it.
WRAPPER_ARGUMENTS = ("weight_limit", FROZEN_PARAMETERS, CLIP_LOGITS)


def declares_argument(module_class: type, argument: str) -> bool:
    return argument in get_parameters(module_class)


def instantiate_module(
    name: str, module_class: type[nn.Module], ports: Ports, arguments: dict[str, Any], seed: int
) -> nn.Module:
    module_arguments = {
        key: value
        for key, value in arguments.items()
        if key not in WRAPPER_ARGUMENTS or declares_argument(module_class, key)
    }
    try:
        with use_seed(seed):  # random constants must be the same in every process
            return module_class(len(ports.sensors), len(ports.motors), **module_arguments)
    except TypeError as error:
        raise InputError(f"{name} must accept (sensor_count, motor_count, **controller_args): {error}") from error


def find_frozen_parameters(module: nn.Module) -> list[str]:
    """Return the names of the parameters with `requires_grad=False`. If all are frozen, return an empty list."""
    parameters = dict(module.named_parameters())
    frozen = [name for name, parameter in parameters.items() if not parameter.requires_grad]
    return frozen if len(frozen) < len(parameters) else []


def _get_state_parameter(module: nn.Module) -> inspect.Parameter | None:
    """Return the second parameter of `module.forward`, if it could be a state."""
    parameters = list(get_parameters(module.forward).values())
    if len(parameters) < 2:
        return None
    candidate = parameters[1]
    is_positional = candidate.kind not in (candidate.KEYWORD_ONLY, candidate.VAR_KEYWORD)
    return candidate if is_positional and not isinstance(candidate.default, bool) else None


def _is_pair(result: Any) -> bool:
    return isinstance(result, tuple | list) and len(result) == 2


class ModuleController(Controller):
    """Wraps a copy of a module whose `forward(x)` returns y, or whose `forward(x, state)` returns (y, state).

    Both x and y have a batch dimension first, and the first state is None. Continuous outputs are clipped to [-1, 1].
    Parameters that are not frozen evolve within ±`weight_limit`. `seed` initialises lazy layers.
    """

    def __init__(self, name: str, ports: Ports, arguments: dict[str, Any], module: nn.Module, seed: int = 0) -> None:
        super().__init__(name, ports, arguments)
        self.module = copy_module(module).eval()
        self.batching = Batching.EPISODE  # until validation has shown that a faster mode gives the same results
        self.scratch: ScratchValues = {}
        options = {key: value for key, value in arguments.items() if not declares_argument(type(module), key)}
        weight_limit = options.get("weight_limit", WEIGHT_LIMIT)
        self.parameter_scale = check_number("weight_limit", weight_limit, 1e-3, 1e6, float)
        self._clips_outputs = bool(ports.action_shape or options.get(CLIP_LOGITS))
        self._frozen_names = self._check_frozen_names(options.get(FROZEN_PARAMETERS, find_frozen_parameters(module)))
        self._inspect_forward(seed)
        if not 0 < self.genome_size <= MAX_GENES:
            raise InputError(f"{name} must have from 1 to {MAX_GENES:,} parameters, not {self.genome_size:,}")
        self.layout = StateLayout(self._probe_state(row_count=2), self._probe_state(row_count=3))
        self.neurons = self.layout.names
        self.reset_scratch()

    def reset_scratch(self) -> None:
        restore_scratch(self.module, self.scratch)

    def _check_frozen_names(self, names: Any) -> frozenset[str]:
        names = names.split() if isinstance(names, str) else names
        if not isinstance(names, list | tuple):
            raise InputError(f"{FROZEN_PARAMETERS} must be a list of parameter names, not {names!r}")
        for name in names:
            check_name(name, list(dict(self.module.named_parameters())), f"parameter of {self.name}")
        return frozenset(names)

    def _inspect_forward(self, seed: int) -> None:
        """Call the module twice, to find whether it is recurrent and which attributes it modifies."""
        snapshot = AttributeSnapshot(self.module)
        parameter = _get_state_parameter(self.module)
        # An optional second parameter, such as `mask=None`, is a state only if the module returns one.
        self._requires_state = bool(
            parameter and parameter.default is parameter.empty and parameter.kind != parameter.VAR_POSITIONAL
        )
        self.recurrent = self._requires_state or bool(parameter and parameter.name == "state")
        state = None
        for call_seed in (seed, 0):
            with self._open_probe(row_count=2, seed=call_seed) as x:
                result = self._call_module(x, state)
                if parameter and _is_pair(result):
                    self.recurrent = True
                _, state = self._unpack_result(x, result)
        self.scratch = snapshot.find_modified()

    def _probe_state(self, row_count: int) -> Any:
        """Return the module's state after a first step on a constant batch."""
        with self._open_probe(row_count, seed=0) as x:
            _, state = self._call_isolated(x, None)
        return state

    @contextmanager
    def _open_probe(self, row_count: int, seed: int) -> Iterator[Tensor]:
        """Yield a constant batch. Until exit, gradients are off, `seed` applies, and any error becomes InputError."""
        like = next(self.gene_parameters(), torch.zeros(()))
        x = torch.full((row_count, len(self.ports.sensors)), 0.5, dtype=like.dtype, device=like.device)
        try:
            with torch.no_grad(), use_seed(seed):
                yield x
        except InputError:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"{self.name} fails on a batch of shape {tuple(x.shape)}: {cause}") from error

    def _call(self, x: Tensor, state: Any) -> tuple[Tensor, Any]:
        return self._unpack_result(x, self._call_module(x, state))

    def _call_module(self, x: Tensor, state: Any) -> Any:
        with disable_distribution_checks():
            return self.module(x, state) if self._requires_state or state is not None else self.module(x)

    def _unpack_result(self, x: Tensor, result: Any) -> tuple[Tensor, Any]:
        """Validate the module's `result` for the batch `x`, and return the outputs and the next state."""
        if self.recurrent and not _is_pair(result):
            raise InputError(f"{self.name} takes a state, and so must return (y, state)")
        y, next_state = result if self.recurrent else (result, None)
        expected_shape = (len(x), len(self.ports.motors))
        if not torch.is_tensor(y) or y.shape != expected_shape:
            actual = f"shape {tuple(y.shape)}" if torch.is_tensor(y) else f"a {type(y).__name__}"
            raise InputError(f"{self.name} must return outputs of shape {expected_shape} for this batch, not {actual}")
        y = y if y.is_floating_point() else y.to(x.dtype)
        return (y.clamp(-1, 1) if self._clips_outputs else y), next_state

    def _call_isolated(self, x: Tensor, state: Any) -> tuple[Tensor, Any]:
        """As `forward` for a batch, but independent of all earlier calls."""
        self.reset_scratch()
        return self._call(x, state)

    def forward(self, x: Tensor, state: Any = None) -> tuple[Tensor, Any]:
        if self.recurrent and state is None:  # an episode starts
            self.reset_scratch()
        y, state = self._call(x if x.ndim > 1 else x[None], state)
        return (y if x.ndim > 1 else y[0]), state

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        self.scratch = pytree.tree_map_only(Tensor, lambda x: x if type(x) is nn.Parameter else fn(x), self.scratch)
        return super()._apply(fn, recurse)  # type: ignore[no-any-return, no-untyped-call]

    def named_gene_parameters(self) -> Iterator[tuple[str, nn.Parameter]]:
        return (pair for pair in self.module.named_parameters() if pair[0] not in self._frozen_names)

    def gene_parameters(self) -> Iterator[nn.Parameter]:
        return (parameter for _, parameter in self.named_gene_parameters())

    def get_constants(self) -> dict[str, Tensor | np.ndarray]:
        """Return buffers, frozen parameters, and tensors and arrays that are plain attributes."""
        gene_addresses = {parameter.untyped_storage().data_ptr() for parameter in self.gene_parameters()}
        constants: dict[str, Tensor | np.ndarray] = {}
        for path, leaf in list_leaves(self.module):
            if path.partition("[")[0] in self.scratch:
                continue
            is_constant_tensor = is_dense_tensor(leaf) and leaf.untyped_storage().data_ptr() not in gene_addresses
            if is_constant_tensor or (isinstance(leaf, np.ndarray) and leaf.dtype.kind in "biuf"):
                constants[f"module.{path}"] = leaf
        return constants

    def get_group_name(self, neuron: str) -> str:
        return neuron.rpartition("_")[0]

    def copy_with(self, weights: Tensor) -> ModuleController:
        """Return a copy with `weights`. They are written in place, and so reach every alias and view of a parameter."""
        individual = copy_module(self)
        individual.load_weights(weights)
        return individual

    def build_policy(self, parameters: Tensor, initial_state: Tensor, traced: bool = False) -> Policy:
        trial_count = initial_state.shape[-2]
        is_continued = initial_state.shape[-1] > 0
        batching = Batching.EPISODE if traced else self.batching
        dtype = next(self.gene_parameters()).dtype
        if batching is Batching.POPULATION:
            policy = build_vmap_policy(self._create_weight_binder(), parameters.to(dtype), self.layout, trial_count)
            if is_continued:
                restore_states = vmap(partial(self.layout.replace_neurons, self._create_complete_state(trial_count)))
                return policy._replace(memory=(restore_states(initial_state),))
            return policy
        individuals = [self.copy_with(weights)._call_isolated for weights in parameters]
        batch_size = trial_count if batching is Batching.INDIVIDUAL else 1
        policy = build_loop_policy(individuals, self.layout, dtype, trial_count, batch_size)
        if is_continued:
            template = self._create_complete_state(batch_size)
            batches = initial_state.flatten(0, -2).clone().split(batch_size)
            return policy._replace(memory=tuple((self.layout.replace_neurons(template, rows),) for rows in batches))
        return policy

    def _create_state_template(self, row_count: int) -> Any:
        """Return the module's state for `row_count` rows, after a first step without input."""
        with torch.no_grad(), use_seed(0):
            return self._call_isolated(self.weights.new_zeros(row_count, len(self.ports.sensors)), None)[1]

    def _create_complete_state(self, row_count: int) -> Any:
        """Return a state template. Raise InputError if it holds more than the neurons that replace its values."""
        template = self._create_state_template(row_count)
        if not self.layout.is_complete(template):
            raise InputError(f"{self.name} cannot continue from a saved state, as its state holds more than neurons")
        return template

    def _create_weight_binder(self) -> Callable[[Tensor], Forward]:
        """Return a function that substitutes weights for the genes of a private copy, since vmap cannot write in place.

        Unlike `torch.func.functional_call`, it also reaches a parameter that a list or a dict holds.
        """
        individual = copy_module(self)
        genes = list(individual.gene_parameters())
        gene_ids = [id(gene) for gene in genes]
        gene_attributes = []
        for attribute in list_attributes(individual.module):
            leaves, structure = pytree.tree_flatten(attribute.value)
            if any(id(leaf) in gene_ids for leaf in leaves):
                gene_attributes.append((attribute, leaves, structure))

        def bind_weights(weights: Tensor) -> Forward:
            chunks = weights.split([gene.numel() for gene in genes])
            values = {id(gene): chunk.reshape(gene.shape) for gene, chunk in zip(genes, chunks, strict=True)}
            for attribute, leaves, structure in gene_attributes:
                attribute.namespace[attribute.name] = structure.unflatten([values.get(id(x), x) for x in leaves])
            return individual._call_isolated

        return bind_weights

    def build_dynamical_system(self) -> DynamicalSystem:
        # Elements of the state that are not neurons keep the template's values.
        get_template = cache(self._create_state_template)

        def step_batch(x: Tensor, states: Tensor) -> Tensor:
            state = self.layout.replace_neurons(get_template(len(x)), states.clone())
            _, next_state = self._call_isolated(x.clone(), state)
            return self.layout.get_neurons(next_state, len(x), states.dtype)

        def step_rows(x: Tensor, states: Tensor) -> Tensor:
            return torch.cat(list(map(step_batch, x.split(1), states.split(1), strict=True)))

        def step(x: Tensor, states: Tensor, overrides: Overrides) -> Tensor:
            return (step_batch if are_rows_independent else step_rows)(x, overrides.apply_clamp(states))

        zeros = self.weights.new_zeros(len(self.neurons))
        with use_seed(0):
            samples = [torch.randn(8, size).to(zeros) for size in (len(self.ports.sensors), len(self.neurons))]
            are_rows_independent = torch.allclose(step_batch(*samples), step_rows(*samples), equal_nan=True)
        return DynamicalSystem(step, lambda states: states, zeros + 1, zeros)
