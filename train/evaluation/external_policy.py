"""Evaluates a policy that is not a mincog agent: a function, or a model with Stable-Baselines3's interface."""

import inspect
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from ...envs.core.import_utils import get_parameters
from ...envs.core.trials import Trials, select
from ...envs.gym.spaces import as_array
from .env_adapter import EnvAdapter
from .env_loop import PolicyOutput, run_episodes
from .objective import Objective
from .result_builder import build_result, check_recording_size, get_set_name
from .results import Result
from .rollouts import concatenate_rollouts


class Model(Protocol):
    """The part of a Stable-Baselines3 model that evaluation needs."""

    def predict(self, observation: Any, state: Any = ..., *, deterministic: bool = ...) -> tuple[Any, Any]: ...


type ExternalPolicy = Callable[..., Any] | Model


def evaluate_external_policy(
    adapter: EnvAdapter, policy: ExternalPolicy, trials: Trials, *, seed: int, is_batched: bool, record: bool
) -> Result:
    """Return the result of `policy` as one individual. With `is_batched`, a function takes many observations."""
    options = adapter.resolve_trials(trials, seed, symmetric=False)
    trial_count = len(options["seed"])
    stride = check_recording_size(adapter, trial_count, stride=1) if record else 0
    shards = []
    for start in range(0, trial_count, adapter.max_batch_size):
        shard_options = select(options, slice(start, start + adapter.max_batch_size))
        shards.append(run_episodes(adapter, shard_options, _PolicyRunner(policy, is_batched), stride))
    error_objective = Objective(None, adapter.outcome_shapes)
    return build_result(adapter, error_objective, concatenate_rollouts(shards), options, get_set_name(trials), stride)


class _PolicyRunner:
    """An external policy with the states of its episodes, as a `BatchPolicy`."""

    def __init__(self, policy: Any, is_batched: bool) -> None:
        self._policy = policy
        self._is_model = hasattr(policy, "predict")
        self._is_batched = is_batched or self._is_model
        self._is_stateful = self._is_model or _takes_state(policy)
        self._states: dict[int, Any] = {}  # by episode; a batched policy has one for all

    def __call__(self, observations: np.ndarray) -> PolicyOutput:
        if self._is_batched:
            actions = np.asarray(self._step(0, observations))
        else:
            actions = np.asarray([self._step(index, observation) for index, observation in enumerate(observations)])
        return PolicyOutput(actions, outputs=actions, neurons=np.empty((len(observations), 0)))

    def _step(self, state_index: int, observation: np.ndarray) -> Any:
        if not self._is_stateful:
            return as_array(self._policy(observation))
        step = self._predict if self._is_model else self._policy
        action, self._states[state_index] = step(observation, self._states.get(state_index))
        return as_array(action)

    def _predict(self, observations: np.ndarray, state: Any) -> Any:
        """Return the model's deterministic actions and next state, through any `VecNormalize` that it trains with."""
        model = self._policy
        if hasattr(model, "get_vec_normalize_env") and (normalizer := model.get_vec_normalize_env()):
            observations = normalizer.normalize_obs(observations)
        return model.predict(observations, state, deterministic=True)


def _takes_state(function: Any) -> bool:
    """Return whether the second parameter of `function` is required, or is named `state`."""
    parameters = list(get_parameters(getattr(function, "forward", function)).values())
    if len(parameters) < 2:
        return False
    return parameters[1].name == "state" or parameters[1].default is inspect.Parameter.empty
