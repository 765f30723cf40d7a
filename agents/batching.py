"""Policies that run a user's module for a population: in a loop of calls, or in one call under `torch.func.vmap`."""

import warnings
from collections.abc import Callable, Sequence
from enum import Enum, auto
from itertools import product
from operator import itemgetter
from typing import Any

import torch
from torch import Tensor
from torch.func import vmap
from torch.utils import _pytree as pytree

from .controller import Overrides, Perturbations, Policy
from .state_layout import StateLayout

type Forward = Callable[[Tensor, Any], tuple[Tensor, Any]]
"""One individual's step: from (observations, state) to (outputs, state). A feed-forward module's state is None."""
type Memory = tuple[Any, ...]
"""(state,), or () where there is no state: vmap cannot carry None."""


class Batching(Enum):
    """What one call of the module computes."""

    EPISODE = auto()  # one trial of one individual; correct for any module
    INDIVIDUAL = auto()  # all trials of one individual
    POPULATION = auto()  # all trials of all individuals


def _run_step(
    forward: Forward, layout: StateLayout, x: Tensor, memory: Memory, overrides: tuple[Overrides, ...]
) -> tuple[Tensor, Memory]:
    """Run one individual for one step, under the intervention in `overrides` if there is one."""
    state = memory[0] if memory else None
    if not overrides:
        outputs, next_state = forward(x, state)
        return outputs.float(), () if next_state is None else (next_state,)
    (neuron_overrides,) = overrides
    previous = layout.get_neurons(state, len(x), x.dtype) if memory else None
    if previous is not None:
        state = layout.replace_neurons(state, neuron_overrides.apply_clamp(previous))
    outputs, next_state = forward(x, state)
    current = layout.get_neurons(next_state, len(x), x.dtype)
    current = neuron_overrides.apply_to_state(current, current if previous is None else previous)
    current = neuron_overrides.apply_clamp(current)
    return outputs.float(), (layout.replace_neurons(next_state, current),)


def _get_overrides(perturbations: Perturbations | None, layout: StateLayout) -> tuple[Overrides, ...]:
    return (perturbations.neurons,) if perturbations and layout.names else ()


def _create_policy(memory: Any, step: Callable[..., tuple[Tensor, Any]], read_state: Callable[[Any], Tensor]) -> Policy:
    def read_neurons(memory: Any) -> Tensor:
        neurons = read_state(memory)
        return torch.cat([neurons, neurons], -1)  # in a user's module, a neuron's output is its state

    return Policy(memory, step, read_neurons, read_state)


def build_loop_policy(
    individuals: Sequence[Forward], layout: StateLayout, dtype: torch.dtype, trial_count: int, batch_size: int
) -> Policy:
    """Return a policy that calls each of `individuals` on batches of `batch_size` trials, converted to `dtype`."""
    batches = [slice(start, start + batch_size) for start in range(0, trial_count, batch_size)]
    calls = list(product(range(len(individuals)), batches))
    shape = (len(individuals), trial_count)

    def step(x: Tensor, memories: Sequence[Memory], perturbations: Perturbations | None) -> tuple[Tensor, Any]:
        x = x.to(dtype)
        all_overrides = _get_overrides(perturbations, layout)
        outputs = []
        next_memories = []
        for (index, batch), memory in zip(calls, memories, strict=True):
            overrides = all_overrides and pytree.tree_map(itemgetter(index), all_overrides)
            output, next_memory = _run_step(individuals[index], layout, x[index, batch], memory, overrides)
            outputs.append(output)
            next_memories.append(next_memory)
        return torch.cat(outputs).unflatten(0, shape), tuple(next_memories)

    def read_state(memories: Sequence[Memory]) -> Tensor:
        if not memories[0]:
            return torch.zeros(*shape, len(layout.names))
        rows = [layout.get_neurons(state, batch_size) for (state,) in memories]
        return torch.cat(rows).reshape(*shape, len(layout.names))

    return _create_policy(((),) * len(calls), step, read_state)


def build_vmap_policy(
    bind_weights: Callable[[Tensor], Forward], parameters: Tensor, layout: StateLayout, trial_count: int
) -> Policy:
    """Return a policy that maps over the rows of `parameters`. `bind_weights` gives the step of one such row."""
    mapped_step = vmap(lambda weights, *arguments: _run_step(bind_weights(weights), layout, *arguments))

    def step(x: Tensor, memory: Memory, perturbations: Perturbations | None) -> tuple[Tensor, Any]:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # that an operator has no batching rule
            return mapped_step(parameters, x.to(parameters.dtype), memory, _get_overrides(perturbations, layout))

    def read_state(memory: Memory) -> Tensor:
        if not (memory and layout.names):
            return torch.zeros(len(parameters), trial_count, len(layout.names))
        neurons: Tensor = vmap(layout.get_neurons)(memory[0], row_count=trial_count)
        return neurons

    return _create_policy((), step, read_state)
