"""DiagonalCatcher-v0 (Slocum, Downey & Beer 2000)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..checks import setting
from ..falling import BODY_RADIUS, MAX_DRIFT, ROUND_BODY_WALL
from ..figures import Figure, Memory, Plot
from ..lanes import Real, where
from ..rays import FAR, Shape, circle
from ..render import side_view
from ..render.canvas import Canvas
from ..task import Columns, Option, Published
from . import circles
from .catching import CatchingState, CatchingTask

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MIN_SIGHTED_STEPS = 5
EARLY_BLINDNESS_PENALTY = 20.0  # added to the error of an agent that goes blind within MIN_SIGHTED_STEPS
HEIGHT_TOLERANCE = 1e-3  # world units; absorbs rounding error in the test for landing


@dataclass(frozen=True, kw_only=True)
class DiagonalCatcher(CatchingTask):
    """Observe a circle that falls diagonally, predict its landing position, and move there blind.

    Observation: one reading per ray, from left to right, from 0 (no hit, or blind) to 10 (a hit at the body's edge).

    Action: left, right, each in [-1, 1]. An effector's level is (action + 1) / 2, and the velocity is
    5 * (right level - left level). The agent goes permanently blind when it is `blinding_distance` from its start.

    Reward: the decrease in the horizontal distance to the circle.

    Start: the agent is at x = 0, and the circle's centre at x = `offset` and height 190.

    End: the episode terminates `hold` time units after the circle lands; by default, after 875 steps.

    Error: the final distance (if `hold` > 0, the mean distance over that time), plus 20 if the agent went blind within
    5 steps.

    Options: `offset`, `drift` (the circle's horizontal velocity).

    Info: `distance`, `agent_x`, `object_x`, `blind`.

    Descriptors: `sighted_share`, `landing_miss`.
    """

    rays: int = setting(circles.RAY_COUNT, "number of rays", 1, 63)
    ray_spacing: float = setting(circles.RAY_SPACING, "angle between rays, in radians", 0.001, 1.5)
    ray_range: float = setting(circles.RAY_RANGE, "length of the rays", 1, 10_000)
    fall_speed: float = setting(2.0, "vertical speed of the circle", 0.01, 1000)
    max_offset: float = setting(50.0, "maximum initial |x| of a random circle", 0, ROUND_BODY_WALL)
    max_drift: float = setting(1.0, "maximum horizontal speed of a random circle", 0, MAX_DRIFT)
    blinding_distance: float = setting(0.1, "distance from its start at which the agent goes blind", 0, 1000)

    options = CatchingTask.options | {"offset": Option(ROUND_BODY_WALL)}
    wall = ROUND_BODY_WALL
    start_height = circles.START_HEIGHT
    end_height = circles.END_HEIGHT
    body_radius = BODY_RADIUS
    floor = circles.END_HEIGHT
    frames_per_second = 100
    default_controller = "slocum-ctrnn"
    published = Published(test_errors=(8.6,))
    presets = {
        "default": dict(
            controller="slocum-ctrnn",
            controller_args=dict(max_tau=30, weight_limit=10),
            algorithm="snes",
            # Lower than SNES's default learning rates, because a generation has few trials.
            algorithm_args=dict(center_learning_rate=0.7, stdev_learning_rate=0.2),
            generations=50_000,
            expected_generations=8000,
            population=32,
            step_size=0.45,
            trials=4,
            hard_trials=1,
            screened_trials=16,
            validation_trials=2000,
            validate_every=200,
            target=7.5,
            success=8.6,
            restarts=True,
            patience=3000,
            progress=0.05,
        )
    }

    def causes_blindness(self, state: CatchingState, action: list[Real]) -> Any:
        return abs(self.glide(state.x, action)) >= self.blinding_distance

    def shape(self, state: CatchingState) -> Shape:
        has_landed = state.object.height < self.end_height + HEIGHT_TOLERANCE
        relative_x = where(has_landed, FAR, state.object.x - state.x)  # the rays do not detect a landed circle
        return circle(relative_x, state.object.height, circles.RADIUS)

    def compute_miss(self, state: CatchingState) -> Real:
        return self.cost(state)

    def error(self, state: CatchingState) -> Real:
        distance_error = super().error(state)
        went_blind_early = state.blind & (state.sighted_steps < MIN_SIGHTED_STEPS)
        return distance_error + where(went_blind_early, EARLY_BLINDNESS_PENALTY, 0)

    def trial_sets(self, symmetric: bool) -> dict[str, Columns]:
        offsets, drifts = np.meshgrid(np.linspace(0, 50, 7), np.linspace(-1, 1, 4), indexing="ij")
        return {"paper": {"offset": offsets.ravel(), "drift": drifts.ravel()}}

    def figures(self) -> Sequence[Figure]:
        # Every circle lands on the left. With both sides, the direction alone would predict most of the distance.
        fractions = -np.linspace(0.1, 1, 10)
        offsets, drifts = np.meshgrid(self.max_offset * fractions, self.max_drift * fractions)
        caption = "The agent's final position against the circle's landing position."
        return (
            Plot("final-positions", caption, _plot_final_positions, "test"),
            Memory("blind", {"offset": offsets.ravel(), "drift": drifts.ravel()}),
        )

    def draw(self, canvas: Canvas, state: CatchingState, trail: Sequence[Any]) -> None:
        outline = side_view.compute_circle_outline(state.object.x, state.object.height, circles.RADIUS)
        side_view.draw_world(canvas, self, state, outline, is_blind=bool(state.blind))


def _plot_final_positions(axes: Axes, result: Any) -> Columns:
    object_x = result.outcomes["object_x"][0]
    agent_x = result.outcomes["agent_x"][0]
    drifts = result.trials["drift"]
    axes.axline((0, 0), slope=1, color="grey", linestyle="--", linewidth=0.8)
    points = axes.scatter(object_x, agent_x, 4, drifts, cmap="coolwarm")
    axes.figure.colorbar(points, label="drift")
    axes.set(xlabel="desired final position", ylabel="actual final position")
    return {"desired": object_x, "actual": agent_x, "drift": drifts}
