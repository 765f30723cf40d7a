"""The wiring of a built-in controller: the mapping from its genes to its parameters."""

from collections.abc import Callable, Hashable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from torch import Tensor

from ...envs.checks import InputError
from ..controller import MAX_GENES

# `CONSTANTS` are appended to the decoded genes, so the negative gene indices `ABSENT` and `UNIT` select them.
CONSTANTS = (0.0, 1.0)
ABSENT = -2  # the parameter is always 0
UNIT = -1  # the parameter is always 1

type Connection = tuple[str, str]
"""The names of a source and a target."""
type TableEntry = tuple[str, tuple[int, int]]
"""A table's name, and a (row, column) index into it."""


class GeneTable(NamedTuple):
    """A vector of parameters over `targets`, or a matrix of them from `sources` to `targets`."""

    gene_indices: np.ndarray
    targets: Sequence[str]
    sources: Sequence[str] = ()  # empty for a vector
    signs: np.ndarray | None = None  # 1 or -1 per entry, by which its gene's value is multiplied


def _get_unique_key(*names: str) -> Hashable:
    return names


class Wiring:
    """The parameter tables of a circuit, and the range of each gene."""

    def __init__(self) -> None:
        self.tables: dict[str, GeneTable] = {}
        self.limits: list[tuple[float, float]] = []  # for each gene, the values that -1 and 1 decode to

    def add(
        self,
        name: str,
        limits: tuple[float, float],
        *axes: Sequence[str],
        key: Callable[..., Hashable] = _get_unique_key,
        negated: Callable[..., bool] | None = None,
    ) -> None:
        """Add a table of parameters, and append its genes to the genome.

        Args:
            name: The table's key in the `values` that a circuit's methods receive.
            limits: The parameter values that genes of -1 and 1 decode to.
            *axes: The names along each axis: `targets` for a vector, or `sources, targets` for a matrix.
            key: Called with an entry's name on each axis. Entries with equal keys share a gene; `ABSENT` fixes an entry
                at 0, and `UNIT` at 1. By default, every entry has a separate gene.
            negated: Called like `key`. If it returns True, the entry is the negative of its gene's value.

        Raises:
            InputError: If the existing genes and the table's entries together exceed `MAX_GENES`.
        """
        gene_indices = np.empty([len(axis) for axis in axes], int)
        if len(self.limits) + gene_indices.size > MAX_GENES:
            raise InputError(f"a controller may have at most {MAX_GENES:,} parameters")
        indices_by_key: dict[Hashable, int] = {ABSENT: ABSENT, UNIT: UNIT}
        for position in np.ndindex(gene_indices.shape):
            entry_key = key(*(axis[index] for axis, index in zip(axes, position, strict=True)))
            if entry_key not in indices_by_key:
                indices_by_key[entry_key] = len(self.limits)
                self.limits.append(limits)
            gene_indices[position] = indices_by_key[entry_key]
        signs = None
        if negated:
            signs = np.reshape([-1 if negated(*names) else 1 for names in product(*axes)], gene_indices.shape)
        sources = axes[0] if len(axes) > 1 else ()
        self.tables[name] = GeneTable(gene_indices, axes[-1], sources, signs)

    def get_connections(self) -> dict[Connection, list[TableEntry]]:
        """Return the table entries that hold the weights of each connection."""
        connections: dict[Connection, list[TableEntry]] = {}
        for name, table in self.tables.items():
            if not table.sources:
                continue
            for row, column in np.argwhere(table.gene_indices != ABSENT).tolist():
                connection = (table.sources[row], table.targets[column])
                connections.setdefault(connection, []).append((name, (row, column)))
        return connections


def gather_table(parameters: Tensor, table: GeneTable) -> Tensor:
    """Return the entries of `table` from `parameters`: decoded genes followed by `CONSTANTS`, on the last axis.

    If `parameters` has a row per individual, a vector has shape (individuals, 1, targets), to broadcast over trials.
    """
    entries = parameters[..., table.gene_indices]
    if table.signs is not None:
        entries = entries * parameters.new_tensor(table.signs)
    return entries[:, None] if parameters.ndim == 2 and not table.sources else entries
