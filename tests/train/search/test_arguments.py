"""Each constructor argument of EvoTorch's searchers takes effect and resumes exactly, or is refused by name."""

import inspect

import numpy as np
import pytest

from mincog import InputError
from mincog.train.search.evotorch_compat import CEM, CMAES, PGPE, SNES, Cosyne

from .quadratic import build_optimizer, run_generations

GENOME_SIZE = 6
SEARCHERS = {"cma-es": CMAES, "snes": SNES, "pgpe": PGPE, "cem": CEM, "cosyne": Cosyne}
REFUSED_VALUES = {
    "distributed": True,
    "num_interactions": 100,
    "popsize_max": 50,
    "popsize_weighted_grad_avg": True,
    "obj_index": 1,
    "optimizer": "adam",
}
NON_DEFAULT_VALUES = {
    **dict.fromkeys(("c_m", "c_sigma", "c_c", "c_1", "c_mu", "stdev_init", "radius_init", "stdev_max"), 0.1),
    **dict.fromkeys(("c_sigma_ratio", "c_c_ratio", "c_1_ratio", "c_mu_ratio", "damp_sigma", "damp_sigma_ratio"), 0.5),
    **dict.fromkeys(("center_learning_rate", "stdev_learning_rate", "stdev_min", "mutation_stdev"), 0.4),
    **dict.fromkeys(("parenthood_ratio", "elitism_ratio", "mutation_probability"), 0.5),
    **dict.fromkeys(("active", "symmetric", "scale_learning_rate", "limit_C_decomposition"), False),
    **dict.fromkeys(("csa_squared", "separable", "permute_all"), True),
    **dict.fromkeys(("tournament_size", "num_elites", "num_children", "eta"), 2),
    "popsize": 10,
    "center_init": [0.2] * GENOME_SIZE,
    "stdev_max_change": 0.01,
    "optimizer_config": {"momentum": 0.1},
}
PREREQUISITES = {
    "scale_learning_rate": {"stdev_learning_rate": 0.3},
    "optimizer_config": {"optimizer": "clipup"},
    "limit_C_decomposition": {"c_1": 0.001, "c_mu": 0.001},
}
PARAMETERS = [
    (algorithm, name)
    for algorithm, searcher in SEARCHERS.items()
    for name in list(inspect.signature(searcher).parameters)[1:]
]


def build_with_arguments(algorithm, arguments, initial_genome=None):
    return build_optimizer(
        algorithm, genome_size=GENOME_SIZE, population_size=16, initial_genome=initial_genome, arguments=arguments
    )


def sample_genomes(optimizer, generation_count):
    return np.concatenate(run_generations(optimizer, generation_count))


@pytest.mark.parametrize(("algorithm", "name"), [entry for entry in PARAMETERS if entry[1] not in REFUSED_VALUES])
def test_argument_takes_effect_and_resumes_exactly(algorithm, name):
    prerequisites = PREREQUISITES.get(name, {})
    values = NON_DEFAULT_VALUES | {"ranking_method": "nes" if algorithm == "pgpe" else "centered"}
    arguments = prerequisites | {name: values[name]}
    optimizer = build_with_arguments(algorithm, arguments)
    genomes = sample_genomes(optimizer, 3)
    assert np.isfinite(genomes).all()
    assert not np.array_equal(genomes, sample_genomes(build_with_arguments(algorithm, prerequisites), 3))
    restored = build_with_arguments(algorithm, arguments)
    restored.load_state_dict(optimizer.state_dict())
    np.testing.assert_array_equal(sample_genomes(restored, 2), sample_genomes(optimizer, 2))


@pytest.mark.parametrize(("algorithm", "name"), [entry for entry in PARAMETERS if entry[1] in REFUSED_VALUES])
def test_unsupported_argument_is_refused_by_name(algorithm, name):
    with pytest.raises(InputError, match=name):
        build_with_arguments(algorithm, {name: REFUSED_VALUES[name]})


@pytest.mark.parametrize("algorithm", ["cma-es", "snes", "pgpe", "cem"])
def test_radius_init_is_the_rms_distance_from_the_centre(algorithm):
    genomes = sample_genomes(build_with_arguments(algorithm, {"radius_init": 2, "popsize": 1000}), 1)
    assert np.square(genomes).sum(axis=1).mean() ** 0.5 == pytest.approx(2, rel=0.05)


@pytest.mark.parametrize(
    ("algorithm", "arguments", "message"),
    [
        ("cma-es", {"c1": 0.1}, "did you mean 'c_1'"),
        ("cma-es", {"c_mu": -1}, "c_mu must be a number from 0 to 1"),
        ("cma-es", {"active": "no"}, "active must be true or false"),
        ("snes", {"radius_init": 1, "stdev_init": 1}, "radius_init and stdev_init"),
        ("snes", {"optimizer_config": {"momentum": 0.5}}, "only with optimizer='clipup'"),
        ("pgpe", {"ranking_method": "raw"}, "needs bound_penalty=0"),
        ("cem", {"center_init": [0] * GENOME_SIZE}, "would replace the initial genome"),
    ],
)
def test_invalid_argument_names_the_cause(algorithm, arguments, message):
    with pytest.raises(InputError, match=message):
        build_with_arguments(algorithm, arguments, initial_genome=np.zeros(GENOME_SIZE))
