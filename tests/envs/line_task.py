"""A minimal task, and functions that register and run its subclasses."""

import itertools
from dataclasses import dataclass

import gymnasium
import numpy as np

import mincog
from mincog.envs.checks import setting
from mincog.envs.task import Option, Sensor

ENV_ID_COUNTER = itertools.count()


@dataclass(frozen=True, kw_only=True)
class LineTask(mincog.Task):
    """The state is [position], which increases by `speed` in each step. The cost is the position."""

    speed: float = setting(1.0, "distance in a step", 0, 10)

    steps = 12
    motors = ("unused",)
    sensors = (Sensor("position", "position", -99, 99),)
    options = {"origin": Option(9)}

    def choose(self, chance):
        return {"origin": np.zeros(len(chance))}

    def start(self, trial):
        return [trial["origin"]]

    def move(self, state, action, step):
        return [state[0] + self.speed]

    def sense(self, state):
        return state

    def cost(self, state):
        return state[0]


def register_task(task_class=LineTask, **members):
    """Register `task_class`, or its subclass with `members`, and return the env id."""
    env_id = f"Line{next(ENV_ID_COUNTER)}-v0"
    mincog.register(env_id, type(task_class.__name__, (task_class,), members) if members else task_class)
    return env_id


def step_from_origins(env_id, origins, options=None, **env_args):
    """Return the position after one step from each of `origins`, in one vector env."""
    envs = gymnasium.make_vec(env_id, len(origins), **env_args)
    envs.reset(options={"origin": origins} | (options or {}))
    return envs.step(np.zeros((len(origins), 1)))[0][:, 0].tolist()
