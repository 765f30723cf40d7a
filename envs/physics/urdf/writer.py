"""Serialises a body as URDF."""

import math
from collections.abc import Iterable
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from ..dynamics import MAX_VELOCITY
from ..model import DEFAULT_LINK_FRICTION, FIXED, Geom, Link, Links, Pose
from .meshes import serialize_hull_as_obj

DEFAULT_FILE_NAME = "body.urdf"
INERTIA_ATTRIBUTES = ("ixx", "ixy", "ixz", "iyy", "iyz", "izz")  # the upper triangle, row by row
NO_LIMITS = (0, -1)  # Bullet treats a joint with lower > upper as unlimited


def serialize_urdf(links: Links, file_name: str = DEFAULT_FILE_NAME, max_torque: float = 0) -> dict[str, bytes]:
    """Return the contents, by file name, of a URDF and of the mesh files that belong in the same directory.

    `max_torque` is written as the effort limit of each revolute or prismatic joint.
    """
    robot_name = Path(file_name).stem
    robot = Element("robot", name=robot_name)
    mesh_files: dict[str, bytes] = {}
    for link in links:
        link_element = _add_link(robot, link)
        for geom in link.geoms:
            if geom.shape == "mesh":
                mesh_name = f"{robot_name}-{len(mesh_files) + 1}.obj"
                mesh_files[mesh_name] = serialize_hull_as_obj(geom.size)
                shape_attributes = {"filename": mesh_name}
            else:
                shape_attributes = _format_size(geom)
            _add_geom(link_element, geom, shape_attributes)
    for link in links[1:]:
        _add_joint(robot, link, links[link.joint.parent], max_torque)
    indent(robot)
    return mesh_files | {file_name: tostring(robot, "utf-8", xml_declaration=True) + b"\n"}


def _format_numbers(*values: float) -> str:
    return " ".join(repr(float(value) + 0.0) for value in values)  # adding 0.0 converts -0.0 to 0.0


def _format_attributes(names: Iterable[str], values: Iterable[float]) -> dict[str, str]:
    return {name: _format_numbers(value) for name, value in zip(names, values, strict=True)}


def _format_size(geom: Geom) -> dict[str, str]:
    if geom.shape == "box":
        return {"size": _format_numbers(*geom.size)}
    return _format_attributes(("radius",) if geom.shape == "sphere" else ("radius", "length"), geom.size)


def _add_origin(element: Element, pose: Pose) -> None:
    SubElement(element, "origin", xyz=_format_numbers(*pose.xyz), rpy=_format_numbers(*pose.rpy))


def _add_link(robot: Element, link: Link) -> Element:
    """Append and return a <link> with the inertial and contact properties of `link`, but without its geoms."""
    element = SubElement(robot, "link", name=link.name)
    inertial = SubElement(element, "inertial")
    _add_origin(inertial, link.inertial_pose)
    SubElement(inertial, "mass", value=_format_numbers(link.mass))
    SubElement(inertial, "inertia", _format_attributes(INERTIA_ATTRIBUTES, link.inertia[np.triu_indices(3)]))
    contact_parameters = list(link.contact_parameters)
    if link.friction != DEFAULT_LINK_FRICTION:
        contact_parameters.insert(0, ("lateral_friction", _format_numbers(link.friction)))
    if contact_parameters:
        contact = SubElement(element, "contact")
        for tag, value in contact_parameters:
            SubElement(contact, tag, value=value)
    return element


def _add_geom(link_element: Element, geom: Geom, shape_attributes: dict[str, str]) -> None:
    for tag in ("visual", "collision"):
        element = SubElement(link_element, tag)
        _add_origin(element, geom.pose)
        SubElement(SubElement(element, "geometry"), geom.shape, shape_attributes)


def _add_joint(robot: Element, child: Link, parent: Link, max_torque: float) -> None:
    joint = child.joint
    element = SubElement(robot, "joint", name=joint.name, type=joint.type)
    SubElement(element, "parent", link=parent.name)
    SubElement(element, "child", link=child.name)
    _add_origin(element, joint.pose)
    if joint.type != FIXED:
        SubElement(element, "axis", xyz=_format_numbers(*joint.axis))
    if joint.type in ("revolute", "prismatic"):
        limits = (joint.lower_limit, joint.upper_limit) if math.isfinite(joint.lower_limit) else NO_LIMITS
        attributes = _format_attributes(("lower", "upper", "effort", "velocity"), (*limits, max_torque, MAX_VELOCITY))
        SubElement(element, "limit", attributes)
    if joint.damping:
        SubElement(element, "dynamics", damping=_format_numbers(joint.damping))
