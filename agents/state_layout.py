"""The mapping between a module's nested state and a flat vector of named neurons."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils import _pytree as pytree

MAX_NEURONS = 4096  # further elements of a state are not named, recorded or lesioned


class _BatchedLeaf(NamedTuple):
    """A tensor of the state that has a slice for each row of the batch."""

    leaf_index: int
    batch_axis: int
    neuron_count: int


class StateLayout:
    """Inferred from the module's states for batches of two and three rows, which differ only along the batch axis."""

    def __init__(self, two_row_state: Any, three_row_state: Any) -> None:
        self.names: tuple[str, ...] = ()
        self._leaves: list[_BatchedLeaf] = []
        pairs = zip(pytree.tree_leaves_with_path(two_row_state), pytree.tree_leaves(three_row_state), strict=False)
        for index, ((path, small), large) in enumerate(pairs):
            sizes = list(zip(small.shape, large.shape, strict=True)) if torch.is_tensor(small) else []
            if sizes.count((2, 3)) != 1:
                continue
            neuron_count = small.numel() // 2
            if len(self.names) + neuron_count > MAX_NEURONS:
                continue
            label = "".join(filter(str.isalnum, pytree.keystr(path)))
            label = label if label[:1].isalpha() else f"state{label}"
            self.names += tuple(f"{label}_{number}" for number in range(1, neuron_count + 1))
            self._leaves.append(_BatchedLeaf(index, sizes.index((2, 3)), neuron_count))

    def is_complete(self, state: Any) -> bool:
        """Return whether the neurons are all that `state` holds."""
        return sum(leaf is not None for leaf in pytree.tree_leaves(state)) == len(self._leaves)

    def get_neurons(self, state: Any, row_count: int, dtype: torch.dtype = torch.float32) -> Tensor:
        """Return the neurons of `state`, with shape (row_count, neurons)."""
        leaves = pytree.tree_leaves(state)
        columns = [leaves[index].movedim(axis, 0).reshape(row_count, -1).to(dtype) for index, axis, _ in self._leaves]
        return torch.cat(columns, 1) if columns else torch.zeros(row_count, 0)

    def replace_neurons(self, state: Any, neurons: Tensor) -> Any:
        """Return `state` with the values in `neurons`, of shape (rows, neurons)."""
        leaves, structure = pytree.tree_flatten(state)
        columns = neurons.split([leaf.neuron_count for leaf in self._leaves], 1)
        for (index, axis, _), values in zip(self._leaves, columns, strict=True):
            batch_first = leaves[index].movedim(axis, 0)
            leaves[index] = values.reshape(batch_first.shape).to(batch_first.dtype).movedim(0, axis)
        return pytree.tree_unflatten(leaves, structure)
