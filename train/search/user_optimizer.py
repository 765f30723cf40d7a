"""The optimizer that wraps a user's own algorithm."""

from typing import Any

import numpy as np

from ...agents.controller import check_genomes
from ...agents.randomness import PrivateGenerators
from ...envs.checks import InputError
from ...envs.core.import_utils import import_object
from .optimizer import OptimizerConfig, StateDict


class UserOptimizer:
    """Wraps `Class(centre, step_size, population, seed, **algorithm_args)`, which `import_path` names.

    The class has `ask()`, which returns genomes, and `tell(genomes, errors)`. A run resumes by telling a new instance
    the same errors again. So the class needs no way to be saved, but its seed must determine all that it does.
    """

    is_generation_complete = True

    def __init__(self, import_path: str, config: OptimizerConfig) -> None:
        self._import_path = import_path
        self._genome_size = config.genome_size
        algorithm_class = import_object(import_path)
        if not (hasattr(algorithm_class, "ask") and hasattr(algorithm_class, "tell")):
            raise InputError(f"{import_path} needs the methods ask() and tell(genomes, errors)")
        self._generators = PrivateGenerators(config.seed)  # pycma, for one, uses NumPy's global generator
        positional_arguments = (config.get_initial_mean(), config.step_size, config.population_size, config.seed)
        try:
            with self._generators.activate():
                self._algorithm = algorithm_class(*positional_arguments, **config.arguments)
        except TypeError as error:
            raise InputError(f"{import_path} must accept (centre, step_size, population, seed): {error}") from error
        self._error_history: list[np.ndarray] = []  # an array for each generation
        self._raw_genomes: Any = None  # the object that the algorithm's `ask` last returned
        self._genomes = np.empty(0)

    def ask(self) -> np.ndarray:
        with self._generators.activate():
            self._raw_genomes = self._algorithm.ask()
        self._genomes = check_genomes(self._raw_genomes, self._genome_size)
        return self._genomes

    def tell(self, objectives: np.ndarray, measures: np.ndarray) -> None:
        self._tell_errors(objectives.squeeze(axis=1))

    def _tell_errors(self, errors: np.ndarray) -> None:
        self._error_history.append(errors)
        with self._generators.activate():
            self._algorithm.tell(self._raw_genomes, errors.copy())

    def get_mean(self) -> None:
        return None

    def state_dict(self) -> StateDict:
        return {
            "errors": np.concatenate([np.empty(0), *self._error_history]),
            "sizes": np.array([len(errors) for errors in self._error_history], int),
            "latest": self._genomes,
        }

    def load_state_dict(self, state: StateDict) -> None:
        if missing_names := sorted(self.state_dict().keys() - state.keys()):
            raise InputError(f"cannot resume {self._import_path}: the checkpoint lacks {', '.join(missing_names)}")
        *error_history, _ = np.split(state["errors"], np.cumsum(state["sizes"]))
        for errors in error_history:
            self.ask()
            self._tell_errors(errors)
        if not np.array_equal(self._genomes, state["latest"], equal_nan=True):
            raise InputError(
                f"{self._import_path} did not repeat its search from the same seed, so the run cannot be resumed"
            )
