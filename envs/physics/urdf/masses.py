"""Assigns a mass where a massless link cannot be simulated. Every other link keeps the mass in its file."""

import numpy as np

from ..kinematics import compute_forward_kinematics, get_rigid_indices, get_subtree_indices, make_rest_state
from ..model import FIXED, Link, Links, Pose
from ..shapes import make_link
from .validation import find_singular_joint

# As fractions of the body's mass.
NEGLIGIBLE_MASS_FRACTION = 1e-9  # PyBullet fixes a root of mass exactly 0 to the world
FRAME_MASS_FRACTION = 1e-6  # for a moving link without geoms, which only its motor loads
SOLID_MASS_FRACTION = 0.01  # for one that must carry loads: contact rows converge slowly on lighter links
DEFAULT_MASS = 1.0  # kg: PyBullet's, here only for a file without any mass


def assign_missing_masses(links: Links) -> tuple[Links, list[str]]:
    """Return `links` with the masses that the dynamics need, and a warning for each mass that was guessed."""
    massless_segments = [
        index
        for index, link in enumerate(links)
        if (index == 0 or link.joint.type != FIXED) and not _sum_masses(links, get_rigid_indices(links, index))
    ]
    # A massless link between two joints is exact, as long as each joint still moves some inertia of its own.
    essential_segments = [
        index for index in massless_segments if index == 0 or not _sum_masses(links, get_subtree_indices(links, index))
    ]
    completed_links = _guess_masses(links, essential_segments)
    if massless_segments and find_singular_joint(completed_links):
        completed_links = _guess_masses(links, massless_segments)
    warnings = [
        f"link {link.name!r} moves but has no mass, and is given {link.mass:.3g} kg; set its <inertial>"
        for original, link in zip(links, completed_links, strict=True)
        if link.mass != original.mass
    ]
    return _free_massless_root(completed_links), warnings


def _sum_masses(links: Links, indices: list[int] | range) -> float:
    return sum(links[index].mass for index in indices)


def _guess_masses(links: Links, segment_indices: list[int]) -> Links:
    """Give a mass to one link of each rigid segment that starts at one of `segment_indices`."""
    body_mass = sum(link.mass for link in links)
    completed_links = list(links)
    for segment_index in segment_indices:
        solid_indices = [index for index in get_rigid_indices(links, segment_index) if links[index].geoms]
        index = min(solid_indices, default=segment_index)
        fraction = SOLID_MASS_FRACTION if solid_indices or segment_index == 0 else FRAME_MASS_FRACTION
        completed_links[index] = _replace_inertial(
            links[index], fraction * body_mass or DEFAULT_MASS, links[index].inertial_pose
        )
    return completed_links


def _free_massless_root(links: Links) -> Links:
    """The root's centre is the body's reported position, so it moves to the centre of mass of the root's segment."""
    if links[0].mass:
        return links
    frames = compute_forward_kinematics(links, make_rest_state(links)).frames
    indices = get_rigid_indices(links, 0)
    centres = np.array(
        [frames[index].transform_point(links[index].inertial_pose.frame.origin) for index in indices], float
    )
    offset = np.average(centres, axis=0, weights=[links[index].mass for index in indices])
    centre = Pose(tuple(map(float, links[0].inertial_pose.frame.transform_point(offset))), links[0].inertial_pose.rpy)
    mass = NEGLIGIBLE_MASS_FRACTION * sum(link.mass for link in links)
    return [_replace_inertial(links[0], mass, centre), *links[1:]]


def _replace_inertial(link: Link, mass: float, centre: Pose) -> Link:
    reshaped = make_link(link.name, link.geoms, mass, centre, link.joint)
    return reshaped._replace(friction=link.friction, contact_parameters=link.contact_parameters)
