"""Forward kinematics, and queries on the kinematic tree."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from ..lanes import Real, minimum
from ..lanes.pytree import to_object_array
from ..maths import branchless_sin_cos, small_sin_cos
from .model import FIXED, HINGE_TYPES, PASSIVE_TYPES, PRISMATIC, BodyState, Joint, Link, Links, get_actuated_joints
from .shapes import compute_downward_extent
from .spatial import (
    Frame,
    Matrix,
    Vector,
    axis_angle_to_matrix,
    cross,
    euler_to_quaternion,
    make_spatial_vector,
    quaternion_to_matrix,
)

# `small_sin_cos` is valid up to π/2. Joint limits within this bound leave room for overshoot.
MAX_SMALL_ANGLE = 1.2  # rad


class Kinematics(NamedTuple):
    """The links' frames and the joints' axes, in the root's inertial frame."""

    frames: list[Frame]
    motion_axes: dict[int, Vector]  # by the index of an actuated link: its spatial velocity at unit joint velocity


class _HingeChain(NamedTuple):
    """Consecutive parallel hinges, which equal one rotation by the sum of their angles."""

    axis_key: list[object]
    base_rotation: Matrix  # before the first hinge
    angle: Real = 0.0
    max_angle: float = 0.0  # the bound on abs(angle) that the joint limits imply


def compute_forward_kinematics(links: Links, body: BodyState) -> Kinematics:
    """Return each link's frame and each moving joint's spatial axis, relative to the root's inertial frame."""
    frames = [links[0].inertial_pose.frame.invert()]
    motion_axes = {}
    hinge_chains: dict[int, _HingeChain] = {}
    joint_positions = iter(body.angles)
    passive_frames = iter(body.passive_frames or ())
    for index, link in enumerate(links[1:], start=1):
        joint = link.joint
        local_axis = to_object_array(joint.axis)
        rotation, origin = frames[joint.parent].compose(joint.pose.frame)
        if joint.type in HINGE_TYPES:
            chain = _extend_hinge_chain(hinge_chains.get(joint.parent), joint, rotation, next(joint_positions))
            hinge_chains[index] = chain
            sin_cos = small_sin_cos if chain.max_angle < MAX_SMALL_ANGLE else branchless_sin_cos
            rotation = chain.base_rotation @ axis_angle_to_matrix(local_axis, *sin_cos(chain.angle))
            axis = chain.base_rotation @ local_axis
            motion_axes[index] = make_spatial_vector(axis, cross(origin, axis))
        elif joint.type == PRISMATIC:
            axis = rotation @ local_axis
            motion_axes[index] = make_spatial_vector([0.0] * 3, axis)
            origin = origin + motion_axes[index][3:] * next(joint_positions)
        elif joint.type in PASSIVE_TYPES:
            parent_inertial_frame = frames[joint.parent].compose(links[joint.parent].inertial_pose.frame)
            rotation, origin = parent_inertial_frame.compose(next(passive_frames))
        frames.append(Frame(rotation, origin))
    return Kinematics(frames, motion_axes)


def _extend_hinge_chain(parent_chain: _HingeChain | None, joint: Joint, rotation: Matrix, angle: Real) -> _HingeChain:
    """Append `joint` to `parent_chain` if their axes are parallel; otherwise start a new chain at `rotation`."""
    axis_key = _make_comparison_key(joint.axis)
    is_rotated = any(_make_comparison_key(joint.pose.rpy))
    if parent_chain and parent_chain.axis_key == axis_key and not is_rotated:
        chain = parent_chain
    else:
        chain = _HingeChain(axis_key, rotation)
    max_joint_angle = max(-joint.lower_limit, joint.upper_limit)
    return chain._replace(angle=chain.angle + angle, max_angle=chain.max_angle + max_joint_angle)


def _make_comparison_key(values: Sequence[Real]) -> list[object]:
    """Replace lanes by their IR names, so that `values` can be compared at trace time."""
    return [getattr(value, "name", value) for value in values]


def compute_root_frame(body: BodyState) -> Frame:
    """Return the root's inertial frame, in the world frame."""
    return Frame(quaternion_to_matrix(body.orientation), body.position)


def compute_world_frames(links: Links, body: BodyState) -> list[Frame]:
    """Return each link's frame, in the world frame."""
    root_frame = compute_root_frame(body)
    return [root_frame.compose(frame) for frame in compute_forward_kinematics(links, body).frames]


def compute_clearance(links: Links, body: BodyState) -> Real:
    """Return the height of the body's lowest point above the floor, in metres."""
    geom_frames = [
        (geom, link_frame.compose(geom.pose.frame))
        for link, link_frame in zip(links, compute_world_frames(links, body), strict=True)
        for geom in link.geoms
    ]
    heights = [frame.origin[2] - compute_downward_extent(geom, frame.rotation[2]) for geom, frame in geom_frames]
    return reduce(minimum, heights)  # type: ignore[no-any-return]


def make_rest_state(links: Links, use_bullet_defaults: bool = False) -> BodyState:
    """Return a motionless state with the joints at their rest positions and the root's frame at the world frame."""
    joints = get_actuated_joints(links)
    root_pose = links[0].inertial_pose
    passive_frames = [
        _compute_passive_rest_frame(link, links[link.joint.parent])
        for link in links
        if link.joint.type in PASSIVE_TYPES
    ]
    body = BodyState(
        position=to_object_array(root_pose.xyz),
        orientation=euler_to_quaternion(root_pose.rpy),
        linear_velocity=to_object_array([0.0] * 3),
        angular_velocity=to_object_array([0.0] * 3),
        angles=to_object_array(joint.rest_position for joint in joints),
        joint_velocities=to_object_array([0.0] * len(joints)),
        passive_frames=passive_frames or None,
    )
    if use_bullet_defaults:
        return body._replace(motor_torques=[0.0] * len(joints), contact_flags=[0.0] * len(links))
    return body


def _compute_passive_rest_frame(link: Link, parent: Link) -> Frame:
    """Return the frame of `link` at rest, in the inertial frame of `parent`."""
    joint_frame = parent.inertial_pose.frame.invert().compose(link.joint.pose.frame)
    if link.joint.type != "planar":
        return joint_frame
    # Bullet locates a planar joint at its link's centre of mass.
    return joint_frame._replace(origin=joint_frame.transform_point(-to_object_array(link.inertial_pose.xyz)))


def get_subtree_indices(links: Links, index: int) -> range:
    """Return `index` and the indices of all its descendants, which are contiguous in depth-first order."""
    stop = index + 1
    while stop < len(links) and links[stop].joint.parent >= index:
        stop += 1
    return range(index, stop)


def get_rigid_indices(links: Links, index: int) -> list[int]:
    """Return `index` and the indices of the descendants that only fixed joints connect to it."""
    indices = [index]
    for descendant in get_subtree_indices(links, index)[1:]:
        joint = links[descendant].joint
        if joint.type == FIXED and joint.parent in indices:
            indices.append(descendant)
    return indices
