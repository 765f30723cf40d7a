"""`mincog eval`."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

import mincog

from ....envs.checks import InputError
from .. import agent_flags
from ..actions import GridAction
from ..env_flags import check_env_arg_names
from ..intervention_flags import add_intervention_flags, parse_single_condition
from ..output import print_findings
from ..parser import Subparsers, add_command

if TYPE_CHECKING:
    from ....envs.core.trials import Trials
    from ...evaluation.results import Metric, Result


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "eval", run_command, "score an agent, or sweep env arguments and trial options")
    agent_flags.add_agent_flags(
        parser,
        output_help="directory for trials.csv, which has every outcome of every trial, or for the files of a sweep",
    )
    agent_flags.add_evaluation_flags(parser)
    agent_flags.add_seed_flag(parser)
    parser.add_argument(
        "--sweep",
        action=GridAction,
        default={},
        help="plot the error against these values, or NAME=LOW:HIGH:COUNT, of an env argument or a trial option; "
        "two sweeps give a heat map",
    )
    parser.add_argument(
        "--outcome", metavar="NAME", help="the outcome that --sweep plots (default: the error, or the return)"
    )
    add_intervention_flags(parser)


def run_command(args: Namespace) -> None:
    if args.sweep:
        _run_sweep(args)
    elif args.outcome:
        raise InputError("--outcome requires --sweep; --out DIR writes every outcome of every trial")
    else:
        _score_agents(args)


def _run_sweep(args: Namespace) -> None:

    check_env_arg_names([*args.sweep, *args.env_args], mincog.score)  # `sweep` forwards them to it
    source = agent_flags.load_agent_or_ensemble(args, log_best_seed=False)
    best_agent = agent_flags.get_best_agent(source)
    output_directory = agent_flags.get_output_path(args)
    findings = mincog.sweep(
        source,
        args.sweep,
        out=output_directory,
        trials=agent_flags.get_trials(args),
        seed=args.seed,
        outcome=args.outcome,
        interventions=parse_single_condition(args, best_agent.controller),
        **agent_flags.get_env_args(args, source, mincog.sweep),
    )
    print_findings(findings, output_directory)


def _score_agents(args: Namespace) -> None:
    """Print the score of the agent, or of each seed's champion and their median."""
    from ...evaluation.results import Metric
    from ...storage.loading import Ensemble

    source = agent_flags.load_agent_or_ensemble(args, log_best_seed=False)
    best_agent = agent_flags.get_best_agent(source)
    env_args = agent_flags.get_env_args(args, source, mincog.score)
    condition = parse_single_condition(args, best_agent.controller)
    trials = agent_flags.get_trials(args)
    if trials is None:
        trials = "test"
    metric = Metric.from_env_id(best_agent.env_id)

    if isinstance(source, Ensemble):
        run_seeds = list(source.agents)
        agents_by_label = {f"{agent.env_id}, seed {run_seed}": agent for run_seed, agent in source.agents.items()}
    else:
        run_seeds = []
        agents_by_label = {source.env_id: source}
    results = []
    for label, agent in agents_by_label.items():
        result = mincog.score(agent, trials=trials, seed=args.seed, interventions=condition, **env_args)
        print(f"{label}: {metric.name} {metric.sign * result.error[0]:.6g} {_describe_trials(trials, result)}")
        results.append(result)
    if run_seeds:
        _print_ensemble_summary(results, metric, trials)
    if args.out:
        _save_trial_table(results, metric, run_seeds, args.out)


def _describe_trials(trials: Trials, result: Result) -> str:
    """Return a phrase such as "on 100 test trials, on PyBullet"."""
    noun = f"{trials} trials" if isinstance(trials, str) else "trials"
    return f"on {len(result.trials['seed']):,} {noun}{result.on_engine}"


def _print_ensemble_summary(results: list[Result], metric: Metric, trials: Trials) -> None:
    from ...analysis.ensembles import compute_rank_correlations
    from ...plotting.ensembles import describe_rank_correlations

    median = metric.sign * np.median([result.error[0] for result in results])
    print(f"Median of {len(results)} seeds: {metric.name} {median:.6g} {_describe_trials(trials, results[-1])}")
    errors = np.concatenate([result.outcomes["error"] for result in results])  # (seeds, trials)
    for line in describe_rank_correlations(compute_rank_correlations(errors)):
        print(line)


def _save_trial_table(results: list[Result], metric: Metric, run_seeds: list[int], output_directory: Path) -> None:
    """Write trials.csv, with the options and outcomes of each episode. `run_seeds` is empty for a single agent."""
    from ....envs.core.trials import select
    from ...analysis.outcomes import get_reported_outcomes
    from ...analysis.tables import flatten_columns
    from ...reporting.findings import Findings

    agent_tables = [result.trials | select(get_reported_outcomes(result, metric), 0) for result in results]
    arrays = {"run_seed": np.repeat(run_seeds, len(results[0].trials["seed"]))} if run_seeds else {}
    for name in agent_tables[0]:
        arrays[name] = np.concatenate([table[name] for table in agent_tables])
    Findings({"trials": flatten_columns(arrays)}).save(output_directory)
