"""`max_episode_steps` has the same meaning in every interface as in `gymnasium.make`."""

import itertools
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import WrapperSpec

import mincog
from mincog import Evaluator, InputError
from mincog.train.evaluation import gymnasium_adapter
from mincog.train.evaluation.config import create_adapter

from ..line_task import register_task

# The registered limit, the env arguments, and the expected length. An episode has 12 task steps.
CASES = [
    (None, {}, 12),
    (5, {}, 5),
    (5, {"max_episode_steps": 7}, 7),
    (5, {"max_episode_steps": -1}, 12),
    (None, {"max_episode_steps": 99}, 12),
    (2, {"frame_skip": 5}, 2),
    (5, {"frame_skip": 5}, 3),
]


def register_with_limit(max_episode_steps, **members):
    env_id = register_task(**members)
    gymnasium.registry[env_id] = replace(gymnasium.spec(env_id), max_episode_steps=max_episode_steps)
    return env_id


def run_episode(step_env):
    """Return the length and the last (terminated, truncated), where `step_env` takes a step and returns that pair."""
    for length in itertools.count(1):
        terminated, truncated = step_env()
        if terminated or truncated:
            return length, bool(terminated), bool(truncated)


@pytest.mark.parametrize("terminates", [True, False])
@pytest.mark.parametrize(("registered_limit", "env_args", "expected_length"), CASES)
def test_vector_and_parallel_envs_end_with_single_env(registered_limit, env_args, expected_length, terminates):
    env_id = register_with_limit(registered_limit, terminates=terminates)
    single_env = gymnasium.make(env_id, **env_args)
    vector_env = gymnasium.make_vec(env_id, 1, **env_args)
    parallel_env = mincog.parallel_env(env_id, **env_args)
    for _ in range(2):
        for env in (single_env, vector_env, parallel_env):
            env.reset()
        expected = run_episode(lambda: single_env.step([0])[2:4])
        assert expected[0] == expected_length
        assert run_episode(lambda: vector_env.step([[0]])[2:4]) == expected
        assert run_episode(lambda: [flags["agent"] for flags in parallel_env.step({"agent": [0]})[2:4]]) == expected


@pytest.mark.parametrize(("registered_limit", "env_args", "expected_length"), CASES)
def test_evaluation_stops_at_the_limit(registered_limit, env_args, expected_length):
    env_id = register_with_limit(registered_limit)
    results = [mincog.score(lambda _: [0], env_id, 1, record=True, **env_args)]
    for path in ("fused", "general"):
        evaluator = Evaluator(env_id, "mlp", path=path, **env_args)
        results.append(evaluator(np.zeros(evaluator.genome_size), 1, record=True))
    for result in results:
        assert result.steps == expected_length
        assert result.error[0] == min(12, expected_length * env_args.get("frame_skip", 1))
        assert result.recording.step.max() == expected_length


def test_run_stores_its_time_limit(tmp_path):
    mincog.evolve(register_task(), tmp_path / "run", generations=1, population=4, env_args={"max_episode_steps": 5})
    assert mincog.Run(tmp_path / "run").summary["test_error"] == 5
    assert mincog.score(tmp_path / "run").error[0] == 5


def test_digest_changes_only_with_a_limit_that_shortens_episodes():
    env_id = register_task()
    digests = [create_adapter(env_id, {"max_episode_steps": limit}).compute_digest() for limit in (None, 12, 5)]
    assert digests[0] == digests[1] != digests[2]


@pytest.mark.parametrize(("env_args", "expected"), [({}, 12), ({"frame_skip": 5}, 3), ({"frame_skip": (2, 6)}, 6)])
def test_spec_has_the_longest_episode_without_a_wrapper(env_args, expected):
    env = gymnasium.make(register_task(), **env_args)
    assert env is env.unwrapped
    assert gymnasium.wrappers.TimeAwareObservation(env).max_timesteps == expected


@pytest.mark.parametrize("limit", [0, -2, 2.5, "5", (1, 2)])
def test_invalid_limit_is_rejected(limit):
    env_id = register_task()
    for create, target_id in ((Evaluator, "CartPole-v1"), (Evaluator, env_id), (gymnasium.make_vec, env_id)):
        with pytest.raises(InputError, match="max_episode_steps must be a positive integer, or -1"):
            create(target_id, max_episode_steps=limit)


def test_third_party_env_without_a_limit_runs_to_the_safety_limit(monkeypatch, caplog):
    monkeypatch.setattr(gymnasium_adapter, "MAX_EPISODE_STEPS", 250)
    assert mincog.score(lambda _: [0.0], "Pendulum-v1", 1, max_episode_steps=-1).steps == 250  # it registers 200
    assert "stopped after 250 steps" in caplog.text


def test_task_registered_with_wrappers_is_rejected():
    env_id = register_task()
    wrapper = WrapperSpec("TimeLimit", "gymnasium.wrappers:TimeLimit", {"max_episode_steps": 5})
    gymnasium.registry[env_id] = replace(gymnasium.spec(env_id), additional_wrappers=(wrapper,))
    with pytest.raises(InputError, match="additional_wrappers"):
        Evaluator(env_id)
