"""Controllers for tasks with several agents."""

import copy

import numpy as np
import pytest

import mincog

from ..envs.goal_task import TwoAgentTask, register_subclass


def get_silent_first_neurons(agent, lesion_name):
    """Return whether the first hidden neuron of each of two agents outputs 0, with `lesion_name` lesioned."""
    recording = mincog.score(agent, trials=[{"goal": 3}], lesions=[lesion_name], record=True).recording
    return [recording.activity[0, 0, 1, neuron_index] == 0 for neuron_index in (0, 8)]


@pytest.mark.parametrize("is_team", [False, True])
def test_clones_and_teams_evolve(cli, is_team):
    controller_flags = ["--controller", "mlp", "--controller-arg", f"team={is_team}"]
    cli("train", "--env", register_subclass(TwoAgentTask), *controller_flags, "--generations", 20, "--out", "run")
    agent = mincog.load("run")
    run = mincog.Run("run")
    assert len(agent.genome) == (50 if is_team else 25)
    assert run.settings.path == "fused"
    assert run.summary["test_error"] < 0.1

    equal_observations = np.array([[0.3], [0.3]], np.float32)
    actions, _ = copy.deepcopy(agent)(equal_observations)
    assert (actions[0] == actions[1]) != is_team
    assert agent.controller.member("second")(actions.new_tensor([0.3]))[0] == actions[1]

    assert get_silent_first_neurons(agent, "first.H1") == [True, False]
    assert get_silent_first_neurons(agent, "H1") == [True, True]
    cli("report", "run")
