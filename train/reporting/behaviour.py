"""The findings about what an agent does, and about how its run improved."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...envs.core.episode import EpisodeDynamics
from ...envs.figures import FinalPositions, Footfalls, Plot
from ...envs.task import Task
from ..analysis.behaviour import compute_final_positions, get_foot_contacts, tabulate_foot_contacts
from ..analysis.ensembles import concatenate_seed_tables
from ..analysis.learning_curves import get_learning_curves
from ..analysis.trajectories import tabulate_trajectories
from ..evaluation.evaluator import Evaluator
from ..evaluation.results import ERROR, Metric, Recording, Result
from ..plotting.behaviour import plot_custom_figure, plot_final_positions, plot_foot_contacts
from ..plotting.learning_curves import plot_learning_curves
from ..plotting.trajectories import plot_trajectories
from ..storage.run_directory import Run
from .findings import Findings


def report_trajectories(
    task: Task[Any] | None, result: Result, labels: Sequence[str] = (), dynamics: EpisodeDynamics | None = None
) -> Findings:
    """Return the table and the figure "trajectories". The parameters are those of `plot_trajectories`."""
    table = tabulate_trajectories(result, labels)
    return Findings({"trajectories": table}, {"trajectories": plot_trajectories(task, result, labels, dynamics)})


def report_final_positions(spec: FinalPositions, evaluator: Evaluator, genomes: Mapping[str, np.ndarray]) -> Findings:
    """Return the table and the figure "final-positions", for `genomes` by label."""
    table = compute_final_positions(spec, evaluator, genomes)
    return Findings({"final-positions": table}, {"final-positions": plot_final_positions(table)})


def report_footfalls(spec: Footfalls, task: Task[Any], episode: Recording) -> Findings:
    """Return the table and the figure "footfalls"."""
    contacts = get_foot_contacts(spec, task, episode)
    return Findings({"footfalls": tabulate_foot_contacts(contacts)}, {"footfalls": plot_foot_contacts(contacts)})


def report_custom_figure(spec: Plot, result: Result) -> Findings:
    """Return the figure that `spec` draws, with its caption and any table, under `spec.name`."""
    figure, table = plot_custom_figure(spec, result)
    tables = {} if table is None else {spec.name: table}
    return Findings(tables, {spec.name: figure}, captions={spec.name: spec.caption})


def report_learning_curves(run: Run, metric: Metric = ERROR) -> Findings:
    """Return the table and the figure "curves"."""
    curves_by_seed = get_learning_curves(run, metric)
    table = concatenate_seed_tables(curves_by_seed)
    return Findings({"curves": table}, {"curves": plot_learning_curves(curves_by_seed, metric)})
