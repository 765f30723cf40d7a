"""Test whether evolving the antennae and the legs improves chemotaxis: `python benchmarks/evolved_bodies.py`.

It compares the test errors of ten seeds with the paper's body and ten with five of its dimensions as genes.
"""

import numpy as np
from resuming import evolve_or_resume

from mincog.train.analysis.rank_test import run_rank_test

# Each range is centred near the value in the paper's body.
GENE_RANGES = {
    "antenna_angle": (0.1, 1.5),
    "antenna_length": (0.5, 2.5),
    "leg_angle": (0.1, 1.5),
    "thigh_length": (0.2, 0.8),
    "shin_length": (0.2, 0.8),
}
SETTINGS = {
    "env_args": {"sources": "anywhere"},
    "controller": "bongard-rnn",
    "objective": None,
    "algorithm": "cma-es",
    "searches": 1,
    "population": 16,
    "step_size": 0.5,
    "trials": 8,
    "generations": 600,
    "early_stop": False,
    "restarts": False,
    "validation_trials": 192,
    "probe_fraction": 0,
    "validate_every": 20,
    "seed": 1000,
    "runs": 10,
}


def run_condition(label, gene_ranges):
    """Evolve every seed with the env arguments in `gene_ranges` as genes, print a summary, and return test errors."""
    runs = evolve_or_resume(f"runs/bodies/{label}", "ChemoQuadruped-v0", evolve=gene_ranges, **SETTINGS)
    summaries = [run.summary for run in runs]
    test_errors = [summary["test_error"] for summary in summaries]
    batched_error = np.median([summary["batched_test_error"] for summary in summaries])
    seconds = np.median([summary["seconds"] for summary in summaries])
    print(
        f"{label}: median {np.median(test_errors):.2f} m ({batched_error:.2f} batched), {seconds:.0f} s:",
        np.round(test_errors, 2),
    )
    for gene in gene_ranges:
        values = [summary["evolved"][gene] for summary in summaries]
        print(f"  {gene}: median {np.median(values):.2f}, from {min(values):.2f} to {max(values):.2f}", flush=True)
    return test_errors


def main():
    fixed_errors = run_condition("fixed", {})
    evolved_errors = run_condition("evolved", GENE_RANGES)
    test = run_rank_test(evolved_errors, fixed_errors)
    print(f"The evolved body wins {test.win_probability:.0%} of pairs; Mann-Whitney p = {test.p_value:.2g}")


if __name__ == "__main__":
    main()
