"""LeggedWalker-v0 (Beer & Gallagher 1992)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import leg
from ..lanes import Real
from ..leg import Leg
from ..render import side_view
from ..render.canvas import Canvas
from ..task import Columns, Task, Trial

OPTIMAL_SPEED = 0.627  # world units per time unit; the mean speed of the optimal gait in continuous time


@dataclass(frozen=True, kw_only=True)
class LeggedWalker(Task[Leg]):
    """Walk to the right on one leg, as fast as possible.

    Observation: the leg's angle to the left and to the right, in units of its swing limit, π/6. The sensor on the side
    opposite the foot reads 0.

    Action: swing left, swing right, foot, each in [-1, 1]. The foot is planted when its action is above 0; swinging
    left then pushes the body to the right.

    Reward: the increase in x.

    Start: the body is at rest at x = 0, with the foot lifted and the leg at `leg_angle`.

    End: the episode is truncated after 2,200 steps.

    Error: 0.627, the speed of the optimal gait, minus the mean speed.

    Options: `leg_angle`, in radians.

    Info: `agent_x`.

    Descriptors: `duty_factor`, `footfall_rate`, `mean_swing`.
    """

    steps = 2200
    sensors = leg.SENSORS
    motors = leg.MOTORS
    options = leg.OPTIONS
    keys = leg.KEYS
    terminates = False
    locomotion = "walking"
    presets = {
        "default": dict(
            generations=3000,
            expected_generations=500,
            population=64,
            step_size=1.0,
            trials=2,
            target=0.008,
            success=0.017,
            restarts=True,
            patience=60,
        )
    }

    def choose(self, chance: np.ndarray) -> Columns:
        return {"leg_angle": leg.choose_angle(chance[:, 0])}

    def start(self, trial: Trial) -> Leg:
        return Leg(angle=trial["leg_angle"])

    def move(self, state: Leg, action: list[Real], step: Real) -> Leg:
        return leg.move(state, action)

    def sense(self, state: Leg) -> list[Real]:
        return leg.sense(state)

    def cost(self, state: Leg) -> Real:
        return -state.x

    def exertion(self, state: Leg, action: list[Real]) -> Real:
        return leg.exertion(action)

    def error(self, state: Leg) -> Real:
        duration = self.steps * leg.DT
        mean_speed = state.x * (1 / duration)
        return OPTIMAL_SPEED - mean_speed

    def report(self, state: Leg) -> dict[str, Real]:
        return {"agent_x": state.x}

    def describe(self, state: Leg) -> dict[str, Real]:
        return leg.compute_gait_descriptors(state.stance_steps, state.footfalls, self.steps)

    def draw(self, canvas: Canvas, state: Leg, trail: Sequence[Any]) -> None:
        side_view.draw_tracking_view(canvas, state, span=80)
        canvas.caption(f"distance walked {state.x:.1f}")
