"""The Mann-Whitney U test, against SciPy and closed forms."""

import math

import numpy as np
import pytest
from scipy import stats

from mincog.train.analysis import rank_test
from mincog.train.analysis.rank_test import run_rank_test


def test_separated_tied_samples_have_the_minimum_p_value():
    assert run_rank_test([0, 0, 0], [1, 1, 1]) == (1, pytest.approx(2 / math.comb(6, 3)), "exact")


def test_identical_samples_do_not_differ():
    assert run_rank_test([np.inf] * 4, [np.inf] * 3) == (0.5, 1, "exact")


@pytest.mark.parametrize("seed", range(12))
def test_p_value_with_ties_equals_full_enumeration(seed):
    generator = np.random.default_rng(seed)
    first, second = (generator.integers(0, 4, generator.integers(2, 7)) for _ in range(2))
    expected = stats.mannwhitneyu(second, first, method=stats.PermutationMethod(n_resamples=np.inf))
    result = run_rank_test(first, second)
    assert result.p_value == pytest.approx(expected.pvalue)
    assert result.win_probability == expected.statistic / (len(first) * len(second))


def test_p_value_without_ties_is_exact_beyond_eight_runs():
    generator = np.random.default_rng(0)
    first = generator.normal(size=40)
    second = generator.normal(1, size=30)
    expected = stats.mannwhitneyu(first, second, method="exact").pvalue
    assert run_rank_test(first, second).p_value == pytest.approx(expected, rel=1e-9)


def test_binary_scores_give_the_hypergeometric_tail():
    result = run_rank_test([0] * 195 + [1] * 5, [0] * 180 + [1] * 20)
    assert result.p_value == pytest.approx(2 * stats.hypergeom.cdf(5, 400, 25, 200), rel=1e-9)


def test_normal_approximation_is_close_to_exact_near_the_minimum_sample_size(monkeypatch):
    generator = np.random.default_rng(0)
    first = generator.normal(size=60).round(1)
    second = generator.normal(0.3, size=60).round(1)
    expected = run_rank_test(first, second).p_value
    monkeypatch.setattr(rank_test, "MAX_EXACT_PAIR_COUNT", 0)
    assert run_rank_test(first, second)[1:] == (pytest.approx(expected, abs=0.001), "normal")


def test_large_samples_that_are_nearly_all_tied_are_resampled():
    # The normal approximation gives 0.083.
    result = run_rank_test([0] * 300, [0] * 297 + [1] * 3)
    expected = 2 * stats.hypergeom.pmf(0, 600, 3, 300)
    assert result[1:] == (pytest.approx(expected, abs=0.02), "monte-carlo")
