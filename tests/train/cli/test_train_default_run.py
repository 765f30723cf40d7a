"""`mincog train` with a task's default settings: its result, its output and its files."""

import json
import shutil
from contextlib import chdir

import pytest

import mincog

from ..run_helpers import LEGGED_WALKER, VISUAL_WALKER, load_events, read_csv_rows, run_cli, run_python


@pytest.fixture(scope="module")
def working_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("default")


@pytest.fixture(scope="module")
def stdout(working_directory):
    with chdir(working_directory):
        return run_cli("train", "--env", VISUAL_WALKER, "--target", 20, "--out", "run")


@pytest.fixture(scope="module")
def run(working_directory, stdout):
    return mincog.Run(working_directory / "run")


def test_default_run_solves_visual_walker(run):
    assert run.summary["test_error"] < 100  # standing still scores about 4,000
    assert run.summary["solved"]
    assert run.summary["test_error"] == mincog.score(run).error[0]


def test_output_has_the_published_score_and_the_next_commands(stdout):
    assert "the paper's best: 6.87" in stdout
    assert "Run folder: run" in stdout
    assert "mincog replay run" in stdout


def test_settings_file_records_the_path_and_the_machine(run):
    content = json.loads(run.settings_file.read_text())
    assert content["settings"]["path"] == "fused"
    assert content["machines"][0].keys() >= {"processor", "torch", "llvmlite"}


def test_history_file_and_tensorboard_have_the_same_values(run):
    columns_by_tag = {
        "error/best": "best_error",
        "error/mean": "mean_error",
        "error/validation": "validation_error",
        "search/diversity": "diversity",
        "speed/steps_per_second": "steps_per_second",
    }
    rows = read_csv_rows(run.history_file)
    assert len(rows) == run.summary["generations"]
    events = load_events(run)
    for tag, column in columns_by_tag.items():
        expected = {int(row["generation"]): float(row[column]) for row in rows if row[column]}
        assert {event.step: event.value for event in events.Scalars(tag)} == pytest.approx(expected, rel=1e-6)


def test_tensorboard_has_genes_trajectories_and_settings(run):
    events = load_events(run)
    assert events.Histograms("genes")[-1].histogram_value.num == run.settings.population * 94
    assert events.Images("champion/trajectories")[-1].width > 400
    assert VISUAL_WALKER.encode() in events.Tensors("settings/text_summary")[0].tensor_proto.string_val[0]


def test_higher_limit_extends_a_solved_run(run, cli):
    generation_count = run.summary["generations"] + 2
    cli("train", "--resume", shutil.copytree(run, "copy"), "--generations", generation_count)
    assert mincog.Run("copy").summary["generations"] == generation_count


def test_quiet_run_writes_nothing_to_stderr(tmp_cwd):
    assert not run_python("-m", "mincog", "train", "--env", LEGGED_WALKER, "--generations", "1", "--quiet").stderr
