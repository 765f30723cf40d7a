"""A quadratic test function, and the ask-and-tell loop that minimises it."""

import numpy as np

from mincog.train.search.optimizer import OptimizerConfig
from mincog.train.search.registry import create_optimizer

DEFAULT_CONFIG = {"genome_size": 10, "population_size": 24, "step_size": 0.3, "bound_penalty": 0.1, "seed": 1}


def create_config(**overrides):
    return OptimizerConfig(**DEFAULT_CONFIG | overrides)


def build_optimizer(algorithm, **overrides):
    return create_optimizer(algorithm, create_config(**overrides))


def compute_errors(genomes):
    return np.square(genomes - 0.4).sum(axis=1)


def tell_errors(optimizer, genomes):
    optimizer.tell(compute_errors(genomes)[:, None], measures=np.empty((len(genomes), 0)))


def run_generations(optimizer, generation_count):
    """Return the genomes of every `ask` in `generation_count` generations."""
    populations = []
    while generation_count:
        populations.append(optimizer.ask().copy())
        tell_errors(optimizer, populations[-1])
        generation_count -= optimizer.is_generation_complete
    return populations
