"""Imports code that the user names as "module:Name". Never pass these functions a name from a stored file."""

import importlib
import inspect
import sys
from annotationlib import Format
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from ..checks import InputError, check_name


def import_module(name: str) -> ModuleType:
    """Import the module `name`, also from the working directory. Raise `InputError` if that fails."""
    if str(Path.cwd()) not in sys.path:  # `python -m` adds it, but an installed command does not
        sys.path.append(str(Path.cwd()))
    try:
        return importlib.import_module(name)
    except (ImportError, TypeError, ValueError) as error:
        raise InputError(f"cannot import {name!r}: {error}") from error


def import_object(path: str) -> Any:
    """Return the public object that `path` names as "module:Name"."""
    module_name, _, name = path.partition(":")
    module = import_module(module_name)
    public_names = [attribute for attribute in vars(module) if not attribute.startswith("_")]
    check_name(name, public_names, f"name in {module_name}")
    return getattr(module, name)


def get_import_path(definition: Any) -> str:
    """Return the "module:Name" path of the class or function `definition`, for `import_object`."""
    return f"{definition.__module__}:{definition.__name__}"


def get_parameters(definition: Any) -> Mapping[str, inspect.Parameter]:
    """Return the parameters of `definition`, whose annotations may use names that only a type checker imports."""
    return inspect.signature(definition, annotation_format=Format.FORWARDREF).parameters
