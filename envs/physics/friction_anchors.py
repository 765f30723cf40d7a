"""Friction anchors, which remove the drift of contacts under static friction.

Both engines stop their solver before it converges, so a foot that should stick slips slightly, and a standing body
would drift by a centimetre per second. Each link therefore accumulates its slip since touchdown, and friction drives
that slip back to zero until it exceeds `MAX_SLIP`. Bullet has its own anchors, but discards them on a comparison that
rounding decides, which a second engine cannot reproduce. Both engines use the anchors computed here instead.
"""

from collections.abc import Sequence

import numpy as np

from ..lanes import Real, if_any, where
from ..lanes.pytree import to_object_array
from .kinematics import compute_world_frames
from .model import BodyState, Link, Links
from .spatial import Frame, Vector

CORRECTION_RATE = 8.0  # 1/s: friction's target velocity per metre of slip; Bullet's value at the quadruped's time step
MAX_SLIP = 0.02  # m; beyond this the foot is sliding, and its anchor is reset
CONTACT_THRESHOLD = 0.01  # m above the floor


def make_zero_slips(links: Links) -> list[Vector]:
    return [to_object_array([0.0, 0.0]) for _ in links]


def compute_floor_velocities(slips: Sequence[Vector]) -> list[Vector]:
    """Return the (x, y) velocity to which friction drives each link's contacts, as if the floor under it moved."""
    return [slip * -CORRECTION_RATE for slip in slips]


def update_slips(links: Links, slips: Sequence[Vector], previous_body: BodyState, body: BodyState) -> list[Vector]:
    """Return each link's accumulated (x, y) slip after the step from `previous_body` to `body`."""
    previous_frames = compute_world_frames(links, previous_body)
    frames = compute_world_frames(links, body)
    return list(map(_update_link_slip, links, slips, previous_frames, frames, strict=True))


def _update_link_slip(link: Link, slip: Vector, previous_frame: Frame, frame: Frame) -> Vector:
    """Add the mean displacement of the contact points of `link`'s spheres to `slip`. Pure rolling adds nothing."""
    spheres = [(to_object_array(geom.pose.xyz), geom.size[0]) for geom in link.geoms if geom.shape == "sphere"]
    contact_flags = [frame.transform_point(centre)[2] < radius + CONTACT_THRESHOLD for centre, radius in spheres]
    contact_count: Real = sum(contact_flags)

    def accumulate_slip(_: Vector) -> Vector:
        rotated_down = frame.rotation @ -previous_frame.rotation[2]  # the link's direction that pointed down before
        displacements = [
            (frame.transform_point(centre) - previous_frame.transform_point(centre) + rotated_down * radius)[:2]
            for centre, radius in spheres
        ]
        if len(displacements) == 1:
            mean_displacement = displacements[0]
        else:
            mean_displacement = to_object_array(contact_flags) @ np.array(displacements) / contact_count
        total_slip = slip + mean_displacement
        return to_object_array(
            where((contact_count > 0) & (total_slip @ total_slip < MAX_SLIP**2), component, 0.0)
            for component in total_slip
        )

    return if_any(contact_count > 0, accumulate_slip, to_object_array([0.0, 0.0]))
