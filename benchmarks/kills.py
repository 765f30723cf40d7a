"""Check that a run that is killed 50 times at random moments equals an uninterrupted run.

`python benchmarks/kills.py` compares the history of mean errors and the champion's genome, bit for bit.
"""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import mincog

ENV_ID = "VisualWalker-v0"
SETTINGS = {"quiet": True, "population": 16, "trials": 4, "validation_trials": 32, "early_stop": False}
KILL_COUNT = 50
EARLY_KILL_PROBABILITY = 0.3  # of a kill that may come during start-up
MAX_EARLY_KILL_DELAY = 4  # s
CHECKPOINT_TIMEOUT = 60  # s
MAX_KILL_DELAY = 0.3  # s after the first new checkpoint
POLL_INTERVAL = 0.01  # s

# With a checkpoint after every generation, most kills interrupt a write.
RESUME_SCRIPT = """
import sys

import mincog
from mincog.train.loop import session

session.CHECKPOINT_INTERVAL = 0
session.MAX_CHECKPOINT_FRACTION = 1e9
mincog.resume(sys.argv[1], quiet=True, generations=10**6)
"""


def resume_and_kill(run):
    """Resume `run` in a subprocess, and kill that during its start-up or shortly after its first checkpoint."""
    previous_write_time = run.checkpoint_file.stat().st_mtime_ns
    process = subprocess.Popen([sys.executable, "-c", RESUME_SCRIPT, run.folder])
    is_early_kill = random.random() < EARLY_KILL_PROBABILITY
    deadline = time.monotonic() + (random.uniform(0, MAX_EARLY_KILL_DELAY) if is_early_kill else CHECKPOINT_TIMEOUT)
    while run.checkpoint_file.stat().st_mtime_ns == previous_write_time and time.monotonic() < deadline:
        assert process.poll() is None, f"the resumed run exited with code {process.returncode}"
        time.sleep(POLL_INTERVAL)
    time.sleep(random.uniform(0, MAX_KILL_DELAY))
    process.kill()
    process.wait()


def main():
    with tempfile.TemporaryDirectory() as directory:
        killed_run = mincog.evolve(ENV_ID, Path(directory, "killed"), generations=1, **SETTINGS)
        for _ in range(KILL_COUNT):
            resume_and_kill(killed_run)
        generation_count = len(killed_run.history["generation"]) + 10
        mincog.resume(killed_run.folder, quiet=True, generations=generation_count)
        reference_run = mincog.evolve(ENV_ID, Path(directory, "reference"), generations=generation_count, **SETTINGS)
        np.testing.assert_array_equal(killed_run.history["mean_error"], reference_run.history["mean_error"])
        np.testing.assert_array_equal(mincog.load(killed_run).genome, mincog.load(reference_run).genome)
    print(f"After {KILL_COUNT} kills, {generation_count} generations and the champion equal an uninterrupted run's.")


if __name__ == "__main__":
    main()
