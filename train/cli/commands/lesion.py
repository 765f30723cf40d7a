"""`mincog lesion`."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import mincog

from ....envs.checks import InputError
from .. import agent_flags
from ..output import print_findings
from ..parser import POSITIONAL_LIST_DEST, Subparsers, add_command

if TYPE_CHECKING:
    from ...reporting.findings import Findings


def add_parser(subparsers: Subparsers) -> None:
    summary = "measure the effect of silencing an agent's sensors, neurons or connections"
    parser = add_command(subparsers, "lesion", run_command, summary)
    agent_flags.add_agent_flags(parser)
    agent_flags.add_evaluation_flags(parser)
    parser.add_argument(
        POSITIONAL_LIST_DEST,
        nargs="*",
        help=f"{agent_flags.ELEMENT_TYPES} to silence in turn; a+b silences both at once "
        "(default: the lesion sets of Bongard's 2002 paper)",
    )
    agent_flags.add_lesion_start_flag(parser)
    parser.add_argument("--held", type=float, default=0, metavar="X", help="reading of a silenced sensor (default: 0)")
    parser.add_argument(
        "--generations", type=int, nargs="*", metavar="N", help="also lesion the run's champions of these generations"
    )
    parser.add_argument(
        "--shapley", action="store_true", help="compute the Shapley value of each name (default: of each neuron)"
    )
    parser.add_argument(
        "--samples",
        type=int,
        default=256,
        metavar="N",
        help="random permutations that --shapley samples for more than 12 elements (default: 256)",
    )


def run_command(args: Namespace) -> None:
    output_directory = agent_flags.get_output_path(args)
    run_analysis = _run_shapley_analysis if args.shapley else _run_lesion_analysis
    print_findings(run_analysis(args, output_directory), output_directory)


def _run_shapley_analysis(args: Namespace, output_directory: Path) -> Findings:

    if args.generations:
        raise InputError("--shapley examines one champion, and so cannot take --generations")
    source = agent_flags.load_agent_or_ensemble(args)
    return mincog.shapley(
        source,
        elements=args.names,
        out=output_directory,
        trials=agent_flags.get_trials(args),
        samples=args.samples,
        start=args.start,
        held=args.held,
        **agent_flags.get_env_args(args, source, mincog.shapley),
    )


def _run_lesion_analysis(args: Namespace, output_directory: Path) -> Findings:
    from ...analysis.elements import split_names

    # From a run directory, unlike a loaded agent, `lesion` can also load earlier champions.
    source = args.agent if args.generation is None else agent_flags.load_agent_or_ensemble(args)
    lesion_sets = []
    env_args = {}
    if args.names or args.env_args:  # parsing these needs the agent
        best_agent = agent_flags.get_best_agent(agent_flags.load_agent_or_ensemble(args, log_best_seed=False))
        env_args = agent_flags.get_env_args(args, best_agent, mincog.lesion)
        valid_names = best_agent.controller.get_element_groups()
        lesion_sets = [split_names(text, valid_names) for text in args.names]
    return mincog.lesion(
        source,
        sets=lesion_sets or None,
        out=output_directory,
        trials=agent_flags.get_trials(args),
        start=args.start,
        held=args.held,
        generations=args.generations,
        controller=args.controller,
        env=args.env,
        **env_args,
    )
