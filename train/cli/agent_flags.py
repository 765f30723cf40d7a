"""The flags of the commands that take an agent: its source, the trials to run, and the output path."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import mincog

from ...envs import TASKS
from .env_flags import add_env_arg_flag, check_env_arg_names, parse_env_args
from .parser import ArgumentParser
from .parsing import parse_assignments, parse_value, split_assignment

if TYPE_CHECKING:
    from ...agents.agent import Agent
    from ...envs.core.trials import Trials
    from ..storage.loading import Ensemble

# Phrases for help texts.
ELEMENT_TYPES = "sensors, modalities, neurons or 'source->target' connections"
DEFAULT_OUTPUT_DIRECTORY = "RUN/analysis/ for a run, or else analysis/AGENT/"


def add_agent_flags(parser: ArgumentParser, output_metavar: str = "DIR", output_help: str = "") -> None:
    """Add the flags that locate the agent and the output. `output_help` replaces the help text of `--out`."""
    parser.add_argument("agent", help="a run directory, an agent file, or the id of a task with a bundled champion")
    output_help = output_help or f"output directory (default: {DEFAULT_OUTPUT_DIRECTORY})"
    parser.add_argument("--out", type=Path, metavar=output_metavar, help=output_help)
    parser.add_argument(
        "--controller", metavar="module:Class", help="import path of the agent's network, if it is not built in"
    )
    parser.add_argument("--env", metavar="module:Id-v0", help="import path of the agent's env, if it is not built in")


def add_evaluation_flags(parser: ArgumentParser) -> None:
    """Add the flags that select the champion, the trials and the env arguments."""
    parser.add_argument("--generation", type=int, metavar="N", help="use the run's champion as of generation N")
    trial_group = parser.add_mutually_exclusive_group()
    trial_group.add_argument(
        "--trials",
        type=parse_value,
        metavar="SET|N",
        help="a named set of trials, such as test, validation or paper, or N random trials",
    )
    trial_group.add_argument(
        "--trial",
        type=split_assignment,
        nargs="+",
        action="append",
        metavar="NAME=VALUE",
        help="the options of one trial, such as offset=-70 or source=6,2; repeatable",
    )
    add_env_arg_flag(parser)


def add_seed_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help="seed for random trials and unspecified options (default: 0)"
    )


def add_lesion_start_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--start", type=int, default=0, metavar="STEP", help="first step of the lesions (default: 0)")


def load_agent(args: Namespace) -> Agent:
    """Load the agent. For a run with several seeds, that is the best seed's champion."""

    return mincog.load(args.agent, args.generation, args.controller, args.env)


def load_agent_or_ensemble(args: Namespace, log_best_seed: bool = True) -> Agent | Ensemble:
    """Load the champions of all seeds if the source is a run with several, and otherwise the agent."""
    from ..storage.loading import find_seed_run, load_ensemble

    ensemble = load_ensemble(args.agent, args.generation, args.controller, args.env)
    if ensemble is None:
        return load_agent(args)
    if log_best_seed:
        find_seed_run(args.agent)  # logs the seed that it selects
    return ensemble


def get_best_agent(source: Agent | Ensemble) -> Agent:
    return source if isinstance(source, mincog.Agent) else source.best


def get_trials(args: Namespace) -> Trials | None:
    """Return the trials of `--trial` or `--trials`, or None for the command's default."""
    if args.trial:
        return [parse_assignments(assignments) for assignments in args.trial]
    trials: Trials | None = args.trials
    return trials


def get_env_args(args: Namespace, source: Agent | Ensemble, function: Callable[..., Any]) -> dict[str, Any]:
    """Return the env arguments for the env of `source`, which the command passes to `function` as keywords."""
    check_env_arg_names(args.env_args, function)
    return parse_env_args(args.env_args, get_best_agent(source).env_id)


def get_output_path(args: Namespace, default_file_name: str = "") -> Path:
    """Return `--out`, or else the agent's default output directory joined with `default_file_name`."""
    if args.out:
        return Path(args.out)
    source = Path(args.agent)
    if source.is_dir() and args.agent not in TASKS:
        return source / "analysis" / default_file_name
    return source.parent / "analysis" / source.stem / default_file_name
