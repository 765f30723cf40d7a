"""Functions that score policies and reference circuits on the tasks with falling circles."""

import gymnasium
import numpy as np

import mincog
from mincog.envs.core import trials

STAY = [0, 0]
MOVE_RIGHT = [-1, 1]


def make_constant_speed_policy(speed, delay_steps=0):
    """Return a batched policy that stays for `delay_steps` steps, and then moves right at `speed`."""

    def policy(observation, step):
        step = step or 0
        action = [0, speed / 2.5] if step >= delay_steps else [0, 0.0]
        return np.tile(action, (len(observation), 1)), step + 1

    return policy


def compute_trial_errors(env_id, policy, options, **env_args):
    return mincog.score(policy, env_id, options, batched=True, **env_args).outcomes["error"][0]


def get_trial_set(env_id, name):
    return trials.resolve(gymnasium.make(env_id).task, name)


def load_slocum_reference(reference, name, env_id, neuron_count):
    """Return the reference circuit `name` as an agent, and the table of its expected outcomes."""
    agent = mincog.load_ns(reference / f"{name}.ns", env_id, range(1, 10), motors=[neuron_count, neuron_count - 1])
    agent.controller.initial_state_limit = 0
    return agent, np.loadtxt(reference / f"{name}-outcomes.csv", delimiter=",", skiprows=1)
