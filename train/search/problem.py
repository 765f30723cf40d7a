"""The EvoTorch problem that all searchers are given."""

from collections.abc import Callable

import numpy as np
import torch

from .evotorch_compat import Problem, SolutionBatch
from .optimizer import OptimizerConfig

type FitnessFunction = Callable[[np.ndarray], np.ndarray]
"""From genomes of shape (N, genes) to N finite values to minimise."""


def rank_by_index(genomes: np.ndarray) -> np.ndarray:
    """A fitness function for steps whose outcome is discarded."""
    return np.arange(len(genomes), dtype=float)


class GenomeProblem(Problem):  # type: ignore[misc]
    """Minimises `compute_fitness`. With `is_bounded`, the searcher keeps genes in [-1, 1]; they always start there."""

    def __init__(self, config: OptimizerConfig, is_bounded: bool) -> None:
        bounds = {"bounds" if is_bounded else "initial_bounds": (-1.0, 1.0)}
        super().__init__(
            "min",
            solution_length=config.genome_size,
            dtype=torch.float64,
            seed=config.seed,
            store_solution_stats=False,
            **bounds,
        )
        self.config = config
        self.compute_fitness: FitnessFunction = rank_by_index

    def _fill(self, values: torch.Tensor) -> None:
        """Write a first population to `values`: uniform, or the initial genome and normal samples around it."""
        if self.config.initial_genome is None:
            values.uniform_(-1, 1, generator=self.generator)
            return
        values.normal_(0, self.config.step_size, generator=self.generator)
        values[0] = 0
        values.add_(torch.from_numpy(self.config.initial_genome))
        values.clamp_(-1, 1)

    def evaluate(self, batch: SolutionBatch) -> None:
        """Bypass EvoTorch's hooks, actors and read-only views, which take longer than the rest of a small step."""
        fitness = self.compute_fitness(batch.access_values(keep_evals=True).numpy())
        batch.access_evals()[:, 0] = torch.from_numpy(fitness)
