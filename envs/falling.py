"""Base classes for the tasks with falling objects, and the falling square of Gallagher & Beer (1999).

Lengths are in world units, and speeds in world units per time unit. A step lasts `DT` time units.
"""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from . import leg
from .checks import InputError, setting
from .lanes import Real, clip, maximum
from .leg import DT
from .rays import Fan, Shape, box_overhead
from .task import Columns, Option, Sensor, Task, Trial

EFFECTOR_SPEED = 5.0  # of a legless body with one effector at level 1 and the other at 0; from the authors' code
GLIDER_KEYS = {"left": {"left": 1.0}, "right": {"right": 1.0}}  # `Task.keys` for a legless body
MAX_DRIFT = 10.0  # the limit of an object's horizontal speed

# From Gallagher & Beer (1999).
WALL = 250.0  # the world's half-width
SIDE = 10.0  # the square's side length
PAPER_OFFSETS = -np.arange(10.0, 111.0, 20.0)  # the square's initial x in the training trials
PAPER_PRESET: dict[str, Any] = dict(algorithm="gaucsd", population=100, trial_set="paper", validation_trials=0)

# From Beer (1996), and used in the later papers.
ROUND_BODY_WALL = 200.0  # the world's half-width
BODY_RADIUS = 15.0


class Object(NamedTuple):
    """The state of a falling object.

    Attributes:
        x: Its horizontal position.
        height: Its height above the agent's centre.
        offset: Its initial x.
        drift: Its horizontal velocity.
    """

    x: Real
    height: Real
    offset: Real
    drift: Real


def steps_to_fall(distance: Any, speed: Any) -> Any:
    """Compute the number of steps that a fall takes.

    Args:
        distance: The vertical distance, as a number or an array.
        speed: The vertical speed, as a number or an array.

    Returns:
        The number of steps, rounded up, as a float or an array of floats.
    """
    # Without the rounding, floating-point error could add a step when the quotient is an integer.
    return np.ceil(np.round(distance / (speed * DT), 6))


def glide_speed(action: list[Real]) -> Real:
    """Compute the velocity of a legless body.

    Args:
        action: Left and right, each in [-1, 1].

    Returns:
        The velocity, within ±`EFFECTOR_SPEED` and positive to the right.
    """
    left, right = action
    return EFFECTOR_SPEED / 2 * (right - left)  # effector levels are (action + 1) / 2


@dataclass(frozen=True, kw_only=True)
class SkyTask(Task[Any]):
    """Base class for an agent that moves horizontally and has a fan of upward-pointing rays.

    A subclass's state must have the attribute `x`, the agent's position.

    Attributes:
        wall: The world's half-width. The agent and the objects stop at ±`wall`.
        start_height: The height at which an object starts.
        end_height: The height at which an object lands.
        body_radius: The radius of the agent's body. The rays start at its edge.

    Raises:
        InputError: If the fan's angle, (`rays` - 1) * `ray_spacing`, is π or more.
    """

    rays: int = setting(15, "number of rays", 1, 63)
    ray_spacing: float = setting(math.pi / 80, "angle between rays, in radians", 0.001, 1.5)
    ray_range: float = setting(450.0, "length of the rays", 1, 10_000)

    wall: ClassVar[float] = WALL
    start_height: ClassVar[float] = 450.0
    end_height: ClassVar[float] = 0.0
    body_radius: ClassVar[float] = 0.0
    test_trials = 2000

    def __post_init__(self) -> None:
        super().__post_init__()
        fan_angle = (self.rays - 1) * self.ray_spacing
        if fan_angle >= math.pi:
            raise InputError(
                f"rays={self.rays} and ray_spacing={self.ray_spacing:g} span {fan_angle:g} rad; "
                "(rays - 1) * ray_spacing must be less than pi, so that all rays point upwards"
            )

    @property
    def fan(self) -> Fan:
        """The agent's rays."""
        return Fan(self.rays, self.ray_spacing, self.ray_range, self.body_radius)

    @property
    def sensors(self) -> tuple[Sensor, ...]:
        """A sensor for each ray, from left to right."""
        return self.fan.sensors

    def glide(self, x: Real, action: list[Real]) -> Real:
        """Advance a legless body by one step.

        Args:
            x: The position before the step.
            action: Left and right, each in [-1, 1].

        Returns:
            The position after the step, clipped to ±`wall`.
        """
        return clip(x + DT * glide_speed(action), -self.wall, self.wall)

    def exertion(self, state: Any, action: list[Real]) -> Real:
        """Return the mean square of the effector levels, (`action` + 1) / 2."""
        return leg.exertion(action)


