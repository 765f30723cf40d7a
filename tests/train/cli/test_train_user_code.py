"""`mincog train` with a user's env, controller and algorithm, all from one module."""

from contextlib import chdir

import numpy as np
import pytest

import mincog

from ..run_helpers import SMALL_FLAGS, assert_runs_equal, load_events, run_cli

USER_MODULE_SOURCE = """
import gymnasium
import numpy as np
import torch

gymnasium.register("Pole-v0", "gymnasium.envs.classic_control:CartPoleEnv", max_episode_steps=30)

class Network(torch.nn.Linear):
    def forward(self, observation):
        return super().forward(observation) * (self.bias[0] + 1).sqrt()  # NaN for some genomes

class HillClimber:
    def __init__(self, centre, step_size, population, seed):
        self.centre = centre
        self.shape = (population, len(centre))
        self.generator = np.random.default_rng(seed)

    def ask(self):
        return self.centre + self.generator.normal(0, 0.3, self.shape)

    def tell(self, genomes, errors):
        self.centre = genomes[errors.argmin()]
"""
AGENT_FLAGS = ["--env", "pole_experiment:Pole-v0", "--controller", "pole_experiment:Network"]
CODE_FLAGS = [*AGENT_FLAGS, "--algorithm", "pole_experiment:HillClimber"]


@pytest.fixture(scope="module")
def working_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("user_code")
    (directory / "pole_experiment.py").write_text(USER_MODULE_SOURCE)
    return directory


@pytest.fixture(scope="module")
def stdout(working_directory):
    """The output of the run. It imports the user's module, which then stays in `sys.modules`."""
    with chdir(working_directory):
        return run_cli("train", *CODE_FLAGS, *SMALL_FLAGS, "--generations", 8, "--out", "run")


@pytest.fixture(scope="module")
def run(working_directory, stdout):
    return mincog.Run(working_directory / "run")


def test_scores_are_reported_as_returns(run, stdout):
    assert "Test return: " in stdout
    assert load_events(run).Scalars("return/best")[-1].value == pytest.approx(-run.history["best_error"][-1])


def test_non_finite_individuals_are_counted_and_never_best(run):
    assert run.history["non_finite"].sum() > 0
    assert np.isfinite(run.history["best_error"]).all()


def test_resume_requires_the_import_paths(run, cli):
    cli("train", "--resume", run.folder, fails="add --env pole_experiment:Pole-v0")


def test_resumed_run_matches_uninterrupted_run(run, cli):
    cli("train", *CODE_FLAGS, *SMALL_FLAGS, "--generations", 4, "--out", "resumed")
    cli("train", "--resume", "resumed", *CODE_FLAGS, "--generations", 8)
    assert_runs_equal("resumed", run)


def test_eval_requires_the_import_paths(run, cli):
    cli("eval", run.folder, fails="--controller pole_experiment:Network")
    assert "return" in cli("eval", run.folder, *AGENT_FLAGS)


def test_replay_accepts_the_import_paths(run, cli, tmp_cwd):
    cli("replay", run.folder, *AGENT_FLAGS, "--frames", 5, "--out", "replay.gif")
    assert (tmp_cwd / "replay.gif").is_file()


def test_lesion_accepts_the_import_paths(run, cli):
    assert "| input " in cli("lesion", run.folder, *AGENT_FLAGS)
