"""Converts the values that users give as settings to the JSON values that a run stores."""

from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from ...agents.agent import Agent
from ...agents.controller import Controller
from ...agents.sequential import SEQUENTIAL
from ...envs.checks import InputError
from ...envs.core.import_utils import get_import_path, import_object
from .run_directory import Run


def serialize_settings(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: serialize_setting(name, value) for name, value in settings.items()}


def serialize_setting(name: str, value: Any) -> Any:
    """Return `value` of the setting `name`, with code and paths replaced by their names, and ranges by lists."""
    if isinstance(value, dict):
        return {key: _convert_sequence(entry) for key, entry in value.items()}
    if name == "init" and isinstance(value, Run):
        return str(value.folder)
    if name == "init" and isinstance(value, Agent):
        return f"an agent of {value.env_id}"
    if isinstance(value, Controller):
        return value.name
    if type(value) is nn.Sequential:
        return SEQUENTIAL
    if callable(value):
        return _get_checked_import_path(name, type(value) if isinstance(value, nn.Module) else value)
    if isinstance(value, Path):
        return str(value)
    return value


def _convert_sequence(value: Any) -> Any:
    return np.asarray(value).tolist() if isinstance(value, tuple | np.ndarray) else value


def _get_checked_import_path(name: str, definition: Any) -> str:
    """Return "module:name" for a function or a class. Raise InputError if importing that would not give it back."""
    # A lambda or a local definition has a qualified name such as "f.<locals>.<lambda>".
    has_global_name = hasattr(definition, "__qualname__") and "<" not in definition.__qualname__
    if not has_global_name or import_object(get_import_path(definition)) is not definition:
        raise InputError(f"a run stores its {name} by name, so define it with def or class, at the top of a module")
    return get_import_path(definition)
