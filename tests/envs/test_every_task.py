"""The Gymnasium contract, checked for every registered task.

The parameters `any_env` and `compiled_env` are `(env_id, env_args)` pairs; see tests/conftest.py.
"""

import copy
import multiprocessing
import pickle
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence

from mincog import InputError

NOISE_ARGS = {"sensor_noise": 0.05, "motor_noise": 0.05}


def make_env(task_case, **overrides):
    env_id, env_args = task_case
    return gymnasium.make(env_id, **env_args | overrides)


def make_vector_env(task_case, env_count, vectorization_mode=None, **overrides):
    env_id, env_args = task_case
    return gymnasium.make_vec(env_id, env_count, vectorization_mode, **env_args | overrides)


def get_short_episode_args(task_case):
    """Return a `frame_skip` that gives at most seven env steps per episode, the last of them partial."""
    return {"frame_skip": make_env(task_case).task.steps // 7 + 1}


def make_constant_action(env):
    return np.linspace(1, 0.2, np.prod(env.action_space.shape)).reshape(env.action_space.shape)


def collect_observations(env, seed, step_count=40):
    """Reset `env` with `seed`, apply a fixed sequence of random actions, and return all the observations."""
    env.action_space.seed(1)
    observations = [env.reset(seed=seed)[0]]
    for _ in range(step_count):
        observations.append(env.step(env.action_space.sample())[0])
    return np.array(observations)


def assert_vector_results_equal(actual, expected):
    """Compare two return values of a vector env's `reset` or `step`. Masked-out info entries are ignored."""
    *actual_arrays, actual_info = actual
    *expected_arrays, expected_info = expected
    for actual_array, expected_array in zip(actual_arrays, expected_arrays, strict=True):
        assert actual_array.dtype == expected_array.dtype
        np.testing.assert_array_equal(actual_array, expected_array)
    assert actual_info.keys() == expected_info.keys()
    for key in expected_info:
        if key.startswith("_"):
            continue
        mask = expected_info[f"_{key}"]
        np.testing.assert_array_equal(actual_info[f"_{key}"], mask)
        np.testing.assert_array_equal(actual_info[key][mask], expected_info[key][mask])


def test_env_checker_passes_without_warnings(any_env):
    with warnings.catch_warnings(action="error"):
        check_env(make_env(any_env).unwrapped)


@pytest.mark.parametrize(
    "overrides", [{}, NOISE_ARGS | {"reward": "terminal", "max_episode_steps": 5}], ids=["default", "overridden"]
)
def test_vector_env_equals_sync_vector_env_across_autoresets(any_env, overrides):
    env_args = get_short_episode_args(any_env) | overrides
    native_envs = make_vector_env(any_env, 3, "vector_entry_point", **env_args)
    sync_envs = make_vector_env(any_env, 3, "sync", **env_args)
    native_envs.action_space.seed(0)

    assert_vector_results_equal(native_envs.reset(seed=5), sync_envs.reset(seed=5))
    finished_episode_count = 0
    for step in range(20):
        if step in (3, 7):
            options = {"reset_mask": np.array([False, True, False])}
            assert_vector_results_equal(native_envs.reset(options=options), sync_envs.reset(options=options))
        actions = native_envs.action_space.sample()
        result = native_envs.step(actions)
        assert_vector_results_equal(result, sync_envs.step(actions))
        _, _, terminations, truncations, _ = result
        finished_episode_count += (terminations | truncations).sum()
    assert finished_episode_count >= 5


def test_full_and_partial_lane_blocks_equal_single_env(compiled_env):
    envs = make_vector_env(compiled_env, 35)
    single_env = make_env(compiled_env)
    envs.reset(seed=0)
    actions = np.random.default_rng(0).uniform(-1.5, 1.5, (30, *envs.action_space.shape))
    observations = np.array([envs.step(step_actions)[0] for step_actions in actions])
    for env_index in (0, 15, 16, 34):
        single_env.reset(seed=env_index)
        single_observations = [single_env.step(action)[0] for action in actions[:, env_index]]
        np.testing.assert_array_equal(single_observations, observations[:, env_index])


def test_seed_determines_episode(any_env):
    env = make_env(any_env, **NOISE_ARGS)
    observations = collect_observations(env, seed=1)
    other_seed_observations = collect_observations(env, seed=2)
    same_seed_observations = collect_observations(env, seed=1)
    np.testing.assert_array_equal(observations, same_seed_observations)
    assert not np.array_equal(observations, other_seed_observations)


def copy_by_pickling(env):
    return pickle.loads(pickle.dumps(env))


@pytest.mark.parametrize("copy_env", [copy.deepcopy, copy_by_pickling])
def test_copied_env_continues_episode(any_env, copy_env):
    for env in (make_env(any_env), make_vector_env(any_env, 2)):
        collect_observations(env, seed=3, step_count=5)
        copied_env = copy_env(env)
        action = env.action_space.sample()
        expected_observation = env.step(action)[0]
        env.close()
        np.testing.assert_allclose(copied_env.step(action)[0], expected_observation, atol=1e-4)


def test_full_episode_matches_task_definition(any_env):
    env = make_env(any_env)
    env.action_space.seed(0)
    env.reset(seed=0)
    initial_cost = env.task.cost(env.state)
    episode_return = 0
    step_count = 0
    terminated = truncated = False
    while not (terminated or truncated):
        observation, reward, terminated, truncated, _ = env.step(env.action_space.sample())
        assert observation in env.observation_space
        episode_return += reward
        step_count += 1
    assert step_count == env.task.steps / env.task.frame_skip or env.task.done(env.state)
    assert terminated == env.task.terminates
    assert episode_return == pytest.approx(initial_cost - env.task.cost(env.state), abs=1e-3)
    with pytest.raises(ResetNeeded):
        env.step(env.action_space.sample())


def test_terminal_reward_is_given_once_at_termination(compiled_env):
    env = make_env(compiled_env, reward="terminal", **get_short_episode_args(compiled_env))
    env.reset(seed=0)
    transitions = []
    terminated = truncated = False
    while not (terminated or truncated):
        _, reward, terminated, truncated, _ = env.step(make_constant_action(env))
        transitions.append((reward, terminated, truncated))
    assert set(transitions[:-1]) == {(0, False, False)}
    assert transitions[-1] == (pytest.approx(-env.task.cost(env.state), rel=1e-5), True, False)


def test_frame_skip_repeats_action(any_env):
    plain_env = make_env(any_env, frame_skip=1)
    skipping_env = make_env(any_env, frame_skip=3)
    plain_env.reset(seed=0)
    skipping_env.reset(seed=0)
    action = make_constant_action(plain_env)
    plain_observations, plain_rewards, *_ = zip(*(plain_env.step(action) for _ in range(3)), strict=True)
    observation, reward, *_ = skipping_env.step(action)
    np.testing.assert_array_equal(observation, plain_observations[-1])
    assert reward == pytest.approx(sum(plain_rewards), abs=1e-5)


@pytest.mark.parametrize("create_env", [make_env, lambda case: make_vector_env(case, 2)], ids=["single", "vector"])
def test_invalid_step_raises_and_leaves_state_unchanged(any_env, create_env):
    env = create_env(any_env)
    control_env = create_env(any_env)
    valid_action = env.action_space.sample()
    with pytest.raises(ResetNeeded):
        env.step(valid_action)
    env.reset(seed=0)
    control_env.reset(seed=0)
    for invalid_action, message in (
        (valid_action * np.nan, "NaN"),
        (valid_action[..., 1:], "shape"),
        (0.5, "shape"),
        (valid_action.astype(str), "real"),
    ):
        with pytest.raises(InputError, match=message):
            env.step(invalid_action)
    assert data_equivalence(env.step(valid_action), control_env.step(valid_action), exact=True)


def test_actions_are_clipped(compiled_env):
    env = make_env(compiled_env)
    signs = np.resize([1.0, -1.0], env.action_space.shape)

    def reset_and_step(magnitude):
        return env.reset(seed=0), env.step(magnitude * signs)

    expected = reset_and_step(1)
    assert data_equivalence(expected, reset_and_step(7), exact=True)
    assert data_equivalence(expected, reset_and_step(np.inf), exact=True)


def test_standard_wrappers_report_episode_length(compiled_env):
    env_args = get_short_episode_args(compiled_env)
    single_env = wrappers.NormalizeObservation(make_env(compiled_env, **env_args))
    single_env = wrappers.FrameStackObservation(single_env, 2)
    single_env = wrappers.RecordEpisodeStatistics(wrappers.ClipAction(single_env))
    vector_env = wrappers.vector.NormalizeObservation(make_vector_env(compiled_env, 3, **env_args))
    vector_env = wrappers.vector.RecordEpisodeStatistics(wrappers.vector.NormalizeReward(vector_env))
    for env in (single_env, vector_env):
        env.reset(seed=0)
        info = {}
        step_count = 0
        while "episode" not in info and step_count < 7:
            *_, info = env.step(env.action_space.sample())
            step_count += 1
        assert np.max(info["episode"]["l"]) == step_count > 3


def test_rendered_frame_depends_on_state(any_env):
    env = make_env(any_env, render_mode="rgb_array", frame_skip=20)
    env.reset(seed=0)
    initial_frame = env.render()
    env.step(make_constant_action(env))
    assert initial_frame.shape == (480, 480, 3)
    assert initial_frame.dtype == np.uint8
    assert not np.array_equal(initial_frame, env.render())
    envs = make_vector_env(any_env, 2, render_mode="rgb_array")
    envs.reset(seed=0)
    np.testing.assert_array_equal(envs.render()[0], initial_frame)


def test_concurrent_threads_match_sequential_runs(any_env):
    def run_episode(seed):
        return collect_observations(make_env(any_env), seed)

    with ThreadPoolExecutor(4) as pool:
        threaded_observations = list(pool.map(run_episode, range(4)))
    np.testing.assert_array_equal(threaded_observations, [run_episode(seed) for seed in range(4)])


@pytest.mark.parametrize("start_method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_async_vector_env_equals_native_vector_env(any_env, start_method):
    env_id, env_args = any_env
    expected = collect_observations(make_vector_env(any_env, 2), seed=0, step_count=5)
    async_envs = gymnasium.make_vec(f"mincog:{env_id}", 2, "async", {"context": start_method}, **env_args)
    np.testing.assert_array_equal(collect_observations(async_envs, seed=0, step_count=5), expected)
    async_envs.close()


def test_misspelt_argument_error_suggests_name(compiled_env):
    with pytest.raises(InputError, match="did you mean 'frame_skip'"):
        make_env(compiled_env, frameskip=2)


def test_invalid_frame_skip_error_names_argument(compiled_env):
    for value in (0, -1, 1.5, 10**9, "two", True):
        with pytest.raises(InputError, match="frame_skip must be a whole number from 1"):
            make_env(compiled_env, frame_skip=value)


def test_invalid_env_count_error_names_argument(compiled_env):
    for env_count in (0, -1, 10**9):
        with pytest.raises(InputError, match="num_envs"):
            make_vector_env(compiled_env, env_count)


def test_invalid_reset_option_error_names_option(compiled_env):
    env = make_env(compiled_env)
    name = next(iter(env.task.options))
    for options in ({name + "x": 0}, {name: np.nan}, {name: 1e6}, {name: [0, 0, 0]}, {name: "far"}):
        with pytest.raises(InputError, match=name):
            env.reset(options=options)


def test_heavy_dependencies_are_imported_lazily():
    code = """
import sys, gymnasium, mincog
assert not {"torch", "llvmlite", "pybullet"} & set(sys.modules)
env = gymnasium.make("VisualWalker-v0", render_mode="rgb_array")
env.reset()
assert not {"torch", "pybullet", "pygame"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_rgb_array_list_mode_collects_frames(compiled_env):
    env = make_env(compiled_env, render_mode="rgb_array_list")
    env.reset(seed=0)
    env.step(env.action_space.sample())
    assert [frame.shape for frame in env.render()] == [(480, 480, 3)] * 2


def test_unknown_keyword_raises_type_error_for_torchrl(compiled_env):
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'"):
        make_env(compiled_env, frameskip=1)
