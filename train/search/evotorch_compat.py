"""The only import of EvoTorch, which fails without `torch.jit.script`. Torch 2.16 has dropped that function."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from unittest.mock import patch

import torch


@contextmanager
def _defer_import(module_name: str) -> Iterator[None]:
    """In this context, `import module_name` gives a proxy, which imports the module when an attribute is read."""
    if module_name in sys.modules:
        yield
        return

    def get_attribute(name: str) -> object:
        if sys.modules.get(module_name) is proxy:  # `inspect` reads the attributes of all imported modules
            raise AttributeError(name)
        return getattr(import_module(module_name), name)

    proxy = ModuleType(module_name)
    vars(proxy)["__getattr__"] = get_attribute
    sys.modules[module_name] = proxy
    try:
        yield
    finally:
        del sys.modules[module_name]


os.environ.setdefault("EVOTORCH_VERBOSE_LEVEL", "0")  # or it logs to stdout
with (
    patch.object(torch.jit, "script", lambda function: function, create=True),  # it decorates two one-line functions
    _defer_import("cma"),  # it imports SciPy and pyplot, which no searcher here needs
):
    from evotorch import Problem, SolutionBatch
    from evotorch.algorithms import CEM, CMAES, PGPE, SNES, Cosyne, GeneticAlgorithm
    from evotorch.algorithms.searchalgorithm import SearchAlgorithm, SinglePopulationAlgorithmMixin
    from evotorch.distributions import Distribution
    from evotorch.operators import GaussianMutation, SimulatedBinaryCrossOver
    from evotorch.optimizers import ClipUp

__all__ = [
    "CEM",
    "CMAES",
    "PGPE",
    "SNES",
    "ClipUp",
    "Cosyne",
    "Distribution",
    "GaussianMutation",
    "GeneticAlgorithm",
    "Problem",
    "SearchAlgorithm",
    "SimulatedBinaryCrossOver",
    "SinglePopulationAlgorithmMixin",
    "SolutionBatch",
]
