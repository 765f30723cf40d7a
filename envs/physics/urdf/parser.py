"""Parses a URDF into links, with the semantics of PyBullet's `loadURDF`.

`inline_urdf_file` first reduces a file to the elements that affect the physics, and embeds the vertices of its meshes.
Runs and agents store that self-contained text, and parsing it opens no file.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from ...checks import InputError, check_name
from ..model import (
    ACTUATED_TYPES,
    DEFAULT_LINK_FRICTION,
    FIXED,
    PASSIVE_TYPES,
    ROOT_JOINT,
    Geom,
    Joint,
    Link,
    Links,
    Pose,
)
from ..shapes import make_link
from . import meshes
from .document import MAX_FILE_SIZE, parse_document, serialize_document
from .masses import assign_missing_masses
from .repairs import MAX_QUOTED_LENGTH, repair_numbers, split_values
from .unsupported import BULLET_CONTACT_TAGS, format_names, list_unsupported_features
from .validation import check_structure, clamp_damping

MAX_LENGTH = 1000.0  # m
MAX_MASS = 1e6  # kg
MAX_UNSCALED_COORDINATE = 1e9  # of a mesh's vertex
MAX_CONTACT_PARAMETER = 1e18
MAX_JOINT_LIMIT = 1e30
MIN_AXIS_LENGTH = 1e-6
MIN_VERTEX_COUNT = 4  # of a mesh with a volume

SIZE_ATTRIBUTES = {"sphere": ["radius"], "cylinder": ["radius", "length"], "capsule": ["radius", "length"]}
DEFAULT_CONTACT_PARAMETERS = {"rolling_friction": 0, "spinning_friction": 0, "inertia_scaling": 1}
VERTICES_ATTRIBUTE = "corners"  # of a packed <mesh>; part of the stored format


class ParsedBody(NamedTuple):
    links: Links
    warnings: tuple[str, ...]  # about each value that was guessed, changed or ignored


@contextmanager
def _prefix_errors(location: object) -> Iterator[None]:
    """Prepend `location` to the message of any `InputError` that the block raises."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{location}: {error}") from error


def inline_urdf_file(path: Path) -> str:
    """Return the URDF file at `path` as validated, self-contained text, or raise `InputError`."""
    with _prefix_errors(path), path.open("rb") as file:
        content = file.read(MAX_FILE_SIZE + 1).removesuffix(b"\n\0")  # PyBullet's own humanoid ends with these bytes
        robot = parse_document(content)
        robot[:] = [element for element in robot if element.tag in ("link", "joint")]
        for link in robot.findall("link"):
            link[:] = [element for element in link if element.tag in ("inertial", "collision", "contact")]
            with _prefix_errors(f"link {link.get('name')!r}"):
                _embed_meshes(link, path.resolve().parent)
        text = serialize_document(robot)
        parse_body(text)  # validates it here, so that errors name `path`
    return text


def _embed_meshes(link: Element, urdf_directory: Path) -> None:
    """Replace the file name of each collision mesh of `link` by the vertices of its convex hull."""
    for mesh in link.findall("collision/geometry/mesh"):
        if VERTICES_ATTRIBUTE not in mesh.attrib:
            vertices = meshes.load_hull_vertices(mesh.attrib.pop("filename", ""), urdf_directory)
            mesh.set(VERTICES_ATTRIBUTE, " ".join(f"{coordinate:.7g}" for coordinate in vertices.flat))


def parse_links(text: str) -> Links:
    """Return the links of `parse_body(text)`."""
    return parse_body(text).links


@lru_cache(maxsize=16)
def parse_body(text: str) -> ParsedBody:
    """Return the body that the URDF `text` describes, or raise an `InputError` that names the faulty link or joint."""
    robot = parse_document(text)
    number_warnings = repair_numbers(robot)
    _resolve_floating_joints(robot)
    file_links = _build_tree(robot)
    check_structure(file_links)
    links, mass_warnings = assign_missing_masses(file_links)
    links, damping_warnings = clamp_damping(links)
    warnings = (
        *number_warnings,
        *_describe_massless_links(robot, links),
        *mass_warnings,
        *damping_warnings,
        *list_unsupported_features(robot, links),
    )
    return ParsedBody(links, warnings)


def _resolve_floating_joints(robot: Element) -> None:
    """The root is always free, so a floating joint from an empty root frame is equivalent to a fixed one."""
    parent_names = [parent.get("link") for parent in robot.findall("joint/parent")]
    child_names = [child.get("link") for child in robot.findall("joint/child")]
    for joint in robot.findall("joint[@type='floating']"):
        with _prefix_errors(f"joint {joint.get('name')!r}"):
            parent_name = _find_required(joint, "parent").get("link", "")
            link_elements = _index_by_name(robot, "link")
            check_name(parent_name, link_elements, "link")
            parent = link_elements[parent_name]
            is_empty = parent.find("collision") is None and not _parse_mass(parent)
            if not is_empty or parent_name in child_names or parent_names.count(parent_name) > 1:
                raise InputError(
                    "a floating joint is supported only as the sole joint of a root without mass or shapes; "
                    "set its type to fixed, or remove the links below it"
                )
        joint.set("type", FIXED)


