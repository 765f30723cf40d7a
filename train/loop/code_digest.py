"""Digests of the user's code that a run's settings name, and that its fingerprints do not cover."""

import hashlib
import inspect
from collections.abc import Iterator
from types import CodeType
from typing import Any

from ...envs.core.import_utils import import_object
from ..evaluation.evaluator import Evaluator
from ..storage.settings import Settings

CONSTANT_TYPES = (bool, int, float, str, bytes, type(None))


def compute_code_digests(settings: Settings, evaluator: Evaluator) -> dict[str, str]:
    """Return a digest for each of "objective", "algorithm" and "controller" that is the user's code."""
    definitions = {
        name: [import_object(settings.import_paths[name])]
        for name in {"objective", "algorithm"} & {*settings.import_paths}
    }
    if settings.own_init:  # the controller's fingerprint may then depend on the seed
        module_classes = [type(module) for module in evaluator.controller.modules()]
        definitions["controller"] = [cls for cls in module_classes if not _is_library_class(cls)]
    return {name: compute_digest(tuple(values)) for name, values in definitions.items()}


def _is_library_class(cls: type) -> bool:
    return cls.__module__.startswith(("mincog.", "torch."))


def compute_digest(definitions: tuple[Any, ...]) -> str:
    """Hash the bytecode of functions or classes, and the constants and definitions that they use from their modules.

    Comments, formatting and unrelated code in those modules do not affect the digest.
    """
    module_names = {definition.__module__ for definition in definitions}
    tokens = list(_generate_tokens(definitions, module_names, set()))
    return hashlib.sha256(repr(tokens).encode()).hexdigest()


def _generate_tokens(value: Any, module_names: set[str], visited_ids: set[int]) -> Iterator[Any]:
    if isinstance(value, CONSTANT_TYPES):
        yield value
        return
    if isinstance(value, CodeType):
        yield value.co_code, value.co_names
    elif not isinstance(value, tuple):
        if getattr(value, "__module__", None) not in module_names or id(value) in visited_ids:
            return
        visited_ids.add(id(value))
    for child in _get_children(value):
        yield from _generate_tokens(child, module_names, visited_ids)


def _get_children(value: Any) -> tuple[Any, ...]:
    if isinstance(value, tuple):
        return value
    if isinstance(value, CodeType):
        return value.co_consts
    if inspect.isclass(value):
        attributes = sorted(vars(value).items())
        members = [member for name, member in attributes if not name.startswith("__") or inspect.isfunction(member)]
        return (*value.__bases__, *members)
    if inspect.isfunction(function := inspect.unwrap(value)):
        global_values = [function.__globals__.get(name) for name in _list_names(function.__code__)]
        keyword_defaults = tuple((function.__kwdefaults__ or {}).values())
        return function.__code__, function.__defaults__, keyword_defaults, *global_values
    return ()


def _list_names(code: CodeType) -> list[str]:
    """Return the global and attribute names that `code` and its nested functions use."""
    nested_code = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return [*code.co_names, *(name for nested in nested_code for name in _list_names(nested))]
