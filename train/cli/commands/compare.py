"""`mincog compare`."""

from argparse import Namespace
from pathlib import Path

import mincog

from ..output import print_findings
from ..parser import POSITIONAL_LIST_DEST, Subparsers, add_command


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "compare", run_command, "compare the conditions of a study, or several runs")
    parser.add_argument(POSITIONAL_LIST_DEST, nargs="+", metavar="DIR", help="a study directory, or run directories")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="output directory (default: analysis/ in the only DIR, or else analysis/compare/)",
    )
    parser.add_argument(
        "--score", default="test_error", metavar="NAME", help="the key of summary.json to compare (default: test_error)"
    )


def run_command(args: Namespace) -> None:

    default_directory = Path(args.names[0], "analysis") if len(args.names) == 1 else Path("analysis", "compare")
    output_directory = args.out or default_directory
    print_findings(mincog.compare(args.names, out=output_directory, score=args.score), output_directory)
