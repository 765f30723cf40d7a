"""Measure the overhead that Ray adds to one generation's evaluation.

Run it inside a local cluster: `python tests/train/local_cluster.py python benchmarks/cluster.py`.
"""

import os
from functools import partial

from timing import create_random_genomes, measure_seconds

import mincog
from mincog.train.evaluation.config import EvaluatorConfig
from mincog.train.execution.ray_cluster import RayExecutor

ENV_ID = "VisualWalker-v0"
POPULATION_SIZES = (2, 64, 640)
TRIAL_COUNT = 16


def main():
    executor = RayExecutor(os.environ["RAY_ADDRESS"])
    local_evaluator = mincog.Evaluator(ENV_ID, threads=2)
    cluster_evaluator = mincog.Evaluator.from_config(EvaluatorConfig(env_id=ENV_ID), executor)
    for population_size in POPULATION_SIZES:
        genomes = create_random_genomes(population_size, local_evaluator.genome_size)
        local_seconds, cluster_seconds = measure_seconds(
            partial(local_evaluator, genomes, TRIAL_COUNT), partial(cluster_evaluator, genomes, TRIAL_COUNT), repeats=21
        )
        print(
            f"{population_size} walkers x {TRIAL_COUNT} trials: {1000 * local_seconds:.1f} ms on two threads, "
            f"{1000 * cluster_seconds:.1f} ms on two Ray workers"
        )


if __name__ == "__main__":
    main()
