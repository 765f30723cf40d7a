"""Checks of a user's controller in eager torch: hidden state, genes without effect, and safe ways to batch it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils import _pytree as pytree

from ...envs.checks import InputError
from ..attributes import copy_module, list_leaves
from ..batching import Batching
from ..controller import Policy
from ..module_controller import ModuleController
from .reference import Episode, Reference, Transition, are_close, create_policy, flatten_tensors


def check_stateless(reference: Reference) -> None:
    """Raise InputError if a step depends on anything but the weights, the observation and the state."""
    controller = reference.controller
    scratch_paths = list(controller.scratch) if isinstance(controller, ModuleController) else []
    for episode in reference.episodes if scratch_paths else reference.sample_episodes():
        policy = create_policy(controller, episode.genes)
        for transition in reversed(episode.transitions):
            if not are_close(reference.replay(policy, transition), transition.result):
                location = f"in its attributes ({', '.join(scratch_paths)})" if scratch_paths else "outside its state"
                raise InputError(
                    f"{controller.name} keeps memory {location}, which all trials would share: "
                    "write forward(x, state), and return it as (y, state)"
                )


def describe_unused_parameters(reference: Reference) -> list[str]:
    """Return a warning for the parameters of a user's module that have no effect, and one for unregistered ones."""
    module = reference.controller
    if not isinstance(module, ModuleController):
        return []
    episodes = reference.sample_episodes()[::-1]
    ineffective_names = []
    start = 0
    for name, parameter in module.named_gene_parameters():
        genes = slice(start, start + parameter.numel())
        start = genes.stop
        if not any(_has_effect(reference, episode, genes) for episode in episodes):
            ineffective_names.append(name)
    warnings = []
    if ineffective_names:
        warnings.append(
            f"{module.name}: {', '.join(ineffective_names)} did not change its outputs or state, so evolution cannot "
            "use them: they are unused, or used only through a copy that was made before forward"
        )
    if unregistered_paths := _find_unregistered_parameters(module.module):
        warnings.append(
            f"{module.name}: {', '.join(unregistered_paths)} will not evolve, since torch has not registered them: "
            "use nn.ModuleList, nn.ModuleDict, nn.ParameterList or nn.ParameterDict"
        )
    return warnings


def _has_effect(reference: Reference, episode: Episode, genes: slice) -> bool:
    """Return whether new values for `genes` change any transition of `episode`."""
    perturbed = episode.genes.clone()
    perturbed[:, genes] = reference.sample_genes()[:, genes]
    policy = create_policy(reference.controller, perturbed)
    try:
        return any(
            not np.array_equal(reference.replay(policy, transition), transition.result, equal_nan=True)
            for transition in episode.transitions
        )
    except Exception:  # it rejects the new values, and so reads them
        return True


def _find_unregistered_parameters(module: nn.Module) -> list[str]:
    registered_ids = set(map(id, module.parameters()))
    paths = []
    for path, leaf in list_leaves(module):
        parameters = leaf.parameters() if isinstance(leaf, nn.Module) else [leaf]
        if any(isinstance(value, nn.Parameter) and id(value) not in registered_ids for value in parameters):
            paths.append(path)
    return paths


def choose_batching(reference: Reference, module: ModuleController) -> Batching:
    """Return the fastest mode in which `module` reproduces `reference`."""
    batching = Batching.EPISODE
    for candidate, is_valid in ((Batching.INDIVIDUAL, _are_rows_independent), (Batching.POPULATION, _is_vmap_exact)):
        batched = copy_module(module)
        batched.batching = candidate
        try:
            if not all(is_valid(reference, batched, episode) for episode in reference.sample_episodes()):
                break
        except Exception:  # for example, vmap has no rule for nn.LSTM, random numbers or branches on data
            break
        batching = candidate
    return batching


def _are_rows_independent(reference: Reference, batched: ModuleController, episode: Episode) -> bool:
    """Return whether each transition has its own result when it is the last row of a batch of three."""
    policy = batched.build_policy(batched.decode_genes(episode.genes), torch.empty(3, 0))
    batched_memory = policy.step(torch.zeros(1, 3, batched.ports.input_count), policy.memory, None)[1]
    pool = [transition for other in reference.episodes for transition in other.transitions[:3]]
    results = []
    for transition in episode.transitions:
        candidates = [other for other in pool if bool(other.step_index) == bool(transition.step_index)]
        neighbours = [candidates[index] for index in reference.generator.integers(len(candidates), size=2)]
        result = _run_as_last_row(reference, policy, [transition] * 3, batched_memory)
        mixed_result = _run_as_last_row(reference, policy, [*neighbours, transition], batched_memory)
        if not np.array_equal(mixed_result, result, equal_nan=True):
            return False
        results.append(result)
    return reference.is_stochastic or reference.matches(episode, results)  # a batch draws other random numbers


def _run_as_last_row(
    reference: Reference, policy: Policy, rows: Sequence[Transition], batched_memory: Any
) -> np.ndarray:
    """Run `rows` as one batch, and return the last one's result. `batched_memory` shows where the batch axes are."""

    def concatenate(template: Any, *leaves: Any) -> Any:
        if not isinstance(template, Tensor):
            return leaves[-1]
        axes = np.flatnonzero(np.not_equal(template.shape, leaves[-1].shape))
        return torch.cat(leaves, axes.item()) if axes.size else leaves[-1].clone()

    def take_last_row(leaf: Any, single_row: Any) -> Any:
        return leaf[tuple(slice(-size, None) for size in single_row.shape)] if isinstance(leaf, Tensor) else leaf

    memories = [row.memory for row in rows]
    memory = pytree.tree_map(concatenate, batched_memory, *memories) if rows[-1].step_index else policy.memory
    outputs, next_memory = reference.run_step(policy, torch.cat([row.observation for row in rows], 1), memory)
    return flatten_tensors((outputs[:, -1], pytree.tree_map(take_last_row, next_memory, rows[-1].next_memory)))


def _is_vmap_exact(reference: Reference, batched: ModuleController, episode: Episode) -> bool:
    """Return whether each transition has its own result as the second individual under vmap."""
    genes = torch.cat([reference.sample_genes(), episode.genes])
    policy = batched.build_policy(batched.decode_genes(genes), torch.empty(1, 0))
    results = []
    for transition in episode.transitions:
        (memory,) = pytree.tree_map(lambda leaf: torch.stack([leaf, leaf]), transition.memory)
        step_result = policy.step(transition.observation.repeat(2, 1, 1), memory, None)
        results.append(flatten_tensors(pytree.tree_map(lambda leaf: leaf[1], step_result)))
    return reference.matches(episode, results)
