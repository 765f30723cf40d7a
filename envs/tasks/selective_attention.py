"""SelectiveAttention-v0 (Slocum, Downey & Beer 2000)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..checks import setting
from ..core.trials import get_fixed_samples, select
from ..falling import BODY_RADIUS, GLIDER_KEYS, MAX_DRIFT, ROUND_BODY_WALL, SkyTask, steps_to_fall
from ..figures import Figure, Plot
from ..lanes import Real, clip, where
from ..leg import DT
from ..rays import FAR, Shape, circle, nearer
from ..render import side_view
from ..render.canvas import Canvas
from ..task import Columns, Option, Published, Trial
from .circles import END_HEIGHT, RADIUS, RAY_COUNT, RAY_RANGE, RAY_SPACING, START_HEIGHT

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FALL_DISTANCE = START_HEIGHT - END_HEIGHT  # world units

# Speeds are in world units per time unit.
MIN_FALL_SPEED = 1.0  # the lower limit of the option `speed`
MAX_FALL_SPEED = 100.0  # its upper limit
MIN_RANDOM_SPEEDS = np.array([3.0, MIN_FALL_SPEED])  # (fast, slow); a random circle falls up to 1 faster
MAX_REQUIRED_SPEED = 3.5  # of the agent, between the landings of a random trial; its top speed is 5

# A named trial set is the first TRIAL_SET_SIZE of the candidates that meet its condition.
CANDIDATE_COUNT = 4000
TRIAL_SET_SIZE = 1000


class CircleState(NamedTuple):
    x: Real
    height: Real  # of its centre
    offset: Real  # its initial x
    drift: Real  # its horizontal velocity
    speed: Real  # vertical
    landing_step: Real
    miss: Real  # its horizontal distance from the agent; constant after it lands
    landed: bool = False


class SelectiveAttentionState(NamedTuple):
    fast: CircleState
    slow: CircleState
    x: Real = 0.0  # the agent's position


@dataclass(frozen=True, kw_only=True)
class SelectiveAttention(SkyTask):
    """Catch two circles that fall at once: track the faster, and remember the slower, which may be out of view.

    Observation: one reading per ray, from left to right, from 0 (no hit) to 10 (a hit at the body's edge).

    Action: left, right, each in [-1, 1]. An effector's level is (action + 1) / 2, and the velocity is
    5 * (right level - left level).

    Reward: the decrease in the sum of the horizontal distances to the two circles. A circle's distance stops changing
    when it lands.

    Start: the agent is at x = 0, and each circle's centre at x = `offset` and height 190. In a random trial, both
    circles are initially visible, and both can be caught.

    End: the episode terminates when both circles have landed; in a random trial, after 875 to 1,750 steps.

    Error: the sum of the two misses. A circle's miss is its distance from the agent when it lands.

    Options, each a pair (fast, slow): `offset`, `drift` (horizontal velocity), `speed` (vertical speed).

    Info: `agent_x`, and the `distance` and `object_x` of the next circle to land.

    Descriptors: `fast_miss`, `slow_miss`.
    """

    rays: int = setting(RAY_COUNT, "number of rays", 1, 63)
    ray_spacing: float = setting(RAY_SPACING, "angle between rays, in radians", 0.001, 1.5)
    ray_range: float = setting(RAY_RANGE, "length of the rays", 1, 10_000)
    max_offset: float = setting(70.0, "maximum initial |x| of a random circle", 0, ROUND_BODY_WALL)
    max_drift: float = setting(2.0, "maximum horizontal speed of a random circle", 0, MAX_DRIFT)

    motors = ("left", "right")
    options = {
        "offset": Option(ROUND_BODY_WALL, (2,)),
        "drift": Option(MAX_DRIFT, (2,)),
        "speed": Option(MAX_FALL_SPEED, (2,), least=MIN_FALL_SPEED),
    }
    chance_count = 6
    steps = int(steps_to_fall(FALL_DISTANCE, MIN_FALL_SPEED))
    shown_trials = 4
    keys = GLIDER_KEYS
    wall = ROUND_BODY_WALL
    start_height = START_HEIGHT
    end_height = END_HEIGHT
    body_radius = BODY_RADIUS
    frames_per_second = 100
    default_controller = "slocum-ctrnn"
    default_controller_args = {"interneurons": 10}
    published = Published(test_errors=(11.6,))
    presets = {
        "default": dict(
            controller="slocum-ctrnn",
            # Longer time constants retain the second circle's position.
            controller_args=dict(interneurons=8, max_tau=30, weight_limit=15),
            algorithm="snes",
            algorithm_args=dict(center_learning_rate=0.7, stdev_learning_rate=0.5),
            generations=16_000,
            expected_generations=6000,
            population=32,
            step_size=0.15,
            trials=4,
            hard_trials=4,  # much of the error comes from the few trials in which the agent loses a circle
            screened_trials=128,
            validation_trials=2000,
            confirmation_trials=8000,
            validate_every=100,
            target=10,
            success=11.6,
            restarts=True,
            patience=2000,
            progress=0.05,
        )
    }

    def choose(self, chance: np.ndarray) -> Columns:
        # Transposed to (2, trials), so that a ranged argument, which has a value per trial, broadcasts.
        drift_fractions = 2 * chance[:, 0:2].T - 1
        offset_fractions = 2 * chance[:, 2:4].T - 1
        return {
            "offset": (self.max_offset * offset_fractions).T,
            "drift": (self.max_drift * drift_fractions).T,
            "speed": MIN_RANDOM_SPEEDS + chance[:, 4:6],
        }

    def _compute_circle_x(self, offset: Any, drift: Any, time: Any) -> Any:
        """Return a circle's x after `time` time units. The arguments are numbers, arrays or lanes."""
        return clip(offset + drift * time, -self.wall, self.wall)

    def _is_visible(self, relative_x: Any, height: Any) -> np.ndarray:
        """Return, elementwise, whether any ray detects a circle at (`relative_x`, `height`) from the agent."""
        return np.any(self.fan.read(circle(relative_x, height, RADIUS)), axis=0)

    def accept(self, trial: Columns) -> np.ndarray:
        landing_times = FALL_DISTANCE / trial["speed"]  # (trials, 2)
        landing_x = self._compute_circle_x(trial["offset"], trial["drift"], landing_times)
        landing_distance = abs(landing_x[:, 1] - landing_x[:, 0])
        landing_interval = abs(landing_times[:, 1] - landing_times[:, 0])
        are_both_visible = self._is_visible(trial["offset"].T, START_HEIGHT).all(axis=0)
        are_both_reachable = landing_distance <= MAX_REQUIRED_SPEED * landing_interval
        return np.asarray(are_both_visible & are_both_reachable)

    def trial_sets(self, symmetric: bool) -> dict[str, Columns]:
        candidates = self.choose(get_fixed_samples("attention", CANDIDATE_COUNT, self.chance_count))
        accepted = select(candidates, self.accept(candidates))

        # "passing": the fast circle starts farther from the agent than the slow one.
        fast_offset, slow_offset = accepted["offset"].T
        is_passing = abs(fast_offset) > abs(slow_offset)

        # "permanence": an agent that catches the fast circle cannot see the slow one at that time.
        fast_speed, slow_speed = accepted["speed"].T
        first_landing_time = FALL_DISTANCE / fast_speed
        fast_x, slow_x = self._compute_circle_x(accepted["offset"].T, accepted["drift"].T, first_landing_time)
        slow_height = START_HEIGHT - slow_speed * first_landing_time
        is_slow_hidden = ~self._is_visible(slow_x - fast_x, slow_height)

        return {
            "passing": select(accepted, np.flatnonzero(is_passing)[:TRIAL_SET_SIZE]),
            "permanence": select(accepted, np.flatnonzero(is_slow_hidden)[:TRIAL_SET_SIZE]),
        }

    def start(self, trial: Trial) -> SelectiveAttentionState:
        def create_circle(index: int) -> CircleState:
            offset = trial["offset"].T[index]
            speed = trial["speed"].T[index]
            return CircleState(
                x=offset,
                height=START_HEIGHT,
                offset=offset,
                drift=trial["drift"].T[index],
                speed=speed,
                landing_step=steps_to_fall(FALL_DISTANCE, speed),
                miss=abs(offset),
            )

        return SelectiveAttentionState(fast=create_circle(0), slow=create_circle(1))

    def move(self, state: SelectiveAttentionState, action: list[Real], step: Real) -> SelectiveAttentionState:
        agent_x = self.glide(state.x, action)

        def advance_circle(circle_state: CircleState) -> CircleState:
            time = DT * where(circle_state.landed, circle_state.landing_step, step)
            x = self._compute_circle_x(circle_state.offset, circle_state.drift, time)
            height = START_HEIGHT - circle_state.speed * time
            miss = where(circle_state.landed, circle_state.miss, abs(x - agent_x))
            return circle_state._replace(x=x, height=height, miss=miss, landed=step >= circle_state.landing_step)

        return SelectiveAttentionState(advance_circle(state.fast), advance_circle(state.slow), agent_x)

    def sense(self, state: SelectiveAttentionState) -> list[Real]:
        def create_shape(circle_state: CircleState) -> Shape:
            # The rays do not detect a landed circle.
            relative_x = where(circle_state.landed, FAR, circle_state.x - state.x)
            return circle(relative_x, circle_state.height, RADIUS)

        return self.fan.read(nearer(create_shape(state.fast), create_shape(state.slow)))

    def cost(self, state: SelectiveAttentionState) -> Real:
        return state.fast.miss + state.slow.miss

    def done(self, state: SelectiveAttentionState) -> Real:
        return state.fast.landed & state.slow.landed

    def report(self, state: SelectiveAttentionState) -> dict[str, Real]:
        # The option `speed` may make the circle named "slow" land first.
        fast_lands_first = state.fast.landing_step <= state.slow.landing_step
        is_slow_next = where(fast_lands_first, state.fast.landed, ~state.slow.landed)
        target_x = where(is_slow_next, state.slow.x, state.fast.x)
        return {"distance": abs(target_x - state.x), "agent_x": state.x, "object_x": target_x}

    def describe(self, state: SelectiveAttentionState) -> dict[str, Real]:
        return {"fast_miss": state.fast.miss, "slow_miss": state.slow.miss}

    def events(self, states: Any, observations: np.ndarray) -> dict[str, np.ndarray]:
        return {"first landing": (states.fast.landed + states.slow.landed) > 0}

    def figures(self) -> Sequence[Figure]:
        catches_caption = "The trajectories of the agent, and of each circle until it lands."
        misses_caption = "For each circle, the fraction of the test trials in which its miss exceeds a distance."
        return (
            Plot("catches", catches_caption, _plot_trajectories),
            Plot("misses", misses_caption, _plot_miss_distributions, "test"),
        )

    def draw(self, canvas: Canvas, state: SelectiveAttentionState, trail: Sequence[Any]) -> None:
        outlines = [
            side_view.compute_circle_outline(circle_state.x, circle_state.height, RADIUS)
            for circle_state in (state.fast, state.slow)
            if not circle_state.landed
        ]
        side_view.draw_world(canvas, self, state, *outlines)


def _plot_trajectories(axes: Axes, result: Any) -> Columns:
    for trial_index in range(len(result.trials["seed"])):
        episode = result.recording.episode(0, trial_index)
        colour = f"C{trial_index}"
        axes.plot(episode.step, episode.state.x, color=colour)
        for circle_state in (episode.state.fast, episode.state.slow):
            is_falling = episode.step <= circle_state.landing_step
            axes.plot(
                episode.step[is_falling],
                circle_state.x[is_falling],
                color=colour,
                linestyle="--",
                linewidth=0.7,
                marker="o",
                markevery=[-1],
                fillstyle="none",
            )
    axes.set(xlabel="step", ylabel="position")
    return {name: result.outcomes[name][0] for name in ("fast_miss", "slow_miss")}


def _plot_miss_distributions(axes: Axes, result: Any) -> Columns:
    misses_by_circle = {name: result.outcomes[f"{name}_miss"][0] for name in ("fast", "slow")}
    for name, misses in misses_by_circle.items():
        axes.ecdf(misses, complementary=True, label=name)
    axes.set(xlabel="miss", ylabel="fraction of trials with a larger miss", yscale="log")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter("")
    axes.legend()
    return misses_by_circle
