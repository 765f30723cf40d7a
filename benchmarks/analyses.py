"""Measure evaluations and analyses at their usual size and at ten times that: `python benchmarks/analyses.py`.

Durations are in seconds on two cores. Each workload has run once before, so imports and compilation are excluded.
A workload is a function of `scale`, the multiple of its usual size.
"""

import tempfile
from functools import partial
from timeit import timeit

import numpy as np
from table_output import print_header, print_row
from timing import create_random_genomes, measure_seconds, pin_process

import mincog

WALKER = "VisualWalker-v0"
CATCHER = "BlindCatcher-v0"
GENOME_COUNT = 100  # at the usual size
TRIAL_COUNT = 16


def create_population_workload(env_id, **env_args):
    """Return a workload that evaluates random genomes."""
    evaluator = mincog.Evaluator(env_id, **env_args)

    def evaluate(scale):
        evaluator(create_random_genomes(GENOME_COUNT * scale, evaluator.genome_size), TRIAL_COUNT)

    return evaluate


def create_intervention_workload(agent, create_interventions):
    """Return a workload that evaluates copies of `agent`, each under `create_interventions(index)`."""
    evaluator = mincog.Evaluator.of(agent)

    def evaluate(scale):
        copy_count = GENOME_COUNT * scale
        interventions = [create_interventions(index) for index in range(copy_count)]
        evaluator([agent.genome] * copy_count, TRIAL_COUNT, interventions=interventions)

    return evaluate


def run_sweep(scale):
    mincog.sweep("DiagonalCatcher-v0", {"offset": np.linspace(-50, 50, 41 * scale), "drift": np.linspace(-1, 1, 41)})


def run_information_analysis(agent, scale):
    mincog.information(agent, trials=10_000 * scale)


def run_bifurcation_analysis(agent, scale):
    mincog.Subcircuit(agent, ["M"]).bifurcations("A_L", np.linspace(0, 1, 41 * scale))


def run_study(scale):
    with tempfile.TemporaryDirectory() as study_directory:
        vary = {"neurons": [3, 5]}
        study = mincog.study("LeggedWalker-v0", vary, study_directory, quiet=True, runs=2 * scale, generations=50)
        mincog.compare(study)


def create_workloads():
    """Return the workloads, by their labels in the table."""
    catcher = mincog.load(CATCHER)
    return {
        "100 walkers x 16 trials": create_population_workload(WALKER),
        "with a range of `ray_range`": create_population_workload(WALKER, ray_range=(400, 500)),
        "with a range of `fall_speed`, which ends them at different times": create_population_workload(
            WALKER, fall_speed=(1, 2)
        ),
        "100 pairs of agents x 16": create_population_workload("PerceptualCrossing-v0"),
        "100 hexapods x 16": create_population_workload("Locomotion-v0", physics="batched", body="hexapod"),
        "100 catchers x 16, intact": create_intervention_workload(catcher, lambda index: []),
        "each frozen at another time": create_intervention_workload(
            catcher, lambda index: [mincog.freeze("M", index, index + 100)]
        ),
        "each with a play-back at another time": create_intervention_workload(
            catcher, lambda index: [mincog.play_back("M", {"offset": -70}, index, index + 100)]
        ),
        "a map of 41 x 41 x 32 trials": run_sweep,
        "information in 10,000 trials": partial(run_information_analysis, catcher),
        "bifurcations at 41 values": partial(run_bifurcation_analysis, catcher),
        "a study of 4 runs of 50 generations": run_study,
    }


def main():
    workloads = create_workloads()
    pin_process(2)
    print_header("Work", "Usual size, s", "Ten times, s")
    for label, workload in workloads.items():
        (usual_seconds,) = measure_seconds(partial(workload, 1), repeats=1)
        tenfold_seconds = timeit(partial(workload, 10), setup="gc.enable()", number=1)  # timeit disables it
        print_row(label, f"{usual_seconds:.2g}", f"{tenfold_seconds:.2g}")


if __name__ == "__main__":
    main()
