"""The `mincog` command line."""

import io
import os
import sys
from collections.abc import Sequence

from gymnasium.error import DependencyNotInstalled

from ... import __version__
from ...envs.checks import InputError
from ..gc_tuning import raise_gc_threshold
from .commands import analyze, compare, convert, information, intervene, lesion, play, replay, report, reproduce, train
from .commands import eval as eval_command
from .commands import list as list_command
from .parser import ArgumentParser

EXIT_SUCCESS = 0
EXIT_INVALID_INPUT = 2
EXIT_INTERRUPTED = 130  # 128 + SIGINT
EXIT_BROKEN_PIPE = 141  # 128 + SIGPIPE


def main(arguments: Sequence[str] | None = None, train_name: str = "mincog train") -> int:
    """Run a command, and return its exit code. Invalid input is reported as one line on stderr.

    Args:
        arguments: The command and its flags. By default, `sys.argv[1:]`.
        train_name: The program name in the usage text of `train`.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the encoding of a Windows pipe has no π
    raise_gc_threshold()
    parser = _create_parser(train_name)
    try:
        _run_command(parser, arguments)
    except (InputError, DependencyNotInstalled) as error:
        _print_error(str(error))
        return EXIT_INVALID_INPUT
    except BrokenPipeError:  # the reader has exited, as in `mincog list | head`
        _discard_stdout()
        return EXIT_BROKEN_PIPE
    except OSError as error:
        _print_error(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return EXIT_INVALID_INPUT
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    return EXIT_SUCCESS


def _create_parser(train_name: str) -> ArgumentParser:
    parser = ArgumentParser(prog="mincog", description="Evolve and analyse embodied, minimally cognitive agents.")
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    train.add_parser(subparsers, train_name)
    for command in (
        eval_command,
        replay,
        lesion,
        intervene,
        analyze,
        information,
        report,
        compare,
        list_command,
        play,
        reproduce,
        convert,
    ):
        command.add_parser(subparsers)
    return parser


def _run_command(parser: ArgumentParser, arguments: Sequence[str] | None) -> None:
    try:
        args = parser.parse_args(arguments)
        if "handler" in args:
            args.handler(args)
        else:
            parser.print_help()
    finally:
        if sys.stdout is not None:
            sys.stdout.flush()  # so that a closed pipe raises here, and not when the interpreter exits


def _discard_stdout() -> None:
    """Redirect stdout to the null device, so that the interpreter's final flush cannot fail."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _print_error(message: str) -> None:
    print("error:", " ".join(message.splitlines()), file=sys.stderr)
