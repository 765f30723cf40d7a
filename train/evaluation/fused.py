"""The back end of the fused path: it runs whole episodes inside compiled calls, on a pool of threads."""

import math
from collections import deque
from collections.abc import Hashable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import torch

from ...agents.controller import Controller, use_deterministic_torch
from ...envs.core.episode import EpisodeDynamics
from ...envs.lanes.blocks import allocate_blocks, from_blocks, to_blocks
from ...envs.lanes.kernel import compile_kernel
from ...envs.lanes.targets import get_default_target
from ..execution.threads import ThreadPool, get_thread_pool
from .episode_batch import EpisodeBatch
from .rollout_kernel import RolloutArrays, RolloutKernel
from .rollouts import Backend, Deferred, Rollouts, StepLog

MAX_PARAMETERS = 3000  # of a controller; beyond this, its unrolled step compiles slowly
MAX_CALL_BLOCKS = 32  # in one kernel call, which bounds the memory and the delay after Ctrl-C
QUEUED_CALLS_PER_THREAD = 2  # so that no thread is idle while the next chunk's inputs are prepared


class FusedBackend(Backend):
    """Compiles a `RolloutKernel` for each variant of batch that it is given.

    The calling thread prepares a batch's inputs a chunk at a time, and every thread runs the kernel on a part of each
    chunk. So the other threads need the GIL only to take their next call.
    """

    def __init__(self, dynamics: EpisodeDynamics, controller: Controller, thread_count: int) -> None:
        self.dynamics = dynamics
        self.controller = controller
        self.thread_count = thread_count
        self.width = get_default_target().width * dynamics.task.interleave
        self._kernels: dict[Hashable, _CompiledRollout] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kernels": {}}

    @property
    def is_asynchronous(self) -> bool:
        return get_thread_pool(self.thread_count).thread_count > 1

    def run_batch(self, batch: EpisodeBatch) -> Rollouts:
        return self.submit_batch(batch)()

    def submit_batch(self, batch: EpisodeBatch) -> Deferred[Rollouts]:
        # What depends only on the trial or the genome is computed once for each, and indexed for each episode.
        initial_rows = None if batch.evolved_args else self.dynamics.create_initial_rows(batch.trials)
        default_states = self.controller.sample_initial_state(batch.trials["seed"])
        parameters = self.controller.decode_genes(torch.tensor(batch.genomes)).numpy()
        timing = batch.schedule.timing.reshape(len(parameters), -1) if batch.schedule else parameters[:, :0]
        states = default_states if batch.initial_states is None else batch.initial_states
        rollout = self._get_compiled_rollout(batch, initial_state_size=states.shape[1])
        pool = get_thread_pool(self.thread_count)

        def submit_chunk(episodes: slice) -> Deferred[list[np.ndarray]]:
            genome_indices = batch.genome_indices[episodes, 0]
            trial_indices = batch.trial_indices[episodes]
            if initial_rows is None:
                rows = self.dynamics.create_initial_rows(batch.get_reset_options(episodes))
            else:
                rows = initial_rows[trial_indices]
            chunk_states = states[trial_indices if batch.initial_states is None else episodes]
            signals = batch.schedule.playback_signals[genome_indices[0]] if batch.schedule else np.empty(0, np.float32)
            return rollout.submit(pool, rows, chunk_states, parameters[genome_indices], timing[genome_indices], signals)

        chunks = list(self._split_into_chunks(batch, pool.thread_count))
        calls_per_chunk = min(pool.thread_count, math.ceil(chunks[0].stop / self.width))
        queue_length = math.ceil(QUEUED_CALLS_PER_THREAD * pool.thread_count / calls_per_chunk)
        submitted = deque(map(submit_chunk, chunks[:queue_length]))

        def collect_rollouts() -> Rollouts:
            outputs = []
            for chunk in chunks[queue_length:]:
                outputs.append(submitted.popleft()())
                submitted.append(submit_chunk(chunk))
            outputs += [collect_outputs() for collect_outputs in submitted]
            return rollout.build_rollouts(*(np.concatenate(arrays) for arrays in zip(*outputs, strict=True)))

        return collect_rollouts

    def _get_compiled_rollout(self, batch: EpisodeBatch, initial_state_size: int) -> _CompiledRollout:
        key = (batch.schedule and batch.schedule.slots, batch.stride, initial_state_size, batch.returns_states)
        if key not in self._kernels:
            source = RolloutKernel(
                self.dynamics, self.controller, batch.schedule, batch.stride, initial_state_size, batch.returns_states
            )
            self._kernels[key] = _CompiledRollout(source, self.width)
        return self._kernels[key]

    def _split_into_chunks(self, batch: EpisodeBatch, thread_count: int) -> Iterator[slice]:
        """Yield the episodes of each chunk. All the episodes of a chunk read one genome's playback signals."""
        has_playback = batch.schedule and batch.schedule.playback_columns
        groups = batch.split_by_genome() if has_playback else [slice(0, len(batch))]
        chunk_size = thread_count * MAX_CALL_BLOCKS * self.width
        for group in groups:
            for start in range(group.start, group.stop, chunk_size):
                yield slice(start, min(start + chunk_size, group.stop))


