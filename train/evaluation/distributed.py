"""A back end that divides a batch among the processes of an executor, each of which runs a local back end."""

import secrets
from functools import partial

import numpy as np

from ..execution.executor import Executor, Job
from .episode_batch import EpisodeBatch
from .rollouts import Backend, Rollouts, concatenate_rollouts

_worker_backends: dict[str, Backend] = {}  # in a worker, the latest back end, so that its kernels outlive a job


class DistributedBackend(Backend):
    """Batches with interventions or a recording run on `local_backend`, as they are small or have large results.

    Args:
        executor: Runs the shards.
        local_backend: The back end in this process.
        create_backend: Creates an equal back end with one thread, in a worker.
    """

    def __init__(self, executor: Executor, local_backend: Backend, create_backend: Job[Backend]) -> None:
        self._executor = executor
        self._local_backend = local_backend
        self._cache_key = secrets.token_hex()
        self._fetch_factory = executor.broadcast(create_backend)

    def run_batch(self, batch: EpisodeBatch) -> Rollouts:
        if batch.schedule or batch.stride:
            return self._local_backend.run_batch(batch)
        genome_ranges = batch.split_by_genome()
        shard_count = min(self._executor.get_process_count(), len(genome_ranges))
        jobs = []
        for indices in np.array_split(np.arange(len(genome_ranges)), shard_count):
            episodes = slice(genome_ranges[indices[0]].start, genome_ranges[indices[-1]].stop)
            jobs.append(partial(_run_shard, self._cache_key, self._fetch_factory, batch.select_episodes(episodes)))
        return concatenate_rollouts(self._executor.collect_results(jobs))


def _run_shard(cache_key: str, fetch_factory: Job[Job[Backend]], shard: EpisodeBatch) -> Rollouts:
    if cache_key not in _worker_backends:
        create_backend = fetch_factory()
        _worker_backends.clear()
        _worker_backends[cache_key] = create_backend()
    return _worker_backends[cache_key].run_batch(shard)
