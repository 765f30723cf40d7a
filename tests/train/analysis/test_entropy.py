from collections import Counter

import dit
import numpy as np
from dit.pid import PID_WB

from mincog.train.analysis.entropy import Feature, bin_by_quantile

# dit's names for the redundant, first unique, second unique and synergistic terms.
LATTICE_NODES = (((0,), (1,)), ((0,),), ((1,),), ((0, 1),))


def test_decomposition_matches_dit():
    trial_count = 500
    generator = np.random.default_rng(0)
    first = generator.integers(0, 3, trial_count)
    second = generator.integers(0, 4, trial_count)
    noise = generator.random(trial_count) < 0.1
    feature = np.select([first == 2, second == 3], [2, 3], default=(first + second + noise) % 2)
    counts = Counter(map("{}{}{}".format, first, second, feature, strict=True))
    distribution = dit.Distribution(list(counts), [count / trial_count for count in counts.values()])
    reference = PID_WB(distribution)
    expected = [reference[node] for node in LATTICE_NODES]
    assert min(expected) > 1e-3

    decomposition = Feature(feature).decompose_information(first, second)
    np.testing.assert_allclose([term[0] for term in decomposition], expected, atol=1e-9)


def test_variables_are_binned_independently():
    distinct_levels = list(range(12))
    tied_levels = [0] * 7 + [1, 2, 3, 4, 5]
    binary_levels = [9] * 11 + [2]
    levels = np.array([distinct_levels, tied_levels, binary_levels])
    expected = [bin_by_quantile(row[None], 4)[0] for row in levels]
    np.testing.assert_array_equal(bin_by_quantile(levels, 4), expected)


def test_bins_have_equal_counts():
    assert bin_by_quantile(np.arange(12)[None], 4).tolist() == [[0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3]]


def test_equal_levels_share_a_bin():
    (bin_indices,) = bin_by_quantile(np.array([[0] * 7 + [1, 2, 3, 4, 5]]), 4).tolist()
    assert len(set(bin_indices[:7])) == 1
    assert bin_indices[-1] == 3


def test_rare_level_gets_a_bin_if_there_are_few_levels():
    assert bin_by_quantile(np.array([[9] * 11 + [2]]), 4).tolist() == [[1] * 11 + [0]]
