"""The unit of evaluation: a list of episodes, each with its genomes, its trial and its initial controller state."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from ...agents.intervention_schedule import InterventionSchedule
from ...envs.core.trials import select
from ...envs.task import Columns


@dataclass(frozen=True)
class EpisodeBatch:
    """Episodes that refer by index to a table of genomes and a table of trials.

    Attributes:
        genomes: float32, with shape (genomes, genes).
        trials: Every option of the trials, as `EnvAdapter.resolve_trials` returns them.
        genome_indices: Shape (episodes, agents): the genome from which each member of a team takes its genes. With one
            column, that genome controls all the agents. The first column also selects the episode's rows of `schedule`
            and its evolved env arguments.
        trial_indices: Shape (episodes,).
        initial_states: Shape (episodes, state size): `Rollouts.controller_states` of earlier episodes, from which
            these continue. If None, the controller starts as usual.
        returns_states: Whether the controller's state at the end of each episode is returned.
        schedule: The interventions, with a row for each genome.
        stride: Every `stride`-th step is recorded, and the last one. With 0, none is.
        evolved_args: The value of each evolved env argument for each genome. The evaluator fills it in, when it
            splits those genes off `genomes`.
    """

    genomes: np.ndarray
    trials: Columns
    genome_indices: np.ndarray
    trial_indices: np.ndarray
    initial_states: np.ndarray | None = None
    returns_states: bool = False
    schedule: InterventionSchedule | None = None
    stride: int = 0
    evolved_args: Columns = field(default_factory=dict)

    @classmethod
    def from_product(cls, genomes: np.ndarray, trials: Columns, **options: Any) -> Self:
        """Create a batch of every genome in every trial, ordered by genome. `options` are other attributes."""
        lineups = np.arange(len(genomes))[:, None]
        return cls.from_lineups(genomes, lineups, trials, **options)

    @classmethod
    def from_lineups(cls, genomes: np.ndarray, lineups: np.ndarray, trials: Columns, **options: Any) -> Self:
        """Create a batch of every row of `lineups`, which has a genome index for each agent, in every trial."""
        trial_count = len(trials["seed"])
        genome_indices = lineups.astype(np.int32).repeat(trial_count, axis=0)
        trial_indices = np.arange(len(genome_indices), dtype=np.int32) % trial_count
        return cls(genomes, trials, genome_indices, trial_indices, **options)

    @staticmethod
    def concatenate(batches: Sequence[EpisodeBatch]) -> EpisodeBatch:
        """Join `batches`, such as the generations of several searches, so that one call runs them all.

        Raises:
            ValueError: If they have interventions, or differ in what they record or in having initial states.
        """
        first = batches[0]
        if len(batches) == 1:
            return first
        options = {(batch.stride, batch.returns_states, batch.initial_states is None) for batch in batches}
        if len(options) > 1 or any(batch.schedule is not None for batch in batches):
            raise ValueError("batches must have no schedule, and agree in stride, returns_states and initial_states")
        genome_indices = []
        trial_indices = []
        genome_count = 0
        trial_count = 0
        for batch in batches:
            genome_indices.append(batch.genome_indices + genome_count)
            trial_indices.append(batch.trial_indices + trial_count)
            genome_count += len(batch.genomes)
            trial_count += batch.trial_count
        initial_states = [batch.initial_states for batch in batches if batch.initial_states is not None]
        return replace(
            first,
            genomes=np.concatenate([batch.genomes for batch in batches]),
            trials=concatenate_columns([batch.trials for batch in batches]),
            genome_indices=np.concatenate(genome_indices),
            trial_indices=np.concatenate(trial_indices),
            initial_states=np.concatenate(initial_states) if initial_states else None,
            evolved_args=concatenate_columns([batch.evolved_args for batch in batches]),
        )

    def __len__(self) -> int:
        return len(self.trial_indices)

    @property
    def trial_count(self) -> int:
        return len(self.trials["seed"])

    def get_reset_options(self, episodes: slice = slice(None)) -> Columns:
        """Return the trial options and the evolved env arguments of `episodes`, with a row for each."""
        trial_options = select(self.trials, self.trial_indices[episodes])
        return trial_options | select(self.evolved_args, self.genome_indices[episodes, 0])

    def select_episodes(self, episodes: slice | np.ndarray) -> EpisodeBatch:
        """Return a batch of `episodes`, with only the genomes and the trials that they use."""
        genome_rows, genome_indices = np.unique(self.genome_indices[episodes], return_inverse=True)
        trial_rows, trial_indices = np.unique(self.trial_indices[episodes], return_inverse=True)
        return replace(
            self._select_genomes(genome_rows),
            trials=select(self.trials, trial_rows),
            genome_indices=genome_indices,
            trial_indices=trial_indices,
            initial_states=None if self.initial_states is None else self.initial_states[episodes],
        )

    def merge_lineups(self, agent_of_gene: np.ndarray) -> EpisodeBatch:
        """Return the same episodes with one genome each, whose gene i is that of the agent `agent_of_gene[i]`."""
        lineups, lineup_indices = np.unique(self.genome_indices, axis=0, return_inverse=True)
        gene_indices = np.arange(len(agent_of_gene))
        return replace(
            self._select_genomes(lineups[:, 0]),
            genomes=self.genomes[lineups[:, agent_of_gene], gene_indices],
            genome_indices=lineup_indices.reshape(-1, 1),
        )

    def _select_genomes(self, rows: np.ndarray) -> EpisodeBatch:
        """Select `rows` of all that has a row for each genome. The caller must replace `genome_indices`."""
        return replace(
            self,
            genomes=self.genomes[rows],
            schedule=self.schedule and self.schedule.select_rows(rows),
            evolved_args=select(self.evolved_args, rows),
        )

    def split_by_genome(self) -> list[slice]:
        """Return the longest ranges of consecutive episodes that have the same genomes."""
        is_boundary = np.diff(self.genome_indices, axis=0).any(axis=1)
        boundaries = (np.flatnonzero(is_boundary) + 1).tolist()
        return [slice(start, stop) for start, stop in pairwise([0, *boundaries, len(self)])]

    def split_into_products(self) -> Iterator[np.ndarray]:
        """Yield matrices of episode indices, in each of which a row has one genome and a column has one trial."""
        ranges = self.split_by_genome()
        first = ranges[0]
        for current in ranges[1:]:
            if not np.array_equal(self.trial_indices[current], self.trial_indices[first]):
                yield np.arange(first.start, current.start).reshape(-1, first.stop - first.start)
                first = current
        yield np.arange(first.start, len(self)).reshape(-1, first.stop - first.start)


def concatenate_columns(tables: Sequence[Columns]) -> Columns:
    """Join the rows of `tables`, which have the same column names."""
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
