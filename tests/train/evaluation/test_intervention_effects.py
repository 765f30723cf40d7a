"""The effects of interventions on the episodes that an evaluator runs."""

from typing import NamedTuple

import numpy as np
import pytest
import torch

import mincog
from mincog import Evaluator, InputError, clamp, freeze, play_back, stimulate
from mincog.envs.lanes.targets.cpu import CPUTarget
from mincog.train.evaluation.results import Recording

TRIAL = {"offset": 3, "seed": 1}
DONOR_TRIAL = {"offset": -20, "seed": 2}
NEURON_INDEX = 2
START_STEP = 10
END_STEP = 20
FIRST_AFFECTED_ROW = START_STEP + 1  # row 0 of a recording is the initial state
STIMULUS = 2
TIME_STEP = 0.1  # of the CTRNNs in BlindCatcher


class ElmanNetwork(torch.nn.Module):
    def __init__(self, sensor_count, motor_count):
        super().__init__()
        self.cell = torch.nn.RNNCell(sensor_count, 4)
        self.readout = torch.nn.Linear(4, motor_count)

    def forward(self, observation, state=None):
        state = self.cell(observation, state)
        return self.readout(state), state


def create_evaluator(controller="ctrnn", path="fused"):
    return Evaluator("BlindCatcher-v0", controller, path=path, fall_speed=100, blinding_speed=10)


def sample_genome(evaluator):
    return np.random.default_rng(0).uniform(-0.1, 0.1, evaluator.genome_size)


def record_episodes(evaluator, genome, treatments, trial=TRIAL):
    """Return an episode of `genome` for each list of interventions in `treatments`."""
    result = evaluator([genome] * len(treatments), [trial], interventions=treatments, record=True)
    return [result.recording.episode(index, 0) for index in range(len(treatments))]


class NeuronEpisodes(NamedTuple):
    """One genome's episodes, with each intervention on one neuron from START_STEP to END_STEP."""

    intact: Recording
    clamped: Recording
    frozen: Recording
    played_back: Recording
    stimulated: Recording
    donor: Recording
    input_gain: float  # the change of the neuron's state in one step, per unit of input


@pytest.mark.parametrize("path", ["fused", "general"], scope="class")
@pytest.mark.parametrize("controller", ["ctrnn", "gru", "plastic-ctrnn", ElmanNetwork], scope="class")
class TestNeuronInterventions:
    @pytest.fixture(scope="class")
    @staticmethod
    def episodes(controller, path):
        evaluator = create_evaluator(controller, path)
        genome = sample_genome(evaluator)
        neuron = evaluator.controller.neurons[NEURON_INDEX]
        treatments = [
            [],
            [clamp(neuron, 0.7, START_STEP, END_STEP)],
            [freeze(neuron, START_STEP, END_STEP)],
            [play_back(neuron, DONOR_TRIAL, START_STEP, END_STEP)],
            [stimulate(neuron, STIMULUS, START_STEP, END_STEP)],
        ]
        (donor,) = record_episodes(evaluator, genome, [[]], DONOR_TRIAL)
        input_gain = 1
        if controller in ("ctrnn", "plastic-ctrnn"):
            input_gain = TIME_STEP / evaluator.agent(genome).controller.values()["tau"][NEURON_INDEX].item()
        return NeuronEpisodes(*record_episodes(evaluator, genome, treatments), donor, input_gain)

    def test_intervention_changes_the_episode_only_from_its_start(self, episodes):
        intact_states = episodes.intact.neuron_state[:FIRST_AFFECTED_ROW]
        for episode in (episodes.clamped, episodes.frozen, episodes.played_back, episodes.stimulated):
            np.testing.assert_array_equal(episode.neuron_state[:FIRST_AFFECTED_ROW], intact_states)
            assert np.abs(episode.action - episodes.intact.action).max() > 1e-6

    def test_clamp_sets_the_activity(self, episodes):
        is_clamped = episodes.clamped.activity[:, NEURON_INDEX] == np.float32(0.7)
        assert np.flatnonzero(is_clamped).tolist() == list(range(FIRST_AFFECTED_ROW, END_STEP + 1))

    def test_freeze_holds_the_state(self, episodes):
        state_at_start = episodes.intact.neuron_state[START_STEP, NEURON_INDEX]
        is_frozen = episodes.frozen.neuron_state[:, NEURON_INDEX] == state_at_start
        assert np.flatnonzero(is_frozen).tolist() == list(range(START_STEP, END_STEP + 1))

    def test_play_back_copies_the_donor_state(self, episodes):
        actual = episodes.played_back.neuron_state[:, NEURON_INDEX]
        expected = episodes.donor.neuron_state[:, NEURON_INDEX]
        affected_rows = slice(FIRST_AFFECTED_ROW, END_STEP + 1)
        np.testing.assert_allclose(actual[affected_rows], expected[affected_rows], atol=1e-6)
        assert actual[END_STEP + 1] != expected[END_STEP + 1]

    def test_stimulate_adds_to_the_input(self, episodes):
        index = (FIRST_AFFECTED_ROW, NEURON_INDEX)
        difference = episodes.stimulated.neuron_state[index] - episodes.intact.neuron_state[index]
        assert difference == pytest.approx(STIMULUS * episodes.input_gain, rel=1e-3)


