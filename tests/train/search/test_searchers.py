import pytest
import torch

from mincog.train.search.evotorch_compat import CMAES
from mincog.train.search.problem import GenomeProblem
from mincog.train.search.searchers import FastCMAES

from .quadratic import compute_errors, create_config


def compute_covariance(searcher_class):
    problem = GenomeProblem(create_config(), is_bounded=False)
    problem.compute_fitness = compute_errors
    searcher = searcher_class(problem, stdev_init=0.3, popsize=24)
    searcher.run(10)
    return searcher.C


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_fast_covariance_update_equals_evotorchs():
    torch.testing.assert_close(compute_covariance(FastCMAES), compute_covariance(CMAES))
