"""The figure of the agents' trajectories."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

import mincog
from mincog.envs.task import Option, Sensor
from mincog.train.plotting.trajectories import plot_trajectories

RACE = "DrawnRace-v0"
WALL_COLOUR = (10, 200, 30)
WALL_CENTRE = (2, 3)


class RaceState(NamedTuple):
    gap: float
    x: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Race(mincog.Task):
    """Two agents drift to the right, below a wall. `draw` multiplies their positions by `zoom`."""

    zoom: float = 1.0

    steps = 10
    agent_names = ("hare", "tortoise")
    motors = ("idle",)
    options = {"gap": Option(2)}
    sensors = (Sensor("odometer", "distance", 0, 10),)
    default_controller = "mlp"

    def choose(self, chance):
        return {"gap": 1 + chance[:, 0]}

    def start(self, trial):
        return RaceState(trial["gap"])

    def move(self, state, action, step):
        return RaceState(state.gap, state.x + 0.25)

    def sense(self, state):
        return [[state.x], [state.x]]

    def cost(self, state):
        return -state.x

    def report(self, state):
        return {"position": [[state.x, state.gap], [state.x, -state.gap]]}

    def draw(self, canvas, state, trail):
        canvas.view((1, 0.5), 8)
        canvas.disc(WALL_CENTRE, 0.2, WALL_COLOUR)
        for position in self.report(state)["position"]:
            canvas.disc(self.zoom * np.array(position), 0.1, "black")


mincog.register(RACE, Race)


def plot_first_scene(zoom):
    """Return the panel in which `analyze` shows the race's first trial."""
    return mincog.analyze(mincog.Agent(RACE, zoom=zoom), trials=2).figures["trajectories"].axes[1]


def test_trajectories_are_plotted_over_task_drawing():
    panel = plot_first_scene(zoom=1)
    pixels = panel.images[0].get_array()
    left, right, bottom, top = panel.images[0].get_extent()
    row = round(len(pixels) * (top - WALL_CENTRE[1]) / (top - bottom))
    column = round(len(pixels) * (WALL_CENTRE[0] - left) / (right - left))
    assert tuple(pixels[row, column]) == WALL_COLOUR
    assert [line.get_xdata()[-1] for line in panel.lines] == [2.5, 2.5]


def test_trajectories_are_not_plotted_over_drawing_in_other_coordinates():
    panel = plot_first_scene(zoom=0.5)
    assert len(panel.images) == 1
    assert len(panel.lines) == 0


@pytest.mark.parametrize("env_id", [RACE, "PerceptualCrossing-v0"])
def test_trajectories_have_a_colour_for_each_agent(env_id):
    agent = mincog.Agent(env_id, controller="mlp")
    evaluator = mincog.Evaluator.of(agent)
    figure = plot_trajectories(evaluator.task, evaluator(agent.genome, 2, record=True))
    colours_by_label = {line.get_label(): line.get_color() for line in figure.legends[0].legend_handles}
    assert tuple(colours_by_label) == agent.controller.ports.agents
    assert len(set(colours_by_label.values())) == 2
    assert [line.get_color() for line in figure.axes[0].lines] == 2 * list(colours_by_label.values())
