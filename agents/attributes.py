"""Inspection and copying of everything that a torch module holds, registered or not."""

import copy
from collections.abc import Container, Iterator
from types import CellType, FunctionType
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils import _pytree as pytree

from ..envs.checks import InputError

TORCH_INTERNALS = frozenset(vars(nn.Module()))
TORCH_REGISTRIES = ("_parameters", "_buffers", "_modules")


class Attribute(NamedTuple):
    """A parameter, buffer or plain attribute of a submodule, with its value when it was listed."""

    path: str  # relative to the root module, such as "cell.threshold"
    namespace: dict[str, Any]  # the dict that holds it
    name: str
    value: Any


def list_attributes(module: nn.Module) -> Iterator[Attribute]:
    """Yield the parameters, buffers and plain attributes of `module` and its submodules."""
    for prefix, submodule in module.named_modules():
        for namespace in (submodule._parameters, submodule._buffers, vars(submodule)):
            for name, value in list(namespace.items()):
                if name not in TORCH_INTERNALS:
                    yield Attribute(f"{prefix}.{name}".removeprefix("."), namespace, name, value)


def list_leaves(module: nn.Module) -> Iterator[tuple[str, Any]]:
    """Yield (path, value) for every attribute, with lists, tuples and dicts expanded into their items."""
    for attribute in list_attributes(module):
        if not isinstance(attribute.value, Container) or isinstance(attribute.value, Tensor | str):
            yield attribute.path, attribute.value  # as most are; pytree is slow to find that out
            continue
        for key_path, leaf in pytree.tree_leaves_with_path(attribute.value):
            yield attribute.path + pytree.keystr(key_path), leaf


def is_dense_tensor(value: Any) -> bool:
    return isinstance(value, Tensor) and not nn.parameter.is_lazy(value) and value.layout == torch.strided


def copy_module[AnyModule: nn.Module](module: AnyModule) -> AnyModule:
    """Return a deep copy of `module` in which views and closures refer to the copy's own parameters.

    `copy.deepcopy` alone gives each parameter a separate storage, shares closures with the original, and raises for a
    stored activation that has a gradient.
    """
    memo: dict[int, Any] = {}
    for _, tensor in list_leaves(module):
        if is_dense_tensor(tensor) and id(tensor) not in memo and type(tensor) in (Tensor, nn.Parameter):
            data = copy.deepcopy(tensor.detach(), memo)
            memo[id(tensor)] = nn.Parameter(data, tensor.requires_grad) if isinstance(tensor, nn.Parameter) else data
    try:
        duplicate = copy.deepcopy(module, memo)
    except (RuntimeError, TypeError) as error:
        raise InputError(f"{type(module).__name__} must support copy.deepcopy: {error}") from error
    for submodule in duplicate.modules():
        _rebind_closures(vars(submodule), memo)
    return duplicate


def _rebind_closures(namespace: dict[str, Any], memo: dict[int, Any]) -> None:
    """Replace each function in `namespace` by one whose closure holds the copies that `memo` lists."""

    def rebind_cell(cell: CellType) -> CellType:
        is_copied = cell != CellType() and id(cell.cell_contents) in memo  # an empty cell has no contents
        return CellType(memo[id(cell.cell_contents)]) if is_copied else cell

    def rebind(function: FunctionType) -> FunctionType:
        if not function.__closure__:
            return function
        cells = tuple(map(rebind_cell, function.__closure__))
        return FunctionType(
            function.__code__, function.__globals__, None, function.__defaults__, cells, function.__kwdefaults__
        )

    for name, value in list(namespace.items()):
        may_hold_functions = isinstance(value, FunctionType | list | tuple | dict) and name not in TORCH_REGISTRIES
        if may_hold_functions and value and pytree.tree_any_only(FunctionType, bool, value):
            namespace[name] = pytree.tree_map_only(FunctionType, rebind, value)


def copy_value(value: Any) -> Any:
    """Copy the containers, arrays and tensors in `value`. Parameters and other objects are shared."""

    def copy_leaf(leaf: Any) -> Any:
        if isinstance(leaf, Tensor) and not isinstance(leaf, nn.Parameter):
            return leaf.detach().clone()
        return leaf.copy() if isinstance(leaf, np.ndarray) else leaf

    return pytree.tree_map(copy_leaf, value)


def are_equal(first: Any, second: Any) -> bool:
    """Compare two nested values. NaN equals NaN; objects other than arrays, numbers and text compare by identity."""
    first_leaves, first_structure = pytree.tree_flatten(first)
    second_leaves, second_structure = pytree.tree_flatten(second)
    return first_structure == second_structure and all(map(_are_equal_leaves, first_leaves, second_leaves, strict=True))


def _are_equal_leaves(first: Any, second: Any) -> bool:
    if first is second:
        return True
    if isinstance(first, Tensor) and isinstance(second, Tensor):
        first, second = first.to_dense(), second.to_dense()
    elif not all(isinstance(value, np.ndarray | np.generic | int | float | str) for value in (first, second)):
        return False
    return np.shape(first) == np.shape(second) and bool(np.all(np.asarray(_compare_elements(first, second))))


def _compare_elements(first: Any, second: Any) -> Any:
    matches = (first == second) | ((first != first) & (second != second))
    return matches.cpu() if isinstance(matches, Tensor) else matches
