"""The `--env-arg` flag."""

from collections.abc import Callable, Iterable
from dataclasses import fields
from typing import Any

import mincog

from ...envs.checks import InputError
from ...envs.core.import_utils import get_parameters
from .actions import AssignmentAction
from .parser import ArgumentParser
from .parsing import parse_text_value, parse_value


def add_env_arg_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--env-arg",
        dest="env_args",
        action=AssignmentAction,
        default={},
        help="set an env argument (see `mincog list ID`); repeatable",
    )


def parse_env_args(value_texts: dict[str, str], env_id: str | None) -> dict[str, Any]:
    """Parse the values of `--env-arg`. One that the task `env_id` declares as `str` is never parsed as a number."""
    text_names = _get_text_argument_names(env_id) if value_texts and env_id else set()
    return {
        name: parse_text_value(text) if name in text_names else parse_value(text) for name, text in value_texts.items()
    }


def _get_text_argument_names(env_id: str) -> set[str]:
    from ...envs.core.registry import find_spec, get_task_class
    from ...envs.inheritance import resolve_fields

    task_class = get_task_class(find_spec(env_id).id)
    if task_class is None:
        return set()
    resolve_fields(task_class)
    text_names = set()
    for field in fields(task_class):
        declared_type = field.metadata["rule"].value_type if "rule" in field.metadata else field.type
        if declared_type in (str, "str"):  # an annotation may be a string
            text_names.add(field.name)
    return text_names


def check_env_arg_names(names: Iterable[str], function: Callable[..., Any]) -> None:
    """Raise `InputError` if one of `names`, passed to `function` as `**env_args`, would bind to another parameter."""

    reserved_names = {*get_parameters(function), *get_parameters(mincog.Evaluator.of)}
    for name in names:
        if name in reserved_names:
            raise InputError(f"{name!r} is not an env argument")
