"""Shapley contributions: each element's mean marginal effect on the error, over all combinations of lesions."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special, stats

from ...agents.controller import Controller
from ...agents.intervention_schedule import InterventionSchedule
from ...envs.checks import InputError, check_number
from ...envs.core.trials import Trials
from ..evaluation.evaluator import Evaluator
from .elements import is_memory_only, split_names
from .tables import add_scope_column

MAX_EXACT_ELEMENTS = 12
MAX_COALITION_MATRIX_SIZE = 10**8  # sampled coalitions times elements

type PayoffFunction = Callable[[np.ndarray], np.ndarray]
"""Maps a boolean array of shape (coalitions, elements), True where an element is present, to shape (coalitions,)."""


class ShapleyValues(NamedTuple):
    """Arrays of shape (elements,)."""

    values: np.ndarray
    standard_errors: np.ndarray  # all 0 if the values are exact


def compute_shapley_values(
    compute_payoffs: PayoffFunction, element_count: int, sample_count: int = 256
) -> ShapleyValues:
    """Return exact values for up to `MAX_EXACT_ELEMENTS`, and otherwise estimates from `sample_count` permutations.

    `compute_payoffs` is called once.
    """
    if element_count <= MAX_EXACT_ELEMENTS:
        return _compute_exact_values(compute_payoffs, element_count)
    max_sample_count = max(2, MAX_COALITION_MATRIX_SIZE // element_count**2)
    sample_count = check_number("samples", sample_count, 2, max_sample_count, int)
    return _estimate_values(compute_payoffs, element_count, sample_count)


def _compute_exact_values(compute_payoffs: PayoffFunction, element_count: int) -> ShapleyValues:
    coalition_masks = np.arange(2**element_count)[:, None]
    element_masks = 1 << np.arange(element_count)
    is_present = (coalition_masks & element_masks) > 0
    payoffs = compute_payoffs(is_present)
    marginal_payoffs = payoffs[coalition_masks | element_masks] - payoffs[coalition_masks]
    # The full coalition's marginal payoffs are 0. Limiting its size keeps its weight finite.
    coalition_sizes = np.minimum(is_present.sum(axis=1), element_count - 1)
    weights = 1 / (element_count * special.comb(element_count - 1, coalition_sizes))
    return ShapleyValues(weights @ marginal_payoffs, np.zeros(element_count))


def _estimate_values(compute_payoffs: PayoffFunction, element_count: int, sample_count: int) -> ShapleyValues:
    """Add the elements one at a time in `sample_count` random orders, and average each one's marginal payoff."""
    ranks = np.random.default_rng(0).permuted(np.tile(np.arange(element_count), (sample_count, 1)), axis=1)
    coalition_sizes = np.arange(element_count + 1)
    is_present = ranks[:, None, :] < coalition_sizes[:, None]  # (samples, coalition sizes, elements)
    payoffs = compute_payoffs(is_present.reshape(-1, element_count)).reshape(sample_count, len(coalition_sizes))
    marginal_payoffs = np.take_along_axis(np.diff(payoffs), ranks, axis=1)  # (samples, elements)
    return ShapleyValues(marginal_payoffs.mean(axis=0), stats.sem(marginal_payoffs))


def get_default_elements(controller: Controller) -> list[str]:
    """Return the neurons, or the sensors if there are none. In a symmetric circuit, a mirrored pair is one element."""
    if not controller.neurons:
        return list(controller.ports.sensors)
    if controller.symmetric:
        return list(dict.fromkeys(map(controller.get_group_name, controller.neurons)))
    return list(controller.neurons)


class ShapleyExperiment:
    """Lesions combinations of `elements` from step `start`. A silenced sensor reads `held`.

    An element is the name of a part of `controller`, or several names joined by "+".
    """

    def __init__(self, controller: Controller, elements: Sequence[str], start: int = 0, held: float = 0) -> None:
        for index, element in enumerate(elements):
            if element in elements[:index]:
                raise InputError(f"elements must be distinct, but {element!r} is named twice")
        valid_names = controller.get_element_groups()
        lesion_sets = [split_names(element, valid_names) for element in elements]
        self._schedule = InterventionSchedule.from_lesions(controller, lesion_sets, start, held)
        self.elements = list(elements)
        self.memory_only = [is_memory_only(controller, lesion_set) for lesion_set in lesion_sets]

    def run(self, evaluator: Evaluator, genome: np.ndarray, trials: Trials, sample_count: int) -> ShapleyValues:
        """Return each element's contribution to the decrease in the error of `genome` on `trials`."""

        def compute_payoffs(is_present: np.ndarray) -> np.ndarray:
            genomes = np.broadcast_to(genome, (len(is_present), evaluator.genome_size))
            return -evaluator(genomes, trials, interventions=self._schedule.combine_lesions(~is_present)).error

        return compute_shapley_values(compute_payoffs, len(self.elements), sample_count)

    def tabulate_contributions(self, contributions: ShapleyValues) -> pd.DataFrame:
        """Return a result of `run` with a row for each element."""
        columns = {
            "element": self.elements,
            "contribution": contributions.values,
            "standard_error": contributions.standard_errors,
        }
        return add_scope_column(pd.DataFrame(columns), self.memory_only)
