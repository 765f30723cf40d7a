"""Operations on pytrees, the representation of states.

A pytree is a nested structure of named tuples, tuples, lists, dicts and object arrays, whose leaves are numbers or
lanes. None is a pytree without leaves.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

type _KeyPath = tuple[Any, ...]


def map_leaves(function: Callable[[Any], Any], tree: Any) -> Any:
    """Return a tree with the structure of `tree`, in which each leaf is replaced by `function(leaf)`."""
    if isinstance(tree, tuple | list):
        constructor = getattr(tree, "_make", type(tree))  # a named tuple has _make
        return constructor([map_leaves(function, child) for child in tree])
    if isinstance(tree, dict):
        return {key: map_leaves(function, child) for key, child in tree.items()}
    if isinstance(tree, np.ndarray) and tree.dtype == object:
        elements = to_object_array(map_leaves(function, child) for child in tree.flat)
        return elements.reshape(tree.shape).view(type(tree))
    return None if tree is None else function(tree)


def copy_tree[Tree](tree: Tree) -> Tree:
    """Return a copy of the containers of `tree`, with the same leaves."""
    return map_leaves(lambda leaf: leaf, tree)  # type: ignore[no-any-return]


def leaves(tree: Any) -> list[Any]:
    """Return the leaves of `tree` in depth-first order."""
    flattened: list[Any] = []
    map_leaves(flattened.append, tree)
    return flattened


def get_matching_leaves(template: Any, tree: Any) -> list[Any] | None:
    """Return the leaves of `tree` in the order of those of `template`, or None if their key paths differ."""
    template_leaves = _index_leaves_by_path(template)
    tree_leaves = _index_leaves_by_path(tree)
    if template_leaves.keys() != tree_leaves.keys():
        return None
    return [tree_leaves[path] for path in template_leaves]


def _index_leaves_by_path(tree: Any, prefix: _KeyPath = ()) -> dict[_KeyPath, Any]:
    if isinstance(tree, dict | tuple | list) or (isinstance(tree, np.ndarray) and tree.dtype == object and tree.ndim):
        children = tree.items() if isinstance(tree, dict) else enumerate(tree)
        leaves_by_path: dict[_KeyPath, Any] = {}
        for key, child in children:
            leaves_by_path |= _index_leaves_by_path(child, (*prefix, key))
        return leaves_by_path
    return {} if tree is None else {prefix: tree}


def unflatten[Tree](template: Tree, values: Iterable[Any]) -> Tree:
    """Return a tree with the structure of `template`, whose leaves are `values`."""
    value_iterator = iter(values)
    return map_leaves(lambda _: next(value_iterator), template)  # type: ignore[no-any-return]


def to_object_array(values: Iterable[Any]) -> np.ndarray:
    """Return `values`, which may be lanes, as a 1-D object array. NumPy's operators, including `@`, work on it."""
    return np.fromiter(values, dtype=object)
