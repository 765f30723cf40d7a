import numpy as np
import pytest

from mincog import Evaluator
from mincog.agents.intervention_schedule import InterventionSchedule

TRIALS = [{"offset": 1}]


@pytest.fixture(scope="module", params=["ctrnn", "gru", "bongard-rnn"])
def controller_name(request):
    return request.param


@pytest.fixture(scope="module", params=["fused", "general"])
def evaluator(request, controller_name):
    return Evaluator("BlindCatcher-v0", controller_name, path=request.param, fall_speed=100, blinding_speed=10)


@pytest.fixture
def genome(evaluator):
    return np.random.default_rng(0).uniform(-0.2, 0.2, evaluator.genome_size)


def record_lesioned_and_intact(evaluator, genome, start=0):
    """Lesion the third neuron, the sensor rayC, and the connection from the first neuron to the second."""
    first, second, third = evaluator.controller.neurons[:3]
    lesion_sets = [[third, "rayC", f"{first}->{second}"], []]
    schedule = InterventionSchedule.from_lesions(evaluator.controller, lesion_sets, start)
    return evaluator([genome, genome], TRIALS, interventions=schedule, record=True).recording


def test_lesion_equals_setting_outgoing_weights_to_zero(evaluator, genome):
    first, second, third = evaluator.controller.neurons[:3]
    pruned_agent = evaluator.agent(genome)
    for source, target in pruned_agent.controller.wiring.get_connections():
        if source in (third, "rayC") or (source, target) == (first, second):
            pruned_agent.controller.connect(source, target, 0)
    expected = evaluator([pruned_agent.genome, genome], TRIALS, record=True).recording
    recording = record_lesioned_and_intact(evaluator, genome)
    np.testing.assert_allclose(recording.action, expected.action, atol=1e-4)
    assert not recording.activity[0, 0, 1:, 2].any()


def test_delayed_lesion_first_changes_action_after_start_step(evaluator, genome):
    lesioned_actions, intact_actions = record_lesioned_and_intact(evaluator, genome, start=20).action[:, 0]
    assert (lesioned_actions != intact_actions).any(axis=1).argmax() == 21
