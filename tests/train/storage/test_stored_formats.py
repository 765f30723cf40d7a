"""The files that each format version wrote still load and resume."""

import json
import shutil

import numpy as np
import pytest

import mincog
from mincog.agents.files.storage import FORMAT_VERSION

from ..run_helpers import STORED_DIRECTORY

ALL_VERSIONS = range(1, FORMAT_VERSION + 1)
STORED_MODULE_SOURCE = """import torch
class Net(torch.nn.Sequential):
    def __init__(self, sensor_count, motor_count):
        frozen = torch.nn.Linear(sensor_count, 4).requires_grad_(False)
        super().__init__(frozen, torch.nn.Linear(4, motor_count))
"""


@pytest.mark.parametrize("name", ["agent.npz", "cma-es", "gaucsd"])
@pytest.mark.parametrize("version", ALL_VERSIONS)
def test_stored_agent_has_its_stored_score(caplog, version, name):
    agent = mincog.load(STORED_DIRECTORY / f"format-{version}" / name)
    assert agent.env_args == ({"rays": 3} if version == 1 else {"rays": 3, "fall_speed": [2, 4]})
    assert mincog.score(agent).error[0] == pytest.approx(agent.origin["test_error"], rel=0.05)
    if version == 1:
        assert not caplog.messages


@pytest.mark.parametrize("algorithm", ["cma-es", "gaucsd"])
@pytest.mark.parametrize("version", ALL_VERSIONS)
def test_stored_run_resumes_with_the_expected_population(cli, caplog, version, algorithm):
    format_directory = STORED_DIRECTORY / f"format-{version}"
    expected = json.loads((format_directory / f"{algorithm}-next.json").read_text())
    run = mincog.Run(shutil.copytree(format_directory / algorithm, "run"))
    stored_errors = run.history["best_error"]
    cli("train", "--resume", run.folder, "--generations", 5)
    np.testing.assert_array_equal(run.history["best_error"][:4], stored_errors)
    assert run.history["diversity"][4] == pytest.approx(expected["diversity"], rel=1e-6)
    if version == 1:
        assert not caplog.messages


def test_format_2_module_keeps_its_frozen_genes_and_clipped_logits(tmp_cwd, monkeypatch, caplog):
    (tmp_cwd / "stored_module.py").write_text(STORED_MODULE_SOURCE)
    monkeypatch.syspath_prepend(tmp_cwd)
    run = mincog.Run(shutil.copytree(STORED_DIRECTORY / "format-2" / "module", tmp_cwd / "run"))
    agent = mincog.load(run, controller="stored_module:Net")
    assert mincog.score(agent).error[0] == run.summary["test_error"]
    mincog.resume(run, quiet=True, generations=4, controller="stored_module:Net")
    assert run.summary["generations"] == 4
    assert not caplog.messages


@pytest.fixture
def stored_study(tmp_cwd):
    return mincog.Study(shutil.copytree(STORED_DIRECTORY / "format-2" / "study", "study"))


def test_stored_study_can_be_compared(stored_study):
    assert list(mincog.compare(stored_study).tables["scores"]["condition"]) == ["neurons=3", "neurons=4"]


def test_stored_study_can_be_extended(stored_study):
    mincog.resume(stored_study.folder, quiet=True, generations=3, threads=1)
    assert [run.summary["generations"] for run in stored_study.conditions.values()] == [3, 3]
