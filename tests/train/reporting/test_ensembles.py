"""The commands' comparisons of the seeds of a run."""

import pandas as pd
import pytest

import mincog


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    run_directory = tmp_path_factory.mktemp("ensemble") / "run"
    return mincog.evolve("LeggedWalker-v0", run_directory, quiet=True, runs=3, generations=25, validation_trials=8)


@pytest.fixture(scope="module")
def agents(run):
    return mincog.load_all(run).agents


def read_table(run, name):
    return pd.read_csv(run.folder / "analysis" / f"{name}.csv")


def test_eval_reports_rank_correlation_between_seeds(cli, run):
    assert "rank correlation" in cli("eval", run.folder)


def test_sweep_has_column_for_each_seed(cli, run, agents):
    cli("eval", run.folder, "--sweep", "leg_angle=-0.3,0.3", "--trials", 2)
    expected_error = mincog.score(agents[2], trials={"leg_angle": [0.3] * 2}).error[0]
    assert read_table(run, "sweep-leg_angle")["seed_2"][1] == pytest.approx(expected_error, rel=1e-5)


def test_lesion_reports_errors_of_each_seed_and_common_effects(cli, run, agents):
    stdout = cli("lesion", run.folder, "N3", "N5", "--generations")
    expected_errors = mincog.lesion(agents[1], ["N3", "N5"]).tables["lesions"]["error"].tolist()
    errors = read_table(run, "seeds-lesions").query("seed == 1")["error"].tolist()
    assert errors == pytest.approx(expected_errors, rel=1e-5)
    assert "In all 3 seeds, stopped walking: N3" in stdout


def test_shapley_has_row_for_each_seed(cli, run):
    cli("lesion", run.folder, "--shapley")
    assert read_table(run, "seeds-shapley")["seed"].tolist() == [0, 1, 2]


def test_analyze_reports_outcomes_and_weights_of_each_seed(cli, run, agents):
    assert "connections have one sign in every seed" in cli("analyze", run.folder)
    assert read_table(run, "seeds-outcomes")["error"].tolist() == pytest.approx(run.summary["test_errors"], rel=1e-5)
    expected_weight = agents[2].controller.values()["weight"][0, 1].item()
    assert read_table(run, "seeds-connections")["seed_2"][1] == pytest.approx(expected_weight)
