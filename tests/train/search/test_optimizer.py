"""The contract of `Optimizer`, for every algorithm."""

import numpy as np
import pytest

from mincog import InputError
from mincog.train.search.registry import ALGORITHMS

from .quadratic import build_optimizer, compute_errors, run_generations, tell_errors


class HillClimber:
    def __init__(self, centre, step_size, population, seed):
        self.centre = centre
        self.step_size = step_size
        self.population = population
        self.generator = np.random.default_rng(seed)

    def ask(self):
        return self.generator.normal(self.centre, self.step_size, (self.population, len(self.centre)))

    def tell(self, genomes, errors):
        self.centre = genomes[errors.argmin()]
        self.step_size *= 0.95


pytestmark = pytest.mark.parametrize("algorithm", [*ALGORITHMS, f"{__name__}:HillClimber"])


def test_error_decreases(algorithm):
    populations = run_generations(build_optimizer(algorithm), 80)
    assert compute_errors(populations[-1]).min() < 0.2 * compute_errors(populations[0]).min()


def test_first_population_is_centred_on_initial_genome(algorithm):
    optimizer = build_optimizer(algorithm, population_size=200, initial_genome=np.full(10, -0.5))
    assert optimizer.ask().mean() == pytest.approx(-0.5, abs=0.05)


@pytest.mark.parametrize("generation_count", [1, 2, 7])
def test_restored_optimizer_continues_exactly(algorithm, generation_count):
    original = build_optimizer(algorithm)
    run_generations(original, generation_count)
    restored = build_optimizer(algorithm)
    restored.load_state_dict(original.state_dict())
    np.testing.assert_equal(run_generations(restored, 5), run_generations(original, 5))


def test_state_with_any_field_missing_is_refused(algorithm):
    optimizer = build_optimizer(algorithm)
    run_generations(optimizer, 3)
    state = optimizer.state_dict()
    for missing_name in state:
        incomplete_state = {name: value for name, value in state.items() if name != missing_name}
        with pytest.raises(InputError, match=f"checkpoint lacks .*{missing_name}"):
            build_optimizer(algorithm).load_state_dict(incomplete_state)


def test_interleaved_optimizers_do_not_affect_each_other(algorithm):
    expected = run_generations(build_optimizer(algorithm), 4)
    first = build_optimizer(algorithm)
    second = build_optimizer(algorithm, seed=2)
    for expected_genomes in expected:
        first_genomes = first.ask()
        second_genomes = second.ask()
        np.testing.assert_array_equal(first_genomes, expected_genomes)
        tell_errors(first, first_genomes)
        tell_errors(second, second_genomes)
