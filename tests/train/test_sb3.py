"""The tasks under Stable-Baselines3, through its own wrappers and through `NativeVecEnv`."""

import gymnasium
import numpy as np
import pytest
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecNormalize

import mincog
from mincog.train.sb3 import NativeVecEnv

WALKER = "VisualWalker-v0"
CATCHER = "BlindCatcher-v0"


@pytest.mark.filterwarnings("error")
def test_task_passes_env_checker(any_env):
    env_id, env_args = any_env
    env = gymnasium.make(env_id, **env_args)
    if env.task.agent_names:
        pytest.skip("the checker warns about spaces with a row for each agent; PettingZoo's checker covers those")
    check_env(env)


def test_native_vec_env_matches_dummy_vec_env(compiled_env):
    env_id, env_args = compiled_env
    task = gymnasium.make(env_id, **env_args).task
    env_args = env_args | {"frame_skip": task.steps // 7 + 1}  # so that 16 steps span several episodes
    native_envs = NativeVecEnv(env_id, 3, **env_args)
    dummy_envs = DummyVecEnv([lambda: Monitor(gymnasium.make(env_id, **env_args))] * 3)
    first_options = list(task.options.items())[:1]
    reset_options = {name: np.full(option.shape, option.least or 0.25) for name, option in first_options}
    for envs in (native_envs, dummy_envs):
        envs.seed(4)
        envs.set_options([{}, reset_options, {}])

    np.testing.assert_array_equal(native_envs.reset(), dummy_envs.reset())
    assert native_envs.get_attr("action_space") == dummy_envs.get_attr("action_space")
    for actions in np.random.default_rng(0).uniform(-1, 1, (16, 3, *native_envs.action_space.shape)):
        *arrays, infos = native_envs.step(actions)
        *expected_arrays, expected_infos = dummy_envs.step(actions)
        for info, expected_info in zip(infos, expected_infos, strict=True):
            if "episode" in expected_info:
                expected_statistics = expected_info.pop("episode") | {"t": info["episode"]["t"]}  # wall-clock time
                assert info.pop("episode") == pytest.approx(expected_statistics, abs=2e-6)
        np.testing.assert_equal(arrays, expected_arrays)
        np.testing.assert_equal(infos, expected_infos)
        np.testing.assert_equal(native_envs.reset_infos, dummy_envs.reset_infos)


def test_ppo_trains_in_subprocesses():
    envs = make_vec_env(f"mincog:{WALKER}", 2, env_kwargs={"frame_skip": 100}, vec_env_cls=SubprocVecEnv)
    model = PPO("MlpPolicy", envs, n_steps=64).learn(128)
    envs.close()
    assert [episode["l"] for episode in model.ep_info_buffer] == [45, 45]


@pytest.mark.filterwarnings("error")
def test_ppo_reads_episode_statistics_from_native_vec_env():
    envs = NativeVecEnv(WALKER, 2, frame_skip=100, max_episode_steps=10)
    model = PPO("MlpPolicy", envs, n_steps=32, n_epochs=1).learn(64)
    assert [episode["l"] for episode in model.ep_info_buffer] == [10] * 6
    _, episode_lengths = evaluate_policy(model, envs, 2, return_episode_rewards=True)
    assert episode_lengths == [10, 10]


def test_score_accepts_recurrent_model_with_discrete_actions():
    env_args = {"frame_skip": 300, "actions": "discrete"}
    model = RecurrentPPO("MlpLstmPolicy", NativeVecEnv(CATCHER, 4, **env_args), n_steps=32, n_epochs=1)
    result = mincog.score(model.learn(128), CATCHER, 5, **env_args)
    assert result.steps == 5 * 15
    assert np.isfinite(result.error[0])


def test_score_applies_observation_normalisation_of_model():
    envs = VecNormalize(NativeVecEnv(WALKER, 2, frame_skip=500))
    envs.obs_rms.mean[:] = 3
    model = PPO("MlpPolicy", envs, seed=0)

    def predict(observations):
        actions, _ = model.predict(observations, deterministic=True)
        return actions

    def compute_error(policy):
        return mincog.score(policy, WALKER, 4, batched=True, frame_skip=500).error[0]

    normalised_error = compute_error(lambda observations: predict(envs.normalize_obs(observations)))
    assert compute_error(model) == normalised_error
    assert compute_error(predict) != normalised_error
