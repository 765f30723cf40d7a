"""`EpisodeDynamics`: how it traces and validates a task's methods."""

import pickle

import gymnasium
import numpy as np
import pytest

import mincog
from mincog import Evaluator, InputError
from mincog.envs import noise
from mincog.envs.core import trials
from mincog.envs.core.episode import EpisodeDynamics
from mincog.envs.lanes import repeat, where
from mincog.envs.lanes.targets import CPUTarget, get_default_target
from mincog.envs.tasks.locomotion.task import Locomotion

from ..goal_task import GoalState, record_positions, register_subclass


def test_unpickled_dynamics_settle_identically_on_a_wider_host(monkeypatch):
    dynamics = EpisodeDynamics(Locomotion(physics="batched"))
    trial_options = trials.resolve(dynamics.task, 3)
    expected_rows = dynamics.create_initial_rows(trial_options)
    pickled_dynamics = pickle.dumps(dynamics)

    monkeypatch.setattr(CPUTarget, "width", 2 * get_default_target().width)
    np.testing.assert_array_equal(pickle.loads(pickled_dynamics).create_initial_rows(trial_options), expected_rows)


def test_new_env_uses_current_value_of_outer_variable():
    gain = 0.5
    env_id = register_subclass(move=lambda self, state, action, step: state._replace(x=gain * action[0]))
    assert record_positions(env_id) == [0.5]
    gain = 2
    assert record_positions(env_id) == [2]


def test_tracing_error_names_line_and_remedy():
    def cost(self, state):
        return float(state.x)

    line_number = cost.__code__.co_firstlineno + 1
    with pytest.raises(InputError, match=rf"GoalTask\.\w+, line {line_number} of test_episode.py: .* np.sin"):
        gymnasium.make(register_subclass(cost=cost))


def test_move_that_changes_state_structure_is_rejected():
    with pytest.raises(InputError, match="structure that `start` returned"):
        gymnasium.make(register_subclass(move=lambda self, state, *_: state.x))


def test_lane_method_supports_equality_and_branches():
    def move(self, state, action, step):
        return state._replace(x=5 if step in (1, 3) else where(step != 2, 7, -1))

    assert record_positions(register_subclass(move=move), 4) == [5, -1, 5, 7]


def test_lane_operations_work_in_outcomes_and_rendering():
    def cost(self, state):
        condition = ~state.has_arrived & (state.x < 1) | state.has_arrived
        return repeat(2, lambda _, x: x + 1, where(condition, state.goal, 0))

    env_id = register_subclass(cost=cost, describe=lambda self, state: {"ratio": state.goal / state.x})
    assert mincog.score(lambda _: [0], env_id, [{"goal": 2}]).outcomes["ratio"] == np.inf
    env = gymnasium.make(env_id, render_mode="rgb_array")
    assert env.reset(options={"goal": 2})[1]["distance"] == env.task.cost(env.state) == 4
    assert env.render().std() > 0


@pytest.mark.parametrize("sensor_noise", [0, 1e-6])
def test_readings_are_clipped_to_sensor_bounds(sensor_noise):
    observation, _ = gymnasium.make(register_subclass(), sensor_noise=sensor_noise).reset(options={"goal": 9})
    assert observation == pytest.approx([1], abs=1e-4)


@pytest.mark.parametrize("path", ["fused", "general"])
@pytest.mark.parametrize("controller", ["ctrnn", "mlp"])
def test_nan_reading_gives_nan_error_in_its_episode_only(path, controller):
    evaluator = Evaluator(register_subclass(sense=lambda self, state: [np.sqrt(state.goal)]), controller, path=path)
    errors = evaluator(np.full(evaluator.genome_size, 0.1), {"goal": [1, -1]}).outcomes["error"]
    assert np.isnan(errors).tolist() == [[False, True]]


@pytest.mark.parametrize(
    ("members", "expected_message"),
    [
        ({"start": lambda self, trial: GoalState(noise.normal())}, "in `choose`"),
        ({"start": lambda self, trial: GoalState(np.random.normal())}, "from `chance` alone"),
        ({"start": lambda self, trial: GoalState(trial["goal"], np.array([1.0, -1.0]))}, "split a vector"),
        ({"start": lambda self, trial: GoalState(1 if trial["goal"] > 0 else 0)}, "np.where"),
        ({"accept": lambda self, trial: np.linalg.norm(trial["goal"]) > 0}, "for each trial"),
        ({"cost": lambda self, state: np.exp(np.array([state.x, 1.0])).sum()}, "vector"),
    ],
)
def test_invalid_method_is_rejected_at_env_creation(members, expected_message):
    with pytest.raises(InputError, match=expected_message):
        gymnasium.make_vec(register_subclass(**members), 2)


def test_dict_state_may_change_key_order():
    env_id = register_subclass(
        start=lambda self, trial: {"a": 1, "b": 2},
        move=lambda self, state, *_: {"b": 5, "a": state["a"]},
        sense=lambda *_: [0],
        cost=lambda self, state: state["b"] - state["a"],
    )
    assert mincog.score(lambda _: [0], env_id, 1).error == 4


def test_report_key_does_not_replace_error():
    env_id = register_subclass(report=lambda *_: {"error": 9})
    assert mincog.score(lambda _: [0], env_id, [{"goal": 4}]).error == 4
