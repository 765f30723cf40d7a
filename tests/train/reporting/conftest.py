"""Small agents and tasks for the tests of lesions, Shapley contributions, interventions and sweeps."""

import io

import numpy as np
import pytest
import torch
from matplotlib.text import Text

import mincog
from mincog.envs.task import Option, Sensor

from ..seeker_task import Seeker, SeekerState, TeamSeeker


class SummedSeeker(Seeker):
    """The errors of its 8 trials "summed" are added, not averaged."""

    def trial_sets(self, symmetric):
        return {"summed": {"goal": np.linspace(0.5, 1.5, 8)}}

    def combine(self, errors, trial_set):
        return errors.sum(axis=-1) if trial_set == "summed" else errors.mean(axis=-1)


class PlusNameSeeker(Seeker):
    sensors = tuple(Sensor(name, "all->in+one", -30, 30) for name in ("a", "b", "a+b"))


class ConditionSeeker(Seeker):
    """Its option has the name of a column in the tables of `intervene`."""

    options = {"condition": Option(2)}

    def choose(self, uniform_samples):
        return {"condition": 0.5 + uniform_samples[:, 0]}

    def start(self, trial):
        return SeekerState(trial["condition"])


class FeedForward(torch.nn.Module):
    def __init__(self, sensor_count, motor_count):
        super().__init__()
        self.linear = torch.nn.Linear(sensor_count, motor_count)

    def forward(self, x):
        return self.linear(x)


class Recurrent(FeedForward):
    """Its only unit drives the motor, and barely depends on its previous state."""

    def forward(self, x, state=None):
        state = self.linear(x) if state is None else self.linear(x) + 1e-6 * state
        return state, state


class Normalizing(FeedForward):
    """Divides by the first sensor's reading, and so outputs NaN if that sensor is silenced."""

    def forward(self, x):
        return 0.05 * self.linear(x) / x[:, :1]


MODULE_CLASSES = {"feed-forward": FeedForward, "recurrent": Recurrent, "normalizing": Normalizing}
MODULE_WEIGHT_LIMIT = 4  # the weight that a gene of 1 encodes


@pytest.fixture(scope="session")
def create_seeker():
    """A function that creates an agent from a key of `MODULE_CLASSES`, and the sensors' weights and the bias."""
    for task_class in (Seeker, SummedSeeker, TeamSeeker, PlusNameSeeker, ConditionSeeker):
        mincog.register(f"{task_class.__name__}-v0", task_class)

    def create_agent(architecture, weights, env_id="Seeker-v0"):
        return mincog.Agent(env_id, np.divide(weights, MODULE_WEIGHT_LIMIT), MODULE_CLASSES[architecture])

    return create_agent


@pytest.fixture
def cart_pole_agent():
    """An agent in a third-party env. It pushes the cart towards the pole's tilt, and balances for all 40 steps."""
    agent = mincog.Agent("CartPole-v1", max_episode_steps=40)
    for source, target in (("in2", "H1"), ("in3", "H1"), ("H1", "choice1")):
        agent.controller.connect(source, target, 1)
    return agent


@pytest.fixture
def get_figure_texts():
    """A function that returns the set of all strings in a figure."""

    def get_texts(figure):
        figure.savefig(io.BytesIO(), dpi=30)  # this creates the tick labels
        return {text.get_text() for text in figure.findobj(Text)}

    return get_texts
