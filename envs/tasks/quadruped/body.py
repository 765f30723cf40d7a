"""Builds Bongard's quadruped, and variants with other dimensions or more legs. x is forward, y left, z up; SI units.

The body consists of spheres joined by cylinders. The spine has one sphere for each pair of legs, from the pelvis at the
rear to the shoulder at the front, which carries the two antennae.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ...lanes import Real
from ...lanes.pytree import to_object_array
from ...maths import branchless_sin_cos
from ...physics.model import ROOT_JOINT, Geom, Joint, Link, Links, Pose
from ...physics.spatial import Matrix, Vector, cross, round_constants

# Values from the paper.
GEOM_MASS = 1.0  # kg
SPHERE_RADIUS = 0.2  # m
TIP_RADIUS = 0.1  # m, of the sphere at the end of an antenna
LIMB_RADIUS = 0.1  # m
LIMB_LENGTH = 0.5  # m
ANTENNA_RADIUS = 0.05  # m
ANTENNA_LENGTH = 1.5  # m
JOINT_LIMIT = math.radians(30)

# Values chosen by this project.
ANTENNA_ANGLE = math.pi / 4
LEG_ANGLE = math.pi / 4
GRAVITY = 9.81  # m/s²
PHYSICS_DT = 0.025  # s
SUBSTEP_COUNT = 2  # physics steps per control step
SERVO_GAIN = 4.0  # 1/s
SOLVER_ITERATIONS = 20
TOUCH_THRESHOLD = 0.01  # m: a foot within this distance of the floor activates its touch sensor

# Measured in PyBullet at the default dimensions, and scaled with the link's length.
TORSO_CONTACT_MARGIN = 0.0415  # m
LEG_CONTACT_MARGIN = 0.011  # m

SPINE_SPACING = LIMB_LENGTH + 2 * SPHERE_RADIUS  # between the centres of adjacent spheres
ORIGIN = to_object_array([0.0] * 3)
FORWARD = to_object_array([1.0, 0.0, 0.0])


def make_leg_labels(leg_count: int) -> dict[str, str]:
    """Map each leg's name to its label, such as "FL" to "front left", from front to rear and left before right."""
    middle_labels = {f"M{number}": f"middle {number}" for number in range(1, leg_count // 2 - 1)}
    pair_labels = {"F": "front", **middle_labels, "R": "rear"}
    return {
        pair_name + side_name: f"{pair_label} {side_label}"
        for pair_name, pair_label in pair_labels.items()
        for side_name, side_label in (("L", "left"), ("R", "right"))
    }


class Direction(NamedTuple):
    vector: Vector  # of unit length
    rpy: tuple[Real, ...]  # rotates the z axis onto `vector`


DOWN = Direction(to_object_array([0.0, 0.0, -1.0]), (0.0, math.pi, 0.0))


def _make_horizontal_direction(yaw: Real) -> Direction:
    sin, cos = branchless_sin_cos(yaw)
    return Direction(to_object_array([cos, sin, 0.0]), (0.0, math.pi / 2, yaw))


def _make_thigh_direction(leg_angle: Real, spine_position: float, y_sign: int) -> Direction:
    """Return the sideways direction, yawed forwards by `spine_position * leg_angle`.

    `spine_position` runs from -1 at the pelvis to 1 at the shoulder. `y_sign` is 1 on the left and -1 on the right.
    """
    sweep_angle = abs(spine_position) * leg_angle
    # Both components are sines, so that they are exactly equal at 45°.
    x, y = (branchless_sin_cos(angle)[0] for angle in (sweep_angle, math.pi / 2 - sweep_angle))
    yaw = y_sign * (math.pi / 2 - spine_position * leg_angle)
    vector = to_object_array([x * float(np.sign(spine_position)), y * y_sign, 0.0])
    return Direction(vector, (0.0, math.pi / 2, yaw))


def _make_segment_geoms(
    name: str, origin: Vector, direction: Direction, length: Real, is_antenna: bool = False
) -> tuple[Geom, Geom]:
    """Return a cylinder that starts at the surface of the sphere at `origin`, and the sphere `name` at its far end."""
    cylinder_radius = ANTENNA_RADIUS if is_antenna else LIMB_RADIUS
    sphere_radius = TIP_RADIUS if is_antenna else SPHERE_RADIUS
    cylinder_distance = SPHERE_RADIUS + length / 2
    sphere_distance = SPHERE_RADIUS + length + sphere_radius
    cylinder_pose = Pose(origin + direction.vector * cylinder_distance, direction.rpy)
    sphere_pose = Pose(origin + direction.vector * sphere_distance)
    cylinder = Geom("cylinder", (cylinder_radius, length), cylinder_pose, f"to_{name}", skip_collision=True)
    return cylinder, Geom("sphere", (sphere_radius,), sphere_pose, name)


def _compute_centre_of_mass(geoms: Sequence[Geom]) -> Vector:
    position_sum: Vector = sum(to_object_array(geom.pose.xyz) for geom in geoms)
    return round_constants(position_sum / len(geoms))


def _compute_inertia(geom: Geom, reference_point: Vector) -> Matrix:
    """Return the inertia tensor of a solid sphere or cylinder about `reference_point` (parallel axis theorem)."""
    rotation, centre = geom.pose.frame
    if geom.shape == "cylinder":
        radius, length = geom.size
        transverse_moment = radius**2 / 4 + length**2 / 12
        axial_moment = radius**2 / 2
    else:
        (radius,) = geom.size
        transverse_moment = axial_moment = 0.4 * radius**2
    local_inertia = np.diag(to_object_array([transverse_moment, transverse_moment, axial_moment]))
    offset = centre - reference_point
    central_inertia = rotation @ local_inertia @ rotation.T
    return GEOM_MASS * (central_inertia + np.diag(to_object_array([offset @ offset] * 3)) - np.outer(offset, offset))


def _make_link(name: str, geoms: Sequence[Geom], contact_margin: Real, joint: Joint = ROOT_JOINT) -> Link:
    """Return a link with the exact inertia of `geoms`."""
    centre_of_mass = _compute_centre_of_mass(geoms)
    inertia: Matrix = sum(_compute_inertia(geom, centre_of_mass) for geom in geoms)
    mass = GEOM_MASS * len(geoms)
    return Link(
        name, tuple(geoms), mass, Pose(centre_of_mass), round_constants(inertia), contact_margin, joint, friction=1.0
    )


def _make_torso_geoms(pair_count: int, antenna_angle: Real, antenna_length: Real) -> list[Geom]:
    """Return the spine and the antennae, with the pelvis at the origin."""
    geoms = [Geom("sphere", (SPHERE_RADIUS,), Pose(ORIGIN), "pelvis")]
    for index in range(1, pair_count):
        name = "shoulder" if index == pair_count - 1 else f"spine_{index}"
        previous_sphere = FORWARD * (SPINE_SPACING * (index - 1))
        geoms += _make_segment_geoms(name, previous_sphere, _make_horizontal_direction(0.0), LIMB_LENGTH)
    shoulder = FORWARD * (SPINE_SPACING * (pair_count - 1))
    for side, y_sign in (("L", 1), ("R", -1)):
        direction = _make_horizontal_direction(y_sign * antenna_angle)
        geoms += _make_segment_geoms(f"tip_{side}", shoulder, direction, antenna_length, is_antenna=True)
    return geoms


def _make_leg(
    name: str, thigh_index: int, hip_position: Vector, thigh_direction: Direction, thigh_length: Real, shin_length: Real
) -> list[Link]:
    """Return a leg's thigh and shin. `thigh_index` is the index that the thigh will have among the body's links."""
    axis = cross(DOWN.vector, thigh_direction.vector)  # a positive angle lifts the leg

    def make_hinge(joint_name: str, parent: int, position: Vector) -> Joint:
        return Joint(joint_name, "revolute", parent, Pose(position), axis, -JOINT_LIMIT, JOINT_LIMIT)

    def make_segment(link_name: str, sphere_name: str, joint: Joint, direction: Direction, length: Real) -> Link:
        contact_margin = LEG_CONTACT_MARGIN * (length + 2 * SPHERE_RADIUS) / SPINE_SPACING
        geoms = _make_segment_geoms(sphere_name, ORIGIN, direction, length)
        return _make_link(link_name, geoms, contact_margin, joint)

    knee_position = thigh_direction.vector * (thigh_length + 2 * SPHERE_RADIUS)
    hip = make_hinge(f"hip_{name}", 0, hip_position)
    knee = make_hinge(f"knee_{name}", thigh_index, knee_position)
    return [
        make_segment(f"thigh_{name}", f"knee_{name}", hip, thigh_direction, thigh_length),
        make_segment(f"shin_{name}", f"foot_{name}", knee, DOWN, shin_length),
    ]


def make_links(
    leg_count: int, antenna_angle: Real, antenna_length: Real, leg_angle: Real, thigh_length: Real, shin_length: Real
) -> Links:
    """Return the torso, whose frame is at its centre of mass, followed by each leg's thigh and shin."""
    pair_count = leg_count // 2
    spine_segment_count = pair_count - 1
    geoms = _make_torso_geoms(pair_count, antenna_angle, antenna_length)
    pelvis_position = FORWARD * -_compute_centre_of_mass(geoms)[0]
    geoms = [geom._replace(pose=Pose(geom.pose.xyz + pelvis_position, geom.pose.rpy)) for geom in geoms]
    torso_length = spine_segment_count * SPINE_SPACING + antenna_length
    contact_margin = TORSO_CONTACT_MARGIN * torso_length / (SPINE_SPACING + ANTENNA_LENGTH)
    links = [_make_link("torso", geoms, contact_margin)._replace(inertial_pose=Pose())]
    for leg_index, name in enumerate(make_leg_labels(leg_count)):
        sphere_index = spine_segment_count - leg_index // 2  # 0 is the pelvis
        spine_position = 2 * sphere_index / spine_segment_count - 1
        thigh_direction = _make_thigh_direction(leg_angle, spine_position, y_sign=-1 if leg_index % 2 else 1)
        hip_position = pelvis_position + FORWARD * (SPINE_SPACING * sphere_index)
        links += _make_leg(name, len(links), hip_position, thigh_direction, thigh_length, shin_length)
    return tuple(links)


@cache
def make_default_links(leg_count: int) -> Links:
    return make_links(leg_count, ANTENNA_ANGLE, ANTENNA_LENGTH, LEG_ANGLE, LIMB_LENGTH, LIMB_LENGTH)
