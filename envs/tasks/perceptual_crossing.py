"""PerceptualCrossing-v0 (Izquierdo, Severino & Merritt 2022). The constants are those of the authors' own code."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..checks import setting
from ..figures import Figure, Plot
from ..lanes import Real, maximum, minimum, pytree, where
from ..leg import DT, exertion
from ..maths import sigmoid
from ..render.canvas import ACTIVE, AGENT, FAINT, INK, TARGET, Canvas
from ..task import Columns, Option, Sensor, Task, Trial

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Positions and distances are in world units, along the ring.
RING_LENGTH = 600.0
FIXED_OBJECT_POSITIONS = (450.0, 150.0)  # one per agent; an agent senses only its own
SENSOR_RANGE = 1.0  # the distance at which the sensor reads 0.5
SENSOR_GAIN = 8.0  # of the sensor's sigmoid
DISTANCE_TOLERANCE = 2.0  # agents within this distance have no error
TRANSIENT_STEPS = 4000  # at the start of an episode; they do not count towards the error
SCORED_STEPS = 4000
PAPER_START_SPACING = 50  # of the grid of initial positions in the trial set "paper"


class PerceptualCrossingState(NamedTuple):
    positions: tuple[Real, Real]  # of the two agents
    has_shadows: bool
    has_fixed_objects: bool
    excess_distance_sum: Real = 0.0  # the agents' distance beyond DISTANCE_TOLERANCE, summed over the scored steps


def compute_ring_distance(first: Real, second: Real) -> Real:
    """Return the length of the shorter arc between two positions."""
    revolutions: Real = np.rint((first - second) * (1 / RING_LENGTH))
    return abs(first - second - RING_LENGTH * revolutions)


@dataclass(frozen=True, kw_only=True)
class PerceptualCrossing(Task[PerceptualCrossingState]):
    """Two agents on a ring must find each other by touch, although a shadow or a fixed object gives the same reading.

    Observation, for each agent: its proximity, from 0 to 1, to the nearest of the other agent, the other agent's
    shadow, and its own fixed object.

    Action, for each agent: left, right, each in [-1, 1]. Its velocity is right minus left. The agents face each other,
    so the second agent's velocity is negated.

    Reward, the same for both agents: minus the step's contribution to the error.

    Start: the agents are at `starts`, on a ring of length 600.

    End: the episode is truncated after 8,000 steps.

    Error: the agents' mean distance over the last 4,000 steps, scaled from 0 (within 2) to 1 (diametrically opposite).

    Options: `starts` (two positions from 0 to 600), `shadow` (whether there are shadows), `fixed` (whether there are
    fixed objects).

    Info: `distance`, `agent_x` (both positions).
    """

    shadow_offset: float = setting(48.0, "offset along the ring from an agent to its shadow", -RING_LENGTH, RING_LENGTH)

    agent_names = ("first", "second")
    sensors = (Sensor("touch", "touch", 0, 1),)
    motors = ("left", "right")
    options = {
        "starts": Option(RING_LENGTH, (2,), least=0),
        "shadow": Option(switch=True),
        "fixed": Option(switch=True),
    }
    steps = TRANSIENT_STEPS + SCORED_STEPS
    terminates = False
    test_trials = 2000
    shown_trials = 3
    frames_per_second = 400
    default_controller_args = {"neurons": 3, "min_tau": 1.0, "weight_limit": 8.0, "start": 0.0}
    presets = {
        "default": dict(
            controller="ctrnn",
            controller_args=dict(min_tau=0.1, max_tau=3, weight_limit=12),
            # Good circuits are rare among those that stop at any touch. CMA-ES loses them by averaging, whereas a GA
            # retains them.
            algorithm="ga",
            generations=10_000,
            expected_generations=1000,
            population=32,
            trials=4,
            error_power=0.2,
            validation_trials=400,
            validate_every=20,
            target=0.003,
            success=0.014,
            restarts=True,
            patience=300,
        )
    }

    def choose(self, chance: np.ndarray) -> Columns:
        enabled = np.ones(len(chance), bool)
        return {"starts": RING_LENGTH * chance[:, :2], "shadow": enabled, "fixed": enabled}

    def trial_sets(self, symmetric: bool) -> dict[str, Columns]:
        grid = range(0, int(RING_LENGTH), PAPER_START_SPACING)
        start_pairs = [pair for pair in product(grid, repeat=2) if sum(pair) < RING_LENGTH]
        # Each pair has three trials: with shadows only, with fixed objects only, and with both.
        paper_trials = {
            "starts": np.repeat(start_pairs, 3, axis=0),
            "shadow": np.tile([True, False, True], len(start_pairs)),
            "fixed": np.tile([False, True, True], len(start_pairs)),
        }
        return {"paper": paper_trials}

    def start(self, trial: Trial) -> PerceptualCrossingState:
        return PerceptualCrossingState(tuple(trial["starts"].T), trial["shadow"], trial["fixed"])

    def move(self, state: PerceptualCrossingState, action: list[Any], step: Real) -> PerceptualCrossingState:
        first_position, second_position = (
            (position + direction * DT * (right - left)) % RING_LENGTH
            for position, direction, (left, right) in zip(state.positions, (1, -1), action, strict=True)
        )
        is_scored = step > TRANSIENT_STEPS
        excess_distance = maximum(compute_ring_distance(first_position, second_position) - DISTANCE_TOLERANCE, 0)
        return state._replace(
            positions=(first_position, second_position),
            excess_distance_sum=state.excess_distance_sum + where(is_scored, excess_distance, 0),
        )

    def sense(self, state: PerceptualCrossingState) -> list[list[Real]]:
        def read_touch_sensor(agent_index: int) -> Real:
            position = state.positions[agent_index]
            partner_position = state.positions[1 - agent_index]
            # An absent shadow or fixed object counts as RING_LENGTH away, which is out of the sensor's range.
            shadow_distance = compute_ring_distance(position, partner_position + self.shadow_offset)
            shadow_distance = where(state.has_shadows, shadow_distance, RING_LENGTH)
            fixed_object_distance = compute_ring_distance(position, FIXED_OBJECT_POSITIONS[agent_index])
            fixed_object_distance = where(state.has_fixed_objects, fixed_object_distance, RING_LENGTH)
            distractor_distance = minimum(shadow_distance, fixed_object_distance)
            nearest_distance = minimum(compute_ring_distance(position, partner_position), distractor_distance)
            return sigmoid(SENSOR_RANGE - nearest_distance, SENSOR_GAIN)

        return [[read_touch_sensor(0)], [read_touch_sensor(1)]]

    def cost(self, state: PerceptualCrossingState) -> Real:
        max_excess_distance = RING_LENGTH / 2 - DISTANCE_TOLERANCE
        return state.excess_distance_sum * (1 / (SCORED_STEPS * max_excess_distance))

    def exertion(self, state: PerceptualCrossingState, action: list[Any]) -> Real:
        return exertion(pytree.leaves(action))

    def report(self, state: PerceptualCrossingState) -> dict[str, Any]:
        return {"distance": compute_ring_distance(*state.positions), "agent_x": list(state.positions)}

    def events(self, states: Any, observations: np.ndarray) -> dict[str, np.ndarray]:
        return {"first meeting": np.less(compute_ring_distance(*states.positions), SENSOR_RANGE)}

    def figures(self) -> Sequence[Figure]:
        shadow_distance = compute_ring_distance(self.shadow_offset, 0)
        distances_caption = f"The distance between the agents. It is {shadow_distance:g} when one stays at a shadow."
        return (
            Plot("distances", distances_caption, _plot_distances),
            Plot("starts", "The error for each pair of initial positions.", _plot_errors_by_start, "test"),
        )

    def draw(self, canvas: Canvas, state: PerceptualCrossingState, trail: Sequence[Any]) -> None:
        """Draw the first agent and its fixed object outside the ring, and the second's inside. Shadows are unfilled."""
        canvas.view((0, 0.04), 2.5)
        canvas.line([_convert_to_point(position, 1) for position in np.linspace(0, RING_LENGTH, 120)], FAINT, 2)
        radii = (1.05, 0.95)
        colours = (AGENT, TARGET)
        agents = zip(state.positions, FIXED_OBJECT_POSITIONS, self.sense(state), radii, colours, strict=True)
        for position, fixed_object_position, (touch,), radius, colour in agents:
            if state.has_fixed_objects:
                base = _convert_to_point(fixed_object_position, 1)
                tip = _convert_to_point(fixed_object_position, 2 * radius - 1)
                canvas.rod(base, tip, 0.015, INK)
            if state.has_shadows:
                canvas.disc(_convert_to_point(position + self.shadow_offset, radius), 0.045, "white", colour)
            centre = _convert_to_point(position, radius)
            if touch > 0.5:
                canvas.disc(centre, 0.075, ACTIVE)
            canvas.disc(centre, 0.045, colour)
        canvas.caption(f"distance {compute_ring_distance(*state.positions):.1f}")


