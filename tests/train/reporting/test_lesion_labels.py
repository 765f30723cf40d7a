"""The labels of lesion effects fit the task."""

import pytest

import mincog


@pytest.fixture(scope="module")
def table():
    """The rows are the intact catcher, its two mirror neurons, and its motor neurons."""
    return mincog.lesion("BlindCatcher-v0", [["A_L"], ["A_R"], ["M"]], trials=50).tables["lesions"]


def test_mirror_neurons_have_the_same_label(table):
    assert table["effect"][1] == table["effect"][2]


def test_motor_lesion_is_labelled_as_stopped_moving(table):
    assert table["effect"][3] == "stopped moving"


def test_travel_is_the_mean_over_all_trials(table):
    assert table["travel"][0] == pytest.approx(55, rel=0.02)  # the mean distance of the 50 objects
