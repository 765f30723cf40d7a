"""`mincog train --runs`, and the commands that take its directory."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import mincog

from ..run_helpers import LEGGED_WALKER, TINY_RUN, TRAIN_VISUAL_WALKER, assert_runs_equal, read_csv_rows, run_cli

SUCCESS_ERROR = 3900


@pytest.fixture(scope="module")
def run_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("four_seeds")


@pytest.fixture(scope="module")
def stdout(run_directory):
    flags = ["--runs", 4, "--seed", 5, "--generations", 3, "--success", SUCCESS_ERROR]
    return run_cli(*TRAIN_VISUAL_WALKER, *flags, "--out", run_directory)


@pytest.fixture(scope="module")
def extended_run(run_directory, stdout):
    """The seeds 5 to 8, extended from three generations to six."""
    run_cli("train", "--resume", run_directory, "--generations", 6)
    return mincog.Run(run_directory)


def test_output_has_the_interquartile_mean(stdout):
    assert "Interquartile mean of 4 runs" in stdout


def test_extended_seed_matches_its_standalone_run(extended_run, cli):
    cli(*TRAIN_VISUAL_WALKER, "--seed", 7, "--generations", 6, "--out", "standalone")
    assert_runs_equal(extended_run.folder / "seed-7", "standalone")


def test_summary_has_the_statistics_of_the_seeds(extended_run):
    summary = extended_run.summary
    errors = np.sort(summary["test_errors"])
    assert summary["test_error"] == summary["interquartile_mean"] == pytest.approx(errors[1:3].mean())
    assert errors[0] <= summary["interval_low"] < summary["interval_high"] <= errors[-1]
    assert summary["success_rate"] == np.mean(errors <= SUCCESS_ERROR)


def test_load_selects_the_seed_with_the_best_validation_error(extended_run):
    best_error = min(member.summary["validation_error"] for member in extended_run.members)
    assert mincog.load(extended_run).origin["validation_error"] == best_error


@pytest.fixture(scope="module")
def template_run(tmp_path_factory):
    return mincog.evolve(LEGGED_WALKER, tmp_path_factory.mktemp("three_seeds"), runs=3, generations=3, **TINY_RUN)


@pytest.fixture
def run(template_run, tmp_cwd):
    """A run of three seeds and three generations, in the directory "run"."""
    return mincog.Run(shutil.copytree(template_run, "run"))


def describe_best_seed(run):
    best_seed = np.argmin([member.summary["validation_error"] for member in run.members])
    return f"seed {best_seed}, the best of 3"


def test_eval_scores_every_seed(run, cli):
    stdout = cli("eval", "run", "--out", "scores")
    errors = run.summary["test_errors"]
    for seed, error in enumerate(errors):
        assert f"seed {seed}: error {error:.6g}" in stdout
    assert f"Median of 3 seeds: error {np.median(errors):.6g}" in stdout
    assert {row["run_seed"] for row in read_csv_rows("scores/trials.csv")} == {"0", "1", "2"}


@pytest.mark.parametrize("command", ["lesion", "analyze"])
def test_analysis_names_the_selected_seed_once(run, cli, caplog, command):
    cli(command, "run")
    assert caplog.text.count(describe_best_seed(run)) == 1


def test_report_names_the_selected_seed_and_has_the_rounded_error_of_each(run, cli):
    cli("report", "run")
    page = Path("run/analysis/report.html").read_text("utf-8")
    errors = run.summary["test_errors"]
    assert describe_best_seed(run) in page
    for error in errors:
        rounded_error = float(f"{error:.5g}")
        assert f"<td>{rounded_error}</td>" in page
    assert str(errors[0]) not in page
    assert "<td>9</td>" not in page  # the sum of the seeds' generations
