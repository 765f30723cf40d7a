"""The two-sided Mann-Whitney U test. SciPy's default approximates the p-value with any ties, or beyond 8 values."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

MAX_EXACT_PAIR_COUNT = 200 * 200  # the product of the sample sizes; the exact test's cost grows with its square
MIN_NORMAL_COUNT = 50  # expected values of the smaller sample outside the largest tie, for the normal approximation
RESAMPLE_COUNT = 9999
RESAMPLE_BATCH_SIZE = 100  # bounds the memory


class RankTestResult(NamedTuple):
    win_probability: float  # that a value of the first sample is below one of the second; a tie counts as half
    p_value: float
    method: str  # "exact", "normal" or "monte-carlo"


def run_rank_test(first_sample: ArrayLike, second_sample: ArrayLike) -> RankTestResult:
    """Test whether two samples have one distribution. The p-value is twice the smaller tail, given the ties."""
    first_size = np.size(first_sample)
    second_size = np.size(second_sample)
    pooled_values = np.concatenate([first_sample, second_sample])
    tie_counts = np.unique(pooled_values, return_counts=True)[1]
    first_ranks, second_ranks = np.split(stats.rankdata(pooled_values), [first_size])
    pair_count = first_size * second_size
    win_count = second_ranks.sum() - second_size * (second_size + 1) / 2
    win_probability = float(win_count / pair_count)

    if pair_count <= MAX_EXACT_PAIR_COUNT:
        distribution = _compute_null_distribution(tuple(tie_counts.tolist()), second_size)
        observed_index = round(2 * win_count)
        smaller_tail = min(distribution[: observed_index + 1].sum(), distribution[observed_index:].sum())
        return RankTestResult(win_probability, min(1.0, 2 * float(smaller_tail)), "exact")
    largest_tie_fraction = tie_counts.max() / len(pooled_values)
    if min(first_size, second_size) * (1 - largest_tie_fraction) >= MIN_NORMAL_COUNT:
        test = stats.mannwhitneyu(first_ranks, second_ranks, method="asymptotic")
        return RankTestResult(win_probability, float(test.pvalue), "normal")
    test = stats.permutation_test(
        (first_ranks, second_ranks), _sum_first_ranks, n_resamples=RESAMPLE_COUNT, batch=RESAMPLE_BATCH_SIZE, rng=0
    )
    return RankTestResult(win_probability, float(test.pvalue), "monte-carlo")


def _sum_first_ranks(first_ranks: np.ndarray, _: np.ndarray, axis: int) -> np.ndarray:
    return np.asarray(first_ranks.sum(axis))


@lru_cache(maxsize=32)  # all the pairs of a study share one distribution, unless they have ties
def _compute_null_distribution(tie_counts: tuple[int, ...], sample_size: int) -> np.ndarray:
    """Return the probability of each value of 2U, for a random subset of `sample_size` of the pooled values.

    `tie_counts` has the multiplicity of each distinct value, in ascending order.
    """
    total_size = sum(tie_counts)
    other_size = total_size - sample_size
    subset_counts = {0: np.ones(1)}  # among the values so far, by subset size and then by 2U
    seen_count = 0
    for tie_count in tie_counts:
        next_counts: dict[int, np.ndarray] = {}
        for subset_size, counts in subset_counts.items():
            lower_count = seen_count - subset_size  # values of the other sample below this tie
            min_chosen = max(0, lower_count + tie_count - other_size)
            max_chosen = min(tie_count, sample_size - subset_size)
            for chosen_count in range(min_chosen, max_chosen + 1):
                next_size = subset_size + chosen_count
                if next_size not in next_counts:
                    next_counts[next_size] = np.zeros(2 * next_size * (seen_count + tie_count - next_size) + 1)
                offset = chosen_count * (2 * lower_count + tie_count - chosen_count)
                combination_count = float(math.comb(tie_count, chosen_count))
                next_counts[next_size][offset : offset + len(counts)] += combination_count * counts
        subset_counts = next_counts
        seen_count += tie_count
    return subset_counts[sample_size] / float(math.comb(total_size, sample_size))
