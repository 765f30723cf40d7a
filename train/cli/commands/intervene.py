"""`mincog intervene`."""

from argparse import Namespace

import mincog

from .. import agent_flags
from ..intervention_flags import add_intervention_flags, parse_conditions
from ..output import print_findings
from ..parser import Subparsers, add_command


def add_parser(subparsers: Subparsers) -> None:
    summary = "clamp, stimulate, freeze or play back sensors and neurons, and compare with the intact agent"
    parser = add_command(subparsers, "intervene", run_command, summary)
    agent_flags.add_agent_flags(parser)
    agent_flags.add_evaluation_flags(parser)
    agent_flags.add_seed_flag(parser)
    parser.add_argument("--outcome", metavar="NAME", help="the outcome to compare (default: the error, or the return)")
    add_intervention_flags(
        parser, "Each combination of values, time spans and donors is one condition: --clamp A=0,1@100:200,200:300"
    )


def run_command(args: Namespace) -> None:
    from ...plotting.interventions import describe_treatment

    agent = agent_flags.load_agent(args)
    conditions = parse_conditions(args, agent.controller)
    output_directory = agent_flags.get_output_path(args)
    findings = mincog.intervene(
        agent,
        conditions={describe_treatment(condition): condition for condition in conditions},
        out=output_directory,
        trials=agent_flags.get_trials(args),
        outcome=args.outcome,
        seed=args.seed,
        **agent_flags.get_env_args(args, agent, mincog.intervene),
    )
    print_findings(findings, output_directory)
