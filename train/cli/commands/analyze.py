"""`mincog analyze`."""

from argparse import ArgumentTypeError, Namespace
from typing import Any

import mincog

from .. import agent_flags
from ..output import print_findings
from ..parser import Subparsers, add_command
from ..parsing import parse_value


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers, "analyze", run_command, "plot an agent's behaviour, activity, circuit and dynamics"
    )
    agent_flags.add_agent_flags(parser)
    agent_flags.add_evaluation_flags(parser)
    parser.add_argument(
        "--subcircuit",
        nargs="+",
        action="extend",
        default=[],
        metavar="NEURON",
        help="the neurons whose dynamics are analysed (default: a CTRNN's first two motor neurons)",
    )
    parser.add_argument(
        "--input",
        type=_parse_input,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="hold a sensor, or a neuron outside the subcircuit, at a value other than 0; repeatable",
    )
    parser.add_argument("--vary", metavar="NAME", help="the input that the bifurcation diagram varies")


def _parse_input(text: str) -> tuple[str, Any]:
    """Parse NAME=VALUE. The name is kept verbatim, and may contain "=" and "-"."""
    name, _, value_text = text.rpartition("=")
    if not name:
        raise ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name, parse_value(value_text)


def run_command(args: Namespace) -> None:

    source = agent_flags.load_agent_or_ensemble(args)
    output_directory = agent_flags.get_output_path(args)
    findings = mincog.analyze(
        source,
        out=output_directory,
        trials=agent_flags.get_trials(args),
        subcircuit=args.subcircuit,
        inputs=dict(args.input),
        vary=args.vary,
        **agent_flags.get_env_args(args, source, mincog.analyze),
    )
    print_findings(findings, output_directory)
