"""The env adapter of third-party Gymnasium envs."""

import hashlib
import weakref
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, cast

import numpy as np
from gymnasium import Env
from gymnasium.vector import SyncVectorEnv

from ...envs.checks import InputError, check_name
from ...envs.core.registry import get_time_limit, make_third_party_env
from ...envs.core.trials import (
    BASE_SAMPLE_COUNT,
    Trials,
    check_count,
    check_seed,
    convert_to_seeds,
    get_fixed_samples,
    sample_latin_hypercube,
)
from ...envs.task import Columns
from .env_adapter import RANDOM_EXAMPLE_COUNT, EnvAdapter, Envs
from .results import RETURN, Recording
from .rollouts import StepLog

FIXED_TRIAL_COUNT = 100  # in the test set, and in the validation set
MAX_EPISODE_STEPS = 100_000  # in an env without a time limit, so that an evaluation ends
MAX_BATCH_SIZE = 512  # episodes
DIGEST_STEP_COUNT = 200


class GymnasiumAdapter(EnvAdapter):
    """A trial is a seed, a row is (return, length), and the error is minus the return."""

    def __init__(self, env_id: str, env_args: dict[str, Any]) -> None:
        self.task = None
        self.dynamics = None
        self.engine = None
        self.metric = RETURN
        self.max_steps = get_time_limit(env_id, env_args) or MAX_EPISODE_STEPS
        self.max_batch_size = MAX_BATCH_SIZE
        self.needs_processes = False
        self.sample_count = BASE_SAMPLE_COUNT
        self.outcome_shapes = {"error": (), "return": (), "length": ()}
        self._create_env = partial(make_third_party_env, env_id, env_args)
        self._create_env_pool()

    def _create_env_pool(self) -> None:
        """Envs are reused between evaluations, and closed when the adapter is garbage collected."""
        self._all_envs: list[Env[Any, Any]] = []
        self._idle_envs: list[Env[Any, Any]] = []
        weakref.finalize(self, _close_envs, self._all_envs)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_all_envs": None, "_idle_envs": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._create_env_pool()

    @property
    def example_set(self) -> Trials:
        return RANDOM_EXAMPLE_COUNT

    def get_plot_stride(self, max_point_count: int) -> int:
        return 1

    def resolve_trials(self, trials: Trials, seed: int, symmetric: bool) -> Columns:
        if isinstance(trials, str):
            check_name(trials, ["test", "validation"], "set of trials")
            return self.sample_trials(get_fixed_samples(trials, FIXED_TRIAL_COUNT))
        if not isinstance(trials, Mapping | Sequence):
            return self.sample_trials(sample_latin_hypercube(check_count(trials), seed))
        option_tables: Sequence[Any] = [trials] if isinstance(trials, Mapping) else trials
        are_valid = [isinstance(options, Mapping) and list(options) == ["seed"] for options in option_tables]
        if not are_valid or not all(are_valid):
            raise InputError("in a third-party env, a trial has one option: seed")
        seeds = [check_seed(value) for options in option_tables for value in np.ravel(options["seed"]).tolist()]
        return {"seed": np.array(seeds)}

    def sample_trials(self, uniform_samples: np.ndarray, spread: float = 1) -> Columns:
        return {"seed": convert_to_seeds(uniform_samples)}

    def combine_trials(self, errors: np.ndarray, set_name: str | None) -> np.ndarray:
        return np.asarray(errors.mean(axis=-1))

    def prepare(self, episode_count: int) -> None:
        """Do nothing, as there is nothing to trace."""

    def start_episodes(self, trials: Columns) -> tuple[Envs, np.ndarray]:
        # An env's native vector env takes one seed for all, so individuals would not meet the same trials.
        envs = SyncVectorEnv([self._acquire_env] * len(trials["seed"]))
        observations, _ = envs.reset(seed=[int(seed) for seed in trials["seed"]])
        return envs, observations

    def _acquire_env(self) -> Env[Any, Any]:
        if self._idle_envs:
            return self._idle_envs.pop()
        env = self._create_env()
        self._all_envs.append(env)
        return env

    def read_rows(self, envs: Envs, returns: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        return np.stack([returns, lengths], axis=-1)

    def release_envs(self, envs: Envs) -> None:
        vector_env = cast(SyncVectorEnv[Any, Any], envs)
        self._idle_envs += vector_env.envs
        vector_env.envs = []  # or it would close them when it is garbage collected

    def compute_outcomes(self, rows: np.ndarray) -> Columns:
        returns, lengths = np.moveaxis(rows, -1, 0)
        return {"error": -returns, "return": returns, "length": lengths}

    def get_step_counts(self, rows: np.ndarray) -> np.ndarray:
        return self.compute_outcomes(rows)["length"].astype(int)

    def build_recording(self, log: StepLog) -> Recording:
        neuron_outputs, neuron_states = np.split(log.neurons, 2, axis=-1)
        return Recording(
            state=None,
            observation=log.observations,
            action=log.actions,
            activity=neuron_outputs,
            info=self.compute_outcomes(log.rows),
            step=self.get_step_counts(log.rows),
            whole=None,
            neuron_state=neuron_states,
        )

    def compute_digest(self) -> str:
        """Hash the observations and the rewards under seeded random actions."""
        with self._create_env() as env:
            env.action_space.seed(0)
            values = [env.reset(seed=0)[0]]
            for _ in range(DIGEST_STEP_COUNT):
                observation, reward, terminated, truncated, _ = env.step(env.action_space.sample())
                values += [observation, reward]
                if terminated or truncated:
                    values.append(env.reset()[0])
        return hashlib.sha256(b"".join(np.asarray(value, np.float32).tobytes() for value in values)).hexdigest()

    def close(self) -> None:
        self._idle_envs.clear()
        _close_envs(self._all_envs)


def _close_envs(envs: list[Env[Any, Any]]) -> None:
    while envs:
        envs.pop().close()
