"""RelationalCategorization-v0 (Williams, Beer & Gasser 2008)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..checks import setting
from ..falling import BODY_RADIUS, GLIDER_KEYS, ROUND_BODY_WALL, SkyTask, steps_to_fall
from ..figures import Figure, Plot
from ..lanes import Real, minimum, where
from ..leg import DT
from ..rays import circle
from ..render import side_view
from ..render.canvas import Canvas
from ..task import Columns, Option, Trial

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Lengths are in world units.
MIN_DIAMETER = 20.0
MAX_DIAMETER = 50.0
BASE_HEIGHT = 235.0  # a circle's centre starts at this height plus its diameter
FULL_MISS_DISTANCE = 75.0  # the normalised distance is 1 from here on
CLOSE_DIAMETER_GAP = 5.0  # between the two diameters, in the trial set "close"
CLOSE_PAIR_COUNT = 51  # in that set, each in both orders


class RelationalCategorizationState(NamedTuple):
    diameters: tuple[Real, Real]  # of the first and the second circle
    landing_steps: tuple[Real, Real]  # counted from the start of the episode
    height: Real  # of the current circle's centre
    landed_count: Real = 0.0  # the number of circles that have landed
    x: Real = 0.0  # the agent's position

    @property
    def current_diameter(self) -> Real:
        return where(self.landed_count < 1, *self.diameters)


@dataclass(frozen=True, kw_only=True)
class RelationalCategorization(SkyTask):
    """Observe one falling circle, then catch a second circle if it is smaller, and avoid it if it is larger.

    Observation: one reading per ray, from left to right, from 0 (no hit) to 10 (a hit at the body's edge).

    Action: left, right, each in [-1, 1]. An effector's level is (action + 1) / 2, and the velocity is
    5 * (right level - left level). The agent cannot move while the first circle falls.

    Reward: the decrease in the cost. With d = min(horizontal distance / 75, 1), the cost is d if the second circle is
    smaller than the first, and 1 - d otherwise.

    Start: the agent is at x = 0. Each circle's centre starts at x = 0 and a height of 235 plus its diameter; the second
    appears when the first reaches the body.

    End: the episode terminates when the second circle reaches the body; by default, after about 1,600 steps.

    Error: the final cost.

    Options: `sizes`, the two diameters.

    Info: `distance`, `agent_x`, `object_x`.
    """

    rays: int = setting(7, "number of rays", 1, 63)
    ray_spacing: float = setting(math.pi / 36, "angle between rays, in radians", 0.001, 1.5)
    ray_range: float = setting(220.0, "length of the rays", 1, 10_000)
    fall_speed: float = setting(3.0, "vertical speed of the circles", 0.01, 1000)
    min_gap: float = setting(2.0, "minimum difference between the diameters in a random trial", 0, 25)

    motors = ("left", "right")
    options = {"sizes": Option(MAX_DIAMETER, (2,), least=MIN_DIAMETER)}
    keys = GLIDER_KEYS
    wall = ROUND_BODY_WALL
    start_height = BASE_HEIGHT + MAX_DIAMETER
    body_radius = BODY_RADIUS
    shown_trials = 24
    default_controller = "williams-ctrnn"
    presets = {
        "default": dict(
            generations=12_000,
            expected_generations=1200,
            population=32,
            step_size=0.4,
            trials=12,
            hard_trials=4,
            screened_trials=64,
            validation_trials=1000,
            validate_every=50,
            target=0.005,
            success=0.03,
            restarts=True,
            patience=400,
            progress=0.2,
        )
    }

    def _count_fall_steps(self, diameter: Any) -> Any:
        """Return the steps until a circle's bottom reaches the top of the body. `diameter` is a number or an array."""
        return steps_to_fall(BASE_HEIGHT + diameter / 2 - BODY_RADIUS, self.fall_speed)

    @property
    def steps(self) -> int:
        return 2 * int(self._count_fall_steps(MAX_DIAMETER))

    def choose(self, chance: np.ndarray) -> Columns:
        return {"sizes": MIN_DIAMETER + (MAX_DIAMETER - MIN_DIAMETER) * chance[:, :2]}

    def accept(self, trial: Columns) -> np.ndarray:
        first_diameters, second_diameters = trial["sizes"].T
        return np.asarray(abs(second_diameters - first_diameters) >= self.min_gap)

    def trial_sets(self, symmetric: bool) -> dict[str, Columns]:
        smaller_diameters = np.linspace(MIN_DIAMETER, MAX_DIAMETER - CLOSE_DIAMETER_GAP, CLOSE_PAIR_COUNT)
        ascending_pairs = smaller_diameters[:, None] + [0, CLOSE_DIAMETER_GAP]
        descending_pairs = ascending_pairs[:, ::-1]
        return {"close": {"sizes": np.concatenate([ascending_pairs, descending_pairs])}}

    def start(self, trial: Trial) -> RelationalCategorizationState:
        diameters = trial["sizes"].T  # (2, trials)
        first_diameter, second_diameter = diameters
        landing_steps = self._count_fall_steps(diameters).cumsum(axis=0)
        return RelationalCategorizationState(
            diameters=(first_diameter, second_diameter),
            landing_steps=tuple(landing_steps),
            height=BASE_HEIGHT + first_diameter,
        )

    def move(
        self, state: RelationalCategorizationState, action: list[Real], step: Real
    ) -> RelationalCategorizationState:
        first_landing_step, second_landing_step = state.landing_steps
        has_first_landed = step >= first_landing_step
        has_second_landed = step >= second_landing_step
        x = where(state.landed_count < 1, state.x, self.glide(state.x, action))
        next_state = state._replace(landed_count=1.0 * has_first_landed + has_second_landed, x=x)
        steps_since_release = step - where(has_first_landed, first_landing_step, 0)
        height = BASE_HEIGHT + next_state.current_diameter - self.fall_speed * DT * steps_since_release
        return next_state._replace(height=height)

    def sense(self, state: RelationalCategorizationState) -> list[Real]:
        return self.fan.read(circle(-state.x, state.height, state.current_diameter / 2))

    def cost(self, state: RelationalCategorizationState) -> Real:
        normalised_distance = minimum(abs(state.x) * (1 / FULL_MISS_DISTANCE), 1)
        first_diameter, second_diameter = state.diameters
        return where(second_diameter < first_diameter, normalised_distance, 1 - normalised_distance)

    def done(self, state: RelationalCategorizationState) -> Real:
        return state.landed_count > 1

    def report(self, state: RelationalCategorizationState) -> dict[str, Real]:
        return {"distance": abs(state.x), "agent_x": state.x, "object_x": 0.0}

    def events(self, states: Any, observations: np.ndarray) -> dict[str, np.ndarray]:
        return {"second circle": states.landed_count > 0}

    def figures(self) -> Sequence[Figure]:
        caption = "The final distance. The agent should catch the circle below the diagonal, and avoid it above."
        return [Plot("decisions", caption, _plot_decisions, "test")]

    def draw(self, canvas: Canvas, state: RelationalCategorizationState, trail: Sequence[Any]) -> None:
        outline = side_view.compute_circle_outline(0, state.height, state.current_diameter / 2)
        side_view.draw_world(canvas, self, state, outline)


def _plot_decisions(axes: Axes, result: Any) -> Columns:
    first_diameters, second_diameters = result.trials["sizes"].T
    distances = result.outcomes["distance"][0]
    points = axes.scatter(first_diameters, second_diameters, 8, distances, vmin=0, vmax=FULL_MISS_DISTANCE)
    axes.figure.colorbar(points, label="final distance")
    axes.set(xlabel="first diameter", ylabel="second diameter", aspect="equal")
    return {"first": first_diameters, "second": second_diameters, "distance": distances}
