"""Left-right symmetry, as encoded in the names of sensors, neurons and motors."""

import re
from collections.abc import Hashable

_SIDE_PATTERN = re.compile(r"(?<=_)[A-Z0-9]*(?P<side>[LR])$")  # matches ray1_L and hip_FL
_OPPOSITE_SIDES = {"L": "R", "R": "L"}


def get_side(name: str) -> str:
    """Return "L" or "R", or "" if `name` has no side."""
    match = _SIDE_PATTERN.search(name)
    return match["side"] if match else ""


def mirror_name(name: str) -> str:
    """Return `name` with its side swapped, or unchanged if it has no side."""
    side = get_side(name)
    return name[:-1] + _OPPOSITE_SIDES[side] if side else name


def get_mirror_key(*names: str) -> Hashable:
    """Return a key for `Wiring.add` that is equal for the table entry `names` and its mirror image."""
    return min(names, tuple(map(mirror_name, names)))
