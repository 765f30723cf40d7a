"""The fused and the general path, against the single env and against each other."""

from functools import cache
from typing import NamedTuple

import gymnasium
import numpy as np
import pytest
import torch

import mincog
from mincog import Evaluator
from mincog.agents.controller import Controller
from mincog.envs.lanes import pytree

PATHS = ("fused", "general")
NOISY_ARGS = {"sensor_noise": 0.02, "motor_noise": 0.1, "frame_skip": 7}
STEP_TOLERANCE = 1e-5  # float32 rounding within one step of a controller


def sample_genomes(evaluator, count, scale=1):
    return np.random.default_rng(0).uniform(-scale, scale, (count, evaluator.genome_size))


def assert_episode_replays(env, result, individual, trial):
    """Assert that the recorded actions give the recorded observations and final state in the single `env`."""
    episode = result.recording.episode(individual, trial)
    first_observation, _ = env.reset(options={name: column[trial] for name, column in result.trials.items()})
    observations = [first_observation] + [env.step(action)[0] for action in episode.action[1:]]
    np.testing.assert_array_equal(observations, episode.observation)
    assert pytree.leaves(env.state) == [leaf[-1] for leaf in pytree.leaves(episode.state)]


@pytest.mark.parametrize("extra_args", [{}, NOISY_ARGS], ids=["default", "noisy"])
def test_fused_episode_equals_single_env_bit_for_bit(compiled_env, extra_args):
    env_id, env_args = compiled_env
    champion = mincog.load(env_id)
    evaluator = Evaluator.of(champion, **env_args | extra_args)
    genomes = np.vstack([sample_genomes(evaluator, 2), champion.genome])
    result = evaluator(genomes, 2, record=True)
    assert_episode_replays(gymnasium.make(env_id, **env_args | extra_args), result, individual=2, trial=1)
    assert result.steps == 3 * sum(len(result.recording.episode(2, trial).step) - 1 for trial in (0, 1))


@pytest.mark.parametrize("extra_args", [{}, NOISY_ARGS], ids=["default", "noisy"])
def test_recording_does_not_change_fused_errors(compiled_env, extra_args):
    env_id, env_args = compiled_env
    champion = mincog.load(env_id)
    evaluator = Evaluator.of(champion, **env_args | extra_args)
    genomes = np.vstack([sample_genomes(evaluator, 2), champion.genome])
    np.testing.assert_array_equal(evaluator(genomes, 2).error, evaluator(genomes, 2, record=True).error)


class Recordings(NamedTuple):
    env_id: str
    env_args: dict
    controller: Controller
    genomes: np.ndarray
    results: dict  # by path


@cache
def record_on_both_paths(env_id, **env_args):
    evaluators = {path: Evaluator(env_id, path=path, **env_args) for path in PATHS}
    genomes = sample_genomes(evaluators["fused"], 12, scale=0.5).astype(np.float32)
    results = {path: evaluator(genomes, 3, seed=4, record=True) for path, evaluator in evaluators.items()}
    return Recordings(env_id, env_args, evaluators["general"].controller, genomes, results)


@pytest.fixture
def recordings(compiled_env):
    env_id, env_args = compiled_env
    return record_on_both_paths(env_id, **env_args)


@pytest.mark.parametrize("path", PATHS)
def test_every_step_matches_one_step_of_the_torch_policy(recordings, path):
    """Each step starts from the recorded state, so rounding errors cannot accumulate, even in a chaotic gait."""
    controller = recordings.controller
    genomes = recordings.genomes
    recording = recordings.results[path].recording

    def select_steps(values, steps):
        """Return `steps` of all the trials as further trials, with shape (individuals, trials * steps, values)."""
        selected = values[:, :, steps]
        return torch.tensor(selected.reshape(len(genomes), selected.shape[1] * selected.shape[2], -1))

    before = slice(None, -1)
    after = slice(1, None)
    parameters = controller.decode_genes(torch.tensor(genomes))
    policy = controller.build_policy(parameters, select_steps(recording.neuron_state, before))
    actions, memory = policy.step(select_steps(recording.observation, before), policy.memory, None)
    neuron_outputs, neuron_states = policy.read_neurons(memory).chunk(2, -1)
    is_step = torch.tensor(np.diff(recording.step) > 0).flatten(1)  # an episode that has ended repeats its last step
    for actual, recorded in (
        (actions, recording.action),
        (neuron_outputs, recording.activity),
        (neuron_states, recording.neuron_state),
    ):
        expected = select_steps(recorded, after)
        torch.testing.assert_close(actual[is_step], expected[is_step], rtol=STEP_TOLERANCE, atol=STEP_TOLERANCE)


def test_both_paths_start_alike(recordings):
    fused, general = (recordings.results[path].recording for path in PATHS)
    np.testing.assert_allclose(general.action[:, :, :2], fused.action[:, :, :2], atol=STEP_TOLERANCE)
    np.testing.assert_allclose(general.activity[:, :, :2], fused.activity[:, :, :2], atol=STEP_TOLERANCE)


def test_both_paths_report_the_same_steps_and_outcomes(recordings):
    fused, general = (recordings.results[path] for path in PATHS)
    assert general.steps == fused.steps
    assert general.outcomes.keys() == fused.outcomes.keys()
    if recordings.controller.name != "oscillator":  # a gait is chaotic, so only its single steps can agree
        assert np.median(abs(general.error / fused.error - 1)) < 0.01


def test_general_episode_equals_single_env_bit_for_bit(recordings):
    result = recordings.results["general"]
    assert_episode_replays(gymnasium.make(recordings.env_id, **recordings.env_args), result, individual=11, trial=2)


@pytest.mark.parametrize("path", PATHS)
def test_error_depends_on_seed_but_not_on_batch_or_threads(compiled_env, path):
    env_id, env_args = compiled_env
    serial, threaded = (Evaluator(env_id, threads=count, path=path, **env_args | NOISY_ARGS) for count in (1, 3))
    genomes = sample_genomes(serial, 37)
    errors = serial(genomes, 9, seed=1).error
    np.testing.assert_array_equal(threaded(genomes[::-1], 9, seed=1).error[::-1], errors)
    np.testing.assert_array_equal(threaded(genomes[20], 9, seed=1).error, errors[[20]])
    assert not np.array_equal(serial(genomes, 9, seed=2).error, errors)


@pytest.mark.pybullet
def test_pybullet_workers_match_one_process():
    serial, parallel = (Evaluator("ChemoQuadruped-v0", "gru", threads=count) for count in (1, 2))
    genomes = sample_genomes(serial, 5, scale=0.3)
    assert serial.path == "general"
    np.testing.assert_array_equal(parallel(genomes, "paper").error, serial(genomes, "paper").error)


def test_general_path_keeps_episode_order_when_trials_exceed_a_shard():
    evaluator = Evaluator("LeggedWalker-v0", path="general", frame_skip=100)
    genomes = sample_genomes(evaluator, 3)
    expected = evaluator(genomes, 5).outcomes["error"]
    evaluator.adapter.max_batch_size = 2
    np.testing.assert_array_equal(evaluator(genomes, 5).outcomes["error"], expected)
