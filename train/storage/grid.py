"""The conditions of a study: every combination of the values that it varies."""

import re
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from ...envs.checks import InputError
from .serialization import serialize_setting

MAX_CONDITIONS = 1000
MAX_DIRECTORY_NAME_LENGTH = 60  # characters

type VariedValues = Mapping[str, Sequence[Any] | np.ndarray]
"""The values of each varied setting, env argument or controller argument."""
type Condition = dict[str, Any]
"""One value for each varied name."""


def validate_vary(vary: VariedValues) -> dict[str, list[Any]]:
    """Return `vary` as study.json stores it. Raise InputError if it is invalid, or has too many conditions."""
    if not isinstance(vary, Mapping) or not vary:
        raise InputError(f"vary is a list of values for each name, not {vary!r}")
    validated: dict[str, list[Any]] = {}
    condition_count = 1
    for name, values in vary.items():
        if not isinstance(name, str):
            raise InputError(f"each key of vary must be the name of a setting or an argument, not {name!r}")
        if name == "seed":
            raise InputError("every condition has the same seeds: give the first as --seed, and their number as --runs")
        if isinstance(values, str) or not isinstance(values, Sequence | np.ndarray) or len(values) == 0:
            raise InputError(f"to vary {name}, give a list of values, not {values!r}")
        condition_count *= len(values)
        if condition_count > MAX_CONDITIONS:
            raise InputError(f"a study has at most {MAX_CONDITIONS:,} conditions, not {condition_count:,}")
        validated[name.replace("-", "_")] = _serialize_values(name, values)
    return validated


def _serialize_values(name: str, values: Sequence[Any] | np.ndarray) -> list[Any]:
    serialized_values = []
    for value in values:
        if isinstance(value, tuple | np.ndarray | np.generic):
            value = np.asarray(value).tolist()
        serialized_value = serialize_setting(name, value)
        if serialized_value in serialized_values:
            raise InputError(f"{name} is given the value {serialized_value!r} twice")
        serialized_values.append(serialized_value)
    return serialized_values


def list_conditions(vary: VariedValues) -> list[Condition]:
    return [dict(zip(vary, values, strict=True)) for values in product(*vary.values())]


def format_label(condition: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in condition.items())


def format_directory_name(number: int, condition: Condition) -> str:
    """Return a name that any file system allows. `number` separates labels that become equal in it."""
    compact_label = format_label(condition).replace(", ", ",")
    safe_label = re.sub(r"[^\w.=,+-]", "_", compact_label)
    return f"{number}-{safe_label}"[:MAX_DIRECTORY_NAME_LENGTH].rstrip(".")
