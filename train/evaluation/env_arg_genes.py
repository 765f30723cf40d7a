"""Env arguments that evolve. Their genes follow the controller's, and -1 and 1 are the ends of each one's range."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from ...envs.checks import InputError
from ...envs.core.arguments import Range, get_ranges
from ...envs.core.registry import find_task
from ...envs.core.trials import get_fixed_samples, get_sample_count, sample_trials
from ...envs.task import Columns, Task

PROBE_TRIAL_COUNT = 8  # to detect that an argument changes the trials

type EvolvedRanges = Mapping[str, Sequence[float]]
"""The lowest and the highest value of each argument."""


class EnvArgGenes(dict[str, Range]):
    """The range of each evolved argument, in the order of the genes, which is that of the names."""

    @classmethod
    def from_ranges(cls, env_id: str, env_args: dict[str, Any], ranges: EvolvedRanges | None) -> Self:
        """Return the genes for `ranges`. Raise InputError if one of those arguments of `env_id` cannot evolve."""
        if not ranges:
            return cls()
        if not isinstance(ranges, Mapping):
            raise InputError(f"evolve is a (low, high) for each argument's name, not {ranges!r}")
        for name, bounds in ranges.items():
            if name in env_args:
                raise InputError(f"{name} cannot both evolve and be given as an env argument")
            if np.shape(bounds) != (2,) or bounds[0] == bounds[1]:
                raise InputError(
                    f"to evolve {name}, give a lowest and a highest value, as {name}=LOW,HIGH, not {bounds!r}"
                )
        task = find_task(env_id, env_args | dict(ranges))
        if not task:
            raise InputError(f"only a mincog task's arguments can evolve, and {env_id} is a third-party env")
        for name in ranges:
            _check_evolvable(task, name)
        return cls({name: get_ranges(task)[name] for name in sorted(ranges)})

    def get_bounds(self) -> dict[str, tuple[float, float]]:
        return {name: (value_range.low, value_range.high) for name, value_range in self.items()}

    def get_midpoints(self) -> dict[str, float]:
        return {name: value_range.midpoint for name, value_range in self.items()}

    def split_genomes(self, genomes: np.ndarray) -> tuple[np.ndarray, Columns]:
        """Return the controller's genes, and the arguments' values, of one genome or of an array of them."""
        controller_gene_count = genomes.shape[-1] - len(self)
        argument_genes = genomes[..., controller_gene_count:].astype(float)
        fractions = (argument_genes.clip(-1, 1) + 1) / 2
        arguments = {}
        for (name, value_range), fraction in zip(self.items(), fractions.T, strict=True):
            arguments[name] = value_range.interpolate(fraction).clip(value_range.low, value_range.high)
        return genomes[..., :controller_gene_count], arguments

    def decode_arguments(self, genome: np.ndarray) -> dict[str, Any]:
        """Return the arguments' values in `genome`, as Python numbers."""
        _, arguments = self.split_genomes(genome)
        return {name: value.item() for name, value in arguments.items()}

    def encode_arguments(self, task: Task[Any] | None) -> np.ndarray:
        """Return the genes that come nearest to the arguments of `task`."""
        genes = [_encode_value(getattr(task, name), value_range) for name, value_range in self.items()]
        return np.clip(genes, -1, 1)


def _encode_value(value: float | None, value_range: Range) -> float:
    if value is None:
        value = value_range.midpoint
    bin_width = 1 if value_range.is_integer else 0  # an integer is encoded as the centre of its bin
    return 2 * (value - value_range.low + bin_width / 2) / (value_range.high - value_range.low + bin_width) - 1


def _check_evolvable(task: Task[Any], name: str) -> None:
    value_range = get_ranges(task).get(name)
    if value_range is None:
        raise InputError(f"{name} is not a number, so it cannot evolve")
    uniform_samples = get_fixed_samples("validation", PROBE_TRIAL_COUNT, get_sample_count(task))
    low_trials = sample_trials(task, uniform_samples, {name: value_range.low})
    high_trials = sample_trials(task, uniform_samples, {name: value_range.high})
    if any(not np.array_equal(low_trials[option], high_trials[option]) for option in task.options):
        raise InputError(f"{name} cannot evolve: it shapes the trials, which all individuals share")
