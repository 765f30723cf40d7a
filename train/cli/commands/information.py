"""`mincog information`."""

from argparse import Namespace

import mincog

from .. import agent_flags
from ..output import print_findings
from ..parser import Subparsers, add_command


def add_parser(subparsers: Subparsers) -> None:
    summary = "measure each sensor's and neuron's mutual information with a feature of the trial, over time"
    parser = add_command(subparsers, "information", run_command, summary)
    agent_flags.add_agent_flags(parser)
    agent_flags.add_evaluation_flags(parser)
    agent_flags.add_seed_flag(parser)
    parser.add_argument("--feature", metavar="NAME", help="a trial option or an outcome (default: the first option)")
    parser.add_argument(
        "--pair",
        nargs=2,
        action="append",
        default=[],
        metavar="NAME",
        help="two variables for a partial information decomposition; repeatable "
        "(default: the two most informative neurons)",
    )
    parser.add_argument("--bins", type=int, default=8, metavar="N", help="equal-count bins per variable (default: 8)")
    parser.add_argument(
        "--moments", type=int, default=60, metavar="N", help="time points to sample after the start (default: 60)"
    )


def run_command(args: Namespace) -> None:

    agent = agent_flags.load_agent(args)
    output_directory = agent_flags.get_output_path(args)
    findings = mincog.information(
        agent,
        feature=args.feature,
        out=output_directory,
        trials=agent_flags.get_trials(args),
        pairs=args.pair,
        bins=args.bins,
        moments=args.moments,
        seed=args.seed,
        **agent_flags.get_env_args(args, agent, mincog.information),
    )
    print_findings(findings, output_directory)
