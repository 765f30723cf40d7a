"""Batches that are not a product of genomes and trials, on both paths."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from mincog import Evaluator, InputError
from mincog.agents.batching import Batching
from mincog.train.evaluation.episode_batch import EpisodeBatch
from mincog.train.evaluation.evaluator import EvaluationRequest

BOTH_PATHS = pytest.mark.parametrize("path", ["fused", "general"])
WALKER = "LeggedWalker-v0"
CROSSING = "PerceptualCrossing-v0"
STEP_COUNT = 6


def run_batch(evaluator, batch):
    return evaluator.submit_batch(batch)()


def sample_genomes(evaluator, count):
    return np.random.default_rng(0).uniform(-0.5, 0.5, (count, evaluator.genome_size)).astype(np.float32)


def compute_errors(evaluator, batch):
    return evaluator.adapter.compute_outcomes(run_batch(evaluator, batch).final_rows)["error"]


@BOTH_PATHS
def test_any_pairs_of_genomes_and_trials_match_their_cells_of_the_product(path):
    evaluator = Evaluator("VisualWalker-v0", path=path, evolve={"fall_speed": (2, 4)}, frame_skip=50)
    genomes = sample_genomes(evaluator, 5)
    result = evaluator(genomes, 4)
    generator = np.random.default_rng(1)
    genome_indices = generator.integers(5, size=40)
    trial_indices = generator.integers(4, size=40)
    batch = EpisodeBatch(genomes, result.trials, genome_indices[:, None], trial_indices)
    expected = result.outcomes["error"][genome_indices, trial_indices]
    tolerance = 0 if path == "fused" else 1e-6  # torch rounds a product of one-row matrices differently
    np.testing.assert_allclose(compute_errors(evaluator, batch), expected, rtol=tolerance)


@BOTH_PATHS
def test_requests_in_one_batch_match_separate_calls(path):
    evaluator = Evaluator("VisualWalker-v0", path=path, objective={"error": 1, "effort": 0.5}, frame_skip=50)
    genomes = sample_genomes(evaluator, 9)
    genomes[4, 0] = np.nan
    requests = [
        EvaluationRequest(genomes[:3], 5),
        EvaluationRequest(genomes[3:], "paper"),
        EvaluationRequest(genomes, 1, 7),
    ]
    for request, actual in zip(requests, evaluator.submit_requests(requests)(), strict=True):
        expected = evaluator(*request)
        np.testing.assert_equal(actual.outcomes, expected.outcomes)
        np.testing.assert_array_equal(actual.objective, expected.objective)
        assert actual.steps == expected.steps


def test_batches_that_record_differently_cannot_be_concatenated():
    batch = EpisodeBatch.from_product(np.zeros((1, 3), np.float32), {"seed": np.arange(2)})
    with pytest.raises(ValueError, match="agree in stride"):
        EpisodeBatch.concatenate([batch, replace(batch, stride=1)])


@BOTH_PATHS
def test_each_agent_takes_its_genes_from_its_own_genome(path):
    evaluator = Evaluator(CROSSING, controller_args={"team": True}, path=path, max_episode_steps=50)
    genomes = sample_genomes(evaluator, 3)
    lineups = np.array([[2, 0], [0, 1], [2, 2], [0, 1]])
    first_halves, second_halves = np.split(genomes, 2, axis=1)
    expected = evaluator(np.hstack([first_halves[lineups[:, 0]], second_halves[lineups[:, 1]]]), 2)
    batch = EpisodeBatch.from_lineups(genomes, lineups, expected.trials)
    np.testing.assert_array_equal(compute_errors(evaluator, batch), expected.outcomes["error"].ravel())


def test_clones_cannot_have_a_genome_each():
    evaluator = Evaluator(CROSSING, controller_args={"team": False}, path="general")
    batch = EpisodeBatch.from_lineups(sample_genomes(evaluator, 2), np.array([[0, 1]]), evaluator.resolve_trials(1))
    with pytest.raises(InputError, match="needs a team of 2"):
        run_batch(evaluator, batch)


class Accumulator(nn.Module):
    """Ignores its observations, so two episodes in a row end in the state of one that is twice as long."""

    def __init__(self, input_count, output_count):
        super().__init__()
        self.increment = nn.Parameter(torch.zeros(output_count))

    def forward(self, x, state=None):
        if state is None:
            state = x.new_zeros(len(x), len(self.increment))
        state = state + self.increment
        return state.tanh(), state


class AccumulatorWithSharedCounter(Accumulator):
    def forward(self, x, state=None):
        total, counter = state or (None, torch.zeros(()))
        outputs, total = super().forward(x, total)
        return outputs, (total, counter + 1)


def create_batch(evaluator, **options):
    return EpisodeBatch.from_product(sample_genomes(evaluator, 3), evaluator.resolve_trials(2), **options)


@pytest.mark.parametrize(("path", "batching"), [("fused", None), *(("general", batching) for batching in Batching)])
def test_module_continues_from_its_returned_states(path, batching):
    evaluator = Evaluator(WALKER, Accumulator, path=path, max_episode_steps=STEP_COUNT)
    if batching:
        evaluator.controller.batching = batching
    batch = create_batch(evaluator, returns_states=True)
    increments = evaluator.controller.parameter_scale * batch.genomes[batch.genome_indices[:, 0]]
    first_states = run_batch(evaluator, batch).controller_states
    np.testing.assert_allclose(first_states, STEP_COUNT * increments, rtol=1e-5)
    second_states = run_batch(evaluator, replace(batch, initial_states=first_states[::-1].copy())).controller_states
    np.testing.assert_allclose(second_states, STEP_COUNT * (increments[::-1] + increments), atol=1e-4)


def test_module_with_state_beyond_its_neurons_cannot_continue():
    evaluator = Evaluator(WALKER, AccumulatorWithSharedCounter, path="general", max_episode_steps=STEP_COUNT)
    batch = create_batch(evaluator, initial_states=np.zeros((6, evaluator.controller.state_size), np.float32))
    with pytest.raises(InputError, match="cannot continue"):
        run_batch(evaluator, batch)


@pytest.mark.parametrize(("env_id", "controller"), [(WALKER, "plastic-ctrnn"), (CROSSING, "ctrnn")])
def test_both_paths_continue_a_circuit_alike(env_id, controller):
    states_by_path = {}
    for path in ("fused", "general"):
        evaluator = Evaluator(env_id, controller, path=path, max_episode_steps=STEP_COUNT)
        batch = create_batch(evaluator, returns_states=True)
        first_states = run_batch(evaluator, batch).controller_states
        states_by_path[path] = run_batch(evaluator, replace(batch, initial_states=first_states)).controller_states
        assert states_by_path[path].shape == (6, evaluator.controller.state_size)
        assert not np.allclose(states_by_path[path], first_states)
    np.testing.assert_allclose(states_by_path["fused"], states_by_path["general"], atol=1e-4)


@pytest.mark.parametrize(
    ("env_id", "options"), [("CartPole-v1", {}), ("VisualWalker-v0", {"path": "fused", "fall_speed": (2, 4)})]
)
def test_returned_state_is_that_at_each_episodes_own_end(env_id, options):
    evaluator = Evaluator(env_id, Accumulator, **options)
    batch = create_batch(evaluator, returns_states=True)
    rollouts = run_batch(evaluator, batch)
    lengths = evaluator.adapter.get_step_counts(rollouts.final_rows)
    increments = evaluator.controller.parameter_scale * batch.genomes[batch.genome_indices[:, 0]]
    assert len(set(lengths)) > 1
    np.testing.assert_allclose(rollouts.controller_states, lengths[:, None] * increments, rtol=1e-4)
