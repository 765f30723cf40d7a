"""The argument parser of all commands."""

import argparse
from collections.abc import Callable
from typing import Any, NoReturn

from ...envs.checks import InputError, check_name

# argparse accepts a list of positional arguments only before the flags. A list with this `dest` may also follow them.
POSITIONAL_LIST_DEST = "names"


class ArgumentParser(argparse.ArgumentParser):
    """Raises `InputError` instead of exiting, and suggests the closest valid name for an unknown flag or choice."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise InputError(message)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        namespace, unparsed_arguments = super().parse_known_args(args, namespace)
        for argument in unparsed_arguments:
            if argument.startswith("--"):
                flag, _, _ = argument.partition("=")
                check_name(flag, list(self._option_string_actions), "option")
        if POSITIONAL_LIST_DEST not in namespace:
            return namespace, unparsed_arguments
        setattr(namespace, POSITIONAL_LIST_DEST, [*getattr(namespace, POSITIONAL_LIST_DEST), *unparsed_arguments])
        return namespace, []

    def _parse_optional(self, arg_string: str) -> Any:
        """Treat a word with one leading dash, other than -h, as a value: a sensor's name may start with a dash."""
        is_option = arg_string.startswith("--") or arg_string in self._option_string_actions
        return super()._parse_optional(arg_string) if is_option else None

    def _check_value(self, action: argparse.Action, value: Any) -> None:
        if action.choices is not None:
            check_name(value, list(action.choices), str(action.metavar or action.dest).lower())


type Subparsers = argparse._SubParsersAction[ArgumentParser]
type CommandHandler = Callable[[argparse.Namespace], None]


def add_command(
    subparsers: Subparsers, name: str, handler: CommandHandler, summary: str, **parser_options: Any
) -> ArgumentParser:
    """Add the command `name`, and return its parser. `summary` is a lower-case phrase for the list of commands."""
    description = f"{summary[0].upper()}{summary[1:]}."
    parser = subparsers.add_parser(name, help=summary, description=description, **parser_options)
    parser.set_defaults(handler=handler)
    return parser
