"""Warnings about the parts of a URDF that do not have the effect that their author expects."""

import math
from collections.abc import Callable
from xml.etree.ElementTree import Element

from ..model import ACTUATED_TYPES, Links
from .repairs import NUMBER

BULLET_CONTACT_TAGS = (
    "rolling_friction",
    "spinning_friction",
    "stiffness",
    "damping",
    "friction_anchor",
    "inertia_scaling",
)
AXIS_LENGTH_TOLERANCE = 0.01


def format_names(noun: str, names: list[str]) -> str:
    """Return, for example, "joints 'hip', 'knee'"."""
    label = f"{noun}s" if len(names) > 1 else noun
    return f"{label} {', '.join(map(repr, names))}"


def list_unsupported_features(robot: Element, links: Links) -> list[str]:
    """Return a warning for each such feature of `robot`, naming its joints or links. `links` is `robot`, parsed."""
    warnings = []
    actuated_joints = [joint for joint in robot.findall("joint") if joint.get("type") in ACTUATED_TYPES]
    for noun, elements, checks in (
        ("joint", actuated_joints, JOINT_CHECKS),
        ("link", robot.findall("link"), LINK_CHECKS),
    ):
        for applies, consequence in checks.items():
            if names := [element.attrib["name"] for element in elements if applies(element)]:
                warnings.append(f"{format_names(noun, names)}: {consequence}")
    if names := [link.joint.name for link in links if link.joint.lower_limit == link.joint.upper_limit]:
        warnings.append(f"{format_names('joint', names)}: the lower and upper limits are equal, so actions do nothing")
    return warnings


def _get_numbers(owner: Element, path: str, attribute: str) -> list[float]:
    element = owner.find(path)
    return [] if element is None else list(map(float, NUMBER.findall(element.get(attribute, ""))))


def _has_non_unit_axis(joint: Element) -> bool:
    axis = _get_numbers(joint, "axis", "xyz")
    return bool(axis) and abs(math.hypot(*axis) - 1) > AXIS_LENGTH_TOLERANCE


def _has_ignored_limits(joint: Element) -> bool:
    (lower,) = _get_numbers(joint, "limit", "lower")[:1] or [0.0]
    (upper,) = _get_numbers(joint, "limit", "upper")[:1] or [0.0]
    return joint.get("type") == "continuous" and lower < upper


def _has_incomplete_limits(joint: Element) -> bool:
    return joint.get("type") != "continuous" and joint.find("limit[@lower][@upper]") is None


def _has_mimic(joint: Element) -> bool:
    return joint.find("mimic") is not None


def _has_joint_friction(joint: Element) -> bool:
    return any(_get_numbers(joint, "dynamics", "friction"))


def _has_collision_filter(link: Element) -> bool:
    return any({"group", "mask"} & collision.attrib.keys() for collision in link.findall("collision"))


def _has_restitution(link: Element) -> bool:
    return any(_get_numbers(link, "contact/restitution", "value"))


def _has_unknown_contact_tag(link: Element) -> bool:
    known_tags = ("lateral_friction", "restitution", *BULLET_CONTACT_TAGS)
    return any(element.tag not in known_tags for element in link.findall("contact/*"))


JOINT_CHECKS: dict[Callable[[Element], bool], str] = {
    _has_non_unit_axis: "<axis> is scaled to length 1; PyBullet is unstable with any other length",
    _has_ignored_limits: "the limits of a continuous joint are ignored; set its type to revolute to apply them",
    _has_incomplete_limits: "<limit> lacks lower (read as 0) or upper (read as -1); lower > upper means no limits",
    _has_mimic: "<mimic> is ignored; each joint has its own motor and action",
    _has_joint_friction: "<dynamics friction> is ignored, as in PyBullet",
}
LINK_CHECKS: dict[Callable[[Element], bool], str] = {
    _has_collision_filter: "<collision group mask> is ignored; every shape collides with the floor, and only with it",
    _has_restitution: "<restitution> is ignored; the floor's is 0, so no contact bounces",
    _has_unknown_contact_tag: "<contact> has elements that PyBullet does not define, which are ignored",
}
