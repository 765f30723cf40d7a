import pickle

import gymnasium
import numpy as np
import pytest
import torch
from torch import nn

import mincog
from mincog import Evaluator, InputError
from mincog.agents.intervention_schedule import InterventionSchedule

WALKER = "VisualWalker-v0"
MOTIONLESS_GENOME = np.zeros(94)


def sample_genomes(evaluator, count, scale):
    return np.random.default_rng(0).uniform(-scale, scale, (count, evaluator.genome_size))


@pytest.fixture(scope="module")
def walker():
    return Evaluator(WALKER)


def test_symmetric_controller_runs_one_side_of_the_paper_trials(walker):
    assert walker(MOTIONLESS_GENOME, "paper").trials["offset"].tolist() == [-10, -30, -50, -70, -90, -110]


def test_asymmetric_controller_runs_both_sides_of_the_paper_trials():
    evaluator = Evaluator(WALKER, "mlp")
    assert len(evaluator(np.zeros(evaluator.genome_size), "paper").trials["offset"]) == 12


@pytest.mark.parametrize(("lesion_name", "expected_count"), [("A", 6), ("A_L", 12)])
def test_only_an_asymmetric_lesion_runs_both_sides(walker, lesion_name, expected_count):
    schedule = InterventionSchedule.from_lesions(walker.controller, [[lesion_name]])
    assert len(walker(MOTIONLESS_GENOME, "paper", interventions=schedule).trials["offset"]) == expected_count


def test_error_of_motionless_walker_is_the_mean_squared_offset(walker):
    result = walker(MOTIONLESS_GENOME, "paper")
    assert result.error[0] == pytest.approx(np.mean(result.trials["offset"] ** 2), rel=0.01)


def test_trials_may_be_a_list_of_options(walker):
    trials = [{"offset": 3}, {"offset": -4, "leg_angle": 0}]
    assert walker(MOTIONLESS_GENOME, trials).error[0] == pytest.approx(12.5, abs=1)


def test_unpickled_evaluator_gives_equal_errors(walker):
    genomes = sample_genomes(walker, 4, scale=1)
    expected = walker(genomes, 2).error
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(walker))(genomes, 2).error, expected)


def test_genes_are_clipped(walker):
    genomes = sample_genomes(walker, 4, scale=3)
    np.testing.assert_array_equal(walker(torch.from_numpy(genomes), 2).error, walker(genomes.clip(-1, 1), 2).error)


def test_non_finite_gene_fails_only_its_own_genome(walker):
    genomes = sample_genomes(walker, 4, scale=1)
    expected = walker(genomes, 2).error * [1, np.nan, np.nan, 1]
    genomes[1, 5] = np.nan
    genomes[2, 0] = np.inf
    np.testing.assert_array_equal(walker(genomes, 2).error, expected)


@pytest.mark.parametrize(
    ("genome_count", "options", "message"),
    [
        (0, {}, "N > 0"),
        (4, {"trials": 0}, "number of trials"),
        (4, {"trials": 10**9}, "number of trials"),
        (4, {"trials": "papre"}, "did you mean 'paper'"),
        (10_000, {"trials": "test"}, "at most 10,000,000 episodes"),
        (4, {"trials": "test", "record": True}, "recorded"),
    ],
)
def test_invalid_call_is_refused(walker, genome_count, options, message):
    with pytest.raises(InputError, match=message):
        walker(np.zeros((genome_count, 94)), **options)


@pytest.mark.parametrize(
    ("env_id", "path", "message"),
    [("CartPole-v1", "fused", "fused path needs"), ("FrozenLake-v1", "auto", "only a Box")],
)
def test_unsupported_env_is_refused(env_id, path, message):
    with pytest.raises(InputError, match=message):
        Evaluator(env_id, path=path)


class ScaledLinear(nn.Module):
    def __init__(self, input_count, output_count):
        super().__init__()
        self.layer = nn.Linear(input_count, output_count)
        self.register_buffer("scale", torch.rand(input_count))

    def forward(self, x):
        return self.layer(x * self.scale)


class LeakyIntegrator(ScaledLinear):
    def forward(self, x, state):
        state = self.layer(x) + (0 if state is None else 0.9 * state)
        return state.tanh(), state


class LSTMNetwork(nn.Module):
    def __init__(self, input_count, output_count):
        super().__init__()
        self.lstm = nn.LSTM(input_count, output_count)

    def forward(self, x, state=None):
        y, state = self.lstm(x[None], state)
        return y[0], state


class NaNForNegativeBias(ScaledLinear):
    def forward(self, x):
        return self.layer(x) * self.layer.bias[0].sqrt()


def run_plain_episode(agent, env, seed):
    """Return the return and the length of one episode."""
    observation, _ = env.reset(seed=seed)
    state = None
    rewards = []
    while True:
        action, state = agent.act(observation, state)
        observation, reward, terminated, truncated, _ = env.step(action)
        rewards.append(reward)
        if terminated or truncated:
            return sum(rewards), len(rewards)


@pytest.mark.parametrize("module", [ScaledLinear, LeakyIntegrator, LSTMNetwork])
@pytest.mark.parametrize("env_id", ["CartPole-v1", "Pendulum-v1"])
def test_module_in_third_party_env_scores_as_in_a_plain_loop(module, env_id, tmp_cwd):
    evaluator = Evaluator(env_id, module, max_episode_steps=40)
    genomes = sample_genomes(evaluator, 3, scale=0.25)
    result = evaluator(genomes, [{"seed": 3}, {"seed": 4}])
    evaluator.agent(genomes[2]).save("agent.npz")
    agent = mincog.load("agent.npz", controller=module)
    expected_return, expected_length = run_plain_episode(agent, gymnasium.make(env_id, max_episode_steps=40), seed=4)
    assert result.outcomes["return"][2, 1] == pytest.approx(expected_return, rel=1e-4)
    assert result.outcomes["length"][2, 1] == expected_length
    assert result.error[2] == -result.outcomes["return"][2].mean()


def test_nan_output_fails_only_its_own_genome():
    evaluator = Evaluator("LeggedWalker-v0", NaNForNegativeBias, frame_skip=100)
    errors = evaluator([np.full(9, 0.5), np.full(9, -0.5)], 2).error
    assert np.isnan(errors).tolist() == [False, True]
