"""The env adapter of mincog's tasks."""

import hashlib
import math
from functools import cached_property
from typing import Any, cast

import numpy as np

from ...envs.core.episode import EpisodeDynamics
from ...envs.core.trials import Trials, get_fixed_samples, get_sample_count, resolve, sample_trials
from ...envs.gym.batch import create_batch, get_lane_count
from ...envs.gym.kernels import Kernels, OutcomeKernel, compute_dynamics_digest
from ...envs.gym.vector import TrialVectorEnv
from ...envs.task import Columns, Task, get_engine, is_compiled
from .env_adapter import RANDOM_EXAMPLE_COUNT, EnvAdapter, Envs
from .results import ERROR, Recording
from .rollouts import StepLog

MAX_COMPILED_BATCH_SIZE = 4096  # episodes
MAX_SIMULATOR_BATCH_SIZE = 8  # episodes; an external simulator takes memory for each
DIGEST_TRIAL_COUNT = 64


class TaskAdapter(EnvAdapter):
    """A row is a flattened `EpisodeState`.

    Args:
        task: The task that defines the trials.
        ranged_task: `task` with a range for each argument that evolves, if any does. Its values come from the genome.
        max_episode_steps: A time limit, if there is one.
    """

    task: Task[Any]
    dynamics: EpisodeDynamics

    def __init__(self, task: Task[Any], ranged_task: Task[Any] | None, max_episode_steps: int | None) -> None:
        self.task = task
        self.dynamics = EpisodeDynamics(ranged_task or task, max_episode_steps)
        self.engine = get_engine(task)
        self.metric = ERROR
        self.max_steps = self.dynamics.max_length
        self.max_batch_size = MAX_COMPILED_BATCH_SIZE if is_compiled(task) else MAX_SIMULATOR_BATCH_SIZE
        self.needs_processes = not is_compiled(task)
        self.sample_count = get_sample_count(task)
        self.outcome_shapes = self.dynamics.outcome_shapes
        self._kernels_by_width: dict[int, Kernels] = {}

    @property
    def example_set(self) -> Trials:
        return next(iter(self.task.trial_sets(True)), RANDOM_EXAMPLE_COUNT)

    def get_plot_stride(self, max_point_count: int) -> int:
        return math.ceil(self.max_steps / max_point_count)

    def resolve_trials(self, trials: Trials, seed: int, symmetric: bool) -> Columns:
        return resolve(self.task, trials, seed, symmetric)

    def sample_trials(self, uniform_samples: np.ndarray, spread: float = 1) -> Columns:
        return sample_trials(self.task, uniform_samples, spread=spread)

    def combine_trials(self, errors: np.ndarray, set_name: str | None) -> np.ndarray:
        return self.task.combine(errors, set_name)

    def prepare(self, episode_count: int) -> None:
        self._get_kernels(episode_count)

    def _get_kernels(self, episode_count: int) -> Kernels:
        width = get_lane_count(self.task, episode_count)
        if width not in self._kernels_by_width:
            self._kernels_by_width[width] = Kernels(self.dynamics, width)
        return self._kernels_by_width[width]

    def start_episodes(self, trials: Columns) -> tuple[Envs, np.ndarray]:
        episode_count = len(trials["seed"])
        envs = TrialVectorEnv(create_batch(self._get_kernels(episode_count), episode_count))
        observations, _ = envs.start_episodes(trials)
        return envs, observations

    def read_rows(self, envs: Envs, returns: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        return cast(TrialVectorEnv, envs).batch.get_rows()

    def release_envs(self, envs: Envs) -> None:
        envs.close()

    @cached_property
    def _outcome_kernel(self) -> OutcomeKernel:
        return OutcomeKernel(self.dynamics)

    def compute_outcomes(self, rows: np.ndarray) -> Columns:
        return self._outcome_kernel(rows)

    @cached_property
    def _field_indices(self) -> Any:
        """An `EpisodeState` whose leaves are their own indices in a row."""
        return self.dynamics.unpack(np.arange(self.dynamics.size))

    def get_step_counts(self, rows: np.ndarray) -> np.ndarray:
        # Unpacking every field of `rows` would take a tenth of a small call.
        indices = self._field_indices
        arguments = {name: rows[..., index] for name, index in indices.arguments.items()}
        return self.dynamics.get_step_count(indices._replace(clock=rows[..., indices.clock], arguments=arguments))

    def build_recording(self, log: StepLog) -> Recording:
        episodes = self.dynamics.unpack(log.rows)
        neuron_outputs, neuron_states = np.split(log.neurons, 2, axis=-1)
        return Recording(
            state=episodes.state,
            observation=self._add_agent_axis(log.observations),
            action=self._add_agent_axis(log.actions),
            activity=neuron_outputs,
            info=self.compute_outcomes(log.rows),
            step=self.get_step_counts(log.rows),
            whole=episodes,
            neuron_state=neuron_states,
        )

    def _add_agent_axis(self, values: np.ndarray) -> np.ndarray:
        if not values.size:
            return values
        return values.reshape(*values.shape[:-1], *self.dynamics.agent_shape, -1)

    def compute_digest(self) -> str:
        """Hash the task's traced equations, some initial states, how it combines trials, and any time limit."""
        ranged_task = self.dynamics.task
        uniform_samples = get_fixed_samples("validation", DIGEST_TRIAL_COUNT, get_sample_count(ranged_task))
        initial_rows = self.dynamics.create_initial_rows(sample_trials(ranged_task, uniform_samples))
        example_errors = np.arange(1.0, 9.0)[None] ** 2
        digest = hashlib.sha256(compute_dynamics_digest(self.dynamics))
        digest.update(initial_rows.tobytes())
        digest.update(self.combine_trials(example_errors, None).tobytes())
        if self.dynamics.is_time_limited:
            digest.update(str(self.max_steps).encode())
        return digest.hexdigest()

    def close(self) -> None:
        """Do nothing, as no env is kept between evaluations."""
