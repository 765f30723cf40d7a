"""The interface through which evaluation uses an env, whether it is a mincog task or a third-party env."""

from typing import Any, Protocol

import numpy as np
from gymnasium.vector import VectorEnv

from ...envs.core.episode import EpisodeDynamics
from ...envs.core.trials import Trials
from ...envs.engines import Engine
from ...envs.task import Columns, Task
from .results import Metric, Recording
from .rollouts import StepLog

RANDOM_EXAMPLE_COUNT = 4  # trials in the example set of an env without named sets

type Envs = VectorEnv[Any, Any, Any]


class EnvAdapter(Protocol):
    """An env with fixed arguments.

    The state of an episode is a row of numbers, from which the adapter computes its outcomes. An adapter is picklable.
    """

    task: Task[Any] | None  # for what a task declares, such as its figures; None in a third-party env
    dynamics: EpisodeDynamics | None  # the task's equations on lanes
    engine: Engine | None  # the physics engine, if the task has a choice
    metric: Metric
    max_steps: int  # in an episode
    max_batch_size: int  # episodes in one vector env
    needs_processes: bool  # whether the env is slow and holds the GIL, so that only processes run it in parallel
    sample_count: int  # uniform samples that determine one trial
    outcome_shapes: dict[str, tuple[int, ...]]  # for one episode

    @property
    def engine_title(self) -> str | None:
        return self.engine.title if self.engine else None

    @property
    def example_set(self) -> Trials:
        """A few trials for figures and analyses: the task's first named set, or else random ones."""

    def get_plot_stride(self, max_point_count: int) -> int:
        """Return a stride that records at most about `max_point_count` steps, or 1 if episodes have no usual length."""

    def resolve_trials(self, trials: Trials, seed: int, symmetric: bool) -> Columns:
        """Return every option of `trials`. `seed` determines the unspecified ones.

        With `symmetric`, a named set may leave out trials that mirror others.
        """

    def sample_trials(self, uniform_samples: np.ndarray, spread: float = 1) -> Columns:
        """Return a trial for each row of `uniform_samples`. A `spread` below 1 narrows the options' ranges."""

    def combine_trials(self, errors: np.ndarray, set_name: str | None) -> np.ndarray:
        """Reduce `errors` from (individuals, trials) to (individuals,). `set_name` is that of the trials, if any."""

    def prepare(self, episode_count: int) -> None:
        """Trace what `episode_count` simultaneous episodes need, so that copies in other processes need not."""

    def start_episodes(self, trials: Columns) -> tuple[Envs, np.ndarray]:
        """Return a vector env with an episode of each of `trials`, and its first observations."""

    def read_rows(self, envs: Envs, returns: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Return the row of each episode of `envs`, whose rewards and steps so far sum to `returns` and `lengths`."""

    def release_envs(self, envs: Envs) -> None:
        """Take back a result of `start_episodes`."""

    def compute_outcomes(self, rows: np.ndarray) -> Columns:
        """Return the outcomes of `rows`, which has shape (..., fields)."""

    def get_step_counts(self, rows: np.ndarray) -> np.ndarray:
        """Return the number of env steps that led to each of `rows`."""

    def build_recording(self, log: StepLog) -> Recording:
        """Unpack `log` into named arrays."""

    def compute_digest(self) -> str:
        """Return a hash that changes with the env's behaviour. Checkpoints store it, so its inputs must stay stable."""

    def close(self) -> None:
        """Close any envs that are kept between evaluations."""