def _describe_massless_links(robot: Element, links: Links) -> list[str]:
    """Return warnings for the links that a plain `loadURDF` of the file treats differently."""
    elements = _index_by_name(robot, "link")
    warnings = []
    names = [name for name, element in elements.items() if element.find("inertial") is None and name != "world"]
    if names:
        warnings.append(f"{format_names('link', names)}: no <inertial> means no mass here, and 1 kg in loadURDF")
    root_name = links[0].name
    if root_name not in names and not _parse_mass(elements[root_name]):
        warnings.append(f"link {root_name!r}: a root of mass 0 is free here, and fixed to the world in loadURDF")
    return warnings


def _build_tree(robot: Element) -> Links:
    """Return the links in depth-first order, or raise `InputError` if the joints do not form a single tree."""
    link_elements = _index_by_name(robot, "link")
    joint_elements = _index_by_name(robot, "joint")
    children: dict[str, list[str]] = {name: [] for name in link_elements}
    parent_joint_names: dict[str, str] = {}  # by the name of the child link
    for joint_name, joint_element in joint_elements.items():
        with _prefix_errors(f"joint {joint_name!r}"):
            parent_name = _find_required(joint_element, "parent").get("link", "")
            child_name = _find_required(joint_element, "child").get("link", "")
            check_name(parent_name, link_elements, "link")
            check_name(child_name, link_elements, "link")
            if child_name in parent_joint_names:
                raise InputError(
                    f"link {child_name!r} is already the child of joint {parent_joint_names[child_name]!r}; "
                    "the links must form a tree"
                )
        parent_joint_names[child_name] = joint_name
        children[parent_name].append(child_name)
    root_names = [name for name in link_elements if name not in parent_joint_names]
    if len(root_names) > 1:
        raise InputError(f"no joints connect link {root_names[1]!r} to link {root_names[0]!r}")

    links: list[Link] = []

    def add_subtree(link_name: str, joint: Joint) -> None:
        link_index = len(links)
        with _prefix_errors(f"link {link_name!r}"):
            links.append(_parse_link(link_elements[link_name], joint))
        for child_name in children[link_name]:
            joint_name = parent_joint_names[child_name]
            with _prefix_errors(f"joint {joint_name!r}"):
                child_joint = _parse_joint(joint_elements[joint_name], link_index)
            add_subtree(child_name, child_joint)

    if root_names:
        add_subtree(root_names[0], ROOT_JOINT)
    reachable_names = {link.name for link in links}
    for name in link_elements:
        if name not in reachable_names:
            raise InputError(
                f"joint {parent_joint_names[name]!r} closes a loop, or descends from one; the links must form a tree"
            )
    return links


def _index_by_name(robot: Element, tag: str) -> dict[str, Element]:
    """Return the children of `robot` with this `tag` by their names, which must be present and unique."""
    elements: dict[str, Element] = {}
    for element in robot.findall(tag):
        name = element.get("name")
        if not name:
            raise InputError(f"{tag} number {len(elements) + 1} has no name")
        if name in elements:
            raise InputError(f"there are two {tag}s named {name!r}")
        elements[name] = element
    return elements


def _find_required(element: Element, path: str) -> Element:
    child = element.find(path)
    if child is None:
        description = "<geometry> with a <shape>" if path == "geometry/*" else f"<{path}>"
        raise InputError(f"its <{element.tag}> has no {description}")
    return child


def _parse_numbers(
    element: Element | None,
    attribute: str,
    default: str = "",
    count: int = 1,
    min_value: float = -MAX_LENGTH,
    max_value: float = MAX_LENGTH,
) -> tuple[float, ...]:
    """Return the `count` numbers in `attribute`, or in `default` if the element or the attribute is missing."""
    text = default if element is None else element.get(attribute, default)
    try:
        values = tuple(map(float, split_values(text)))
    except ValueError:
        values = ()
    if len(values) != count or not all(min_value <= value <= max_value for value in values):
        tag = "" if element is None else element.tag
        expected = "a number" if count == 1 else f"{count} numbers"
        raise InputError(
            f"<{tag} {attribute}> must be {expected} from {min_value:g} to {max_value:g}, "
            f"not {text[:MAX_QUOTED_LENGTH]!r}"
        )
    return values


def _parse_number(
    element: Element | None, attribute: str, default: str = "", min_value: float = 0, max_value: float = MAX_LENGTH
) -> float:
    (value,) = _parse_numbers(element, attribute, default, 1, min_value, max_value)
    return value


def _parse_origin(element: Element | None) -> Pose:
    origin = None if element is None else element.find("origin")
    return Pose(_parse_numbers(origin, "xyz", "0 0 0", count=3), _parse_numbers(origin, "rpy", "0 0 0", count=3))


