"""A controller's policy on lanes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils import _pytree as pytree

from ...envs.lanes import if_any, where
from ...envs.lanes.control_flow import broadcast_index
from ...envs.lanes.values import convert
from ..controller import Controller
from ..intervention_schedule import InterventionSchedule
from ..randomness import use_seed
from .layers import UntraceableError
from .tracer import Tracer


class LanePolicy:
    """One episode's controller. Its memory is a flat list of lanes."""

    def __init__(self, controller: Controller, parameters: Sequence[Any], initial_state: Sequence[Any]) -> None:
        self.controller = controller
        self.tracer = Tracer()
        tensors = self.tracer.create_tensor([parameters]), self.tracer.create_tensor([initial_state])
        self.policy = self.tracer.run(controller.build_policy, *tensors, True)
        self._template = get_memory_template(controller)
        # A module's first state is None, and so its first step is separate code.
        self._has_separate_first_step = _get_signature(self._template) != _get_signature(self.policy.memory)
        if self._has_separate_first_step:
            self.memory: list[Any] = [0.0] * sum(tensor.numel() for tensor in _get_tensors(self._template))
        else:
            self.memory = self._flatten(self.policy.memory)
        self.first_neurons = self._flatten(self.tracer.run(self.policy.read_neurons, self.policy.memory))

    def _flatten(self, tensors: Any) -> list[Any]:
        return [lane for tensor in _get_tensors(tensors) for lane in self.tracer.read_lanes(tensor).flat]

    def _unflatten(self, memory: list[Any]) -> Any:
        remaining = iter(memory)

        def create_tensor(template: Tensor) -> Tensor:
            return self.tracer.create_tensor([next(remaining) for _ in range(template.numel())], template)

        return pytree.tree_map_only(Tensor, create_tensor, self._template)

    def read_neurons(self, memory: list[Any]) -> list[Any]:
        return self._flatten(self.tracer.run(self.policy.read_neurons, self._unflatten(memory)))

    def read_state(self, memory: list[Any]) -> list[Any]:
        return self._flatten(self.tracer.run(self.policy.read_state, self._unflatten(memory)))

    def intervene(self, schedule: InterventionSchedule, index: str, *lanes: Sequence[Any]) -> tuple[list[Any], Any]:
        """As `InterventionSchedule.apply`, with its last four tensors as flat lists."""
        step = self.tracer.create_tensor([convert(broadcast_index(index))])
        timing, tape, x, previous = (self.tracer.create_tensor([values]) for values in lanes)
        arguments = step, timing.view(1, -1, 3), tape, x[None], previous[None]
        observation, perturbations = self.tracer.run(schedule.apply, self.controller, *arguments)
        return self._flatten(observation), perturbations

    def step(
        self, is_first: Any, observation: list[Any], memory: list[Any], perturbations: Any = None
    ) -> tuple[list[Any], list[Any]]:
        """Return the outputs and the next memory. The condition `is_first` must be the same in all lanes."""

        def run(nested_memory: Any) -> tuple[list[Any], list[Any]]:
            x = self.tracer.create_tensor([[observation]])
            outputs, next_memory = self.tracer.run(self.policy.step, x, nested_memory, perturbations)
            # An integer too large for a lane fails the episode, where it would otherwise be silently rounded.
            checked = [where(self.tracer.has_overflowed, math.nan, output) for output in self._flatten(outputs)]
            return checked, self._flatten(next_memory)

        if not self._has_separate_first_step:
            return run(self._unflatten(memory))
        no_outputs = [0.0] * self.controller.ports.output_count
        later = if_any(~is_first, lambda _: run(self._unflatten(memory)), (no_outputs, self.memory))
        return if_any(is_first, lambda _: run(self.policy.memory), later)


def _get_tensors(tree: Any) -> list[Tensor]:
    return [leaf for leaf in pytree.tree_leaves(tree) if isinstance(leaf, Tensor)]


def _get_signature(memory: Any) -> Any:
    """Return all of `memory` but the values of its tensors."""
    leaves, structure = pytree.tree_flatten(memory)
    return structure, [(leaf.shape, leaf.dtype) if isinstance(leaf, Tensor) else leaf for leaf in leaves]


@torch.no_grad()
def get_memory_template(controller: Controller) -> Any:
    """Return a memory with the structure, shapes and dtypes that it has from the second step on."""
    initial_state = torch.from_numpy(controller.sample_initial_state(np.zeros(1)))
    parameters = controller.decode_genes(torch.full((1, controller.genome_size), 0.1))
    policy = controller.build_policy(parameters, initial_state, traced=True)
    x = torch.zeros(1, 1, controller.ports.input_count)
    with use_seed(0):
        second = policy.step(x, policy.memory, None)[1]
        signature = _get_signature(second)
        third = policy.step(x, pytree.tree_map_only(Tensor, torch.clone, second), None)[1]
    is_plain = all(isinstance(leaf, Tensor | int | float | str | None) for leaf in pytree.tree_leaves(second))
    if not is_plain or signature != _get_signature(third):
        raise UntraceableError("its state changes shape or dtype from step to step, or holds more than tensors")
    return second
