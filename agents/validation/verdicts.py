"""Remembers, in the kernel cache, which compiled modules have passed validation: it takes seconds for long episodes."""

import hashlib
import json
from types import CodeType, FunctionType

import torch
from torch import nn

from ... import __version__
from ...envs.lanes import cache
from ..controller import Controller

KEY_LENGTH = 32  # hexadecimal digits, as for a kernel


def compute_verdict_key(controller: Controller, kernel_text: str, env_description: str) -> str:
    """Return a key that changes with the traced kernel, the controller's methods and arguments, and the env."""
    classes = dict.fromkeys(base for module in controller.modules() for base in type(module).__mro__)
    methods = [
        _describe_code(value.__code__)
        for cls in classes
        if cls is not nn.Module
        for value in vars(cls).values()
        if isinstance(value, FunctionType)
    ]
    versions = (__version__, torch.__version__)
    description = repr((versions, controller.name, controller.arguments, methods, kernel_text, env_description))
    return hashlib.sha256(description.encode()).hexdigest()[:KEY_LENGTH]


def _describe_code(code: CodeType) -> tuple[object, ...]:
    """Return `code` in a form whose repr has no addresses."""
    constants = [_describe_code(value) if isinstance(value, CodeType) else value for value in code.co_consts]
    return code.co_code, code.co_names, [sorted(map(repr, x)) if isinstance(x, frozenset) else x for x in constants]


def load_verdict(key: str) -> list[str] | None:
    """Return the warnings of the validation that passed under `key`, or None if there has been none."""
    entry = cache.read_entry(key)
    return None if entry is None else list(json.loads(entry))


def save_verdict(key: str, warnings: list[str]) -> None:
    cache.write_entry(key, json.dumps(warnings).encode())
