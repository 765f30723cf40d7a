"""Time default runs from the start of the command to its exit: `python benchmarks/wall_times.py [ID ...]`.

The runs use two cores, a warm kernel cache, and seeds on which the presets were not tuned. Where a preset trains on a
harder task, a run's error is the worse of its two test errors.
"""

import subprocess
import sys
import tempfile
import time

import numpy as np
from table_output import print_header, print_row
from timing import pin_process

import mincog

FIRST_SEED = 3000
RUN_COUNTS = {"VisualWalker-v0": 20, "BlindCatcher-v0": 10, "ChemoQuadruped-v0": 10}


def time_run(env_id, *flags):
    """Return the seconds that `python -m train.run` takes, the run's error, and its goal."""
    with tempfile.TemporaryDirectory() as directory:
        command = [sys.executable, "-m", "mincog.train.run", "--env", env_id, "--out", directory, *map(str, flags)]
        start_time = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        seconds = time.perf_counter() - start_time
        run = mincog.Run(directory)
        error = max(run.summary["test_error"], run.summary.get("test_error_as_trained", 0))
        return seconds, error, run.settings.success


def benchmark_task(env_id):
    time_run(env_id, "--generations", 1)  # fills the kernel cache
    seeds = range(FIRST_SEED, FIRST_SEED + RUN_COUNTS[env_id])
    seconds, errors, goals = np.array([time_run(env_id, "--seed", seed) for seed in seeds]).T
    statistics = [np.median(errors), errors.max(), np.median(seconds), seconds.mean(), seconds.max()]
    print_row(env_id, goals[0], f"{sum(errors <= goals)} of {len(seeds)}", *(f"{value:.3g}" for value in statistics))


def main():
    pin_process(2)
    print_header("Task", "Goal", "Runs that reach it", "Median error", "Worst", "Median time, s", "Mean", "Longest")
    for env_id in sys.argv[1:] or RUN_COUNTS:
        benchmark_task(env_id)


if __name__ == "__main__":
    main()
