"""Collision detection between a body and the floor.

A limb has dozens of candidate points, of which only a few are in contact at a time, and these differ between lanes.
Each lane's contacts are therefore compacted into the first rows of an array, and the solver visits only as many rows as
the lane with the most contacts has.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from ..lanes import Real, if_any, where
from ..lanes.control_flow import broadcast_index, emit_loop, select_tree
from ..lanes.dynamic_array import DynamicArray
from ..lanes.pytree import map_leaves, to_object_array
from ..lanes.values import convert
from .kinematics import get_subtree_indices
from .model import FIXED, Geom, Links
from .shapes import MAX_CONTACT_COUNTS, compute_box_extent, compute_contact_candidates
from .spatial import Frame, Vector

LINEAR_SLOP = 1e-5  # m of penetration that Bullet does not correct


class Floor(NamedTuple):
    """The floor, in the root's inertial frame."""

    normal: Vector
    depth: Real  # below the frame's origin
    is_box: bool  # a box floor collides with a geom only while their bounding boxes overlap
    velocities: Sequence[Vector] | None  # (x, y) of the floor under each link, in the world frame


class ContactPoint(NamedTuple):
    ordinal: Real  # the 1-based index among its lane's contacts; 0 in lanes where the point is not in contact
    link_index: Real
    position: Vector  # in the root's inertial frame
    distance: Real  # to the floor; negative in penetration
    floor_velocity: Vector | None


def find_collision_limbs(links: Links) -> list[list[int]]:
    """Return the indices of the links that can collide with the floor, grouped by limb.

    The first group is the root and the links fixed to it. Each other group is a subtree attached to those links.
    """
    trunk = [0]
    limbs = [trunk]
    for index, link in enumerate(links):
        if link.joint.parent not in trunk:
            continue
        if link.joint.type == FIXED:
            trunk.append(index)
        else:
            limbs.append(list(get_subtree_indices(links, index)))

    def can_collide(index: int) -> bool:
        return not all(geom.skip_collision for geom in links[index].geoms)

    collision_limbs = [list(filter(can_collide, limb)) for limb in limbs]
    return [limb for limb in collision_limbs if limb]


class LimbContacts:
    """The contact points of the links whose indices are in `limb`. `contact_flags` tells which links have any."""

    def __init__(self, links: Links, limb: Sequence[int], link_frames: Sequence[Frame], floor: Floor) -> None:
        self.contact_flags: dict[int, Real] = {}
        self._floor = floor
        self._capacity = sum(MAX_CONTACT_COUNTS[geom.shape] for index in limb for geom in links[index].geoms)
        self._points = DynamicArray[ContactPoint](self._capacity)
        self._contact_count: Real = 0.0
        for index in limb:
            previous_count = self._contact_count
            for geom in links[index].geoms:
                if not geom.skip_collision:
                    self._collide_geom(index, geom, link_frames[index], links[index].contact_margin)
            self.contact_flags[index] = self._contact_count > previous_count

    def _make_point(self, ordinal: Real, link_index: int, position: Vector, distance: Real) -> ContactPoint:
        """Return a point whose leaves are all lanes."""
        velocities = self._floor.velocities
        floor_velocity = velocities[link_index] if velocities else None
        point = ContactPoint(ordinal, link_index, position, distance, floor_velocity)
        return map_leaves(convert, point)  # type: ignore[no-any-return]

    def _collide_geom(self, link_index: int, geom: Geom, link_frame: Frame, contact_margin: Real) -> None:
        """Append each candidate point of `geom` that is within `contact_margin` of the floor in any lane."""
        floor = self._floor
        geom_frame = link_frame.compose(geom.pose.frame)
        local_normal = floor.normal @ link_frame.rotation @ geom.pose.frame.rotation
        geom_height = floor.normal @ geom_frame.origin  # above the root's origin
        box_distance = floor.depth + geom_height - compute_box_extent(geom, local_normal)
        passes_broad_phase = box_distance <= (0 if floor.is_box else contact_margin)
        if floor.is_box and geom.shape == "box":  # box-box collision reports only penetrating points
            contact_margin = LINEAR_SLOP

        def add_point(radius: Real, centre: Vector, distance: Real, is_active: Real, count: Real) -> Real:
            position = geom_frame.transform_point(centre) - radius * floor.normal
            ordinal = where(is_active, count + 1, 0)
            self._points.append(self._make_point(ordinal, link_index, position, distance))
            return count + is_active

        def run_narrow_phase(count: Real) -> Real:
            radius, centres = compute_contact_candidates(geom, local_normal)
            for centre in centres:
                distance = floor.depth + (LINEAR_SLOP - radius) + (geom_height + local_normal @ centre)
                is_active = passes_broad_phase & (distance < contact_margin)
                count = if_any(is_active, partial(add_point, radius, centre, distance, is_active), count)
            return count

        self._contact_count = if_any(passes_broad_phase, run_narrow_phase, self._contact_count)

    def pack_constraints[Constraint](
        self, make_constraint: Callable[[ContactPoint], Constraint]
    ) -> DynamicArray[Constraint]:
        """Return an array whose row k is `make_constraint` of every lane's k-th contact point.

        In lanes with fewer contacts, `make_constraint` receives a point with an ordinal of 0.
        """
        constraints = DynamicArray[Constraint](self._capacity)

        def add_constraint(loop_index: str, _: Real) -> Real:
            ordinal = convert(broadcast_index(loop_index)) + 1
            inactive_point = self._make_point(0, 0, to_object_array([0.0] * 3), 0)
            point = self._points.fold(partial(_select_point, ordinal), inactive_point)
            constraints.append(make_constraint(point))
            return ordinal  # type: ignore[no-any-return]

        def add_constraints(_: Real) -> Real:
            return emit_loop(self._capacity, add_constraint, 0.0, lambda ordinal: ordinal < self._contact_count)

        if_any(self._contact_count > 0, add_constraints, 0.0)
        return constraints


def _select_point(ordinal: Real, point: ContactPoint, selected: ContactPoint) -> tuple[ContactPoint, ContactPoint]:
    """One step of a fold: `point` replaces `selected` in the lanes where it has this `ordinal`."""
    return point, select_tree(point.ordinal == ordinal, point, selected)
