"""Information about a feature of the trials, and its decomposition (Williams & Beer 2010; Beer & Williams 2015).

A variable is an array of small non-negative integers, with the trials on its last axis. All results are in bits.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

SHUFFLE_COUNT = 19  # an independent variable then exceeds every shuffle with probability 1/20


class Decomposition(NamedTuple):
    """The partial information decomposition of what two variables jointly carry about a feature, by I_min."""

    redundant: np.ndarray
    unique_first: np.ndarray
    unique_second: np.ndarray
    synergistic: np.ndarray


def bin_by_quantile(levels: np.ndarray, bin_count: int) -> np.ndarray:
    """Return the bin indices of `levels`, which are non-negative integers of shape (variables, trials).

    A variable's bins have approximately equal counts, and equal levels share a bin. If it has at most `bin_count`
    distinct levels, each level is a bin, however rare.
    """
    variable_count, trial_count = levels.shape
    level_count = int(levels.max()) + 1
    offsets = level_count * np.arange(variable_count)[:, None]  # so that one bincount serves every variable
    flat_counts = np.bincount((levels + offsets).ravel(), minlength=variable_count * level_count)
    counts = flat_counts.reshape(variable_count, level_count)
    is_used = counts > 0
    has_few_levels = is_used.sum(axis=1, keepdims=True) <= bin_count
    dense_ranks = is_used.cumsum(axis=1) - 1
    midranks = counts.cumsum(axis=1) - counts / 2
    bins_by_level = np.where(has_few_levels, dense_ranks, midranks * bin_count // trial_count)
    return np.take_along_axis(bins_by_level.astype(int), levels, axis=1)


class Feature:
    """A discrete property of the trials, with `values` of shape (trials,).

    Every result's first axis has the permutations: index 0 is the feature itself, and the others are `SHUFFLE_COUNT`
    random shuffles of it among the trials, which give the chance level.
    """

    def __init__(self, values: np.ndarray, seed: int = 0) -> None:
        _, codes = np.unique(values, return_inverse=True)
        generator = np.random.default_rng(seed)
        shuffles = [generator.permutation(codes) for _ in range(SHUFFLE_COUNT)]
        self.probabilities = np.bincount(codes) / len(codes)
        self._one_hot = _encode_one_hot(np.array([codes, *shuffles]))

    def compute_specific_information(self, variables: np.ndarray) -> np.ndarray:
        """Return each variable's information about each feature value, with shape (permutations, variables, values).

        Its average over the last axis, weighted by `probabilities`, is the mutual information.
        """
        permutation_count, value_count, trial_count = self._one_hot.shape
        variable_one_hot = _encode_one_hot(variables)
        counts = self._one_hot.reshape(-1, trial_count) @ variable_one_hot.reshape(-1, trial_count).T
        counts = counts.reshape(permutation_count, value_count, len(variables), -1)
        counts = counts.transpose(0, 2, 1, 3).astype(float)  # (permutations, variables, feature values, bins)
        conditional_probabilities = counts / counts.sum(axis=-1, keepdims=True)
        marginal_probabilities = counts.sum(axis=-2, keepdims=True) / trial_count
        nats = special.rel_entr(conditional_probabilities, marginal_probabilities).sum(axis=-1)
        return np.asarray(nats / np.log(2))

    def decompose_information(self, first: np.ndarray, second: np.ndarray) -> Decomposition:
        """Decompose the information in the variables `first` and `second`. Each term has shape (permutations,)."""
        specific_bits = self.compute_specific_information(np.array([first, second, _encode_jointly(first, second)]))
        first_bits, second_bits, joint_bits = (specific_bits @ self.probabilities).T
        redundant_bits = specific_bits[:, :2].min(axis=1) @ self.probabilities
        return Decomposition(
            redundant=redundant_bits,
            unique_first=first_bits - redundant_bits,
            unique_second=second_bits - redundant_bits,
            synergistic=joint_bits - first_bits - second_bits + redundant_bits,
        )

    def compute_transfer(self, past_source: np.ndarray, past_target: np.ndarray, target: np.ndarray) -> np.ndarray:
        """Return the information about the feature that moves from a source to `target`, with shape (permutations,).

        This is I_min(target; past_source and past_target jointly) - I_min(target; past_target).
        """
        variables = np.array([target, past_target, _encode_jointly(past_source, past_target)])
        target_bits, past_target_bits, joint_past_bits = self.compute_specific_information(variables).swapaxes(0, 1)
        specific_transfer = np.minimum(target_bits, joint_past_bits) - np.minimum(target_bits, past_target_bits)
        return np.asarray(specific_transfer @ self.probabilities)


def _encode_jointly(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return a variable with a distinct value for each combination of the values of `first` and `second`."""
    return np.asarray(first * (int(second.max()) + 1) + second)


def _encode_one_hot(variables: np.ndarray) -> np.ndarray:
    """Return indicators of shape (variables, values, trials), so that joint counts are a matrix product."""
    return np.asarray(variables[:, None] == np.arange(variables.max() + 1)[:, None], np.float32)
