"""The back end of the general path: it calls the controller as torch code at every step of a vector env."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch

from ...agents.controller import Controller, use_deterministic_torch
from ...agents.randomness import use_seed
from ...envs.noise import SEED_COUNT
from ..execution.local import get_shared_executor
from .env_adapter import EnvAdapter
from .env_loop import PolicyOutput, run_episodes
from .episode_batch import EpisodeBatch
from .rollouts import Backend, Rollouts, concatenate_rollouts


class EagerBackend(Backend):
    """Splits a batch into shards, each of which is some genomes in the same trials.

    The shards do not depend on the number of processes, and so neither does the result.
    """

    def __init__(self, adapter: EnvAdapter, controller: Controller, core_count: int) -> None:
        self.adapter = adapter
        self.controller = controller
        self.process_count = core_count if adapter.needs_processes else 1

    def run_batch(self, batch: EpisodeBatch) -> Rollouts:
        shards = list(self._split_into_shards(batch))
        self.adapter.prepare(shards[0].size)
        jobs = [partial(self._run_shard, batch.select_episodes(shard.ravel()), shard.shape[1]) for shard in shards]
        executor = get_shared_executor(self.process_count, __name__)
        rollouts = concatenate_rollouts(executor.collect_results(jobs))
        episode_indices = np.concatenate(shards, axis=None)
        return rollouts.select_episodes(episode_indices.argsort())

    def _split_into_shards(self, batch: EpisodeBatch) -> Iterator[np.ndarray]:
        """Yield episode indices with shape (genomes, trials), at most as many as the env can run at the same time."""
        for product in batch.split_into_products():
            genome_count, trial_count = product.shape
            column_count = min(trial_count, self.adapter.max_batch_size)
            row_count = self.adapter.max_batch_size // column_count
            for row in range(0, genome_count, row_count):
                for column in range(0, trial_count, column_count):
                    yield product[row : row + row_count, column : column + column_count]

    @use_deterministic_torch()
    @torch.no_grad()
    def _run_shard(self, shard: EpisodeBatch, trial_count: int) -> Rollouts:
        options = shard.get_reset_options()
        policy = _ShardPolicy(self.controller, shard, seeds=options["seed"][:trial_count])
        with use_seed(int(options["seed"][0]) % SEED_COUNT):  # for a module that draws random numbers
            return run_episodes(self.adapter, options, policy, shard.stride, policy.read_neurons())


class _ShardPolicy:
    """The controller's policy and memory for a shard whose trials have `seeds`, as a `BatchPolicy`."""

    def __init__(self, controller: Controller, shard: EpisodeBatch, seeds: np.ndarray) -> None:
        genome_indices = shard.genome_indices[:: len(seeds), 0]
        self._controller = controller
        self._shard = shard
        self._shape = (len(genome_indices), len(seeds))
        self._schedule = shard.schedule and shard.schedule.select_rows(genome_indices)
        if shard.initial_states is None:
            initial_states = controller.sample_initial_state(seeds)
        else:
            initial_states = shard.initial_states.reshape(*self._shape, shard.initial_states.shape[1])
        parameters = controller.decode_genes(torch.tensor(shard.genomes[genome_indices]))
        self._policy = controller.build_policy(parameters, torch.from_numpy(initial_states))
        self._memory = self._policy.memory
        self._step_index = 0
        self._sensed = torch.zeros(())  # the last observations after interventions

    def __call__(self, observations: np.ndarray) -> PolicyOutput:
        ports = self._controller.ports
        # astype copies, since a module may write to its input.
        inputs = torch.from_numpy(observations.astype(np.float32).reshape(*self._shape, -1))
        perturbations = None
        if schedule := self._schedule:
            signals = schedule.playback_signals.take(self._step_index, axis=1, mode="clip")
            self._sensed, perturbations = schedule.apply(
                self._controller,
                step=torch.tensor(self._step_index),
                timing=torch.tensor(schedule.timing),
                playback_values=torch.tensor(signals),
                observations=inputs,
                previous_observations=self._sensed,
            )
            inputs = self._sensed.clone()
        self._step_index += 1
        outputs, self._memory = self._policy.step(inputs, self._memory, perturbations)
        outputs = outputs.reshape(len(observations), *ports.agent_shape, -1)
        finite_outputs = outputs.nan_to_num() if np.isnan(outputs.numpy()).any() else outputs
        actions = ports.convert_to_action(finite_outputs).numpy()
        states = self._policy.read_state(self._memory).flatten(0, 1).numpy() if self._shard.returns_states else None
        return PolicyOutput(actions, outputs.numpy(), self.read_neurons(), states)

    def read_neurons(self) -> np.ndarray:
        """Return the neurons' outputs and states with a row for each episode, or no columns if nothing is recorded."""
        if not self._shard.stride:
            return np.empty((len(self._shard), 0))
        return self._policy.read_neurons(self._memory).flatten(0, 1).numpy()
