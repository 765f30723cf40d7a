"""Gallagher & Beer (1999): the errors, figures 3 to 8, and the claim about the walker's rhythm."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from ...agents.agent import Agent
from ...envs.figures import FinalPositions, Memory
from ..analysis.scoring import score
from ..analysis.tables import create_table_from_rows
from ..evaluation.evaluator import Evaluator
from ..reporting.behaviour import report_final_positions, report_learning_curves, report_trajectories
from ..reporting.findings import Findings
from ..reporting.neurons import report_memory, report_traces
from ..storage.loading import load
from ..storage.run_directory import Run
from .experiments import ExperimentRunner, get_published_results

ENV_IDS = {"walker": "VisualWalker-v0", "catcher": "BlindCatcher-v0"}
STATED_MUTATION_RATE = 0.01
IMPLIED_MUTATION_RATE = 0.001  # what the paper's other settings suggest
PLOTTED_TRIALS = {"offset": np.array([-90.0, 50.0])}

# The name under which each standard table and figure is saved.
WALKER_FIGURE_NAMES = {
    "curves": "figure-3",
    "final-positions": "figure-4",
    "trajectories": "figure-5",
    "traces": "figure-6",
}
CATCHER_FIGURE_NAMES = {"curves": "catcher-curves", "final-positions": "figure-7", "traces": "figure-8"}

# In the second half of a trial, a rhythmic leg angle has at least this range and crosses its midpoint this often.
MIN_SWING = 0.1  # rad
MIN_CROSSING_COUNT = 4


def reproduce_paper(runner: ExperimentRunner) -> Findings:
    """Evolve walkers and catchers at both mutation rates. The figures are of the rate that the paper states."""
    findings = Findings()
    error_rows = []
    for task_name, env_id in ENV_IDS.items():
        for mutation_rate in (STATED_MUTATION_RATE, IMPLIED_MUTATION_RATE):
            experiment_name = f"{task_name}-mutation-{mutation_rate}"
            run = runner.run_experiment(experiment_name, env_id, algorithm_args={"mutation_rate": mutation_rate})
            error_rows += [{"task": task_name, "mutation": mutation_rate} | row for row in _compare_errors(run, env_id)]
            if mutation_rate == STATED_MUTATION_RATE:
                findings |= _report_walkers(run) if task_name == "walker" else _report_catchers(run)
    errors = create_table_from_rows(error_rows)
    title = "Each run's last best individual, ranked by its error on the six trials, beside the paper's of that rank:"
    return Findings({"errors": errors}, summary=[title, "", errors, ""]) | findings


def _rank_seeds(run: Run) -> list[Run]:
    return sorted(run.members, key=lambda member: member.summary["train_error"])


def _compare_errors(run: Run, env_id: str) -> list[dict[str, Any]]:
    """Return a row for each seed of `run`, best first, with the paper's errors of the same rank if it has any."""
    published = get_published_results(env_id)
    members = _rank_seeds(run)
    entries = zip_longest(members, published.training_errors[: len(members)], published.test_errors[: len(members)])
    return [
        {
            "rank": rank,
            "seed": member.settings.seed,
            "six trials": member.summary["train_error"],
            "paper's six": published_training_error,
            "2,000 trials": member.summary["test_error"],
            "paper's 2,000": published_test_error,
        }
        for rank, (member, published_training_error, published_test_error) in enumerate(entries, start=1)
    ]


def _report_walkers(run: Run) -> Findings:
    rhythms = _tabulate_rhythms(run)
    reflex_count = (rhythms["M and angle sensors"] & ~rhythms["M alone"]).sum()
    sentence = (
        "The leg swings with only M and the angle sensors, and not with M alone, "
        f"in {reflex_count} of {len(rhythms)} walkers."
    )
    figures = _report_best_seeds(run, seed_count=3, figure_names=WALKER_FIGURE_NAMES)
    return figures | Findings({"rhythm": rhythms}, summary=[sentence, ""])


def _report_catchers(run: Run) -> Findings:
    best_agent = load(_rank_seeds(run)[0])
    evaluator = Evaluator.of(best_agent, run.settings.threads)
    figures = _report_best_seeds(run, seed_count=2, figure_names=CATCHER_FIGURE_NAMES)
    return figures | report_memory(_get_figure_spec(evaluator, Memory), evaluator, best_agent.genome)


def _report_best_seeds(run: Run, seed_count: int, figure_names: dict[str, str]) -> Findings:
    """Return the standard tables and figures that `figure_names` lists, under their new names.

    The final positions are of the best `seed_count` seeds. The trajectories and traces are of the best seed.
    """
    best_members = _rank_seeds(run)[:seed_count]
    genomes = {f"seed {member.settings.seed}": load(member).genome for member in best_members}
    best_agent = load(best_members[0])
    evaluator = Evaluator.of(best_agent, run.settings.threads)
    result = evaluator(best_agent.genome, PLOTTED_TRIALS, record=True)

    findings = report_learning_curves(run)
    findings |= report_final_positions(_get_figure_spec(evaluator, FinalPositions), evaluator, genomes)
    findings |= report_trajectories(evaluator.task, result)
    findings |= report_traces(evaluator.task, best_agent.controller, result.get_recording().episode(0, 0))
    return Findings(
        tables={new_name: findings.tables[name] for name, new_name in figure_names.items()},
        figures={new_name: findings.figures[name] for name, new_name in figure_names.items()},
    )


def _get_figure_spec[Spec](evaluator: Evaluator, spec_class: type[Spec]) -> Spec:
    assert evaluator.task
    return next(spec for spec in evaluator.task.figures() if isinstance(spec, spec_class))


def _tabulate_rhythms(run: Run) -> pd.DataFrame:
    """Return whether each walker has a rhythm: intact, with only M and the angle sensors, and with M alone."""
    rows = []
    for member in run.members:
        agent = load(member)
        other_neurons = [name for name in agent.controller.neurons if name not in ("M_L", "M_R")]
        rows.append(
            {
                "seed": member.settings.seed,
                "intact": has_rhythm(agent, []),
                "M and angle sensors": has_rhythm(agent, other_neurons),
                "M alone": has_rhythm(agent, [*other_neurons, "angle"]),
            }
        )
    return pd.DataFrame(rows)


def has_rhythm(agent: Agent, lesions: Sequence[str]) -> bool:
    """Return whether the leg swings rhythmically in most of the paper's trials, with `lesions` silenced."""
    recording = score(agent, trials="paper", lesions=lesions, record=True).get_recording()
    angles = recording.state.leg.angle[0]  # (trials, steps)
    late_angles = angles[:, angles.shape[1] // 2 :]
    midpoints = (late_angles.max(axis=1, keepdims=True) + late_angles.min(axis=1, keepdims=True)) / 2
    crossing_counts = np.diff(late_angles > midpoints).sum(axis=1)
    is_rhythmic = (np.ptp(late_angles, axis=1) >= MIN_SWING) & (crossing_counts >= MIN_CROSSING_COUNT)
    return bool(is_rhythmic.mean() > 0.5)
