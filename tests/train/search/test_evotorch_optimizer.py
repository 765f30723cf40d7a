import numpy as np
import pytest

from mincog import InputError
from mincog.train.search.problem import GenomeProblem
from mincog.train.search.searchers import CONSTRUCTORS, GAUSSIAN_ALGORITHMS, configure_searcher

from .quadratic import build_optimizer, compute_errors, create_config, run_generations


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("algorithm", CONSTRUCTORS)
def test_ask_and_tell_evaluate_the_genomes_of_evotorchs_own_loop(algorithm):
    expected_populations = []

    def record_and_evaluate(genomes):
        expected_populations.append(genomes.copy())
        return compute_errors(genomes)

    config = create_config()
    problem = GenomeProblem(config, is_bounded=algorithm not in GAUSSIAN_ALGORITHMS)
    searcher = configure_searcher(algorithm, config)(problem)
    problem.compute_fitness = record_and_evaluate
    searcher.run(5)
    np.testing.assert_equal(run_generations(build_optimizer(algorithm, bound_penalty=0), 5), expected_populations)


def test_state_with_unknown_field_is_refused():
    optimizer = build_optimizer("snes")
    run_generations(optimizer, 3)
    state = optimizer.state_dict() | {"momentum": np.zeros(10)}
    with pytest.raises(InputError, match="unknown fields momentum"):
        build_optimizer("snes").load_state_dict(state)
