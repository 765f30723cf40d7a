"""Parses the XML of a URDF as leniently as PyBullet does, within size limits and without opening other files."""

import re
from xml.etree.ElementTree import Element, TreeBuilder, canonicalize, tostring
from xml.parsers import expat

from ...checks import InputError

MAX_FILE_SIZE = 16 * 2**20  # bytes
MAX_LINKS = 128  # PyBullet's own limit
MAX_SHAPES = 512

# Expat refuses "--" in a comment, a comment before the declaration, and version="0.0". PyBullet accepts them.
COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)
XML_VERSION = re.compile(rb"""(?<=<\?xml )\s*version\s*=\s*["'][\d.]*["']""")
UTF8_BOM = b"\xef\xbb\xbf"


def parse_document(content: bytes | str) -> Element:
    """Return the <robot> element of `content`, without the elements and attributes of other XML namespaces."""
    if len(content) > MAX_FILE_SIZE:
        raise InputError(f"it is over the limit of {MAX_FILE_SIZE // 2**20} MB")
    robot = _parse_xml(content)
    xacro_prefixes = tuple(f"{name.removeprefix('xmlns:')}:" for name, value in robot.items() if "xacro" in value)
    if any("xacro" in element.tag or element.tag.startswith(xacro_prefixes) for element in robot.iter()):
        raise InputError("it has xacro's macros, which are not run: expand them with `xacro` first")
    if robot.tag != "robot":
        raise InputError(f"a URDF is a <robot>, not a <{robot.tag}>")
    _check_element_counts(robot)
    for element in robot.iter():
        element[:] = [child for child in element if ":" not in child.tag]
        element.attrib = {name: value for name, value in element.items() if ":" not in name and name != "xmlns"}
    return robot


def serialize_document(robot: Element) -> str:
    """Return canonical XML, so that equal bodies have equal text."""
    return canonicalize(tostring(robot, "unicode"), strip_text=True)


def _parse_xml(content: bytes | str) -> Element:
    """ElementTree's parser always resolves namespaces, and so refuses undeclared prefixes. Plain Expat does not."""
    builder = TreeBuilder()
    parser = expat.ParserCreate(encoding="utf-8" if isinstance(content, str) else None)
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    parser.StartDoctypeDeclHandler = _refuse_doctype
    try:
        parser.Parse(_repair_syntax(content.encode() if isinstance(content, str) else content), True)
    except InputError:
        raise
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise InputError(f"it is not well-formed XML: {error}") from error
    return builder.close()


def _repair_syntax(content: bytes) -> bytes:
    content = content.removeprefix(UTF8_BOM)
    content = COMMENT.sub(lambda comment: b"\n" * comment[0].count(b"\n"), content)  # errors keep their line numbers
    return XML_VERSION.sub(b'version="1.0"', content.lstrip(), count=1)


def _refuse_doctype(*_: object) -> None:
    raise InputError("it has a DOCTYPE, which could name other files: remove it")


def _check_element_counts(robot: Element) -> None:
    links = robot.findall("link")
    if len(links) > MAX_LINKS:
        raise InputError(f"link {links[MAX_LINKS].get('name')!r} is past the limit of {MAX_LINKS} links")
    shape_owners = [link for link in links for _ in link.findall("collision")]
    if len(shape_owners) > MAX_SHAPES:
        raise InputError(f"link {shape_owners[MAX_SHAPES].get('name')!r} is past the limit of {MAX_SHAPES} shapes")
