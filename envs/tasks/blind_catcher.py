"""BlindCatcher-v0 (Gallagher & Beer 1999, section 5)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..checks import setting
from ..falling import PAPER_PRESET, glide_speed
from ..lanes import Real
from ..render import side_view
from ..render.canvas import Canvas
from ..task import Published
from .catching import CatchingState, CatchingTask


@dataclass(frozen=True, kw_only=True)
class BlindCatcher(CatchingTask):
    """Observe a falling square, then move to its landing position from memory: moving blinds the agent permanently.

    Observation: one reading per ray, from left to right, from 0 (no hit, or blind) to 10 (a hit at distance 0).

    Action: left, right, each in [-1, 1]. An effector's level is (action + 1) / 2, and the velocity is
    5 * (right level - left level). With `actions="discrete"`: 0 moves left, 1 stays, 2 moves right. The agent goes
    blind when its speed exceeds `blinding_speed`.

    Reward: the decrease in the horizontal distance to the square.

    Start: the agent is at x = 0, and the square at x = `offset` and height 450.

    End: the episode terminates `hold` time units after the square lands; by default, after 4,500 steps.

    Error: the squared final distance. If `hold` > 0, the mean squared distance over that time.

    Options: `offset`, `drift` (the square's horizontal velocity).

    Info: `distance`, `agent_x`, `object_x`, `blind`.

    Descriptors: `sighted_share`, `landing_miss`.
    """

    blinding_speed: float = setting(0.01, "speed above which the agent goes blind", 0, 10)
    actions: str = setting("continuous", "two effectors, or a choice of left, stay and right", "continuous", "discrete")

    published = Published(runs=3, test_errors=(237.58, 138.59), training_errors=(164.86, 222.53))
    presets = {
        "default": dict(
            # Without a hold, an agent can store only a direction and pass under the square just as it lands.
            train_args=dict(hold=100),
            # The paper's neurons decay within 10 time units, whereas the fall takes 450.
            controller_args=dict(max_tau=200),
            objective=dict(error=0.5, landing_miss=0.5),  # `landing_miss` penalises a late arrival
            algorithm="snes",
            generations=10_000,
            expected_generations=1500,
            population=24,
            step_size=0.4,
            trials=8,
            hard_trials=2,
            screened_trials=16,
            screen_every=5,
            validation_trials=512,
            probe_fraction=1 / 8,
            validate_every=25,
            target=9,
            success=14,
            searches=4,
            halve_every=400,
            restarts=True,
            patience=500,
            progress=0.15,
        ),
        "paper": PAPER_PRESET | dict(generations=200),
    }

    @property
    def default_controller(self) -> str:  # type: ignore[override]
        return "ctrnn" if self.discrete_actions else "symmetric-ctrnn"

    @property
    def discrete_actions(self) -> tuple[tuple[float, ...], ...]:
        if self.actions != "discrete":
            return ()
        return (1, -1), (-1, -1), (-1, 1)  # move left, stay, move right

    def causes_blindness(self, state: CatchingState, action: list[Real]) -> Any:
        return abs(glide_speed(action)) > self.blinding_speed

    def compute_miss(self, state: CatchingState) -> Real:
        return self.cost(state) * self.cost(state)

    def draw(self, canvas: Canvas, state: CatchingState, trail: Sequence[Any]) -> None:
        outline = side_view.compute_square_outline(state.object)
        side_view.draw_world(canvas, self, state, outline, is_blind=bool(state.blind))
