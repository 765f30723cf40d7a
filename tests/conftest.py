"""The fixtures, markers and task parameters that all tests share."""

import logging
import os
from pathlib import Path

import pytest

from mincog.envs import TASKS
from mincog.envs.log import warn_once
from mincog.envs.physics import bullet
from mincog.envs.tasks.locomotion.task import Locomotion
from mincog.envs.tasks.quadruped.walking import QuadrupedTask
from mincog.train.cli import main

os.environ["SDL_VIDEODRIVER"] = "dummy"
if "PYTEST_XDIST_WORKER" in os.environ:  # xdist uses every core, so a test must request parallelism explicitly
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"

REFERENCE_DIRECTORY = Path(__file__).parents[2] / "shared" / "reference"
EMBODIED_ENV_IDS = ("ChemoQuadruped-v0", "PlumeQuadruped-v0", "Locomotion-v0")
SKIP_WITHOUT_PYBULLET = pytest.mark.skipif(not bullet.is_installed(), reason="PyBullet is not installed")


def pytest_configure(config):
    config.addinivalue_line("markers", "pybullet: skipped if PyBullet is not installed")


def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("pybullet"):
            item.add_marker(SKIP_WITHOUT_PYBULLET)


def pytest_generate_tests(metafunc):
    """Parametrize the arguments `compiled_env` and `any_env` with `(env_id, env_args)` pairs.

    `compiled_env` covers every bundled task, with the embodied ones on the batched engine. `any_env` also covers the
    embodied tasks on PyBullet.
    """
    compiled_cases = []
    for env_id in TASKS:
        env_args = {"physics": "batched"} if env_id in EMBODIED_ENV_IDS else {}
        compiled_cases.append(pytest.param((env_id, env_args), id=env_id))
    if "compiled_env" in metafunc.fixturenames:
        metafunc.parametrize("compiled_env", compiled_cases)
    if "any_env" in metafunc.fixturenames:
        pybullet_cases = [
            pytest.param((env_id, {}), id=f"{env_id} on PyBullet", marks=SKIP_WITHOUT_PYBULLET)
            for env_id in EMBODIED_ENV_IDS
        ]
        metafunc.parametrize("any_env", compiled_cases + pybullet_cases)


@pytest.fixture
def reference():
    """The directory of third-party circuits and bodies. The test is skipped if it does not exist."""
    if not REFERENCE_DIRECTORY.is_dir():
        pytest.skip("The reference circuits have no licence, so they are not part of this project")
    return REFERENCE_DIRECTORY


@pytest.fixture
def few_body_trials(monkeypatch):
    """Reduce `test_trials` of the embodied tasks, for tests that need a PyBullet score but not its precision."""
    monkeypatch.setattr(QuadrupedTask, "test_trials", 6)
    monkeypatch.setattr(Locomotion, "test_trials", 3)


@pytest.fixture
def caplog(caplog):
    """pytest's `caplog`, filtered to the logger "mincog", with the cache of `warn_once` cleared."""
    caplog.handler.addFilter(logging.Filter("mincog"))
    warn_once.cache_clear()
    return caplog


@pytest.fixture
def tmp_cwd(tmp_path, monkeypatch):
    """Change to an empty working directory whose name has a space and a non-ASCII character, and return it."""
    working_directory = tmp_path / "mes expériences"
    working_directory.mkdir()
    monkeypatch.chdir(working_directory)
    return working_directory


@pytest.fixture
def cli(tmp_cwd, capsys):
    """A function that runs the command line with `arguments` in a temporary directory, and returns its stdout.

    The exit code must be 0. If `fails` is given, it must be 2, and stderr must be one line that contains `fails`.
    """

    def run_command(*arguments, fails=None):
        capsys.readouterr()
        exit_code = main([str(argument) for argument in arguments])
        stdout, stderr = capsys.readouterr()
        if fails is None:
            assert exit_code == 0, stderr
        else:
            assert (exit_code, len(stderr.splitlines())) == (2, 1), stderr
            assert fails in stderr
        return stdout

    return run_command