def _convert_to_point(position: Real, radius: float) -> tuple[float, float]:
    """Map a position on the ring to (x, y) on a circle of `radius`, clockwise from the top."""
    angle = math.tau * position / RING_LENGTH
    return radius * math.sin(angle), radius * math.cos(angle)


def _plot_distances(axes: Axes, result: Any) -> Columns:
    steps = result.recording.step[0, 0]
    distances = result.recording.info["distance"][0]  # (trials, steps)
    axes.plot(steps, distances.T, linewidth=0.8)
    axes.axvline(TRANSIENT_STEPS, color="grey", linestyle="--", linewidth=0.8)
    axes.set_yscale("symlog", linthresh=DISTANCE_TOLERANCE)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set(xlabel="step", ylabel="distance", ylim=(0, RING_LENGTH / 2))
    return {"step": steps} | {f"trial_{index}": trial_distances for index, trial_distances in enumerate(distances)}


def _plot_errors_by_start(axes: Axes, result: Any) -> Columns:
    first_starts, second_starts = result.trials["starts"].T
    errors = result.outcomes["error"][0]
    points = axes.scatter(first_starts, second_starts, 8, errors, vmin=0, vmax=1)
    axes.figure.colorbar(points, label="error")
    axes.set(xlabel="first agent's initial position", ylabel="second agent's initial position", aspect="equal")
    return {"first": first_starts, "second": second_starts, "error": errors}
