"""Recognises wheels by their shape, since a continuous joint may also be a hip or a turret."""

import math
from collections.abc import Collection, Iterable

import numpy as np

from .kinematics import compute_world_frames, get_rigid_indices, get_subtree_indices, make_rest_state
from .model import Links
from .shapes import compute_downward_extent
from .spatial import Frame

MIN_ROUNDNESS = 0.85  # minimum radius over maximum radius: 0.87 for a hexagon, 0.71 for a square
MAX_AXLE_TILT = math.radians(60)  # from the horizontal, at rest
RADIAL_ANGLES = np.linspace(0, math.tau, 24, endpoint=False)  # rad, around the axle


def find_wheels(links: Links) -> list[str]:
    """Return the names of the continuous joints that rotate a round shape about its own, roughly horizontal, axis."""
    indices = [index for index, link in enumerate(links) if link.joint.type == "continuous"]
    if not indices:
        return []
    frames = compute_world_frames(links, make_rest_state(links))
    return [links[index].joint.name for index in indices if _is_wheel(links, frames, index)]


def mark_wheels(links: Links, joint_names: Collection[str]) -> Links:
    """Return `links` with a velocity motor on each joint in `joint_names`."""
    return tuple(link._replace(joint=link.joint._replace(is_wheel=link.joint.name in joint_names)) for link in links)


def _is_wheel(links: Links, frames: list[Frame], index: int) -> bool:
    axle = np.array(frames[index].rotation @ links[index].joint.axis, float)
    if abs(axle[2]) > math.sin(MAX_AXLE_TILT):
        return False
    forward = np.cross(axle, (0, 0, 1)) / math.hypot(*axle[:2])
    directions = np.outer(np.cos(RADIAL_ANGLES), forward) + np.outer(np.sin(RADIAL_ANGLES), np.cross(axle, forward))

    def measure_radii(link_indices: Iterable[int]) -> np.ndarray:
        """Return how far the shapes of these links extend from the axle in each of `directions`."""
        radii = np.zeros(len(directions))
        for link_index in link_indices:
            for geom in links[link_index].geoms:
                rotation, origin = frames[link_index].compose(geom.pose.frame)
                offsets = directions @ (origin - frames[index].origin)
                extents = [compute_downward_extent(geom, -direction @ rotation) for direction in directions]
                radii = np.maximum(radii, np.array(offsets + extents, float))
        return radii

    # A hip's motor housing is round too, but the leg below it extends further.
    inner_radius = measure_radii(get_rigid_indices(links, index)).min()
    outer_radius = measure_radii(get_subtree_indices(links, index)).max()
    return bool(inner_radius > MIN_ROUNDNESS * outer_radius)
