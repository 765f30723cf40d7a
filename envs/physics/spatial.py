"""Spatial vector algebra, as in Featherstone's Rigid Body Dynamics Algorithms, chapter 2.

Vectors and matrices are NumPy arrays of lanes or floats. A spatial vector has six components, the angular ones first.
Quaternions are ordered x, y, z, w.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..lanes import Lanes, Real, sqrt
from ..lanes.pytree import to_object_array
from ..maths import branchless_sin_cos, small_sinc_cos

type Vector = Any
type Matrix = Any

RIGHT_ANGLE_TOLERANCE = 1e-9  # rad


def make_skew_matrix(vector: Vector) -> Matrix:
    """Return the matrix whose product with any b is the cross product of `vector` and b."""
    x, y, z = vector
    return np.array([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]], object)


def cross(a: Vector, b: Vector) -> Vector:
    return make_skew_matrix(a) @ b


def make_spatial_vector(angular: Vector, linear: Vector) -> Vector:
    return to_object_array([*angular, *linear])


def cross_motion(velocity: Vector, motion: Vector) -> Vector:
    """Return the spatial cross product of `velocity` and a motion vector."""
    angular = cross(velocity[:3], motion[:3])
    linear = cross(velocity[:3], motion[3:]) + cross(velocity[3:], motion[:3])
    return make_spatial_vector(angular, linear)


def cross_force(velocity: Vector, force: Vector) -> Vector:
    """Return the spatial cross product of `velocity` and a force vector."""
    angular = cross(velocity[:3], force[:3]) + cross(velocity[3:], force[3:])
    linear = cross(velocity[:3], force[3:])
    return make_spatial_vector(angular, linear)


def compute_spatial_inertia(mass: float, centre_of_mass: Vector, inertia: Matrix) -> Matrix:
    """Return the (6, 6) spatial inertia about the origin. `inertia` is the (3, 3) tensor about `centre_of_mass`."""
    first_moment = make_skew_matrix(mass * centre_of_mass)
    rotational = inertia - first_moment @ make_skew_matrix(centre_of_mass)
    # Mirroring the lower triangle makes the upper one dead code in the kernel.
    symmetric = np.where(np.tri(3, dtype=bool), rotational, rotational.T)
    return np.block([[symmetric, first_moment], [first_moment.T, mass * np.eye(3)]])


class Frame(NamedTuple):
    """A rigid transform from local coordinates to those of a parent frame."""

    rotation: Matrix
    origin: Vector

    def transform_point(self, local_point: Vector) -> Vector:
        return self.origin + self.rotation @ local_point

    def compose(self, local_frame: Frame) -> Frame:
        """Return `local_frame`, which is relative to this frame, in the parent's coordinates."""
        return Frame(self.rotation @ local_frame.rotation, self.transform_point(local_frame.origin))

    def invert(self) -> Frame:
        return Frame(self.rotation.T, -(self.origin @ self.rotation))


def round_constants(array: np.ndarray) -> np.ndarray:
    """Round the elements that are not lanes to 12 decimals, so that zeros and ones are exact and constant-folded."""
    rounded = (element if isinstance(element, Lanes) else float(np.round(element, 12)) for element in np.ravel(array))
    return to_object_array(rounded).reshape(np.shape(array))


def axis_angle_to_matrix(axis: Vector, sin: Real, cos: Real) -> Matrix:
    """Return the rotation about the unit vector `axis` by the angle with this sine and cosine (Rodrigues' formula)."""
    projection = np.outer(axis, axis)
    return projection + (np.eye(3) - projection).astype(object) * cos + make_skew_matrix(axis) * sin


def euler_to_matrix(rpy: Sequence[Real]) -> Matrix:
    """Return the rotation by roll, pitch and yaw about the fixed axes."""
    rotation = np.eye(3).astype(object)
    for axis, angle in zip(np.eye(3), rpy, strict=True):
        if isinstance(angle, Lanes) or angle:
            sin, cos = map(_snap_to_zero, branchless_sin_cos(angle))
            rotation = axis_angle_to_matrix(axis, sin, cos) @ rotation
    return rotation


def _snap_to_zero(value: Real) -> Real:
    """Return 0 for a constant sine or cosine near 0: URDF files state exact right angles with finite precision."""
    return value if isinstance(value, Lanes) or abs(value) > RIGHT_ANGLE_TOLERANCE else 0.0


def euler_to_quaternion(rpy: Sequence[Real]) -> Vector:
    (sin_roll, cos_roll), (sin_pitch, cos_pitch), (sin_yaw, cos_yaw) = (branchless_sin_cos(angle / 2) for angle in rpy)
    x = sin_roll * cos_pitch * cos_yaw - cos_roll * sin_pitch * sin_yaw
    y = cos_roll * sin_pitch * cos_yaw + sin_roll * cos_pitch * sin_yaw
    z = cos_roll * cos_pitch * sin_yaw - sin_roll * sin_pitch * cos_yaw
    w = cos_roll * cos_pitch * cos_yaw + sin_roll * sin_pitch * sin_yaw
    return to_object_array([x, y, z, w])


def quaternion_to_matrix(quaternion: Vector) -> Matrix:
    skew = make_skew_matrix(quaternion[:3])
    return np.eye(3) + make_skew_matrix(2 * quaternion[:3]) @ (skew + np.eye(3).astype(object) * quaternion[3])


def rotate_quaternion(quaternion: Vector, rotation_vector: Vector) -> Vector:
    """Return `quaternion` rotated by a small `rotation_vector` in the world frame, and normalised."""
    half_rotation = rotation_vector / 2
    sinc, delta_real = small_sinc_cos(half_rotation @ half_rotation)
    delta_imaginary = half_rotation * sinc
    imaginary = quaternion[:3]
    real = quaternion[3]
    product_imaginary = imaginary * delta_real + delta_imaginary * real + cross(delta_imaginary, imaginary)
    product_real = delta_real * real - delta_imaginary @ imaginary
    product = to_object_array([*product_imaginary, product_real])
    return product * (1 / sqrt(product @ product))
