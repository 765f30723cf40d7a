"""Repairs the malformed numbers that PyBullet accepts."""

import re
from xml.etree.ElementTree import Element

# The number of values in each numeric attribute that is read.
VALUE_COUNTS = {"xyz": 3, "rpy": 3, "size": 3, "scale": 3} | dict.fromkeys(
    ("radius", "length", "value", "lower", "upper", "damping"), 1
)
NUMERIC_ELEMENTS = {
    "link": ("inertial/origin", "inertial/mass", "collision/origin", "collision/geometry/*", "contact/*"),
    "joint": ("origin", "axis", "limit", "dynamics"),
}
NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")
DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+")
OPTENV = re.compile(r"\$\(optenv\s+\w+([^$()]*)\)")  # roslaunch's substitution; the group is its default
MAX_QUOTED_LENGTH = 60  # characters of an attribute in a message


def repair_numbers(robot: Element) -> list[str]:
    """Rewrite the malformed numeric attributes of `robot` in place, and return a warning for each."""
    return [
        f"{tag} {owner.get('name')!r}: {warning}"
        for tag, paths in NUMERIC_ELEMENTS.items()
        for owner in robot.findall(tag)
        for path in paths
        for element in owner.findall(path)
        for warning in _repair_attributes(element)
    ]


def split_values(text: str) -> list[str]:
    return text.replace(", ", " ").split()


def _repair_attributes(element: Element) -> list[str]:
    warnings = []
    for name, text in element.items():
        if name not in VALUE_COUNTS:
            continue
        values = _guess_values(text, VALUE_COUNTS[name])
        if values is None or values == split_values(text):
            continue
        element.set(name, " ".join(values))
        warnings.append(f"<{element.tag} {name}> is {text[:MAX_QUOTED_LENGTH]!r}, and is read as {element.get(name)!r}")
    return warnings


def _guess_values(text: str, value_count: int) -> list[str] | None:
    """Return the numeric prefixes of the first `value_count` tokens, or None if a token has none."""
    tokens = split_values(OPTENV.sub(r"\1", text))
    if len(tokens) < value_count:
        tokens = text.replace(",", " ").split()
    values = []
    for token in tokens[:value_count]:
        prefix = NUMBER.match(token.replace(",", ".") if DECIMAL_COMMA.fullmatch(token) else token)
        if not prefix:
            return None
        values.append(prefix[0])
    return values if len(values) == value_count else None
