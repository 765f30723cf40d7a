"""argparse actions that collect a repeatable flag into a dict."""

import argparse
from collections.abc import Collection
from typing import Any

from ...envs.checks import InputError
from .parsing import parse_text_value, parse_value, parse_value_list, split_assignment, split_list


class AssignmentAction(argparse.Action):
    """Collects NAME=VALUE flags. The values remain text, since parsing one may depend on the type of its name."""

    def __init__(self, **options: Any) -> None:
        options.update(type=split_assignment, metavar="NAME=VALUE")
        super().__init__(**options)

    def __call__(self, parser: Any, namespace: argparse.Namespace, assignment: Any, flag: str | None = None) -> None:
        name, value_text = assignment
        setattr(namespace, self.dest, getattr(namespace, self.dest, {}) | {name: value_text})


class GridAction(argparse.Action):
    """Collects NAME=A,B,C flags as lists. The values of `text_names` are never parsed as numbers."""

    def __init__(self, text_names: Collection[str] = (), **options: Any) -> None:
        options.update(type=split_assignment, metavar="NAME=A,B,C")
        super().__init__(**options)
        self.text_names = text_names

    def __call__(self, parser: Any, namespace: argparse.Namespace, assignment: Any, flag: str | None = None) -> None:
        name, list_text = assignment
        grid = getattr(namespace, self.dest, {})
        if name in grid:
            raise InputError(f"{flag} names {name} twice; give all its values at once, as {name}=A,B,C")
        if name in self.text_names:
            values = [parse_text_value(item) for item in split_list(list_text)]
        else:
            values = parse_value_list(list_text)
        setattr(namespace, self.dest, grid | {name: values})


class ObjectiveAction(argparse.Action):
    """Collects NAME=WEIGHT flags, in which the weight defaults to 1, or stores a single module:function."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, text: Any, flag: str | None = None) -> None:
        name, separator, weight_text = text.partition("=")
        is_import_path = ":" in name
        previous_objective = getattr(namespace, self.dest, {})
        if isinstance(previous_objective, str) or (is_import_path and (previous_objective or separator)):
            raise InputError("--objective takes NAME=WEIGHT, any number of times, or module:function once")
        if is_import_path:
            setattr(namespace, self.dest, name)
        else:
            weight = parse_value(weight_text) if separator else 1
            setattr(namespace, self.dest, previous_objective | {name.strip(): weight})
