"""Starting and resuming a run of one seed."""

import shutil
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import mincog
from mincog import InputError, Run
from mincog.train.search.registry import ALGORITHMS

from ..run_helpers import (
    LEGGED_WALKER,
    SMALL_RUN,
    TINY_RUN,
    TRAIN_VISUAL_WALKER,
    VISUAL_WALKER,
    assert_runs_equal,
    load_events,
    register_edited_walker,
    run_cli,
    start_cli_process,
    wait_until,
)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_extended_run_matches_uninterrupted_run_with_other_thread_count(tmp_cwd, algorithm):
    settings = SMALL_RUN | {"algorithm": algorithm, "patience": 3, "progress": 0.9}
    uninterrupted_run = mincog.evolve(VISUAL_WALKER, generations=14, threads=1, **settings)
    extended_run = mincog.evolve(VISUAL_WALKER, generations=4, threads=3, **settings)
    for generation_count in (6, 14):
        mincog.resume(extended_run, quiet=True, generations=generation_count)
    assert_runs_equal(extended_run, uninterrupted_run)
    assert uninterrupted_run.summary["restarts"] == 2


def get_modification_time(path):
    return path.stat().st_mtime_ns if path.exists() else None


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send these signals to another process")
def test_resume_after_sigkill_and_sigint_matches_uninterrupted_run(cli):
    run = Run("interrupted")

    def run_until_signal(arguments, signal_number):
        """Send the signal once the command has written a checkpoint. Return its exit code, stdout and stderr."""
        previous_time = get_modification_time(run.checkpoint_file)
        process = start_cli_process(*arguments)
        wait_until(lambda: get_modification_time(run.checkpoint_file) != previous_time, process)
        cli("train", "--resume", run.folder, fails="another process")
        time.sleep(0.1)
        process.send_signal(signal_number)
        stdout, stderr = process.communicate()
        return process.returncode, stdout, stderr

    race_flags = ["--searches", 3, "--halve-every", 30, "--threads", 2]
    command = [*TRAIN_VISUAL_WALKER, *race_flags, "--generations", 240, "--no-early-stop"]
    cli(*command, "--out", "uninterrupted")
    run_until_signal([*command, "--out", run.folder], signal.SIGKILL)
    exit_code, stdout, stderr = run_until_signal(["train", "--resume", run.folder], signal.SIGINT)
    assert exit_code == 130
    assert "Traceback" not in stderr
    assert "--resume interrupted" in stdout
    assert not run.is_finished
    cli("train", "--resume", run.folder)
    assert_runs_equal(run, "uninterrupted")
    assert [event.step for event in load_events(run).Scalars("error/best")] == list(range(1, 241))


@pytest.fixture(scope="module")
def template_run(tmp_path_factory):
    run_directory = tmp_path_factory.mktemp("template")
    run_cli(*TRAIN_VISUAL_WALKER, "--generations", 3, "--out", run_directory)
    return run_directory


@pytest.fixture
def finished_run(template_run, tmp_cwd):
    """A run of three generations, in the directory "run"."""
    return Run(shutil.copytree(template_run, "run"))


# Both limits exceed the sizes of run.json and champion.npz, so that the resume starts.
@pytest.mark.parametrize("max_file_bytes", [2500, 100_000])
def test_resume_after_write_failure_matches_uninterrupted_run(cli, finished_run, max_file_bytes):
    resource = pytest.importorskip("resource", reason="Windows cannot limit the size of a file")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_bytes, max_file_bytes))

    process = start_cli_process("train", "--resume", "run", "--generations", 9, "--quiet", preexec_fn=limit_file_size)
    _, stderr = process.communicate()
    assert (process.returncode, len(stderr.splitlines())) == (2, 1), stderr
    cli("train", "--resume", "run")
    cli(*TRAIN_VISUAL_WALKER, "--generations", 9, "--out", "uninterrupted")
    assert_runs_equal(finished_run, "uninterrupted")


def test_extended_run_keeps_its_previous_final_champion(tmp_cwd):
    run = mincog.evolve(LEGGED_WALKER, generations=15, seed=4, quiet=True)
    previous_genome = mincog.load(run).genome
    np.testing.assert_array_equal(mincog.load(run, generation=15).genome, previous_genome)
    mincog.resume(run, quiet=True, generations=40)
    np.testing.assert_array_equal(mincog.load(run, generation=15).genome, previous_genome)
    assert not np.array_equal(mincog.load(run).genome, previous_genome)


@pytest.mark.parametrize("algorithm", ["snes", "ga", "cosyne"])
def test_run_stops_in_the_generation_that_reaches_max_env_steps(tmp_cwd, algorithm):
    step_counts = mincog.evolve(VISUAL_WALKER, algorithm=algorithm, max_env_steps=3e6, **SMALL_RUN).history["env_steps"]
    assert step_counts[-2] < 3e6 <= step_counts[-1]


def test_resume_rejects_fewer_generations_than_have_run(cli, finished_run):
    cli("train", "--resume", "run", "--generations", 1, fails="3 generations already")


def test_resume_rejects_removing_the_only_limit(tmp_cwd):
    run = mincog.evolve(LEGGED_WALKER, generations=2, **TINY_RUN)
    with pytest.raises(InputError, match="needs a limit"):
        mincog.resume(run, quiet=True, generations=None)
    assert run.summary["generations"] == run.settings.generations == 2


def read_files(directory):
    return {path: path.read_bytes() for path in Path(directory).iterdir()}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([*TRAIN_VISUAL_WALKER, "--out", "run"], "--resume"),
        (["train", "--resume", "run", "--seed", 1], "cannot change seed"),
        (["train", "--resume", "run", "--generations", 5], "cut short"),
    ],
    ids=["new run", "changed seed", "extension"],
)
def test_rejected_command_changes_no_file_of_a_run_with_truncated_checkpoint(cli, finished_run, arguments, message):
    checkpoint_file = finished_run.checkpoint_file
    checkpoint_file.write_bytes(checkpoint_file.read_bytes()[:1000])
    expected_files = read_files(finished_run)
    cli(*arguments, fails=message)
    assert read_files(finished_run) == expected_files


@pytest.mark.parametrize("seed_count", [1, 2])
def test_failed_start_leaves_the_output_directory_usable(cli, seed_count):
    command = ["train", "--out", "run", "--generations", 2, "--runs", seed_count, "--quiet"]
    for algorithm, name, value in [("ga", "tournament_size", 0), ("cosyne", "mutation_stdev", "x")]:
        algorithm_flags = ["--algorithm", algorithm, "--algorithm-arg", f"{name}={value}"]
        cli(*command, "--env", LEGGED_WALKER, *algorithm_flags, fails=name)
    untraceable_env_id = register_edited_walker(move=lambda self, state, *_: int(state.x))
    cli(*command, "--env", untraceable_env_id, fails="np.trunc")
    cli(*command, "--env", LEGGED_WALKER)
    assert Run("run").is_finished
