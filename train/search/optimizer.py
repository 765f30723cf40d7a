"""The interface of an optimizer."""

from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

type StateDict = dict[str, np.ndarray]


@dataclass(frozen=True, kw_only=True)
class OptimizerConfig:
    """All that determines an optimizer's genomes, apart from the values that it is told."""

    genome_size: int
    population_size: int
    step_size: float  # the initial standard deviation of the genes
    bound_penalty: float  # the weight of a gene's squared distance beyond [-1, 1]
    seed: int
    initial_genome: np.ndarray | None = None
    arguments: dict[str, Any] = field(default_factory=dict)  # the setting `algorithm_args`

    def get_initial_mean(self) -> np.ndarray:
        """Return a copy of `initial_genome`, or else zeros."""
        return np.zeros(self.genome_size) if self.initial_genome is None else self.initial_genome.copy()


class OptimizerCollapsedError(ArithmeticError):
    """The search distribution has degenerated, so the optimizer can only be replaced."""


class Optimizer(Protocol):
    """Proposes genomes, and learns from their values. A generation is one or more rounds of `ask` and `tell`."""

    def ask(self) -> np.ndarray:
        """Return the genomes to evaluate next, with shape (genomes, genes). They may exceed [-1, 1]."""

    def tell(self, objectives: np.ndarray, measures: np.ndarray) -> None:
        """Take the values of the genomes from the last `ask`.

        Args:
            objectives: Finite values to minimise, with shape (genomes, objective count).
            measures: Descriptors of behaviour, with shape (genomes, measure count), for optimizers that seek diversity.

        Raises:
            OptimizerCollapsedError: If the optimizer cannot continue.
        """

    @property
    def is_generation_complete(self) -> bool:
        """Whether the next `ask` starts a new generation."""

    def get_mean(self) -> np.ndarray | None:
        """Return the mean of the search distribution, if there is one. It is a candidate for champion."""

    def state_dict(self) -> StateDict:
        """Return copies of all that has changed since construction. The generation must be complete."""

    def load_state_dict(self, state: StateDict) -> None:
        """Bring a new optimizer, with the same config, to exactly `state`. Raise InputError if that is impossible."""
