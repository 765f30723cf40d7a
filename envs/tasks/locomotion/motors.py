"""Assigns velocity motors to the joints that the env argument `wheels` selects."""

from ...checks import check_name
from ...physics.model import HINGE_TYPES, Links, get_actuated_joints
from ...physics.urdf.unsupported import format_names
from ...physics.wheels import find_wheels, mark_wheels


def assign_motors(links: Links, wheels: str) -> Links:
    """Return `links` with its wheels marked. `wheels` is "auto", "none", or joint names separated by commas."""
    if wheels == "none":
        return links
    if wheels == "auto":
        return mark_wheels(links, find_wheels(links))
    hinge_names = [joint.name for joint in get_actuated_joints(links) if joint.type in HINGE_TYPES]
    wheel_names = [name.strip() for name in wheels.split(",")]
    for name in wheel_names:
        check_name(name, hinge_names, "hinge in wheels (which also takes auto or none):")
    return mark_wheels(links, wheel_names)


def describe_motors(links: Links) -> list[str]:
    """Return log messages that state the motor type of each continuous joint."""
    joints = [joint for joint in get_actuated_joints(links) if joint.type == "continuous"]
    lines = []
    if names := [joint.name for joint in joints if joint.is_wheel]:
        lines.append(f"{format_names('joint', names)}: wheel by shape, so velocity motor; to override, set wheels")
    if names := [joint.name for joint in joints if not joint.is_wheel]:
        lines.append(
            f"{format_names('joint', names)}: not a wheel by shape, so position servo; to override, set wheels"
        )
    return lines
