"""A one-legged body (Beer & Gallagher 1992). The constants are those of the authors' own code.

Lengths are in world units, and speeds in world units per time unit. An action in [-1, 1] sets an effector's level to
(action + 1) / 2.
"""

import math
from typing import NamedTuple

import numpy as np

from .lanes import Real, clip, maximum, where
from .maths import atan_positive_run, mean_square, small_sin_cos
from .task import Option, Sensor

DT = 0.1  # time units per step
LENGTH = 15.0  # of the leg, in world units
SWING_LIMIT = math.pi / 6  # rad; beyond this angle a planted leg applies no force
STRETCH_LIMIT = 0.99  # rad; beyond this angle a planted leg stops the body
ROUNDING = 1e-6  # rad; a tolerance, so that a foot planted exactly at SWING_LIMIT still applies force
MAX_FORCE = 0.05  # the body's acceleration with one swing effector at level 1 and the other at 0
TORQUE_PER_FORCE = 0.5  # converts the force to the angular acceleration of a lifted leg
MAX_SPEED = 6.0  # of the body, in world units per time unit
MAX_SWING_SPEED = 1.0  # rad per time unit

# Values for the `motors`, `sensors`, `options` and `keys` of a task that uses the leg.
MOTORS = ("swing_left", "swing_right", "foot")
SENSORS = (Sensor("angle_L", "angle", 0, 2), Sensor("angle_R", "angle", 0, 2))
OPTIONS = {"leg_angle": Option(SWING_LIMIT)}
KEYS = {"left": {"swing_left": 1.0}, "right": {"swing_right": 1.0}, "space": {"foot": 1.0}}


class Leg(NamedTuple):
    """The state of the leg and the body.

    Attributes:
        angle: The leg's angle from the vertical, in radians. It is positive when the foot is right of the body.
        x: The body's position.
        speed: The body's velocity, positive to the right.
        swing_speed: The angular velocity of a lifted leg, in radians per time unit.
        down: Whether the foot is planted.
        reach: The horizontal offset of a planted foot from the body. It is relative because an absolute position
            would have too large a rounding error.
        depth: The vertical distance from the body to a planted foot.
        stance_steps: The number of steps so far with the foot planted.
        footfalls: The number of times that the foot has been planted.
    """

    angle: Real
    x: Real = 0.0
    speed: Real = 0.0
    swing_speed: Real = 0.0
    down: bool = False
    reach: Real = 0.0
    depth: Real = LENGTH
    stance_steps: Real = 0.0
    footfalls: Real = 0.0


def choose_angle(chance: np.ndarray) -> np.ndarray:
    """Map uniform samples to initial leg angles.

    Args:
        chance: Uniform samples in [0, 1), one per trial.

    Returns:
        Angles within ±`SWING_LIMIT`, in radians, with the shape of `chance`.
    """
    return np.asarray((2 * chance - 1) * SWING_LIMIT)


def move(leg: Leg, action: list[Real], wall: float | None = None) -> Leg:
    """Advance the leg and the body by one step of `DT`.

    Args:
        leg: The state before the step.
        action: Swing left, swing right and foot, each in [-1, 1]. The foot is planted if its action is above 0.
        wall: If not None or 0, the body stops at ±`wall`.

    Returns:
        The state after the step.
    """
    swing_left, swing_right, foot = action
    force = MAX_FORCE / 2 * (swing_left - swing_right)  # effector levels are (action + 1) / 2
    is_down = foot > 0

    # Stance phase: the foot stays where it was planted, and the force accelerates the body.
    sin, cos = small_sin_cos(leg.angle)
    reach = where(leg.down, leg.reach, LENGTH * sin)
    depth = where(leg.down, leg.depth, LENGTH * cos)
    accelerated_speed = clip(leg.speed + DT * force, -MAX_SPEED, MAX_SPEED)
    applies_force = abs(leg.angle) <= SWING_LIMIT + ROUNDING
    stance_speed = where(applies_force, accelerated_speed, leg.speed)
    speed = where(is_down, stance_speed, 0)
    displacement = DT * speed
    if wall:
        speed = where(abs(leg.x + displacement) > wall, 0, speed)
        displacement = clip(displacement, -wall - leg.x, wall - leg.x)
    reach = reach - displacement
    stance_angle = atan_positive_run(reach, depth)

    # Swing phase: the body is at rest, and the force rotates the leg.
    swing_speed = clip(leg.swing_speed - DT * TORQUE_PER_FORCE * force, -MAX_SWING_SPEED, MAX_SWING_SPEED)
    swing_angle = leg.angle + DT * swing_speed

    return Leg(
        angle=where(is_down, stance_angle, clip(swing_angle, -SWING_LIMIT, SWING_LIMIT)),
        x=leg.x + displacement,
        speed=where(abs(stance_angle) > STRETCH_LIMIT, 0, speed),
        swing_speed=where(is_down | (abs(swing_angle) > SWING_LIMIT), 0, swing_speed),
        down=is_down,
        reach=reach,
        depth=depth,
        stance_steps=leg.stance_steps + is_down,
        footfalls=leg.footfalls + (is_down > leg.down),  # counts transitions from lifted to planted
    )


def sense(leg: Leg) -> list[Real]:
    """Read the two angle sensors, `SENSORS`.

    Args:
        leg: The leg's state.

    Returns:
        The leg's angle to the left and to the right, in units of `SWING_LIMIT`. The sensor on the side opposite the
        foot reads 0.
    """
    return [maximum(angle, 0) * (1 / SWING_LIMIT) for angle in (-leg.angle, leg.angle)]


def exertion(action: list[Real]) -> Real:
    """Compute the effort of one step.

    Args:
        action: A value in [-1, 1] for each effector.

    Returns:
        The mean square of the effector levels, (action + 1) / 2. It is in [0, 1].
    """
    return mean_square([value + 1 for value in action]) / 4


def compute_gait_descriptors(stance_steps: Real, footfalls: Real, foot_steps: Real) -> dict[str, Real]:
    """Compute the gait descriptors of a body with any number of feet.

    Args:
        stance_steps: The number of steps in ground contact, summed over the feet.
        footfalls: The number of touchdowns, summed over the feet.
        foot_steps: The number of steps in the episode, times the number of feet.

    Returns:
        `duty_factor`, the fraction of steps in ground contact; `footfall_rate`, the touchdowns per foot and step; and
        `mean_swing`, the steps without contact per touchdown.
    """
    return {
        "duty_factor": stance_steps / foot_steps,
        "footfall_rate": footfalls / foot_steps,
        "mean_swing": (foot_steps - stance_steps) / maximum(footfalls, 1),
    }
