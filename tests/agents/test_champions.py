"""The bundled champions meet their error limits, and show the behaviour that their tasks are meant to test."""

import gymnasium
import numpy as np
import pytest

import mincog
from mincog.envs import TASKS
from mincog.envs.figures import Memory
from mincog.train.analysis.memory import decode_memory

CATCHER = "BlindCatcher-v0"
QUADRUPED = "ChemoQuadruped-v0"


def test_catcher_stops_at_object_position():
    assert mincog.score(CATCHER, hold=100).error[0] <= 1


def test_catcher_neurons_encode_remaining_distance():
    agent = mincog.load(CATCHER)
    figure = Memory("blind", {"offset": -np.linspace(2, 110, 50)})
    r2_by_reader = decode_memory(figure, mincog.Evaluator.of(agent), agent.genome).overall_r2
    assert r2_by_reader["whole circuit"] > max(0.95, r2_by_reader["clock alone"], r2_by_reader["time alone"])


def test_quadruped_reaches_source_at_any_position():
    assert mincog.score(QUADRUPED, sources="anywhere").error[0] <= 0.4


def measure_swing_durations(is_airborne):
    """Return the length of each run of True in `is_airborne`, which has shape (trials, steps)."""
    transitions = np.diff(np.pad(is_airborne, [(0, 0), (1, 1)]).astype(int)).ravel()
    return np.flatnonzero(transitions < 0) - np.flatnonzero(transitions > 0)


@pytest.mark.parametrize(
    ("env_id", "step_count", "min_striding_feet"), [(QUADRUPED, None, 4), ("PlumeQuadruped-v0", 300, 3)]
)
def test_quadruped_has_walking_gait(env_id, step_count, min_striding_feet):
    """In the plume task, one foot drags, and at the source all feet take shorter steps on the spot."""
    result = mincog.score(env_id, trials=4, record=True)
    is_airborne = result.recording.observation[0, :, :step_count, :4] < 0
    durations_by_foot = [measure_swing_durations(is_airborne[..., foot_index]) for foot_index in range(4)]
    assert np.median(np.concatenate(durations_by_foot)) >= 4
    assert sum(np.median(durations) >= 4 for durations in durations_by_foot) >= min_striding_feet
    assert result.outcomes["airborne_share"].mean() < 0.1
    assert result.outcomes["tilt"].mean() < 0.25


def test_relational_categoriser_distinguishes_similar_sizes():
    assert mincog.score("RelationalCategorization-v0", trials="close").error[0] <= 0.1


MAX_CHAMPION_ERRORS = {
    "VisualWalker-v0": 0.05,
    "BlindCatcher-v0": 1,
    "ChemoQuadruped-v0": 0.4,
    "LeggedWalker-v0": 0.627 - 0.61,
    "ObjectDiscrimination-v0": 0.01,
    "DiagonalCatcher-v0": 4.3,
    "SelectiveAttention-v0": 11.6,
    "RelationalCategorization-v0": 0.03,
    "PerceptualCrossing-v0": 0.005,
    "PlumeQuadruped-v0": 0.15,
    "Locomotion-v0": -15,
}


@pytest.mark.parametrize("env_id", TASKS)
def test_champion_meets_error_limit_on_general_path(env_id):
    agent = mincog.load(env_id)
    assert mincog.Evaluator.of(agent, path="general")(agent.genome, "test").error[0] <= MAX_CHAMPION_ERRORS[env_id]


@pytest.mark.parametrize("env_id", TASKS)
def test_champion_records_seed_of_training_command(env_id):
    assert "--seed" in mincog.load(env_id).origin["commands"][0]


def test_champion_solves_task_in_plain_gymnasium_loop():
    env = gymnasium.make("VisualWalker-v0")
    agent = mincog.load("VisualWalker-v0")
    observation, _ = env.reset(options={"offset": 83})
    state = None
    terminated = False
    while not terminated:
        action, state = agent(observation, state)
        observation, _, terminated, _, info = env.step(action)
    assert info["distance"] < 1
