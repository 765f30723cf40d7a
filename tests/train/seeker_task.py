"""A minimal task for the tests of analyses, and its variants."""

from dataclasses import dataclass
from typing import NamedTuple

import mincog
from mincog.envs.task import Option, Sensor

SPECIAL_NAMES = ("a+b", "a@1", "a=1", "a,b:c", "a.b c", "a->b", "$a^$", "-a", "=a", "_a", "épaule", "intact", "step")
SPECIAL_MODALITY = "all->in+one"


class SeekerState(NamedTuple):
    goal: float
    x: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Seeker(mincog.Task):
    """Move along a line to a goal, which every sensor reads relative to the agent. Standing still scores about 1."""

    speed: float = 1.0

    steps = 20
    motors = ("velocity",)
    options = {"goal": Option(2)}
    sensors = (Sensor("offset", "vision", -30, 30), Sensor("spare", "vision", -30, 30))

    def choose(self, uniform_samples):
        return {"goal": 0.5 + uniform_samples[:, 0]}

    def start(self, trial):
        return SeekerState(trial["goal"])

    def move(self, state, action, step):
        return SeekerState(state.goal, state.x + self.speed * action[0])

    def sense(self, state):
        return [state.goal - state.x] * len(self.sensors)

    def cost(self, state):
        return abs(state.goal - state.x)

    def report(self, state):
        return {"agent_x": state.x}


class TeamSeeker(Seeker):
    agent_names = ("hunter", "prey")

    def move(self, state, action, step):
        return SeekerState(state.goal, state.x + action[0][0] + action[1][0])

    def sense(self, state):
        return [Seeker.sense(self, state)] * 2


class SpecialNameSeeker(Seeker):
    """Its names contain the separators of flags, Markdown, spreadsheets and Matplotlib."""

    sensors = tuple(Sensor(name, SPECIAL_MODALITY, -30, 30) for name in ("a", "b", *SPECIAL_NAMES))
    motors = ("_a",)
