"""Seeding of the global random generators that a user's module may draw from."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch


def seed_generators(seed: int) -> None:
    # `torch.manual_seed` would also reseed every accelerator's generator.
    torch.default_generator.manual_seed(seed)
    np.random.seed(seed % 2**32)
    random.seed(seed)


def draws_random_numbers(function: Callable[[], object]) -> bool:
    """Reseed the global generators, call `function`, and return whether it drew from any of them."""

    def draw() -> tuple[float, ...]:
        return torch.rand((), dtype=torch.float64).item(), np.random.random(), random.random()

    seed_generators(0)
    first_numbers = draw()
    seed_generators(0)
    function()
    return draw() != first_numbers


class _GeneratorStates(NamedTuple):
    torch: Any
    numpy: dict[str, Any]
    python: tuple[Any, ...]


def _get_states() -> _GeneratorStates:
    return _GeneratorStates(torch.get_rng_state(), np.random.get_state(legacy=False), random.getstate())


def _set_states(states: _GeneratorStates) -> None:
    torch.set_rng_state(states.torch)
    np.random.set_state(states.numpy)
    random.setstate(states.python)


@contextmanager
def _restore_states_on_exit() -> Iterator[None]:
    outer_states = _get_states()
    try:
        yield
    finally:
        _set_states(outer_states)


@contextmanager
def use_seed(seed: int) -> Iterator[None]:
    """Seed the global generators of torch, NumPy and Python, and restore their states on exit."""
    with _restore_states_on_exit():
        seed_generators(seed)
        yield


class PrivateGenerators:
    """States of the global generators for one object, so that it can take turns with others that draw from them."""

    def __init__(self, seed: int) -> None:
        with use_seed(seed):
            self._states = _get_states()

    @contextmanager
    def activate(self) -> Iterator[None]:
        """Swap this object's states into the global generators. On exit, save them and restore the outer states."""
        with _restore_states_on_exit():
            _set_states(self._states)
            yield
            self._states = _get_states()


@contextmanager
def disable_distribution_checks() -> Iterator[None]:
    """Turn off the argument validation of `torch.distributions`, which branches on data and raises for NaN."""
    was_enabled = torch.distributions.Distribution._validate_args
    torch.distributions.Distribution.set_default_validate_args(False)
    try:
        yield
    finally:
        torch.distributions.Distribution.set_default_validate_args(was_enabled)