class _CompiledRollout:
    """A compiled `RolloutKernel`, with the conversion between rows of episodes and its blocks."""

    def __init__(self, source: RolloutKernel, width: int) -> None:
        self._source = source
        self._width = width
        self._field_counts = source.count_fields()
        with use_deterministic_torch():
            self._kernel = compile_kernel(source, source.get_layouts(), width)

    def submit(
        self,
        pool: ThreadPool,
        rows: np.ndarray,
        states: np.ndarray,
        parameters: np.ndarray,
        timing: np.ndarray,
        signals: np.ndarray,
    ) -> Deferred[list[np.ndarray]]:
        """Defer the arguments of `build_rollouts`. All arrays but `signals` have a row for each episode."""
        width = self._width
        episodes = to_blocks(rows, width)
        arrays = RolloutArrays(
            episodes=episodes,
            initial_states=to_blocks(states, width),
            parameters=to_blocks(parameters, width),
            timing=to_blocks(timing, width),
            playback_signals=signals.repeat(width),
            failures=allocate_blocks(len(episodes), self._field_counts.failures, width),
            log=allocate_blocks(len(episodes), self._field_counts.log, width),
            final_states=allocate_blocks(len(episodes), self._field_counts.final_states, width),
        )
        block_ranges = _split_evenly(len(episodes), pool.thread_count)
        futures = pool.submit(partial(self._kernel, _select_blocks(arrays, blocks)) for blocks in block_ranges)

        def collect_outputs() -> list[np.ndarray]:
            pool.wait(futures)
            outputs = (arrays.episodes, arrays.failures, arrays.log, arrays.final_states)
            return [from_blocks(blocks, len(rows)) for blocks in outputs]

        return collect_outputs

    def build_rollouts(
        self, final_rows: np.ndarray, failures: np.ndarray, log_rows: np.ndarray, final_states: np.ndarray
    ) -> Rollouts:
        log = None
        if self._source.stride:
            field_counts = self._source.log_field_counts
            entries = log_rows.reshape(len(log_rows), -1, sum(field_counts))
            log = StepLog(*np.split(entries, np.cumsum(field_counts[:-1]), axis=-1))
        return Rollouts(final_rows, failures[:, 0] != 0, log, final_states if self._source.returns_states else None)


def _select_blocks(arrays: RolloutArrays[np.ndarray], blocks: slice) -> tuple[np.ndarray, ...]:
    return tuple([array if array is arrays.playback_signals else array[blocks] for array in arrays])


def _split_evenly(block_count: int, max_range_count: int) -> list[slice]:
    """Split the blocks into at most `max_range_count` ranges, whose lengths differ by at most 1."""
    range_count = min(block_count, max_range_count)
    boundaries = [block_count * index // range_count for index in range(range_count + 1)]
    return [slice(start, stop) for start, stop in pairwise(boundaries)]
