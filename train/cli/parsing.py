"""Parsing of the values of flags: literals, lists of them, and NAME=VALUE assignments."""

import argparse
import re
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ...envs.checks import InputError, check_number

MAX_RANGE_COUNT = 10_000  # in LOW:HIGH:COUNT
COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^\[(]*[\])])")


def parse_value(text: str) -> Any:
    """Parse a number, a boolean, None, a list ([1, 2], (1, 2) or 1,2) or another TOML value, or else return `text`."""
    item_texts = text.strip("()").split(",")
    if len(item_texts) > 1:
        items = [parse_value(item_text) for item_text in item_texts]
        if _are_numbers(items):
            return items
    if text in ("None", "True", "False"):
        return None if text == "None" else text == "True"
    for number_type in (int, float):
        with suppress(ValueError):
            return number_type(text)
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(f"value = {text}")["value"]
    return text


def parse_text_value(text: str) -> Any:
    """Like `parse_value`, for a parameter of type `str`: text that looks like a number, such as 007, is kept."""
    value = parse_value(text)
    return text if isinstance(value, int | float) else value


def parse_value_list(text: str) -> list[Any]:
    """Parse A,B,C, in which a nested list needs brackets, or LOW:HIGH:COUNT, for evenly spaced numbers."""
    range_fields = [parse_value(field) for field in text.split(":")]
    if len(range_fields) == 3 and _are_numbers(range_fields):
        return _expand_range(*range_fields)
    return [parse_value(item) for item in split_list(text)]


def _are_numbers(values: Iterable[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)  # `isinstance` would accept a bool


def _expand_range(low: float, high: float, count: float) -> list[float]:
    """Return `count` numbers from `low` to `high`, rounded to 12 digits. One with an integer value is an `int`."""
    interval_count = check_number("the count in LOW:HIGH:COUNT", count, 2, MAX_RANGE_COUNT, int) - 1
    values = [(low * (interval_count - index) + high * index) / interval_count for index in range(interval_count + 1)]
    return [parse_value(f"{value:.12g}") for value in values]


def split_list(text: str) -> list[str]:
    """Split `text` at each comma that is outside brackets."""
    items = [item.strip() for item in COMMA_OUTSIDE_BRACKETS.split(text)]
    if not all(items):
        raise InputError(f"expected values as A,B,C or LOW:HIGH:COUNT, not {text!r}")
    return items


def split_assignment(text: str) -> tuple[str, str]:
    """Split NAME=VALUE at the first "=". Dashes in the name become underscores, and the value is not parsed."""
    name, separator, value_text = text.partition("=")
    if not (name and separator):
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name.strip().replace("-", "_"), value_text.strip()


def parse_assignments(assignments: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """Parse the values of `assignments`, which are results of `split_assignment`."""
    return {name: parse_value(value_text) for name, value_text in assignments}
