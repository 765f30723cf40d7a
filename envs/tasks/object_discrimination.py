"""ObjectDiscrimination-v0 (Beer 1996, 2003). The constants are those of the author's own code."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..checks import setting
from ..falling import BODY_RADIUS, GLIDER_KEYS, ROUND_BODY_WALL, FallingTask, Object
from ..lanes import Real, minimum, where
from ..rays import Shape, box, circle, diamond
from ..render import side_view
from ..render.canvas import Canvas
from ..task import Columns, Option, Trial

SHAPES = ("circle", "diamond", "line")  # sorted, because `start` finds an index by binary search
OBJECT_RADIUS = 15.0  # world units, like the lengths below; half the width of every shape
FULL_MISS_DISTANCE = 45.0  # the normalised distance is 1 from here on
MIN_OFFSET = 1.0  # a symmetric circuit cannot avoid an object that is exactly overhead


class ObjectDiscriminationState(NamedTuple):
    object: Object
    shape: Real  # an index into SHAPES
    x: Real = 0.0  # the agent's position


@dataclass(frozen=True, kw_only=True)
class ObjectDiscrimination(FallingTask):
    """Catch falling circles, and avoid diamonds or lines.

    Observation: one reading per ray, from left to right, from 0 (no hit) to 10 (a hit at the body's edge).

    Action: left, right, each in [-1, 1]. An effector's level is (action + 1) / 2, and the velocity is
    5 * (right level - left level).

    Reward: the decrease in the cost. With d = min(horizontal distance / 45, 1), the cost is d for a circle, and 1 - d
    for another shape.

    Start: the agent is at x = 0, and the object's centre at x = `offset` and height 275.

    End: the episode terminates when the object reaches the body; by default, after 867 steps.

    Error: the final cost.

    Options: `offset`, `drift` (the object's horizontal velocity), `shape` (`"circle"`, `"diamond"` or `"line"`).

    Info: `distance`, `agent_x`, `object_x`.
    """

    rays: int = setting(7, "number of rays", 1, 63)
    ray_spacing: float = setting(math.pi / 36, "angle between rays, in radians", 0.001, 1.5)
    ray_range: float = setting(220.0, "length of the rays", 1, 10_000)
    fall_speed: float = setting(3.0, "vertical speed of the object", 0.01, 1000)
    max_offset: float = setting(
        50.0, "maximum initial |x| of a random object; the minimum is 1", MIN_OFFSET, ROUND_BODY_WALL
    )
    foil: str = setting("diamond", "shape of the random objects that are not circles", "diamond", "line")

    motors = ("left", "right")
    options = FallingTask.options | {"offset": Option(ROUND_BODY_WALL), "shape": Option(names=SHAPES)}
    keys = GLIDER_KEYS
    wall = ROUND_BODY_WALL
    start_height = 275.0
    end_height = OBJECT_RADIUS
    body_radius = BODY_RADIUS
    frames_per_second = 100
    default_controller = "layered-ctrnn"
    presets = {
        "default": dict(
            generations=50_000,
            expected_generations=11_000,
            population=48,
            step_size=0.5,
            trials=8,
            error_power=2,  # with 1, far fewer searches escape the plateau at an error of about 0.43
            validation_trials=2000,
            validate_every=50,
            target=0.007,
            success=0.01,
            restarts=True,
            patience=350,
            progress=0.2,
            curriculum=True,
            curriculum_generations=600,
        )
    }

    def choose(self, chance: np.ndarray) -> Columns:
        # One sample sets both the shape (by its sign) and the distance (by its magnitude), so that stratified trials
        # cover their combinations evenly.
        signed_samples = 2 * chance[:, 0] - 1
        shapes = np.where(signed_samples < 0, "circle", self.foil)
        distances = MIN_OFFSET + np.abs(signed_samples) * (self.max_offset - MIN_OFFSET)
        offsets = np.copysign(distances, chance[:, 1] - 0.5)
        return super().choose(chance) | {"offset": offsets, "shape": shapes}

    def start(self, trial: Trial) -> ObjectDiscriminationState:
        shape_index: Any = np.searchsorted(SHAPES, trial["shape"])
        return ObjectDiscriminationState(self.release(trial), shape_index)

    def move(self, state: ObjectDiscriminationState, action: list[Real], step: Real) -> ObjectDiscriminationState:
        x = self.glide(state.x, action)
        return ObjectDiscriminationState(self.drop(state.object, step), state.shape, x)

    def shape(self, state: ObjectDiscriminationState) -> Shape:
        x = state.object.x - state.x
        y = state.object.height
        intersect_circle = circle(x, y, OBJECT_RADIUS)
        intersect_diamond = diamond(x, y, OBJECT_RADIUS)
        intersect_line = box(x - OBJECT_RADIUS, x + OBJECT_RADIUS, y, y)

        def intersect_ray(direction_x: float, direction_y: float) -> tuple[Any, Real]:
            # The shape varies between lanes, so all three are tested and each lane selects its result.
            is_circle = state.shape < 1
            circle_hit = intersect_circle(direction_x, direction_y)
            is_circle_or_diamond = state.shape < 2
            diamond_hit = intersect_diamond(direction_x, direction_y)
            line_hit = intersect_line(direction_x, direction_y)
            foil_hit = where(is_circle_or_diamond, diamond_hit, line_hit)
            is_hit, distance = where(is_circle, circle_hit, foil_hit)
            return is_hit, distance

        return intersect_ray

    def cost(self, state: ObjectDiscriminationState) -> Real:
        normalised_distance = minimum(abs(state.object.x - state.x) * (1 / FULL_MISS_DISTANCE), 1)
        is_circle = state.shape < 1
        return where(is_circle, normalised_distance, 1 - normalised_distance)

    def error(self, state: ObjectDiscriminationState) -> Real:
        return self.cost(state)

    def trial_sets(self, symmetric: bool) -> dict[str, Columns]:
        offsets = np.linspace(-self.max_offset, self.max_offset, 12)
        shapes = np.repeat(["circle", self.foil], len(offsets))
        return {"grid": {"offset": np.tile(offsets, 2), "shape": shapes}}

    def draw(self, canvas: Canvas, state: ObjectDiscriminationState, trail: Sequence[Any]) -> None:
        unit_outlines = {
            "circle": side_view.compute_circle_outline(0, 0, 1),
            "diamond": [(-1, 0), (0, 1), (1, 0), (0, -1)],
            "line": [(-1, 0), (1, 0), (1, 0.15), (-1, 0.15)],
        }
        shape_name = SHAPES[int(state.shape)]
        outline = OBJECT_RADIUS * np.array(unit_outlines[shape_name]) + (state.object.x, state.object.height)
        side_view.draw_world(canvas, self, state, outline)
