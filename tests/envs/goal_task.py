"""Example user-defined tasks, and functions that register and run their subclasses."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import gymnasium

import mincog
from mincog import Evaluator
from mincog.envs.checks import setting
from mincog.envs.task import Option, Sensor

ENV_ID_COUNTER = itertools.count()


class GoalState(NamedTuple):
    goal: float
    x: float = 0.0
    has_arrived: float = 0.0


@dataclass(frozen=True, kw_only=True)
class GoalTask(mincog.Task):
    """An agent moves along a line. The cost is its distance to the goal."""

    speed: float = setting(0.1, "distance in a step", 0, 1)
    duration: int = setting(50, "steps", 1, 1000)

    sensors = (Sensor("offset", "offset", -1, 1),)
    motors = ("velocity",)
    options = {"goal": Option(10)}
    terminates = False

    @property
    def steps(self):
        return int(self.duration)

    def choose(self, chance):
        return {"goal": 8 * chance[:, 0] - 4}

    def start(self, trial):
        return GoalState(trial["goal"])

    def move(self, state, action, step):
        return state._replace(x=state.x + self.speed * action[0])

    def sense(self, state):
        return [state.goal - state.x]

    def cost(self, state):
        return abs(state.goal - state.x)


class TwoAgentTask(GoalTask):
    """The state is two agents' positions, and the episode terminates when they meet."""

    agent_names = ("first", "second")

    def start(self, trial):
        return [trial["goal"], 0.0]

    def move(self, state, action, step):
        return [x + self.speed * velocity for x, (velocity,) in zip(state, action, strict=True)]

    def sense(self, state):
        return [[state[1] - state[0]], [state[0] - state[1]]]

    def cost(self, state):
        return abs(state[0] - state[1])

    def done(self, state):
        return self.cost(state) < 0.1

    def report(self, state):
        return {"distance": self.cost(state), "agent_x": state}


def register_subclass(base_class=GoalTask, **members):
    """Register a subclass of `base_class` with `members`, and return the env id."""
    env_id = f"UserTask{next(ENV_ID_COUNTER)}-v0"
    mincog.register(env_id, type(base_class.__name__, (base_class,), members))
    return env_id


def record_positions(env_id, step_count=1, options=None, **env_args):
    """Return `state.x` after each of `step_count` steps with the action [1]."""
    env = gymnasium.make(env_id, **env_args)
    env.reset(seed=0, options=options)
    positions = []
    for _ in range(step_count):
        env.step([1])
        positions.append(env.state.x)
    return positions


def resolve_trials(env_id, trials, **env_args):
    return Evaluator(env_id, **env_args).resolve_trials(trials)