@dataclass(frozen=True, kw_only=True)
class FallingTask(SkyTask):
    """Base class for a task with one falling object, by default a square that the agent must reach.

    A subclass defines `motors`, `start` and `move`. Its state must have the attributes `x`, the agent's position, and
    `object`, an `Object`.

    Attributes:
        floor: The minimum height of the object.
    """

    fall_speed: float = setting(1.0, "vertical speed of the object", 0.01, 1000)
    max_offset: float = setting(110.0, "maximum initial |x| of a random object", 0, WALL)
    max_drift: float = setting(0.0, "maximum horizontal speed of a random object", 0, MAX_DRIFT)

    floor: ClassVar[float] = 0.0
    options: ClassVar[dict[str, Option]] = {"offset": Option(WALL), "drift": Option(MAX_DRIFT)}

    @property
    def steps(self) -> int:
        """The number of steps that the object takes to fall from `start_height` to `end_height`."""
        return int(steps_to_fall(self.start_height - self.end_height, self.fall_speed))

    def choose(self, chance: np.ndarray) -> Columns:
        """Map uniform samples to trial options.

        Args:
            chance: Uniform samples in [0, 1), with a row per trial. Columns 0 and 2 are used; a subclass may use the
                others.

        Returns:
            `offset`, within ±`max_offset`, and `drift`, within ±`max_drift`.
        """
        return {
            "offset": (2 * chance[:, 0] - 1) * self.max_offset,
            "drift": (2 * chance[:, 2] - 1) * self.max_drift,
        }

    def release(self, trial: Trial) -> Object:
        """Create the object's initial state.

        Args:
            trial: The trial's options, including `offset` and `drift`.

        Returns:
            The object at x = `offset` and at `start_height`.
        """
        return Object(x=trial["offset"], height=self.start_height, offset=trial["offset"], drift=trial["drift"])

    def drop(self, falling_object: Object, step: Real) -> Object:
        """Compute the object's state after `step` steps.

        Args:
            falling_object: The object at any step. Only its `offset` and `drift` are read.
            step: The number of steps since the start of the episode.

        Returns:
            The object, with `x` clipped to ±`wall` and a `height` of at least `floor`.
        """
        x = clip(falling_object.offset + falling_object.drift * (DT * step), -self.wall, self.wall)
        height = maximum(self.start_height - self.fall_speed * DT * step, self.floor)
        return falling_object._replace(x=x, height=height)

    def shape(self, state: Any) -> Shape:
        """Create the ray intersection test for the object. Override this to change its shape.

        Args:
            state: The task's state.

        Returns:
            The test, relative to the agent, for a square of side `SIDE` with its bottom edge at the object's `height`.
        """
        relative_x = state.object.x - state.x
        bottom = state.object.height
        return box_overhead(relative_x - SIDE / 2, relative_x + SIDE / 2, bottom, bottom + SIDE)

    def sense(self, state: Any) -> list[Real]:
        """Return each ray's reading of `shape(state)`, from left to right."""
        return self.fan.read(self.shape(state))

    def cost(self, state: Any) -> Real:
        """Return the horizontal distance between the agent and the object."""
        return abs(state.object.x - state.x)  # type: ignore[no-any-return]

    def error(self, state: Any) -> Real:
        """Return the square of `cost(state)`."""
        return self.cost(state) * self.cost(state)

    def report(self, state: Any) -> dict[str, Real]:
        """Return the env's info: `agent_x`, `object_x`, and the horizontal `distance` between them."""
        return {"distance": abs(state.object.x - state.x), "agent_x": state.x, "object_x": state.object.x}

    def events(self, states: Any, observations: np.ndarray) -> dict[str, np.ndarray]:
        """Compute the conditions that figures mark in one episode.

        Args:
            states: The state, with an array over the steps in each field.
            observations: The observations, with shape (steps, sensors).

        Returns:
            Boolean arrays over the steps: "first sight", where any ray detects the object, and "centred", where the
            agent is within `SIDE` / 2 of it horizontally.
        """
        is_visible = observations[:, : self.rays].any(axis=1)
        is_centred = abs(states.object.x - states.x) <= SIDE / 2
        return {"first sight": is_visible, "centred": is_centred}

    def trial_sets(self, symmetric: bool) -> dict[str, Columns]:
        """Define the named trial sets.

        Args:
            symmetric: Whether the controller is bilaterally symmetric.

        Returns:
            The set "paper": `PAPER_OFFSETS`, followed by their mirror images unless `symmetric`.
        """
        offsets = PAPER_OFFSETS if symmetric else np.concatenate([PAPER_OFFSETS, -PAPER_OFFSETS])
        return {"paper": {"offset": offsets}}
