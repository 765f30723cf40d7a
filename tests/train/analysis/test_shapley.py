import math

import numpy as np

from mincog.train.analysis.shapley import compute_shapley_values


def test_exact_values_of_glove_game():
    def compute_payoffs(is_present):
        """Element 0 is a left glove, 1 and 2 are right gloves, and 3 is a null player. A pair pays 1."""
        return 1.0 * (is_present[:, 0] & is_present[:, 1:3].any(axis=1))

    values, standard_errors = compute_shapley_values(compute_payoffs, element_count=4)
    np.testing.assert_allclose(values, [2 / 3, 1 / 6, 1 / 6, 0], atol=1e-12)
    assert not standard_errors.any()


def test_sampled_values_and_standard_errors_of_additive_game_with_bonus():
    additive_payoffs = np.arange(20.0)

    def compute_payoffs(is_present):
        """The first three elements together earn a bonus of 9."""
        return is_present @ additive_payoffs + 9 * is_present[:, :3].all(axis=1)

    values, standard_errors = compute_shapley_values(compute_payoffs, element_count=20, sample_count=400)
    expected = additive_payoffs + np.where(np.arange(20) < 3, 3, 0)
    assert np.all(abs(values - expected) <= 4 * standard_errors + 1e-9)
    # Each of the three completes the bonus with probability 1/3, and so with variance 2/9.
    np.testing.assert_allclose(standard_errors[:3], 9 * math.sqrt(2 / 9 / 400), rtol=0.15)
