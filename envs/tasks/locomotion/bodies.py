"""The bundled bodies. Each has a factory, whose parameters are the env arguments for its dimensions, in SI units."""

import math
from collections.abc import Callable

from ...lanes import Real
from ...physics.model import Geom, Joint, Link, Links, Pose
from ...physics.shapes import make_link

LIMB_RADIUS = 0.05  # m
LIMB_MASS = 1.0  # kg
FOOT_MASS = 0.5  # kg
HINGE_LIMIT = math.pi / 2  # rad
SHIN_SPLAY_ANGLE = math.pi / 5  # rad from the vertical, so that the knee of a sprawling leg can lift its foot
SNAKE_JOINT_COUNT = 6

Y_AXIS = (0.0, 1.0, 0.0)
Z_AXIS = (0.0, 0.0, 1.0)
Z_TO_X_RPY = (0.0, math.pi / 2, 0.0)  # rotates a capsule's axis from z to x
SIDE_SIGNS = {"L": 1, "R": -1}  # the sign of y


def _make_hinge(name: str, parent: int, pose: Pose, axis: tuple[float, ...]) -> Joint:
    return Joint(name, "revolute", parent, pose, axis, -HINGE_LIMIT, HINGE_LIMIT)


def _make_torso(size: tuple[float, float, float], mass: float) -> Link:
    return make_link("torso", [Geom("box", size)], mass, Pose())


def _make_capsule_link(name: str, joint: Joint, length: Real, x_sign: int = 0) -> Link:
    """Return a capsule that extends from `joint` along x if `x_sign` is ±1, or downwards if it is 0."""
    geom_pose = Pose((x_sign * length / 2, 0.0, 0.0), Z_TO_X_RPY) if x_sign else Pose((0.0, 0.0, -length / 2))
    geom = Geom("capsule", (LIMB_RADIUS, length), geom_pose)
    return make_link(name, [geom], LIMB_MASS, Pose(geom_pose.xyz), joint)


def _make_sprawling_body(
    torso: Link, pair_x_signs: dict[str, int], thigh_length: Real, shin_length: Real, leg_angle: Real
) -> Links:
    """Return `torso` with pairs of legs whose thighs point outwards.

    `pair_x_signs` maps each pair's name to 1 for the front of the torso, 0 for the middle or -1 for the rear.
    """
    links = [torso]
    torso_length, torso_width, _ = torso.geoms[0].size
    for pair_name, x_sign in pair_x_signs.items():
        for side, y_sign in SIDE_SIGNS.items():
            leg_name = pair_name + side
            hip_yaw = y_sign * (math.pi / 2 - x_sign * leg_angle)
            hip_pose = Pose((x_sign * torso_length / 2, y_sign * torso_width / 2, 0.0), (0.0, 0.0, hip_yaw))
            hip = _make_hinge(f"hip_{leg_name}", 0, hip_pose, Z_AXIS)
            links.append(_make_capsule_link(f"thigh_{leg_name}", hip, thigh_length, x_sign=1))
            knee_pose = Pose((thigh_length, 0.0, 0.0), (0.0, -SHIN_SPLAY_ANGLE, 0.0))
            knee = _make_hinge(f"knee_{leg_name}", len(links) - 1, knee_pose, Y_AXIS)
            links.append(_make_capsule_link(f"shin_{leg_name}", knee, shin_length))
    return tuple(links)


def make_quadruped(thigh_length: Real = 0.3, shin_length: Real = 0.4, leg_angle: Real = math.pi / 4) -> Links:
    """Return a body with four sprawling legs, whose hips yaw and whose knees lift the feet."""
    torso = _make_torso((0.6, 0.4, 0.15), mass=8.0)
    return _make_sprawling_body(torso, {"F": 1, "R": -1}, thigh_length, shin_length, leg_angle)


def make_hexapod(thigh_length: Real = 0.3, shin_length: Real = 0.4, leg_angle: Real = math.pi / 6) -> Links:
    """Return a body with six legs like the quadruped's."""
    torso = _make_torso((0.9, 0.4, 0.15), mass=10.0)
    return _make_sprawling_body(torso, {"F": 1, "M": 0, "R": -1}, thigh_length, shin_length, leg_angle)


def make_biped(thigh_length: Real = 0.3, shin_length: Real = 0.3, leg_angle: Real = 0.0) -> Links:
    """Return a body with two legs, whose hips, knees and ankles all pitch. `leg_angle` yaws the toes outwards."""
    links = [_make_torso((0.25, 0.4, 0.25), mass=6.0)]
    foot_geom = Geom("box", (0.4, 0.2, 0.04), Pose((0.03, 0.0, -0.06)))
    for side, y_sign in SIDE_SIGNS.items():
        hip_pose = Pose((0.0, y_sign * 0.2, -0.1), (0.0, 0.0, y_sign * leg_angle))
        hip = _make_hinge(f"hip_{side}", 0, hip_pose, Y_AXIS)
        links.append(_make_capsule_link(f"thigh_{side}", hip, thigh_length))
        knee = _make_hinge(f"knee_{side}", len(links) - 1, Pose((0.0, 0.0, -thigh_length)), Y_AXIS)
        links.append(_make_capsule_link(f"shin_{side}", knee, shin_length))
        ankle = _make_hinge(f"ankle_{side}", len(links) - 1, Pose((0.0, 0.0, -shin_length)), Y_AXIS)
        links.append(make_link(f"foot_{side}", [foot_geom], FOOT_MASS, foot_geom.pose, ankle))
    return tuple(links)


def make_snake(segment_length: Real = 0.3) -> Links:
    """Return a chain of seven segments, whose joints alternately pitch and yaw.

    The floor's friction is isotropic, so the snake must lift segments to advance.
    """
    head_length = 0.2
    links = [make_link("head", [Geom("box", (head_length, 0.16, 2 * LIMB_RADIUS))], LIMB_MASS, Pose())]
    for index in range(1, SNAKE_JOINT_COUNT + 1):
        joint_x = -head_length / 2 if index == 1 else -segment_length
        axis = Y_AXIS if index % 2 else Z_AXIS
        joint = _make_hinge(f"joint_{index}", index - 1, Pose((joint_x, 0.0, 0.0)), axis)
        links.append(_make_capsule_link(f"segment_{index}", joint, segment_length, x_sign=-1))
    return tuple(links)


BODIES: dict[str, Callable[..., Links]] = {
    "quadruped": make_quadruped,
    "hexapod": make_hexapod,
    "biped": make_biped,
    "snake": make_snake,
}
