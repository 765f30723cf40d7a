"""The PettingZoo env, and tasks with several agents."""

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from pettingzoo.test import parallel_api_test, parallel_seed_test, state_test
from pettingzoo.utils import parallel_to_aec

import mincog
from mincog import Evaluator

from ..goal_task import TwoAgentTask, register_subclass
from ..line_task import register_task


@pytest.mark.filterwarnings("ignore:Environment's m.* state space value is -?infinity")
def test_pettingzoo_checkers_pass():
    envs = [mincog.parallel_env("PerceptualCrossing-v0", max_episode_steps=8) for _ in range(2)]
    state_test(parallel_to_aec(envs[0]), envs[1])
    parallel_api_test(envs[1], 20)


def test_state_holds_task_state_ranged_arguments_and_clock():
    env = mincog.parallel_env(register_task(), speed=(0, 5))
    env.reset(options={"origin": 4, "speed": 3})
    env.step({"agent": [0]})
    assert env.state().tolist() == [7, 3, 1]


def test_state_before_reset_raises():
    with pytest.raises(ResetNeeded):
        mincog.parallel_env(register_task()).state()


@pytest.fixture(scope="module", params=[(), ((-1,), (0,), (1,))], ids=["continuous", "discrete"])
def two_agent_env_id(request):
    return register_subclass(TwoAgentTask, discrete_actions=request.param)


def test_two_agent_task_passes_pettingzoo_checkers(two_agent_env_id):
    parallel_api_test(mincog.parallel_env(two_agent_env_id), 200)
    parallel_seed_test(lambda: mincog.parallel_env(two_agent_env_id))


def test_parallel_env_splits_observations_and_shares_reward_and_termination(two_agent_env_id):
    env = mincog.parallel_env(two_agent_env_id, speed=0.5)
    is_discrete = isinstance(env.action_space("first"), gymnasium.spaces.Discrete)
    actions = {"first": 0, "second": 1} if is_discrete else {"first": [-1], "second": [0]}  # only the first moves
    env.reset(options={"goal": 1})
    observations, rewards, *_ = env.step(actions)
    np.testing.assert_equal(observations, {"first": [-0.5], "second": [0.5]})
    np.testing.assert_equal(rewards, {"first": 0.5, "second": 0.5})
    _, _, terminations, _, _ = env.step(actions)
    assert terminations == {"first": True, "second": True}
    assert not env.agents


def test_two_agent_errors_match_on_fused_and_general_paths(two_agent_env_id):
    fused = Evaluator(two_agent_env_id, "mlp", path="fused")
    general = Evaluator(two_agent_env_id, "mlp", path="general")
    genomes = np.random.default_rng(0).uniform(-1, 1, (9, fused.genome_size))
    np.testing.assert_allclose(fused(genomes, 4).error, general(genomes, 4).error, atol=1e-4)


def test_single_agent_task_passes_pettingzoo_checker():
    parallel_api_test(mincog.parallel_env("LeggedWalker-v0", frame_skip=100), 50)
