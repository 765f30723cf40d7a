"""Measure the speed of users' torch modules on the walker, on one core: `python benchmarks/networks.py [NAME ...]`.

The modules are those of tests/agents/modules.py. The fused path's rate is compared with the general path, with the
fastest JAX formulation, and with the built-in controller of the same equations, if there is one.
"""

import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from table_output import print_header, print_row
from timing import create_random_genomes, measure_seconds, pin_process

import mincog
from mincog.envs.lanes.targets import Target

WALKER = "VisualWalker-v0"
MODULES_DIRECTORY = Path(__file__).parents[1] / "tests" / "agents"
EQUIVALENT_BUILT_INS = {"MLP": ("mlp", {"hidden": 16}), "GRU": ("gru", {"hidden": 8})}  # name and arguments
GENOME_COUNT = 100
TRIAL_COUNT = 6
GENE_SCALE = 0.05  # with larger weights, rounding errors make the episodes diverge from the peer's
GENERAL_PATH_FALL_SPEED = 10  # shortens the general path's episodes by this factor


def measure_startup(module_class):
    """Return the seconds until the first result, with no kernel in memory, and the fused evaluator."""
    Target.load.cache_clear()
    start_time = time.perf_counter()
    evaluator = mincog.Evaluator(WALKER, module_class, threads=1, path="fused")
    evaluator(np.zeros(evaluator.genome_size), 1)
    return time.perf_counter() - start_time, evaluator


def create_genomes(evaluator):
    return GENE_SCALE * create_random_genomes(GENOME_COUNT, evaluator.genome_size)


def benchmark_module(module_class):
    """Print the table row of `module_class`."""
    import jax_networks
    from jax_peer import check_errors

    name = module_class.__name__
    cold_start_seconds, _ = measure_startup(module_class)
    warm_start_seconds, fused_evaluator = measure_startup(module_class)
    genomes = create_genomes(fused_evaluator)
    result = fused_evaluator(genomes, TRIAL_COUNT)

    jax_rollouts = []
    for layout in jax_networks.LAYOUTS:
        rollout = jax_networks.create_rollout(fused_evaluator.controller, genomes, result.trials, name, layout)
        check_errors(rollout(), result.error)
        jax_rollouts.append(rollout)
    functions = [partial(fused_evaluator, genomes, TRIAL_COUNT), *jax_rollouts]
    if name in EQUIVALENT_BUILT_INS:
        built_in_evaluator = mincog.Evaluator(WALKER, *EQUIVALENT_BUILT_INS[name], threads=1)
        functions.append(partial(built_in_evaluator, create_genomes(built_in_evaluator), TRIAL_COUNT))
    fused_seconds, *peer_seconds = measure_seconds(*functions, repeats=3)
    jax_seconds = min(peer_seconds[: len(jax_rollouts)])

    general_evaluator = mincog.Evaluator(
        WALKER, module_class, threads=1, path="general", fall_speed=GENERAL_PATH_FALL_SPEED
    )
    (shortened_seconds,) = measure_seconds(partial(general_evaluator, genomes, TRIAL_COUNT), repeats=1)
    general_seconds = GENERAL_PATH_FALL_SPEED * shortened_seconds

    print_row(
        name,
        fused_evaluator.genome_size,
        f"{result.steps / fused_seconds / 1e6:.3g}",
        f"{general_seconds / fused_seconds:.3g}",
        f"{jax_seconds / fused_seconds:.3g}",
        f"{peer_seconds[-1] / fused_seconds:.3g}" if name in EQUIVALENT_BUILT_INS else "",
        f"{cold_start_seconds:.1f}",
        f"{warm_start_seconds:.1f}",
    )


def main():
    pin_process(1)  # before JAX and torch are imported, so that their threads are pinned too
    sys.path.append(str(MODULES_DIRECTORY))
    import jax_networks
    import modules

    print_header("module", "parameters", "M steps/s", "x general", "x JAX", "x built-in", "first start, s", "second")
    with tempfile.TemporaryDirectory() as cache_directory:
        os.environ["MINCOG_CACHE_DIR"] = cache_directory  # empty, so that the first start includes compilation
        for name in sys.argv[1:] or jax_networks.NETWORKS:
            benchmark_module(getattr(modules, name))


if __name__ == "__main__":
    main()
