"""A random stream for each env of a vector env, equal to that of a single env with the same seed."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.utils import seeding

MAX_BUFFERED_ROWS_PER_ENV = 32
MAX_BUFFERED_ROWS = 2**20  # over all envs


class RandomStreams:
    """Supplies a row of `sample_count` uniform samples for each reset of an env.

    Rows are buffered, since a generator call for each reset takes longer than the steps of a short episode.
    """

    def __init__(self, env_count: int, sample_count: int) -> None:
        self._generators: list[Any] = [None] * env_count  # None until the env is seeded
        rows_per_env = int(np.clip(MAX_BUFFERED_ROWS // env_count, 1, MAX_BUFFERED_ROWS_PER_ENV))
        self._buffers = np.empty((env_count, rows_per_env, sample_count))
        self._unread_counts = np.zeros(env_count, int)  # the unread rows are the last in each env's buffer

    def copy_with_seeds(self, indices: Sequence[int], seeds: Sequence[int | None]) -> RandomStreams:
        """Return a copy in which each env in `indices` is seeded with `seeds[index]`, or `self` if there are none.

        Because it is a copy, a reset that fails does not reseed.
        """
        if not indices:
            return self
        reseeded = copy.copy(self)
        reseeded._generators = list(self._generators)
        reseeded._buffers = self._buffers.copy()
        reseeded._unread_counts = self._unread_counts.copy()
        for index in indices:
            reseeded._generators[index], _ = seeding.np_random(seeds[index])
        reseeded._unread_counts[indices] = 0
        return reseeded

    def read_rows(self, indices: np.ndarray) -> np.ndarray:
        """Return the next row of each env in `indices`, as an array of shape (len(indices), sample_count)."""
        exhausted_indices = indices[self._unread_counts[indices] == 0]
        for index in exhausted_indices.tolist():
            self._generators[index].random(out=self._buffers[index])
        self._unread_counts[exhausted_indices] = self._buffers.shape[1]
        rows: np.ndarray = self._buffers[indices, -self._unread_counts[indices]]
        self._unread_counts[indices] -= 1
        return rows
