"""The EvoTorch searcher of each built-in algorithm, with mincog's defaults."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import torch

from ...envs.core.import_utils import get_parameters
from .arguments import validate_arguments
from .bongard import BongardGA
from .evotorch_compat import (
    CEM,
    CMAES,
    PGPE,
    SNES,
    Cosyne,
    GaussianMutation,
    GeneticAlgorithm,
    Problem,
    SearchAlgorithm,
    SimulatedBinaryCrossOver,
)
from .gaucsd import GAucsd
from .optimizer import OptimizerConfig

GAUSSIAN_ALGORITHMS = ("cma-es", "snes", "pgpe", "cem")  # they have a mean, and take no bounds
MAX_FULL_COVARIANCE_SIZE = 1000  # genes; beyond it, CMA-ES keeps only the diagonal
TOURNAMENT_SIZE = 4


class FastCMAES(CMAES):  # type: ignore[misc]
    def update_C(self, zs: Any, ys: Any, weights: Any, h_sig: Any) -> None:  # noqa: N802
        """Compute the rank-μ term as one matrix product, where EvoTorch builds a matrix for every individual."""
        if self.separable:
            super().update_C(zs, ys, weights, h_sig)
            return
        super().update_C(zs[:0], ys[:0], weights[:0], h_sig)  # all the other terms
        weights = torch.where(weights > 0, weights, weights * zs.shape[1] / zs.square().sum(1))
        self.C += self.c_mu * (ys.T * weights) @ ys
        if self.stdev_max is not None:  # EvoTorch shrinks the diagonal alone, after which C is not positive definite
            scales = (self.stdev_max / (self.sigma * self.C.diagonal().sqrt())).clamp(max=1)
            self.C *= scales.outer(scales)


class FastSNES(SNES):  # type: ignore[misc]
    def _update_distribution(self, gradients: dict[str, torch.Tensor]) -> None:
        """Update the distribution's parameters, where EvoTorch builds and validates a new distribution."""
        options = (self._optimizer, self._stdev_min, self._stdev_max, self._stdev_max_change)
        if any(option is not None for option in options):
            super()._update_distribution(gradients)
            return
        parameters = self._distribution.parameters
        parameters["mu"] = parameters["mu"] + self._center_learning_rate * gradients["mu"]
        parameters["sigma"] = parameters["sigma"] * torch.exp(0.5 * (self._stdev_learning_rate * gradients["sigma"]))


def _create_genetic_algorithm(
    problem: Problem, popsize: int, tournament_size: int, mutation_stdev: float
) -> SearchAlgorithm:
    crossover = SimulatedBinaryCrossOver(problem, tournament_size=tournament_size, eta=8)
    mutation = GaussianMutation(problem, stdev=mutation_stdev)
    return GeneticAlgorithm(problem, popsize=popsize, operators=[crossover, mutation])


CONSTRUCTORS: dict[str, Callable[..., SearchAlgorithm]] = {
    "cma-es": FastCMAES,
    "snes": FastSNES,
    "pgpe": PGPE,
    "cem": CEM,
    "cosyne": Cosyne,
    "ga": _create_genetic_algorithm,
    "gaucsd": GAucsd,
    "bongard-ga": BongardGA,
}


def _get_default_arguments(algorithm: str, config: OptimizerConfig) -> dict[str, Any]:
    gaussian = {"center_init": config.get_initial_mean(), "stdev_init": config.step_size}
    genetic = {"tournament_size": TOURNAMENT_SIZE, "mutation_stdev": config.step_size / 5}
    max_speed = config.step_size * config.genome_size**0.5 / 15  # ClipUp's authors advise a fifteenth of the radius
    defaults: dict[str, dict[str, Any]] = {
        "cma-es": gaussian | {"separable": config.genome_size > MAX_FULL_COVARIANCE_SIZE},
        "snes": gaussian,
        "pgpe": gaussian | {"center_learning_rate": max_speed / 2, "stdev_learning_rate": 0.1},
        "cem": gaussian | {"parenthood_ratio": max(0.25, 2 / config.population_size), "stdev_max_change": 0.05},
        "cosyne": genetic | {"num_elites": 1},
        "ga": genetic,
    }
    return defaults.get(algorithm, {}) | {"popsize": config.population_size}


def configure_searcher(algorithm: str, config: OptimizerConfig) -> Callable[[Problem], SearchAlgorithm]:
    """Return the constructor of `algorithm`, with `config.arguments` validated and bound."""
    constructor = CONSTRUCTORS[algorithm]
    _, *parameter_names = get_parameters(constructor)
    if algorithm == "cma-es":
        parameter_names.append("radius_init")
    arguments = validate_arguments(algorithm, config, parameter_names)
    if radius := arguments.pop("radius_init", None):  # the defaults that follow step_size then follow it too
        config = replace(config, step_size=radius / config.genome_size**0.5)
        arguments.pop("stdev_init", None)
    defaults = _get_default_arguments(algorithm, config)
    if "elitism_ratio" in arguments:
        del defaults["num_elites"]
    for name in ("c_1", "c_mu"):  # EvoTorch calls .cpu() on them
        if arguments.get(name) is not None:
            arguments[name] = torch.tensor(arguments[name], dtype=torch.float64)
    return partial(constructor, **defaults | arguments)