def _parse_geom(collision: Element) -> Geom:
    shape = _find_required(collision, "geometry/*")
    check_name(shape.tag, ["box", *SIZE_ATTRIBUTES, "mesh"], "shape")
    size: np.ndarray | tuple[float, ...]
    if shape.tag == "mesh":
        size = _parse_mesh_vertices(shape)
    elif shape.tag == "box":
        size = _parse_numbers(shape, "size", count=3, min_value=0)
    else:
        size = tuple(_parse_number(shape, attribute) for attribute in SIZE_ATTRIBUTES[shape.tag])
    return Geom(shape.tag, size, _parse_origin(collision))


def _parse_mesh_vertices(mesh: Element) -> np.ndarray:
    """Return the scaled vertices of a packed <mesh>, with shape (vertex count, 3)."""
    if VERTICES_ATTRIBUTE not in mesh.attrib:
        raise InputError("a URDF that names a mesh must be given as a path, not as text")
    vertex_count = max(MIN_VERTEX_COUNT, len(mesh.attrib[VERTICES_ATTRIBUTE].split()) // 3)
    coordinates = _parse_numbers(
        mesh,
        VERTICES_ATTRIBUTE,
        count=3 * vertex_count,
        min_value=-MAX_UNSCALED_COORDINATE,
        max_value=MAX_UNSCALED_COORDINATE,
    )
    is_uniform_scale = len(mesh.get("scale", "1").split()) == 1
    scale = _parse_numbers(mesh, "scale", "1", count=1 if is_uniform_scale else 3)
    vertices = np.reshape(coordinates, (-1, 3)) * scale
    if abs(vertices).max() > MAX_LENGTH or np.linalg.matrix_rank(vertices - vertices[0]) < 3:
        raise InputError(f"its scaled mesh is flat or extends beyond {MAX_LENGTH:g} m")
    return np.asarray(vertices)


def _parse_mass(link: Element) -> float:
    inertial = link.find("inertial")
    if inertial is None:
        return 0.0
    return _parse_number(_find_required(inertial, "mass"), "value", max_value=MAX_MASS)


def _parse_link(element: Element, joint: Joint) -> Link:
    """Parse a <link>. Its <inertia> is ignored, because Bullet computes the inertia from the geoms."""
    geoms = [_parse_geom(collision) for collision in element.findall("collision")]
    mass = _parse_mass(element)
    link = make_link(element.attrib["name"], geoms, mass, _parse_origin(element.find("inertial")), joint)
    friction = _parse_number(element.find("contact/lateral_friction"), "value", str(DEFAULT_LINK_FRICTION))
    return link._replace(friction=friction, contact_parameters=_parse_contact_parameters(element))


def _parse_contact_parameters(link: Element) -> tuple[tuple[str, str], ...]:
    """Return the (tag, value) pairs in <contact> that only PyBullet supports, except those at their default values."""
    values = {}
    for element in link.findall("contact/*"):
        if element.tag in BULLET_CONTACT_TAGS:
            default = "1" if element.tag == "friction_anchor" else ""  # a flag, which needs no value
            values[element.tag] = _parse_number(element, "value", default, max_value=MAX_CONTACT_PARAMETER)
    return tuple((tag, repr(value)) for tag, value in values.items() if value != DEFAULT_CONTACT_PARAMETERS.get(tag))


def _parse_joint(element: Element, parent_index: int) -> Joint:
    joint_type = element.get("type", "")
    check_name(joint_type, [*ACTUATED_TYPES, FIXED, *PASSIVE_TYPES], "type")
    joint = Joint(element.attrib["name"], joint_type, parent_index, _parse_origin(element))
    if joint_type == FIXED:
        return joint
    axis = _parse_numbers(element.find("axis"), "xyz", "1 0 0", count=3)
    if joint_type in (*ACTUATED_TYPES, "planar"):
        axis_length = math.hypot(*axis)
        if axis_length < MIN_AXIS_LENGTH:
            raise InputError(f"<axis xyz> must have a length of at least {MIN_AXIS_LENGTH:g}, not {axis_length:g}")
        joint = joint._replace(axis=tuple(component / axis_length for component in axis))
    if joint_type in ("revolute", "prismatic"):
        limit = _find_required(element, "limit")
        lower_limit = _parse_number(limit, "lower", "0", -MAX_JOINT_LIMIT, MAX_JOINT_LIMIT)
        upper_limit = _parse_number(limit, "upper", "-1", -MAX_JOINT_LIMIT, MAX_JOINT_LIMIT)
        if lower_limit <= upper_limit:  # otherwise Bullet treats the joint as unlimited
            joint = joint._replace(lower_limit=lower_limit, upper_limit=upper_limit)
    damping = _parse_number(element.find("dynamics"), "damping", "0", max_value=MAX_MASS)
    return joint._replace(damping=damping)
