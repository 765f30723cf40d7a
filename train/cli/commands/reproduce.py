"""`mincog reproduce`."""

from argparse import Namespace
from pathlib import Path

import mincog

from ...reproduction import PAPERS
from ..parser import Subparsers, add_command


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "reproduce", run_command, "rerun a paper's experiments and analyses")
    parser.add_argument("paper", choices=PAPERS, metavar="PAPER", help=" or ".join(PAPERS))
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="output directory; runs already in it are resumed (default: runs/PAPER)"
    )
    parser.add_argument(
        "--physics",
        choices=["batched", "pybullet"],
        default="batched",
        help="the quadruped's physics engine (default: batched)",
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="seed of the first run (default: 0)")
    parser.add_argument("--threads", type=int, metavar="N", help="number of cores to use (default: all)")
    parser.add_argument("--runs", type=int, metavar="N", help="number of runs (default: the paper's)")
    parser.add_argument("--generations", type=int, metavar="N", help="generations per run (default: the paper's)")


def run_command(args: Namespace) -> None:

    output_directory = args.out or Path("runs", args.paper)
    findings = mincog.reproduce(
        args.paper,
        out=output_directory,
        physics=args.physics,
        seed=args.seed,
        runs=args.runs,
        generations=args.generations,
        threads=args.threads,
    )
    print(findings)
    print(f"Wrote results.md, the figures and their CSV files in {output_directory}")
