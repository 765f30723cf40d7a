"""Measure how well evolved gaits transfer to PyBullet: `python benchmarks/transfer.py [BODY ...]`.

For each body, five seeds of Locomotion-v0's default run evolve on the batched engine. The table has the medians of
their champions' distances on both engines, and of the fraction of its batched distance that each retains on PyBullet.
"""

import sys

import numpy as np
import pandas as pd
from bodies import ENV_ID, select_bodies
from resuming import evolve_or_resume
from table_output import print_header, print_row


def get_champion_outcome(run, name):
    """Return the outcome `name` of `run`'s final champion."""
    values = run.history[f"champion_{name}"]
    return values[np.isfinite(values)][-1]


def summarize_run(run):
    batched_distance = -run.summary["batched_test_error"]
    pybullet_distance = -run.summary["test_error"]
    return {
        "batched_distance": batched_distance,
        "pybullet_distance": pybullet_distance,
        "retained_fraction": pybullet_distance / batched_distance,
        "airborne_fraction": get_champion_outcome(run, "airborne_share"),
        "uprightness": get_champion_outcome(run, "uprightness"),
        "seconds": run.summary["seconds"],
    }


def main():
    print_header("Body", "Batched, m", "PyBullet, m", "Retained", "Minimum", "Airborne", "Uprightness", "Time, s")
    for label, body in select_bodies(sys.argv[1:]).items():
        runs = evolve_or_resume(f"runs/transfer/{label}", ENV_ID, seed=1000, runs=5, env_args={"body": body})
        table = pd.DataFrame(map(summarize_run, runs))
        medians = table.median()
        print_row(
            label,
            f"{medians.batched_distance:.1f}",
            f"{medians.pybullet_distance:.1f}",
            f"{medians.retained_fraction:.0%}",
            f"{table.retained_fraction.min():.0%}",
            f"{medians.airborne_fraction:.0%}",
            f"{medians.uprightness:.2f}",
            f"{medians.seconds:.0f}",
        )


if __name__ == "__main__":
    main()
