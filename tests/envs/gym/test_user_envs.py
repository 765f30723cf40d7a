"""A user-defined task gives the same episodes in single envs, in vector envs and on both evaluation paths."""

from typing import NamedTuple

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import mincog
from mincog import Evaluator
from mincog.envs import noise
from mincog.envs.lanes import pytree

from ..goal_task import GoalState, GoalTask, TwoAgentTask, register_subclass


class TerminatingTask(GoalTask):
    """The movement is noisy, and the episode terminates near the goal."""

    def move(self, state, action, step):
        x = state.x + self.speed * action[0] + noise.normal(0, 0.01)
        return GoalState(state.goal, x, abs(x - state.goal) < 0.3)

    def done(self, state):
        return state.has_arrived

    def describe(self, state):
        return {"mean_velocity": state.x / self.steps}


CASES = {
    "done": (TerminatingTask, {}),
    "frame_skip": (TerminatingTask, {"frame_skip": 4, "reward": "terminal"}),
    "ranges": (
        TerminatingTask,
        {"speed": (0.05, 0.3), "duration": (9, 40), "sensor_noise": (0, 0.1), "frame_skip": (1, 5)},
    ),
    "agents": (TwoAgentTask, {"motor_noise": 0.1}),
}


@pytest.fixture(scope="module", params=CASES.values(), ids=CASES)
def env_case(request):
    """An env id and its env arguments."""
    task_class, env_args = request.param
    return register_subclass(task_class), env_args


class Rollout(NamedTuple):
    evaluator: Evaluator
    genomes: np.ndarray
    result: mincog.Result
    lengths: np.ndarray  # (individuals, trials), in env steps


@pytest.fixture(scope="module")
def rollouts(env_case):
    """A recorded `Rollout` of the same genomes on 5 trials, by evaluation path."""
    env_id, env_args = env_case
    rollouts_by_path = {}
    for path in ("fused", "general"):
        evaluator = Evaluator(env_id, "mlp", path=path, **env_args)
        genomes = np.random.default_rng(0).uniform(-0.5, 0.5, (7, evaluator.genome_size))
        result = evaluator(genomes, 5, record=True)
        rollouts_by_path[path] = Rollout(evaluator, genomes, result, result.recording.step[..., -1])
    return rollouts_by_path


def test_fused_and_general_paths_give_equal_episodes(rollouts):
    fused = rollouts["fused"]
    general = rollouts["general"]
    unrecorded_result = fused.evaluator(fused.genomes, 5)
    assert fused.result.steps == general.result.steps == unrecorded_result.steps == fused.lengths.sum()
    assert len(np.unique(fused.lengths)) > 3
    leaf_pairs = zip(pytree.leaves(fused.result.recording), pytree.leaves(general.result.recording), strict=True)
    for fused_leaf, general_leaf in leaf_pairs:
        np.testing.assert_allclose(fused_leaf, general_leaf, atol=1e-4)


def test_single_env_reproduces_fused_episodes(env_case, rollouts):
    env_id, env_args = env_case
    env = gymnasium.make(env_id, **env_args)
    _, _, result, lengths = rollouts["fused"]
    final_terminated_flags = set()
    for individual, trial in np.ndindex(lengths.shape):
        episode = result.recording.episode(individual, trial)
        initial_observation, _ = env.reset(options={name: column[trial] for name, column in result.trials.items()})
        transitions = [env.step(action) for action in episode.action[1:]]
        observations, _, terminated, truncated, infos = zip(*transitions, strict=True)
        np.testing.assert_array_equal([initial_observation, *observations], episode.observation)
        assert np.flatnonzero(np.logical_or(terminated, truncated)).tolist() == [lengths[individual, trial] - 1]
        assert infos[-1]["distance"] == result.outcomes["error"][individual, trial]
        final_terminated_flags.add(terminated[-1])
    # With a terminal reward every episode terminates. Otherwise some are truncated.
    assert final_terminated_flags == ({True} if "reward" in env_args else {True, False})


@pytest.mark.parametrize("path", ["fused", "general"])
def test_strided_recording_includes_final_step(rollouts, path):
    _, genomes, full_result, lengths = rollouts["fused"]
    strided = rollouts[path].evaluator(genomes, 5, record=True, stride=7).recording
    np.testing.assert_allclose(strided.activity[:, :, -1], full_result.recording.activity[:, :, -1], atol=1e-4)
    np.testing.assert_array_equal(strided.step, np.minimum(7 * np.arange(strided.step.shape[2]), lengths[..., None]))


def test_single_env_passes_gymnasium_checker(env_case):
    env_id, env_args = env_case
    check_env(gymnasium.make(env_id, **env_args))


def test_native_vector_env_matches_sync_vector_env(env_case):
    env_id, env_args = env_case
    native_envs = gymnasium.make_vec(env_id, 11, "vector_entry_point", **env_args)
    sync_envs = gymnasium.make_vec(env_id, 11, "sync", **env_args)
    observations, _ = native_envs.reset(seed=2)
    np.testing.assert_array_equal(observations, sync_envs.reset(seed=2)[0])
    episode_count = 0
    for _ in range(120):
        actions = observations
        actual = native_envs.step(actions)
        expected = sync_envs.step(actions)
        np.testing.assert_equal(actual[:4], expected[:4])
        observations, _, terminated, truncated, _ = actual
        episode_count += (terminated | truncated).sum()
    assert episode_count > 11


def test_rollout_stops_when_all_episodes_in_block_are_done():
    # Running all 10**7 steps would take days.
    evaluator = Evaluator(register_subclass(TerminatingTask, steps=10**7, done=lambda self, state: True), "mlp")
    assert evaluator(np.zeros((2000, evaluator.genome_size)), 100).steps == 200_000
