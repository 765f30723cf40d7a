"""Bongard (2002): the ten runs, figures 4 to 10, and the claims of its discussion."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..analysis.lesion_effects import INTACT, LesionResults
from ..analysis.lesions import LesionExperiment, get_default_lesion_sets, get_earlier_generations
from ..analysis.tables import create_table_from_rows
from ..analysis.trajectories import tabulate_trajectories
from ..evaluation import engines
from ..evaluation.evaluator import Evaluator
from ..plotting.lesion_vectors import plot_lesion_vectors
from ..plotting.trajectories import plot_trajectories
from ..reporting.behaviour import report_learning_curves
from ..reporting.findings import Findings
from ..storage.loading import load
from ..storage.run_directory import Run
from .bongard_claims import CHEMOSENSORS, SMELL_HELD_AT_MINIMUM, evaluate_claims
from .experiments import ExperimentRunner

ENV_ID = "ChemoQuadruped-v0"
SMELL_LESIONS = (*CHEMOSENSORS, "smell")
MODALITY_LESIONS = ("touch", "angle", "smell")

type Lineage = dict[int, LesionResults]
"""The lesion results of one seed's champions, by generation."""


def reproduce_paper(runner: ExperimentRunner, physics: str) -> Findings:
    """Evolve the quadrupeds on the engine `physics`, and lesion each seed's champions of several generations."""
    run = runner.run_experiment("quadruped", ENV_ID, env_args={"physics": physics})
    settings = run.settings
    evaluator = Evaluator(settings.env, threads=settings.threads, **settings.env_args)
    members_by_seed = {member.settings.seed: member for member in run.members}
    last_generation = len(run.members[0].history["generation"])
    generations = [*get_earlier_generations(last_generation), last_generation]

    experiment = LesionExperiment(evaluator, "paper")
    lineages = {seed: _lesion_lineage(experiment, member, generations) for seed, member in members_by_seed.items()}
    final_results = {seed: lineage[last_generation] for seed, lineage in lineages.items()}
    errors = _tabulate_errors(evaluator, run, final_results)
    claims = pd.DataFrame(
        {"seed": seed} | evaluate_claims(lineage[generations[0]], final_results[seed], evaluator.controller.neurons)
        for seed, lineage in lineages.items()
    )

    # The paper shows a typical run, and two more successful ones.
    ranked_seeds = sorted(final_results, key=lambda seed: final_results[seed][INTACT].error)
    median_seed = ranked_seeds[(len(ranked_seeds) - 1) // 2]
    best_results = {seed: final_results[seed] for seed in ranked_seeds[:2]}

    engine_title = engines.find_engine(settings.env, settings.env_args["physics"]).title
    title = (
        f"Each run's last best individual, evolved and scored on {engine_title}; "
        f"figures 4-8 show seed {median_seed}, the median."
    )
    claims_title = "The paper's claims (it reports chemotaxis in 10 of 10 runs):"
    findings = Findings(
        tables={"errors": errors, "claims": claims},
        summary=[title, "", errors, "", claims_title, "", _count_supporting_runs(claims)],
    )
    findings |= _report_median_seed(evaluator, members_by_seed[median_seed])
    findings |= report_learning_curves(run)
    return findings | _report_lesion_vectors(evaluator, lineages[median_seed], best_results)


def _lesion_lineage(experiment: LesionExperiment, member: Run, generations: Sequence[int]) -> Lineage:
    lesion_sets = get_default_lesion_sets(experiment.evaluator.controller)
    lineage = {}
    for generation in generations:
        genome = load(member, generation).genome
        results = experiment.run(genome, lesion_sets)
        results[SMELL_HELD_AT_MINIMUM] = experiment.run(genome, [["smell"]], held=-1)["smell"]
        lineage[generation] = results
    return lineage


def _tabulate_errors(evaluator: Evaluator, run: Run, final_results: dict[int, LesionResults]) -> pd.DataFrame:
    """Return each seed's errors, including that on PyBullet if it is installed and the run used another engine."""
    settings = run.settings
    reference_args = engines.get_reference_args(settings.env, settings.env_args)
    reference_evaluator = None
    if reference_args:
        reference_evaluator = Evaluator(settings.env, threads=settings.threads, **reference_args)
    rows = []
    for member in run.members:
        seed = member.settings.seed
        genome = load(member).genome
        row = {"seed": seed, "summed error": final_results[seed][INTACT].error}
        if reference_evaluator:
            row["on PyBullet"] = reference_evaluator(genome, "paper").error[0]
        test_engine = engines.find_engine(settings.env, member.summary["engine"])
        row[f"test error on {test_engine.title}"] = member.summary["test_error"]
        row["airborne share"] = evaluator(genome, "paper").outcomes["airborne_share"].mean()
        rows.append(row)
    return create_table_from_rows(rows)


def _count_supporting_runs(claims: pd.DataFrame) -> pd.DataFrame:
    counts = claims.drop(columns="seed").sum()
    return pd.DataFrame({"claim": counts.index, "runs": [f"{count} of {len(claims)}" for count in counts]})


def _report_median_seed(evaluator: Evaluator, member: Run) -> Findings:
    """Return figure 4, its learning curves, and figure 5, its champion's trajectories with and without smell."""
    curves = report_learning_curves(member)
    genome = load(member).genome
    labels = [INTACT, "without smell"]
    result = evaluator([genome, genome], "paper", interventions=[[], ["smell"]], record=True)
    return Findings(
        tables={"figure-4": curves.tables["curves"], "figure-5": tabulate_trajectories(result, labels)},
        figures={"figure-4": curves.figures["curves"], "figure-5": plot_trajectories(evaluator.task, result, labels)},
    )


def _report_lesion_vectors(evaluator: Evaluator, lineage: Lineage, best_results: dict[int, LesionResults]) -> Findings:
    """Return figures 6 to 8 for `lineage`, and figures 9 and 10 for `best_results`, which are keyed by seed."""
    source_positions = evaluator.adapter.resolve_trials("paper", seed=0, symmetric=False)["source"]
    lineage_agents = {f"generation {generation}": results for generation, results in lineage.items()}
    best_agents = {f"seed {seed}": results for seed, results in best_results.items()}
    findings = Findings()
    for name, results_by_agent, lesion_names in [
        ("figure-6", lineage_agents, SMELL_LESIONS),
        ("figure-7", lineage_agents, MODALITY_LESIONS),
        ("figure-8", lineage_agents, evaluator.controller.neurons),
        ("figure-9", best_agents, SMELL_LESIONS),
        ("figure-10", best_agents, MODALITY_LESIONS),
    ]:
        table = _tabulate_final_positions(results_by_agent, [INTACT, *lesion_names], source_positions)
        findings.figures[name] = plot_lesion_vectors(table, source_positions)
        findings.tables[name] = table.drop(columns="trial")  # source_y identifies the trial
    return findings


def _tabulate_final_positions(
    results_by_agent: dict[str, LesionResults], lesion_names: Sequence[str], source_positions: np.ndarray
) -> pd.DataFrame:
    rows = []
    for label, results in results_by_agent.items():
        for trial_index, (_, source_y) in enumerate(source_positions):
            for name in lesion_names:
                x, y = results[name].final_positions[trial_index]
                rows.append(
                    {"agent": label, "trial": trial_index, "lesion": name, "source_y": source_y, "x": x, "y": y}
                )
    return pd.DataFrame(rows)
