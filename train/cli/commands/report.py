"""`mincog report`."""

from argparse import Namespace

import mincog

from .. import agent_flags
from ..parser import Subparsers, add_command

DEFAULT_FILE_NAME = "report.html"


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers, "report", run_command, "write a one-page HTML report on a run, a study or an agent"
    )
    agent_flags.add_agent_flags(
        parser,
        output_metavar="FILE.html",
        output_help=f"output file (default: {DEFAULT_FILE_NAME} in {agent_flags.DEFAULT_OUTPUT_DIRECTORY})",
    )


def run_command(args: Namespace) -> None:

    output_path = agent_flags.get_output_path(args, DEFAULT_FILE_NAME)
    mincog.report(args.agent, out=output_path, controller=args.controller, env=args.env)
    print(f"Wrote {output_path}")
