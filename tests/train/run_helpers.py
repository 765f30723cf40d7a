"""The settings and helpers that the tests of training share."""

import csv
import io
import subprocess
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path

import gymnasium
import numpy as np
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import mincog
from mincog.envs.tasks.legged_walker import LeggedWalker
from mincog.train.cli import main

LEGGED_WALKER = "LeggedWalker-v0"
VISUAL_WALKER = "VisualWalker-v0"
STORED_DIRECTORY = Path(__file__).parent / "stored"

TINY_RUN = {"population": 8, "validation_trials": 8, "validate_every": 1, "searches": 1, "quiet": True}
SMALL_RUN = TINY_RUN | {"population": 16, "trials": 4, "validation_trials": 16, "validate_every": 3}
SMALL_FLAGS = [
    *("--population", 16, "--trials", 4, "--validation-trials", 16, "--validate-every", 3),
    *("--searches", 1, "--quiet"),
]
TRAIN_VISUAL_WALKER = ["train", "--env", VISUAL_WALKER, "--algorithm", "cma-es", *SMALL_FLAGS]

TIMING_COLUMNS = {"seconds", "steps_per_second"}
POLL_INTERVAL = 0.005  # s

CLI_PROCESS_SOURCE = """
import signal
from mincog.train import cli
from mincog.train.loop import session
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores SIGINT
session.CHECKPOINT_INTERVAL = 0
raise SystemExit(cli.main())
"""


def assert_runs_equal(actual_directory, expected_directory):
    """Assert that two runs of one seed have the same champion, history and summary, apart from their timings."""
    actual = mincog.Run(actual_directory)
    expected = mincog.Run(expected_directory)
    genomes = [mincog.load(run, controller=run.settings.controller).genome for run in (actual, expected)]
    np.testing.assert_array_equal(*genomes)
    actual_history = actual.history
    expected_history = expected.history
    assert actual_history.keys() == expected_history.keys()
    for column in actual_history.keys() - TIMING_COLUMNS:
        np.testing.assert_array_equal(actual_history[column], expected_history[column], column)
    np.testing.assert_equal(actual.summary | {"seconds": 0}, expected.summary | {"seconds": 0})


def load_events(run_directory):
    """Return all the TensorBoard events of a run, without TensorBoard's subsampling."""
    size_limits = dict.fromkeys(("scalars", "histograms", "images", "tensors"), 0)
    return EventAccumulator(str(Path(run_directory)), size_limits).Reload()


def read_csv_rows(path):
    return list(csv.DictReader(Path(path).read_text("utf-8").splitlines()))


def register_edited_walker(**overrides):
    """Register a subclass of `LeggedWalker` with `overrides`, in place of any earlier one, and return its id."""
    env_id = "Edited-v0"
    gymnasium.registry.pop(env_id, None)
    mincog.register(env_id, type("Edited", (LeggedWalker,), overrides))
    return env_id


def run_cli(*arguments):
    """Run a command that must succeed, and return its stdout. Unlike `cli`, a module-scoped fixture can use it."""
    with redirect_stdout(io.StringIO()) as stdout:
        assert main([str(argument) for argument in arguments]) == 0
    return stdout.getvalue()


def run_python(*arguments, **options):
    """Run a new interpreter, which must succeed, and return the completed process."""
    process = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, errors="replace", **options)
    assert process.returncode == 0, process.stderr
    return process


def start_cli_process(*arguments, **options):
    """Start a command in a new process, which handles SIGINT and has no minimum interval between checkpoints."""
    command = [sys.executable, "-c", CLI_PROCESS_SOURCE, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def wait_until(predicate, process):
    """Poll `predicate` until it is true. Fail if `process` exits first."""
    while not predicate():
        assert process.poll() is None, process.communicate()
        time.sleep(POLL_INTERVAL)
