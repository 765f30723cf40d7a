"""Rewrites the URDF text in files of formats 1 and 2, so that it states what their releases assumed."""

from xml.etree.ElementTree import Element, SubElement

from ..wheels import find_wheels
from .document import parse_document, serialize_document
from .parser import parse_links

LEGACY_MASS = "1"  # kg, of a link without <inertial>, unless it was named "world"


def upgrade_urdf(text: str) -> str:
    """Return text that gives the masses and motors that `text` gave in format 2. It is `text` if they are the same."""
    robot = parse_document(text)
    original = serialize_document(robot)
    for link in robot.findall("link"):
        if link.find("inertial") is None and link.get("name") != "world":
            SubElement(SubElement(link, "inertial"), "mass", value=LEGACY_MASS)
    for joint in robot.findall("joint[@type='floating']"):
        joint.set("type", "fixed")
    wheel_names = find_wheels(parse_links(serialize_document(robot)))
    for joint in robot.findall("joint"):
        if joint.get("name") in wheel_names:
            _convert_to_servo(joint)
    upgraded = serialize_document(robot)
    return text if upgraded == original else upgraded


def _convert_to_servo(joint: Element) -> None:
    """A revolute joint with lower > upper has the dynamics of a continuous one, but is never taken for a wheel."""
    joint.set("type", "revolute")
    joint[:] = [element for element in joint if element.tag != "limit"]
    SubElement(joint, "limit", lower="0", upper="-1")
