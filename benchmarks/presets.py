"""Measure the success rate and cost of each default preset: `python benchmarks/presets.py [NAME ...]`.

The runs use one core, and seeds on which the presets were not tuned. Where a preset trains on a harder task, a run's
error is the worse of its two test errors.
"""

import sys
from pathlib import Path

import numpy as np
from resuming import evolve_or_resume
from table_output import print_header, print_row
from timing import pin_process

from mincog.envs import TASKS

DEFAULT_SETTINGS = {"seed": 5000, "runs": 10}
# By name: the env id, and the settings that override the defaults. Locomotion-v0 has no goal; see transfer.py.
CASES = {env_id: (env_id, {}) for env_id in TASKS if env_id != "Locomotion-v0"}
# These presets were changed after runs from earlier seeds, and so take later ones.
CASES |= {
    "VisualWalker-v0": ("VisualWalker-v0", {"seed": 6000, "runs": 20}),
    "ChemoQuadruped-v0": ("ChemoQuadruped-v0", {"seed": 6000}),
    "ObjectDiscrimination-v0": ("ObjectDiscrimination-v0", {"seed": 7000}),
    "DiagonalCatcher-v0": ("DiagonalCatcher-v0", {"seed": 7000}),
    "SelectiveAttention-v0": ("SelectiveAttention-v0", {"seed": 7000}),
    "PerceptualCrossing-v0": ("PerceptualCrossing-v0", {"seed": 7000}),
    "PlumeQuadruped-v0": ("PlumeQuadruped-v0", {"seed": 7000}),
    "precise-walker": ("VisualWalker-v0", {"seed": 6000, "target": 0.01, "success": 0.02}),
}


def benchmark_case(name):
    """Run or resume the seeds of `CASES[name]`, and print their table row."""
    env_id, overrides = CASES[name]
    runs = evolve_or_resume(Path("runs/presets", name), env_id, **DEFAULT_SETTINGS | overrides)
    summaries = [run.summary for run in runs]
    errors = np.array([max(summary["test_error"], summary.get("test_error_as_trained", 0)) for summary in summaries])
    step_counts = [summary["env_steps"] for summary in summaries]
    seconds = [summary["seconds"] for summary in summaries]
    goal = runs[0].settings.success
    statistics = [np.median(errors), errors.max(), np.median(step_counts), np.median(seconds), max(seconds)]
    print_row(name, goal, f"{sum(errors <= goal)} of {len(runs)}", *(f"{value:.3g}" for value in statistics))


def main():
    pin_process(1)
    print_header(
        "Task", "Goal", "Runs that reach it", "Median error", "Worst", "Median steps", "Median time, s", "Longest"
    )
    for name in sys.argv[1:] or CASES:
        benchmark_case(name)


if __name__ == "__main__":
    main()