@pytest.mark.parametrize("path", ["fused", "general"])
def test_sensor_interventions_replace_the_controller_inputs(path):
    evaluator = create_evaluator(path=path)
    genome = sample_genome(evaluator)
    treatment = [
        freeze("rayC", 8, 30),
        play_back("ray6_L", DONOR_TRIAL, 2, 40),
        clamp("ray1_L", 4, end=9),
        clamp("ray1_L", 1, 9, 12),
        stimulate("ray1_R", 3, 5, 15),
        stimulate("ray1_R", 2, 10),
    ]
    (episode,) = record_episodes(evaluator, genome, [treatment])
    (donor,) = record_episodes(evaluator, genome, [[]], DONOR_TRIAL)

    inputs = episode.observation[:-1].copy()
    get_column = evaluator.controller.input_names.index
    assert np.ptp(inputs[8:30, get_column("rayC")]) > 1
    inputs[8:30, get_column("rayC")] = inputs[8, get_column("rayC")]
    inputs[2:40, get_column("ray6_L")] = donor.observation[2:40, get_column("ray6_L")]
    assert inputs[2:40, get_column("ray6_L")].any()
    inputs[:9, get_column("ray1_L")] = 4
    inputs[9:12, get_column("ray1_L")] = 1
    inputs[5:15, get_column("ray1_R")] += 3
    inputs[10:, get_column("ray1_R")] += 2

    agent = evaluator.agent(genome)
    state = torch.from_numpy(episode.neuron_state[0].copy())
    for step_inputs, recorded_action in zip(inputs, episode.action[1:], strict=True):
        action, state = agent.act(step_inputs, state)
        np.testing.assert_allclose(action, recorded_action, atol=1e-5)


def test_clamping_a_connection_equals_setting_its_weight():
    evaluator = create_evaluator()
    genome = sample_genome(evaluator)
    rewired_agent = evaluator.agent(genome)
    rewired_agent.controller.connect("N3", "N1", 5)
    (actual,) = record_episodes(evaluator, genome, [[clamp("N3->N1", 5)]])
    (expected,) = record_episodes(evaluator, rewired_agent.genome, [[]])
    np.testing.assert_allclose(actual.action, expected.action, atol=1e-5)


FIRST_TREATMENT = [play_back("vision", {"offset": -20}, 0), clamp("N4", 0.1)]
SECOND_TREATMENT = [play_back("vision", {"offset": 5}, 3), clamp("N4", 0.9)]


def compute_trial_errors(evaluator, treatments):
    genomes = [sample_genome(evaluator)] * len(treatments)
    return evaluator(genomes, 40, interventions=treatments).outcomes["error"]


def test_individuals_of_one_call_have_separate_donors_and_values():
    evaluator = create_evaluator()
    treatments = [SECOND_TREATMENT, FIRST_TREATMENT]
    errors = compute_trial_errors(evaluator, treatments)
    separate_errors = [compute_trial_errors(evaluator, [treatment]) for treatment in treatments]
    np.testing.assert_array_equal(errors, np.vstack(separate_errors))
    assert (errors[0] != errors[1]).all()


def test_new_intervention_values_load_no_kernel(monkeypatch):
    evaluator = create_evaluator()
    first_errors = compute_trial_errors(evaluator, [FIRST_TREATMENT])
    monkeypatch.setattr(CPUTarget, "_link", lambda *_, **__: pytest.fail("a kernel was loaded"))
    errors = compute_trial_errors(evaluator, [SECOND_TREATMENT, FIRST_TREATMENT])
    np.testing.assert_array_equal(errors[1:], first_errors)


def test_intervention_targets_one_agent_of_a_team():
    result = mincog.score("PerceptualCrossing-v0", trials=1, interventions=freeze("second.N1", 5), record=True)
    state_ranges = np.ptp(result.recording.neuron_state[0, 0, 5:], axis=0)
    assert np.flatnonzero(state_ranges == 0).tolist() == [3]


def test_freezing_the_pacemaker_stops_the_quadruped():
    interventions = [freeze("sin", 20), freeze("cos", 20)]
    result = mincog.score("ChemoQuadruped-v0", trials="paper", interventions=interventions, physics="batched")
    assert result.error[0] > 10


@pytest.mark.parametrize(
    ("create_treatment", "message"),
    [
        (lambda: [clamp("N9")], "N1"),
        (lambda: [clamp("N1", 1, 20, 20)], "end"),
        (lambda: [clamp("N1", np.nan)], "value"),
        (lambda: [freeze("N1", 99)], "at most 45 steps"),
        (lambda: [freeze("N1->N2")], "only be clamped"),
        (lambda: [clamp("vision", 1), clamp("rayC", 2, 5)], "both at once"),
        (lambda: [play_back("N1", {"ofset": 1})], "offset"),
    ],
    ids=["unknown neuron", "empty span", "NaN", "late start", "frozen connection", "overlap", "unknown option"],
)
def test_invalid_intervention_is_rejected(create_treatment, message):
    evaluator = create_evaluator()
    with pytest.raises(InputError, match=message):
        evaluator(sample_genome(evaluator), 1, interventions=[create_treatment()])
