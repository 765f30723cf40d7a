"""`mincog list`."""

import pytest

from mincog.envs import TASKS


@pytest.mark.parametrize("arguments", [[], ["ctrnn"], ["oscillator"], ["SelectiveAttention-v0"]])
def test_list_fits_80_columns(cli, monkeypatch, arguments):
    monkeypatch.setenv("COLUMNS", "80")
    assert max(map(len, cli("list", *arguments).splitlines())) <= 80


def test_list_separates_each_id_from_its_description(cli):
    assert set(cli("list").split()) >= set(TASKS)


def test_list_prints_equations_of_ctrnn(cli):
    assert "dy[i]/dt = -y[i]" in cli("list", "ctrnn")
