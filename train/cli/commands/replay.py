"""`mincog replay`."""

from argparse import Namespace

import mincog

from .. import agent_flags
from ..intervention_flags import add_intervention_flags, parse_single_condition
from ..parser import Subparsers, add_command

DEFAULT_FILE_NAME = "replay.gif"


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "replay", run_command, "animate an agent's episodes and its neural activity")
    agent_flags.add_agent_flags(
        parser,
        output_metavar="FILE.gif|FILE.mp4",
        output_help=f"output file (default: {DEFAULT_FILE_NAME} in {agent_flags.DEFAULT_OUTPUT_DIRECTORY})",
    )
    agent_flags.add_evaluation_flags(parser)
    agent_flags.add_seed_flag(parser)
    parser.add_argument("--window", action="store_true", help="play in a window instead of writing a file")
    parser.add_argument("--frames", type=int, default=125, metavar="N", help="frames per trial (default: 125)")
    parser.add_argument("--no-activity", action="store_true", help="omit the panel of neural activity")
    parser.add_argument(
        "--lesion",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help=f"silence these {agent_flags.ELEMENT_TYPES}",
    )
    agent_flags.add_lesion_start_flag(parser)
    add_intervention_flags(parser)


def run_command(args: Namespace) -> None:

    agent = agent_flags.load_agent(args)
    output_path = None if args.window else agent_flags.get_output_path(args, DEFAULT_FILE_NAME)
    mincog.replay(
        agent,
        out=output_path,
        trials=agent_flags.get_trials(args),
        frames=args.frames,
        activity=not args.no_activity,
        lesions=args.lesion,
        lesions_start=args.start,
        seed=args.seed,
        interventions=parse_single_condition(args, agent.controller),
        **agent_flags.get_env_args(args, agent, mincog.replay),
    )
    if output_path:
        print(f"Wrote {output_path}")
