"""`mincog list`: the tasks, controllers and algorithms, wrapped to the terminal's width."""

import inspect
import json
import shutil
import textwrap
from argparse import Namespace
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

from ....envs import TASKS
from ....envs.checks import InputError, Rule, check_name
from ...search.registry import ALGORITHMS
from ..parser import Subparsers, add_command

INDENT = "  "
MAX_TERM_WIDTH = 28  # characters; a longer term gets a line to itself


def add_parser(subparsers: Subparsers) -> None:
    summary = "list the tasks, controllers and algorithms, or describe a task or a controller"
    parser = add_command(subparsers, "list", run_command, summary)
    parser.add_argument("name", nargs="?", help="a task id, or the name of a built-in controller")


def run_command(args: Namespace) -> None:
    if args.name and (":" in args.name or args.name in TASKS):
        _print_task(args.name)
    elif args.name:
        _print_controller(args.name)
    else:
        _print_catalog()


def _print_catalog() -> None:
    from ....agents.registry import CONTROLLERS
    from ....envs.core.registry import get_task_class

    print("Tasks:")
    _print_definitions({name: _get_summary(get_task_class(name)) for name in TASKS})
    print("Controllers:")
    _print_definitions({name: _get_summary(controller_class) for name, controller_class in CONTROLLERS.items()})
    print("Algorithms:")
    _print_wrapped(", ".join(ALGORITHMS), INDENT, INDENT)


def _print_task(env_id: str) -> None:
    from ....envs.core.registry import find_task

    task = find_task(env_id, {})
    if task is None:
        raise InputError(f"{env_id} is a Gymnasium env, but not a mincog task")
    _print_docstring(_get_docstrings(type(task).__mro__)[0])
    _print_arguments(task, "--env-arg")
    print()
    _print_names("Sensors", [sensor.name for sensor in task.sensors])
    _print_names("Motors", task.motors)
    if task.agent_names:
        _print_names("Agents", task.agent_names)
    _print_names("Trials", ["test", "validation", *task.trial_sets(True)])
    controller_args = [f"{name}={value}" for name, value in task.default_controller_args.items()]
    _print_names("Default controller", [task.default_controller, *controller_args])
    for name, preset in task.presets.items():
        print(f"\nPreset {name}:")
        for key, value in preset.items():
            _print_wrapped(f"{key} = {json.dumps(value)}", INDENT, 2 * INDENT)


def _print_controller(name: str) -> None:
    from ....agents.circuits.circuit import Circuit
    from ....agents.registry import CONTROLLERS

    check_name(name, [*TASKS, *CONTROLLERS], "task or controller")
    classes = CONTROLLERS[name].__mro__
    for docstring in _get_docstrings(classes[: classes.index(Circuit)]):  # a base class has the shared equations
        _print_docstring(docstring)
    _print_arguments(CONTROLLERS[name].Settings, "--controller-arg")


def _get_docstrings(classes: Iterable[type]) -> list[str]:
    """Return the docstrings of `classes`, except the signature that a dataclass gets when it has none."""
    return [
        inspect.cleandoc(cls.__doc__)
        for cls in classes
        if cls.__doc__ and not cls.__doc__.startswith(f"{cls.__name__}(")
    ]


def _get_summary(cls: Any) -> str:
    return _get_docstrings(cls.__mro__)[0].splitlines()[0]


def _print_docstring(docstring: str) -> None:
    """Rewrap the paragraphs of `docstring`, except indented ones, such as equations."""
    for paragraph in docstring.split("\n\n"):
        if paragraph.startswith(" "):
            print(paragraph)
        else:
            _print_wrapped(paragraph)
        print()


def _print_arguments(settings: Any, flag: str) -> None:
    """Print the default, help text and valid values of each field of the dataclass `settings`, which `flag` sets."""
    definitions = {}
    for field in fields(settings):
        rule = field.metadata.get("rule", Rule("", object))
        default = getattr(settings, field.name, None)
        if rule.choices:
            allowed = " or ".join(rule.choices)
        else:
            allowed = " to ".join(f"{limit:g}" for limit in rule.limits or ())
        assignment = f"{field.name}={default:.4g}" if isinstance(default, float) else f"{field.name}={default}"
        definitions[assignment] = f"{rule.description} ({allowed})" if allowed else rule.description
    print(f"Arguments, for {flag} NAME=VALUE:")
    _print_definitions(definitions)


def _print_names(heading: str, names: Iterable[str]) -> None:
    _print_wrapped(f"{heading}: {' '.join(names)}", "", INDENT)


def _print_definitions(definitions: Mapping[str, str]) -> None:
    """Print each term, and its description in a second column."""
    term_width = max((len(term) for term in definitions if len(term) <= MAX_TERM_WIDTH), default=0)
    padding = INDENT + " " * term_width + INDENT
    for term, description in definitions.items():
        if description and len(term) <= term_width:
            _print_wrapped(description, (INDENT + term).ljust(len(padding)), padding)
            continue
        print(INDENT + term)
        if description:
            _print_wrapped(description, padding, padding)


def _print_wrapped(text: str, first_prefix: str = "", next_prefix: str = "") -> None:
    wrapper = textwrap.TextWrapper(
        shutil.get_terminal_size().columns, first_prefix, next_prefix, break_long_words=False, break_on_hyphens=False
    )
    print(wrapper.fill(text))
