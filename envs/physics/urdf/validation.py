"""Checks that a parsed body can be simulated, and clamps unstable joint damping."""

import numpy as np

from ...checks import InputError
from ..dynamics import ROOT_DOF_COUNT, Multibody
from ..kinematics import make_rest_state
from ..model import ACTUATED_TYPES, DEFAULT_STEP_RATE, PASSIVE_TYPES, Joint, Links, get_actuated_joints
from .unsupported import format_names

MAX_COORDINATES = 100  # of all joints: PyBullet reports at most 128, of which the root uses 7
PASSIVE_JOINT_COORDINATES = 4
MIN_EIGENVALUE = 1e-13  # of a non-singular mass matrix, after scaling to a unit diagonal


def check_structure(links: Links) -> None:
    """Raise `InputError` if `links` has no actuated joint, no geom, or too many joint coordinates."""
    if not get_actuated_joints(links):
        raise InputError("it has no revolute, continuous or prismatic joint to move")
    if not any(link.geoms for link in links):
        raise InputError("no link has a <collision>, so it would fall through the floor")
    coordinate_count = 0
    for link in links:
        if link.joint.type in ACTUATED_TYPES:
            coordinate_count += 1
        elif link.joint.type in PASSIVE_TYPES:
            coordinate_count += PASSIVE_JOINT_COORDINATES
        if coordinate_count > MAX_COORDINATES:
            raise InputError(f"joint {link.joint.name!r} is past the limit of {MAX_COORDINATES} moving joints")


def find_singular_joint(links: Links) -> Joint | None:
    """Return an actuated joint whose motion has no inertia at rest, if there is one."""
    _, eigenvalues, eigenvectors = _decompose_mass_matrix(links)
    if eigenvalues[0] >= MIN_EIGENVALUE:
        return None
    return get_actuated_joints(links)[int(abs(eigenvectors[ROOT_DOF_COUNT:, 0]).argmax())]


def clamp_damping(links: Links) -> tuple[Links, list[str]]:
    """Return `links` with each joint's damping within its stability limit, and warnings for the joints changed."""
    inertias = iter(_compute_joint_inertias(links))
    stable_links = []
    clamped_names = []
    for link in links:
        # Bullet integrates damping explicitly, so a coefficient above inertia / dt reverses the joint's velocity.
        max_damping = DEFAULT_STEP_RATE * next(inertias) if link.joint.type in ACTUATED_TYPES else 0.0
        if link.joint.damping > max_damping > 0:
            clamped_names.append(link.joint.name)
        stable_links.append(link._replace(joint=link.joint._replace(damping=min(link.joint.damping, max_damping))))
    warning = f"{format_names('joint', clamped_names)}: damping is lowered to the stability limit, inertia / time step"
    return tuple(stable_links), [warning] if clamped_names else []


def _compute_joint_inertias(links: Links) -> list[float]:
    """Return the effective inertia of each actuated joint when all the others are free."""
    if joint := find_singular_joint(links):
        raise InputError(f"joint {joint.name!r} moves nothing that has inertia: give its links a mass and a size")
    scale, eigenvalues, eigenvectors = _decompose_mass_matrix(links)
    return list(map(float, (scale**2 / (eigenvectors**2 @ (1 / eigenvalues)))[ROOT_DOF_COUNT:]))


def _decompose_mass_matrix(links: Links) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the square roots of the diagonal at rest, and the eigendecomposition of the matrix scaled by them."""
    lower = np.tril(Multibody(links, make_rest_state(links)).compute_mass_matrix().astype(float))
    scale = np.sqrt(lower.diagonal()).clip(min=np.finfo(np.float32).tiny)
    eigenvalues, eigenvectors = np.linalg.eigh(lower / scale / scale[:, None])
    return scale, eigenvalues, eigenvectors
