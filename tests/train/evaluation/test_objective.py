"""The objective of an evaluator."""

import numpy as np
import pytest

from mincog import Evaluator, InputError

from ..run_helpers import LEGGED_WALKER


def add_effort_penalty(outcomes):
    return outcomes["error"] + 5 * outcomes["effort"]


def select_worst_trial(outcomes):
    return outcomes["error"].max(axis=1)


def evaluate_population(objective):
    """Return the result of four fixed genomes, one of which is not finite."""
    genomes = np.random.default_rng(0).uniform(-1, 1, (4, 45))
    genomes[1, 0] = np.nan
    return Evaluator(LEGGED_WALKER, objective=objective)(genomes, 3)


@pytest.fixture(scope="module")
def default_result():
    return evaluate_population(objective=None)


def test_default_objective_is_the_error(default_result):
    np.testing.assert_array_equal(default_result.objective, default_result.error)


@pytest.mark.parametrize("objective", [{"error": 1, "effort": 5}, add_effort_penalty], ids=["weights", "function"])
def test_objective_combines_outcomes_without_changing_the_error(default_result, objective):
    result = evaluate_population(objective)
    expected = default_result.error + 5 * default_result.outcomes["effort"].mean(axis=1)
    np.testing.assert_allclose(result.objective, expected, rtol=1e-6)
    np.testing.assert_array_equal(result.error, default_result.error)


def test_objective_function_may_combine_the_trials(default_result):
    expected = default_result.outcomes["error"].max(axis=1)
    np.testing.assert_array_equal(evaluate_population(select_worst_trial).objective, expected)


@pytest.mark.parametrize(
    ("objective", "message"),
    [
        ({"efort": 1}, "did you mean 'effort'"),
        (lambda outcomes: outcomes["efort"], "did you mean 'effort'"),
        (lambda _: 1, "shape"),
    ],
    ids=["misspelt weight", "misspelt key", "scalar value"],
)
def test_invalid_objective_is_rejected(objective, message):
    with pytest.raises(InputError, match=message):
        evaluate_population(objective)
