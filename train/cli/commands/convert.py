"""`mincog convert`."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import mincog

from ....envs.checks import InputError, check_name
from ..env_flags import add_env_arg_flag, parse_env_args
from ..parser import Subparsers, add_command

if TYPE_CHECKING:
    from ....agents.agent import Agent
    from ....agents.circuits.ctrnn import CTRNN


def add_parser(subparsers: Subparsers) -> None:
    summary = "convert between agent files and Beer's .ns circuit files, or export a body as URDF"
    parser = add_command(subparsers, "convert", run_command, summary)
    parser.add_argument("source", help="an .ns file, an agent file, a run directory or a task id")
    parser.add_argument("target", type=Path, help="the .npz, .ns or .urdf file to create")
    parser.add_argument("--env", metavar="ID", help="for an .ns source: the agent's env")
    parser.add_argument(
        "--sensors",
        type=int,
        nargs="+",
        default=[],
        metavar="N",
        help="for an .ns source: the number of the neuron that each sensor feeds",
    )
    parser.add_argument(
        "--motors",
        type=int,
        nargs="+",
        default=[],
        metavar="N",
        help="for an .ns source: the number of the neuron that drives each motor",
    )
    add_env_arg_flag(parser)


def run_command(args: Namespace) -> None:
    suffix = args.target.suffix.lower()
    check_name(suffix, [".npz", ".ns", ".urdf"], "file extension")
    if args.target.exists():
        raise InputError(f"{args.target} exists already")

    from ....agents.files.ns import get_wiring_path

    source = _load_source(args)
    message = f"Wrote {args.target}"
    if suffix == ".ns":
        mincog.save_ns(source, args.target)
        if isinstance(source, mincog.Agent):
            message += f", and its sensors and motors in {get_wiring_path(args.target)}"
    elif not isinstance(source, mincog.Agent):
        raise InputError("an .ns file names no env: give --env, --motors and, if it has inputs, --sensors")
    elif suffix == ".urdf":
        mincog.save_urdf(source, args.target)
    else:
        source.save(args.target)
    print(message)


def _load_source(args: Namespace) -> Agent | CTRNN:
    """Load the source as an agent, or as a bare circuit if it is an .ns file without an env."""

    if args.source.lower().endswith(".ns"):
        return mincog.load_ns(
            args.source, args.env, args.sensors, args.motors, **parse_env_args(args.env_args, args.env)
        )
    if args.env or args.env_args or args.sensors or args.motors:
        raise InputError("--env, --env-arg, --sensors and --motors are only for an .ns source")
    return mincog.load(args.source)
