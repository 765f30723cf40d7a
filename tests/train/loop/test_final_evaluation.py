"""The champion is tested without the training arguments, and on the reference engine."""

from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pytest

import mincog
from mincog import Run
from mincog.envs.tasks.quadruped.walking import QuadrupedTask

from ..run_helpers import run_cli


class TrainResult(NamedTuple):
    run: Run
    stdout: str


@pytest.fixture(scope="module")
def train_arg_result(tmp_path_factory):
    run_directory = tmp_path_factory.mktemp("train_args")
    stdout = run_cli(
        *("train", "--env", "DiagonalCatcher-v0", "--env-arg", "rays=5", "--train-arg", "hold=50"),
        *("--generations", 3, "--population", 8, "--trials", 2, "--validation-trials", 8, "--hard-trials", 0),
        *("--out", run_directory),
    )
    return TrainResult(Run(run_directory), stdout)


def test_search_uses_the_train_args(train_arg_result):
    episode_count = 3 * 8 * 2
    hold_step_count = 500
    assert train_arg_result.run.summary["env_steps"] == episode_count * (875 + hold_step_count)


def test_champion_is_stored_and_tested_without_the_train_args(train_arg_result):
    run = train_arg_result.run
    assert mincog.load(run).env_args == {"rays": 5}
    assert run.summary["test_error"] == mincog.score(run).error[0]


def test_error_with_the_train_args_is_also_reported(train_arg_result):
    run, stdout = train_arg_result
    error_as_trained = run.summary["test_error_as_trained"]
    assert error_as_trained == mincog.score(run, hold=50).error[0] != run.summary["test_error"]
    assert f"with hold=50, as in training: {error_as_trained:.4g}" in stdout


TRAIN_QUADRUPED = [
    *("train", "--env", "ChemoQuadruped-v0"),
    *("--generations", 1, "--population", 4, "--trials", 2, "--validation-trials", 4),
]


@pytest.fixture(scope="module")
def quadruped_result(tmp_path_factory):
    """A search on the batched engine, which is the default, with few test trials."""
    run_directory = tmp_path_factory.mktemp("quadruped")
    with patch.object(QuadrupedTask, "test_trials", 6):
        return TrainResult(Run(run_directory), run_cli(*TRAIN_QUADRUPED, "--out", run_directory))


@pytest.mark.pybullet
def test_quadruped_champion_is_tested_on_both_engines(quadruped_result):
    run, stdout = quadruped_result
    pybullet_error = run.summary["test_error"]
    batched_error = run.summary["batched_test_error"]
    assert f"{pybullet_error:.4g} m on PyBullet, {batched_error:.4g} m on the batched engine" in stdout


@pytest.mark.pybullet
def test_quadruped_champion_stores_no_engine(quadruped_result):
    assert "physics" not in mincog.load(quadruped_result.run).env_args


@pytest.mark.pybullet
def test_search_on_pybullet_agrees_with_the_batched_engine(quadruped_result, cli, few_body_trials):
    cli(*TRAIN_QUADRUPED, "--physics", "pybullet", "--out", "pybullet")
    run = Run("pybullet")
    assert run.settings.path == "general"
    np.testing.assert_allclose(run.history["mean_error"], quadruped_result.run.history["mean_error"], rtol=0.2)
