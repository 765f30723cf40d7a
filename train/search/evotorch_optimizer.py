"""An EvoTorch searcher as an ask-and-tell optimizer, which resumes exactly and without pickle."""

import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from greenlet import getcurrent, greenlet

from ...envs.checks import InputError
from .evotorch_compat import ClipUp, Distribution, SolutionBatch
from .optimizer import OptimizerCollapsedError, OptimizerConfig, StateDict
from .problem import GenomeProblem, rank_by_index
from .searchers import GAUSSIAN_ALGORITHMS, configure_searcher

WARM_UP_STEP_COUNT = 2  # after which a searcher has read all its arguments, and has created all its fields
GENERATOR_KEY = "generator"
STEP_COUNT_KEY = "_steps_count"  # EvoTorch's attribute


class EvoTorchOptimizer:
    """Inverts the control of a searcher, whose `step` calls its problem to evaluate genomes.

    Each step runs in a greenlet. That is suspended inside the call, so that `ask` can return the genomes, and `tell`
    resumes it with their values.
    """

    def __init__(self, algorithm: str, config: OptimizerConfig) -> None:
        self._algorithm = algorithm
        self._is_gaussian = algorithm in GAUSSIAN_ALGORITHMS
        self._bound_penalty = config.bound_penalty if self._is_gaussian else 0
        self._step: greenlet | None = None  # the unfinished step, if any
        self._genomes = np.empty(0)  # those that it waits for
        create_searcher = configure_searcher(algorithm, config)
        try:
            with warnings.catch_warnings(action="ignore"):  # about how EvoTorch converts tensors
                if config.arguments:  # a trial run, so that a bad one is refused now
                    create_searcher(GenomeProblem(config, is_bounded=not self._is_gaussian)).run(WARM_UP_STEP_COUNT)
                self._problem = GenomeProblem(config, is_bounded=not self._is_gaussian)
                self.searcher = create_searcher(self._problem)
        except (TypeError, ValueError, IndexError, RuntimeError, ArithmeticError) as error:
            subject = f"{algorithm} with {config.arguments}" if config.arguments else algorithm
            raise InputError(f"{subject}: {error}") from error

    @property
    def is_generation_complete(self) -> bool:
        return self._step is None

    def ask(self) -> np.ndarray:
        if self._step is None:
            self._problem.compute_fitness = _wait_for_fitness
            self._step = greenlet(self.searcher.step)
            self._resume_step()
        return self._genomes

    def tell(self, objectives: np.ndarray, measures: np.ndarray) -> None:
        fitness = objectives.squeeze(axis=1)
        self._resume_step(self._add_bound_penalty(fitness) if self._bound_penalty else fitness)
        mean = self.get_mean()
        if mean is not None and not np.isfinite(mean).all():
            raise OptimizerCollapsedError

    def _resume_step(self, *fitness: np.ndarray) -> None:
        """Run the step until it needs more genomes evaluated, or ends."""
        step = self._step
        assert step is not None, "tell must follow ask"
        try:
            self._genomes = step.switch(*fitness)
        except torch.linalg.LinAlgError as error:  # type: ignore[attr-defined]
            raise OptimizerCollapsedError from error
        finally:
            if step.dead:
                self._step = None

    def _add_bound_penalty(self, fitness: np.ndarray) -> np.ndarray:
        """Return ranks in [0, 1) plus the penalty. Beyond the bounds the error is flat, so genes would drift away."""
        ranks = fitness.argsort(kind="stable").argsort() / len(fitness)
        excess = self._genomes - self._genomes.clip(-1, 1)
        return np.asarray(ranks + self._bound_penalty * np.square(excess).sum(axis=1))

    def get_mean(self) -> np.ndarray | None:
        return self.searcher.get_status_value("center").numpy().copy() if self._is_gaussian else None

    def state_dict(self) -> StateDict:
        """Return every tensor and number of the searcher, by its attribute path, and its random generator's state."""
        state = {field.path: field.read() for field in _list_fields(vars(self.searcher))}
        return state | {GENERATOR_KEY: self._problem.generator.get_state().numpy()}

    def load_state_dict(self, state: StateDict) -> None:
        self._problem.compute_fitness = rank_by_index
        self.searcher.run(min(int(state.get(STEP_COUNT_KEY, WARM_UP_STEP_COUNT)), WARM_UP_STEP_COUNT))
        fields = list(_list_fields(vars(self.searcher)))
        self._check_keys(actual=set(state), expected={GENERATOR_KEY, *(field.path for field in fields)})
        for field in fields:
            field.write(state[field.path])
        self._problem.generator.set_state(torch.from_numpy(state[GENERATOR_KEY]))

    def _check_keys(self, actual: set[str], expected: set[str]) -> None:
        for keys, problem in ((expected - actual, "lacks the fields"), (actual - expected, "has the unknown fields")):
            if keys:
                raise InputError(
                    f"cannot resume {self._algorithm} exactly: the checkpoint {problem} {', '.join(sorted(keys))}. "
                    "Install the version of EvoTorch that run.json names, or start a new run with --init"
                )


def _wait_for_fitness(genomes: np.ndarray) -> np.ndarray:
    """Suspend the current step, and pass `genomes` to `ask`. Return the values that `tell` resumes it with."""
    caller = getcurrent().parent
    assert caller is not None, "a step runs in a greenlet of its own"
    fitness: np.ndarray = caller.switch(genomes)
    return fitness


class _Field(NamedTuple):
    """A tensor or a number in a searcher: `namespace[name]`."""

    path: str  # its key in checkpoints
    namespace: dict[str, Any]
    name: str

    def read(self) -> np.ndarray:
        value = self.namespace[self.name]
        return np.array(value.numpy() if torch.is_tensor(value) else value)

    def write(self, saved: np.ndarray) -> None:
        current = self.namespace[self.name]
        if torch.is_tensor(current) and current.shape == saved.shape:
            current.copy_(torch.from_numpy(saved))  # in place, since other fields may be views of it
        elif saved.ndim == 0 and not torch.is_tensor(current):
            self.namespace[self.name] = saved.item()
        else:
            self.namespace[self.name] = torch.from_numpy(saved)


def _list_fields(namespace: dict[str, Any], prefix: str = "") -> Iterator[_Field]:
    for name, value in namespace.items():
        if torch.is_tensor(value) or isinstance(value, int | float):
            yield _Field(prefix + name, namespace, name)
        elif isinstance(value, SolutionBatch | Distribution | ClipUp):
            yield from _list_fields(vars(value), f"{prefix}{name}.")
        elif isinstance(value, dict) and prefix:  # the searcher's own dicts hold only its status
            yield from _list_fields(value, f"{prefix}{name}.")
