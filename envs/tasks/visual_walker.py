"""VisualWalker-v0 (Gallagher & Beer 1999, section 3)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .. import leg
from ..falling import PAPER_PRESET, FallingTask, Object
from ..figures import Figure, FinalPositions
from ..lanes import Real
from ..render import side_view
from ..render.canvas import Canvas
from ..task import Columns, Published, Sensor, Trial


class VisualWalkerState(NamedTuple):
    leg: leg.Leg
    object: Object

    @property
    def x(self) -> Real:
        """The agent's position, which `FallingTask` requires."""
        return self.leg.x


@dataclass(frozen=True, kw_only=True)
class VisualWalker(FallingTask):
    """Walk on one leg to the landing position of a falling square.

    Observation: one reading per ray, from left to right, from 0 (no hit) to 10 (a hit at distance 0); then the leg's
    angle to the left and to the right, in units of its swing limit, π/6.

    Action: swing left, swing right, foot, each in [-1, 1]. The foot is planted when its action is above 0; swinging
    left then pushes the body to the right.

    Reward: the decrease in the horizontal distance to the square.

    Start: the body is at rest at x = 0, with the foot lifted and the leg at `leg_angle`. The square is at x = `offset`
    and height 450.

    End: the episode terminates when the square lands; by default, after 4,500 steps.

    Error: the squared final distance.

    Options: `offset`, `drift` (the square's horizontal velocity), `leg_angle` (in radians).

    Info: `distance`, `agent_x`, `object_x`.

    Descriptors: `duty_factor`, `footfall_rate`, `mean_swing`.
    """

    motors = leg.MOTORS
    options = FallingTask.options | leg.OPTIONS
    keys = leg.KEYS
    locomotion = "walking"
    default_controller = "symmetric-ctrnn"
    published = Published(runs=5, test_errors=(9.19, 33.42, 6.87), training_errors=(1.40, 1.65, 12.73))
    presets = {
        "default": dict(
            algorithm="snes",
            # A large population supports larger steps than SNES's default, which leave poor optima sooner.
            algorithm_args=dict(center_learning_rate=2.9, stdev_learning_rate=1.75),
            generations=10_000,
            expected_generations=400,
            population=80,
            step_size=0.4,
            bound_penalty=0.03,
            trials=4,
            hard_trials=1,
            screened_trials=16,
            screen_every=5,
            error_power=0.5,
            validation_trials=512,
            confirmation_trials=40_000,  # one miss in thousands of trials dominates the mean error
            probe_fraction=1 / 8,
            validate_every=15,
            target=0.07,
            success=0.1,
            searches=4,
            halve_every=135,
            restarts=True,
            patience=120,
            progress=0.3,
        ),
        "paper": PAPER_PRESET | dict(generations=143),
    }

    @property
    def sensors(self) -> tuple[Sensor, ...]:
        return super().sensors + leg.SENSORS

    def choose(self, chance: np.ndarray) -> Columns:
        return super().choose(chance) | {"leg_angle": leg.choose_angle(chance[:, 1])}

    def start(self, trial: Trial) -> VisualWalkerState:
        return VisualWalkerState(leg.Leg(angle=trial["leg_angle"]), self.release(trial))

    def move(self, state: VisualWalkerState, action: list[Real], step: Real) -> VisualWalkerState:
        return VisualWalkerState(leg.move(state.leg, action, self.wall), self.drop(state.object, step))

    def sense(self, state: VisualWalkerState) -> list[Real]:
        return super().sense(state) + leg.sense(state.leg)

    def describe(self, state: VisualWalkerState) -> dict[str, Real]:
        return leg.compute_gait_descriptors(state.leg.stance_steps, state.leg.footfalls, self.steps)

    def figures(self) -> Sequence[Figure]:
        return [FinalPositions("offset", self.max_offset)]

    def draw(self, canvas: Canvas, state: VisualWalkerState, trail: Sequence[Any]) -> None:
        outline = side_view.compute_square_outline(state.object)
        side_view.draw_world(canvas, self, state, outline, ground_y=-leg.LENGTH)
        side_view.draw_leg(canvas, state.leg)
        side_view.draw_leg_inset(canvas, state.leg)
