"""Genomes that record their genes' ranges, so that a controller with other ranges can refuse them."""

from typing import Any

import numpy as np

from ..envs.checks import InputError


class Genome(np.ndarray):
    """An array of genes. Slices, copies, arithmetic, stacking and pickling keep `ranges`; `np.asarray` drops it."""

    ranges: tuple[np.ndarray, ...]  # for each controller that its genes came from: (low, high) rows, shape (2, genes)

    def __array_finalize__(self, source: Any) -> None:
        self.ranges = getattr(source, "ranges", ())

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False, /) -> Any:
        if return_scalar:
            return np.asarray(array)[()]
        return attach_ranges(array, collect_ranges(context[1]) if context else self.ranges)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        result = super().__array_function__(function, types, arguments, options)
        if function in (np.concatenate, np.copy, np.where, np.broadcast_to) and isinstance(result, np.ndarray):
            return attach_ranges(result, collect_ranges(arguments))
        return result

    def __reduce_ex__(self, protocol: Any) -> Any:
        return attach_ranges, (np.asarray(self), self.ranges)


def attach_ranges(genes: np.ndarray, ranges: tuple[np.ndarray, ...]) -> Genome:
    genome = genes.view(Genome)
    genome.ranges = ranges
    return genome


def collect_ranges(genomes: Any) -> tuple[np.ndarray, ...]:
    """Return the distinct `ranges` of a genome, or of those in nested lists."""
    if not isinstance(genomes, list | tuple):
        return genomes.ranges if isinstance(genomes, Genome) else ()
    containers = (item for item in genomes if isinstance(item, Genome | list | tuple))
    return tuple({id(ranges): ranges for item in containers for ranges in collect_ranges(item)}.values())


def check_ranges(actual: np.ndarray, expected: np.ndarray, controller_name: str) -> None:
    """Raise InputError if a genome with the ranges `actual` would change meaning under the ranges `expected`."""
    if actual.shape != expected.shape:  # a genome assembled from another controller's genes
        return
    for index in np.flatnonzero(~np.isclose(actual, expected, rtol=1e-6, atol=0).all(axis=0))[:1]:
        actual_range, expected_range = ("{:g} to {:g}".format(*ranges[:, index]) for ranges in (actual, expected))
        raise InputError(
            f"this genome belongs to a controller with other ranges: its gene {index} spans {actual_range}, but "
            f"{expected_range} in this {controller_name}; use Evaluator.of(agent), or pass controller=agent.controller"
        )
