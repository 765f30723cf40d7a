"""Extents and contact candidates of geoms, and the inertia that Bullet derives from a link's geoms."""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import product

import numpy as np

from ..lanes import Lanes, Real, maximum, minimum, sqrt, where
from ..lanes.pytree import to_object_array
from .model import ROOT_JOINT, Geom, Joint, Link, Pose
from .spatial import Frame, Vector, round_constants

# Bullet's values.
COLLISION_MARGIN = 0.001  # m of padding around a convex hull, to which Bullet converts a cylinder or a mesh
CONTACT_MARGIN_FRACTION = 0.02  # of a link's bounding radius

MAX_CONTACT_COUNTS = {"sphere": 1, "capsule": 2, "cylinder": 4, "box": 7}  # of `compute_contact_candidates`
TILT_BIAS = 1e-6  # makes the lowest point of an upright cylinder's rim well defined
SUPPORT_DIRECTIONS = np.array([vector for vector in product((-2, -1, 0, 1, 2), repeat=3) if math.gcd(*vector) == 1])


def compute_half_extents(geom: Geom, margin_count: int = 2) -> Vector:
    """Return the half extents of `geom`'s bounding box, in its frame. A hull is padded by `margin_count` margins."""
    if geom.shape == "mesh":
        return abs(geom.size).max(axis=0) + margin_count * COLLISION_MARGIN
    if geom.shape == "box":
        return to_object_array(geom.size) / 2
    radius, length = _get_radius_and_length(geom)
    if geom.shape == "cylinder":
        return to_object_array([radius, radius, length / 2]) + margin_count * COLLISION_MARGIN
    return to_object_array([radius, radius, radius + length / 2])


def _get_radius_and_length(geom: Geom) -> tuple[Real, Real]:
    return geom.size[0], 0.0 if geom.shape == "sphere" else geom.size[1]


def compute_box_extent(geom: Geom, direction: Vector) -> Real:
    """Return the extent of `geom`'s bounding box from its centre along `direction`, a unit vector in its frame."""
    if geom.shape == "sphere":  # a sphere's bounding box does not rotate with it
        return geom.size[0]  # type: ignore[no-any-return]
    return abs(direction) @ compute_half_extents(geom)  # type: ignore[no-any-return]


def get_support_vertices(mesh: Geom) -> np.ndarray:
    """Return the vertices of `mesh` that are extreme along any of the 98 `SUPPORT_DIRECTIONS`."""
    extreme_indices = (mesh.size @ SUPPORT_DIRECTIONS.T).argmax(axis=0)
    return np.asarray(mesh.size[np.unique(extreme_indices)])


def compute_downward_extent(geom: Geom, up: Vector) -> Real:
    """Return how far the lowest point of `geom` is below its centre. `up` is a unit vector in its frame."""
    if geom.shape == "mesh":
        return reduce(maximum, get_support_vertices(geom) @ -up) + COLLISION_MARGIN  # type: ignore[no-any-return]
    if geom.shape == "box":
        return compute_box_extent(geom, up)
    radius, length = _get_radius_and_length(geom)
    radial_extent = radius * sqrt(up[:2] @ up[:2]) + COLLISION_MARGIN if geom.shape == "cylinder" else radius
    return radial_extent + length / 2 * abs(up[2])  # type: ignore[no-any-return]


def compute_contact_candidates(geom: Geom, up: Vector) -> tuple[Real, list[Vector]]:
    """Return the points at which `geom` can touch the floor, as the common radius and the centres of spheres.

    The lowest sphere is first. `up` and the centres are in the geom's frame.
    """
    if geom.shape == "sphere":
        return geom.size[0], [to_object_array([0.0] * 3)]
    down_signs = to_object_array(where(component > 0, -1.0, 1.0) for component in up)
    if geom.shape == "box":
        reflections = sorted(product((1.0, -1.0), repeat=3), key=sum, reverse=True)[:-1]  # all but the top vertex
        return 0.0, [down_signs * compute_half_extents(geom) * np.array(reflection) for reflection in reflections]
    radius = geom.size[0]
    lower_z = down_signs[2] * (geom.size[1] / 2)
    if geom.shape == "capsule":
        return radius, [to_object_array([0.0, 0.0, lower_z]), to_object_array([0.0, 0.0, -lower_z])]

    # A cylinder has the lowest point of each rim, and two more that form an equilateral triangle on the lower rim.
    tilt = up[:2] + np.array([TILT_BIAS, 0.0])
    x, y = tilt * (-radius / sqrt(tilt @ tilt + TILT_BIAS**4))
    sin_120 = math.sqrt(3) / 2
    rim_points = [to_object_array([-x / 2 - sin * y, -y / 2 + sin * x, lower_z]) for sin in (sin_120, -sin_120)]
    return COLLISION_MARGIN, [to_object_array([x, y, lower_z]), to_object_array([x, y, -lower_z]), *rim_points]


def make_link(name: str, geoms: Sequence[Geom], mass: float, inertial_pose: Pose, joint: Joint = ROOT_JOINT) -> Link:
    """Return a link with the inertia and contact margin that `loadURDF` computes.

    The inertia is that of the bounding box of `geoms`, unless they are a single sphere at the centre of mass.
    """
    geom_frames = [inertial_pose.frame.invert().compose(geom.pose.frame) for geom in geoms]
    is_single_centred_geom = len(geoms) == 1 and _is_identity(geom_frames[0])
    if is_single_centred_geom:
        box_centre = to_object_array([0.0] * 3)
        half_extents = compute_half_extents(geoms[0], margin_count=3)
    else:
        box_centre, half_extents = _compute_bounding_box(geoms, geom_frames)
    squared_extents = half_extents * half_extents
    if is_single_centred_geom and geoms[0].shape == "sphere":
        unit_mass_moments = squared_extents * 0.4
    else:
        unit_mass_moments = (squared_extents.sum() - squared_extents) * (1 / 3)
    bounding_radius = sqrt(half_extents @ half_extents) + sqrt(box_centre @ box_centre)
    contact_margin = CONTACT_MARGIN_FRACTION * bounding_radius
    return Link(name, tuple(geoms), mass, inertial_pose, np.diag(mass * unit_mass_moments), contact_margin, joint)


def _is_identity(frame: Frame) -> bool:
    deviations = round_constants(np.append(frame.rotation - np.eye(3), frame.origin))
    return not any(isinstance(deviation, Lanes) or deviation for deviation in deviations)


def _compute_bounding_box(geoms: Sequence[Geom], frames: Sequence[Frame]) -> tuple[Vector, Vector]:
    """Return the centre and the half extents of the axis-aligned box around `geoms`, which are at `frames`."""
    centres = [frame.origin for frame in frames]
    half_extents: list[Vector] = [
        to_object_array(compute_box_extent(geom, axis) for axis in frame.rotation)
        for geom, frame in zip(geoms, frames, strict=True)
    ]
    lower_corners = list(map(np.subtract, centres, half_extents, strict=True))
    lower = reduce(minimum, lower_corners or [np.zeros(3)])
    upper_corners = list(map(np.add, centres, half_extents, strict=True))
    upper = reduce(maximum, upper_corners or [np.zeros(3)])
    return (upper + lower) / 2, (upper - lower) / 2 + COLLISION_MARGIN
