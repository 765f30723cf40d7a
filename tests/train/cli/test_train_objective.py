"""`mincog train --objective`."""

from pathlib import Path

import numpy as np
import pytest

import mincog

from ..run_helpers import LEGGED_WALKER, load_events, run_cli

TRAIN_WALKER = ["train", "--env", LEGGED_WALKER, "--population", 32, "--validate-every", 5]
GENERATION_COUNT = 40


def add_effort_penalty(outcomes):
    return outcomes["error"] + 5 * outcomes["effort"]


@pytest.fixture(scope="module")
def run_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("objective")


@pytest.fixture(scope="module")
def stdout(run_directory):
    objective_flags = ["--objective", "error=1", "--objective", "effort=5"]
    return run_cli(*TRAIN_WALKER, *objective_flags, "--generations", GENERATION_COUNT, "--out", run_directory)


@pytest.fixture(scope="module")
def run(run_directory, stdout):
    """A run whose objective has the weights of `add_effort_penalty`."""
    return mincog.Run(run_directory)


def test_effort_penalty_trades_error_for_effort(run, cli):
    cli(*TRAIN_WALKER, "--generations", GENERATION_COUNT, "--out", "baseline")
    baseline = mincog.score("baseline")
    penalised = mincog.score(run)
    assert penalised.outcomes["effort"].mean() < 0.1 * baseline.outcomes["effort"].mean()
    assert penalised.error[0] > baseline.error[0]


def test_summary_has_the_test_error_and_the_test_objective(run):
    result = mincog.score(run)
    assert run.summary["test_error"] == result.error[0]
    assert run.summary["test_objective"] == pytest.approx(add_effort_penalty(result.outcomes).mean())


def test_champion_has_the_best_validation_objective(run):
    assert run.summary["validation_objective"] <= np.nanmin(run.history["validation_objective"])


def test_output_has_the_objective_and_its_terms(run, stdout):
    for name in ("test_error", "test_objective", "test_effort"):
        assert f"{run.summary[name]:.4g}" in stdout


def test_tensorboard_has_the_objective_and_its_terms(run):
    events = load_events(run)
    last_values = {tag: events.Scalars(tag)[-1].value for tag in events.Tags()["scalars"]}
    assert last_values["objective/best"] == pytest.approx(last_values["error/best"] + 5 * last_values["effort/best"])
    assert last_values["champion/test_error"] == pytest.approx(run.summary["test_error"])
    assert last_values.keys() >= {"effort/mean", "effort/validation", "champion/duty_factor", "champion/mean_swing"}


def test_weights_in_a_config_file_match_the_flags(run, cli):
    Path("config.toml").write_text("[objective]\nerror = 1\neffort = 5\n")
    cli(*TRAIN_WALKER, "--generations", GENERATION_COUNT, "--config", "config.toml", "--out", "run")
    np.testing.assert_array_equal(mincog.load("run").genome, mincog.load(run).genome)


def test_resumed_run_with_an_objective_function_matches_the_weights(run, cli):
    import_path = f"{__name__}:add_effort_penalty"
    cli(*TRAIN_WALKER, "--generations", 20, "--objective", import_path, "--out", "run")
    cli("train", "--resume", "run", fails=f"add --objective {import_path}")
    mincog.resume("run", quiet=True, generations=GENERATION_COUNT, objective=add_effort_penalty)
    np.testing.assert_array_equal(mincog.load("run").genome, mincog.load(run).genome)
