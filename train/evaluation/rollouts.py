"""The raw output of a batch of episodes, and the interface of the back ends that produce it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ...envs.lanes import pytree
from .episode_batch import EpisodeBatch

type Deferred[T] = Callable[[], T]
"""Waits for work that has been submitted, and returns its result. It must be called exactly once."""


class StepLog(NamedTuple):
    """The recorded steps of episodes. Each array has shape (..., recorded steps, fields)."""

    rows: np.ndarray  # the episode's state, as `EnvAdapter.read_rows` gives it
    observations: np.ndarray
    actions: np.ndarray
    neurons: np.ndarray  # their outputs, followed by their states

    def pad_to_length(self, length: int) -> StepLog:
        """Return the log with `length` recorded steps, by repeating its last one."""
        return StepLog(*(array.take(range(length), axis=-2, mode="clip") for array in self))


class Rollouts(NamedTuple):
    """Finished episodes. The leading axes of every array index the episodes."""

    final_rows: np.ndarray  # (..., fields): the last state, from which the env adapter computes the outcomes
    has_failed: np.ndarray  # whether the genome or an output of the controller was not a number
    log: StepLog | None = None
    controller_states: np.ndarray | None = None  # (..., state size), if the batch had `returns_states`

    def select_episodes(self, episodes: slice | np.ndarray) -> Rollouts:
        selected: Rollouts = pytree.map_leaves(lambda array: array[episodes], self)
        return selected

    def reshape(self, *shape: int) -> Rollouts:
        """Replace the single episode axis with axes of `shape`."""
        reshaped: Rollouts = pytree.map_leaves(lambda array: array.reshape(*shape, *array.shape[1:]), self)
        return reshaped


def concatenate_rollouts(shards: Sequence[Rollouts]) -> Rollouts:
    """Join `shards` along the episode axis. A shorter log repeats its last step."""
    if len(shards) == 1:
        return shards[0]
    log_length = max(shard.log.rows.shape[-2] if shard.log else 0 for shard in shards)
    padded_shards = [shard._replace(log=shard.log and shard.log.pad_to_length(log_length)) for shard in shards]
    arrays_by_field = zip(*map(pytree.leaves, padded_shards), strict=True)
    return pytree.unflatten(shards[0], [np.concatenate(arrays) for arrays in arrays_by_field])


class Backend(ABC):
    """Runs episodes of one env with one controller."""

    @property
    def is_asynchronous(self) -> bool:
        """Whether episodes run between `submit_batch` and the call of its result."""
        return False

    @abstractmethod
    def run_batch(self, batch: EpisodeBatch) -> Rollouts:
        """Return the rollouts in the order of `batch`, which has finite controller genes and one genome per episode."""

    def submit_batch(self, batch: EpisodeBatch) -> Deferred[Rollouts]:
        """As `run_batch`, but return before the episodes have run."""
        return partial(self.run_batch, batch)
