"""The TensorBoard events of a run in a third-party env report returns."""

import re

import pytest

import mincog

from ..run_helpers import SMALL_RUN, load_events


@pytest.fixture(scope="module")
def cart_pole_run(tmp_path_factory):
    run_directory = tmp_path_factory.mktemp("cart_pole")
    return mincog.evolve("CartPole-v1", run_directory, generations=1, train_args={"max_episode_steps": 5}, **SMALL_RUN)


@pytest.mark.parametrize("tag", ["champion/return", "champion/test_return_as_trained"])
def test_errors_are_logged_as_returns(cart_pole_run, tag):
    assert [event.value for event in load_events(cart_pole_run).Scalars(tag)] == [5]


def test_report_of_the_saved_champion_also_has_returns(cart_pole_run, tmp_cwd):
    mincog.load(cart_pole_run).save("agent.npz")
    mincog.report("agent.npz", "report.html")
    assert re.search("test.return", (tmp_cwd / "report.html").read_text("utf-8"))
