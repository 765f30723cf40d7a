"""Input validation: the error classes, checks of single values, and dataclass fields with validation rules."""

import difflib
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple, Self

MAX_LISTED_NAMES = 20  # valid names in an error message


class InputError(ValueError):
    """The user's input is invalid. The message is one line that names the cause."""


class TaskError(InputError, TypeError):
    """A task's code is invalid or uses an unsupported operation. The message says what to write instead."""


class UnknownArgument(InputError, TypeError):
    """An unknown env argument. It has the type and wording of Python's error, for libraries that probe keywords."""


def check_name(name: Any, valid_names: Collection[str], category: str) -> None:
    """Raise `InputError` unless `name` is in `valid_names`. `category`, such as "option", labels it in the message."""
    if isinstance(name, str) and name in valid_names:
        return
    raise InputError(f"unknown {category} {name!r}; {format_suggestion(name, valid_names)}")


def format_suggestion(name: Any, valid_names: Collection[str]) -> str:
    """Return a hint for the invalid `name`: the closest of `valid_names`, or a list of them if none is close."""
    names_by_lowercase = {valid_name.lower(): valid_name for valid_name in valid_names}
    close_matches = difflib.get_close_matches(str(name).lower(), names_by_lowercase, n=1)
    if close_matches:
        return f"did you mean {names_by_lowercase[close_matches[0]]!r}?"
    name_list = ", ".join(list(valid_names)[:MAX_LISTED_NAMES])
    if len(valid_names) > MAX_LISTED_NAMES:
        name_list += ", ..."
    return f"choose from: {name_list or 'none'}"


def check_number[Number: (int, float)](
    name: str, value: Any, low: float, high: float, number_type: type[Number]
) -> Number:
    """Return `value` as a `number_type`. Raise `InputError` unless it is such a number in [`low`, `high`]."""
    if number_type is int and isinstance(value, Real) and value % 1 == 0 and not isinstance(value, bool):
        value = round(value)  # accepts an integer-valued float, such as 1e9
    has_valid_type = isinstance(value, Integral if number_type is int else Real) and not isinstance(value, bool)
    if not (has_valid_type and low <= value <= high):
        expected = "whole number" if number_type is int else "number"
        actual = f"the text {value!r}" if isinstance(value, str) else repr(value)
        raise InputError(f"{name} must be a {expected} from {low:,} to {high:,}, not {actual}")
    return number_type(value)


def check_path(name: str, value: Any) -> Path:
    """Return `value` as a `Path`. A `Run` or a `Study` is path-like, and stands for its directory."""
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{name} must be a path (a str, Path, Run or Study), not {value!r}")
    return Path(value)


def convert_number_to_text(value: Any) -> Any:
    """Return a number as text, and any other `value` unchanged. The command line parses NAME=2 without a type."""
    return str(value) if isinstance(value, Real) and not isinstance(value, bool) else value


class Rule(NamedTuple):
    """The help text and the valid values of a setting."""

    description: str  # the help text
    value_type: type  # of the value; `object` allows any
    limits: tuple[float, float] | None = None  # the inclusive minimum and maximum
    choices: tuple[str, ...] | None = None

    def check(self, name: str, value: Any) -> Any:
        """Return `value` converted to `value_type`. Raise `InputError` if it is invalid for the setting `name`."""
        if self.value_type is str:
            value = convert_number_to_text(value)
        if self.choices:
            check_name(value, self.choices, name)
        elif self.limits:
            return check_number(name, value, *self.limits, self.value_type)
        elif not isinstance(value, self.value_type):
            expected = {bool: "true or false", str: "text", dict: "a table"}.get(
                self.value_type, f"a {self.value_type.__name__}"
            )
            raise InputError(f"{name} must be {expected}, not {value!r}")
        return value if self.value_type is object else self.value_type(value)


def setting(default: Any, about: str, *allowed: Any, kind: type | None = None) -> Any:
    """Declare a validated dataclass field of a `Checked` class. In a `Task`, the field is an env argument.

    Args:
        default: The default value. If it is None, then None is also a valid value.
        about: The help text.
        *allowed: For a number, its inclusive minimum and maximum. For a string, the valid values.
        kind: The type of the value. By default, the type of `default`.

    Returns:
        The dataclass field.
    """
    kind = kind or type(default)
    rule = Rule(about, kind, choices=allowed or None) if kind is str else Rule(about, kind, limits=allowed or None)
    if kind is dict:
        return field(default_factory=dict, metadata={"rule": rule})
    return field(default=default, metadata={"rule": rule})


@dataclass(frozen=True, kw_only=True)
class Checked:
    """A dataclass that validates each `setting` against its rule. One whose default is None may be None."""

    def __post_init__(self) -> None:
        for declared_field in fields(self):
            name = declared_field.name
            value = getattr(self, name)
            is_unset = value is None and declared_field.default is None
            if "rule" in declared_field.metadata and not is_unset:
                object.__setattr__(self, name, declared_field.metadata["rule"].check(name, value))
            elif declared_field.type in (str, "str"):
                object.__setattr__(self, name, convert_number_to_text(value))

    @classmethod
    def build(cls, values: Mapping[str, Any], category: str) -> Self:
        """Construct an instance from `values`. `category`, such as "setting", labels an unknown key in the error."""
        field_names = [declared_field.name for declared_field in fields(cls)]
        for name in values:
            check_name(name, field_names, category)
        return cls(**values)
