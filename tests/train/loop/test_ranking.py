"""A generation is ranked by its objective."""

import numpy as np
import pytest

import mincog
from mincog import Evaluator
from mincog.train.loop.ranking import Ranker, replace_non_finite
from mincog.train.storage.settings import Settings

from ..run_helpers import LEGGED_WALKER

evaluated_shapes = []


@pytest.fixture(scope="module")
def evaluator():
    return Evaluator(LEGGED_WALKER, objective={"error": 1, "effort": 5})


@pytest.fixture(scope="module")
def result(evaluator):
    """The result of five genomes, of which the first is not finite."""
    genomes = np.random.default_rng(0).uniform(-1, 1, (5, evaluator.genome_size))
    genomes[0] = np.nan
    return evaluator(genomes, 3)


@pytest.mark.parametrize("finite_errors", [[], [-3.0, -2.0], [0.0], [1.0, 1e30]])
def test_non_finite_errors_rank_last(finite_errors):
    errors = replace_non_finite(np.array([np.nan, np.inf, -np.inf, *finite_errors]))
    assert np.isfinite(errors).all()
    assert errors[3:].tolist() == finite_errors
    assert errors[:3].min() > max(finite_errors, default=0)


def test_error_power_keeps_the_sign_of_each_trial(evaluator):
    combined = Ranker(Settings(), evaluator).combine_trials(np.array([[-3.0, 1.0], [2.0, 4.0]]), power=2)
    np.testing.assert_allclose(combined, [-4, 10])


def test_optimizer_is_told_finite_objectives(evaluator, result):
    objectives = Ranker(Settings(), evaluator).compute_objectives(result)
    assert objectives.shape == (5, 1)
    np.testing.assert_allclose(objectives[1:, 0], result.objective[1:])
    assert objectives[1:].max() < objectives[0, 0] < np.inf


def test_generation_summary_excludes_non_finite_individuals(evaluator, result):
    ranker = Ranker(Settings(), evaluator)
    best = ranker.find_best([result])
    assert best == (np.nanargmin(result.objective), np.nanmin(result.objective), 1)
    statistics = ranker.compute_statistics([result], best.genome_index)
    assert statistics["best_error"] == pytest.approx(result.error[best.genome_index])
    assert statistics["mean_objective"] == pytest.approx(result.objective[1:].mean())


def record_shape(outcomes):
    evaluated_shapes.append(outcomes["error"].shape)
    return outcomes["error"]


@pytest.mark.parametrize(("algorithm", "evaluation_count"), [("cma-es", 3), ("ga", 6)])
def test_objective_function_is_called_once_for_each_evaluation(tmp_cwd, algorithm, evaluation_count):
    evaluated_shapes.clear()
    settings = {
        "generations": 3,
        "population": 8,
        "hard_trials": 1,
        "screened_trials": 20,
        "searches": 1,
        "quiet": True,
    }
    mincog.evolve(LEGGED_WALKER, objective=record_shape, algorithm=algorithm, **settings)
    assert sum(individual_count >= 8 for individual_count, _ in evaluated_shapes) == evaluation_count
    assert evaluated_shapes.count((1, 20)) == 3  # for generations 2 and 3, and for the final train_error
