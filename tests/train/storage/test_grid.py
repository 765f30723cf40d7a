"""The conditions of a study."""

import numpy as np
import pytest

from mincog import InputError
from mincog.train.storage import grid


def test_varied_values_are_converted_to_json_types():
    vary = grid.validate_vary({"step-size": np.array([0.25, 0.5]), "fall_speed": [(1, 2), 3]})
    assert vary == {"step_size": [0.25, 0.5], "fall_speed": [[1, 2], 3]}
    assert type(vary["step_size"][0]) is float


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ({}, "a list of values for each name"),
        ({"neurons": []}, "give a list of values"),
        ({"algorithm": "snes"}, "give a list of values"),
        ({"fall_speed": [(1, 2), [1, 2]]}, "twice"),
        ({"neurons": range(40), "population": range(40)}, "at most 1,000 conditions, not 1,600"),
    ],
)
def test_invalid_vary_is_rejected(vary, message):
    with pytest.raises(InputError, match=message):
        grid.validate_vary(vary)


def test_last_name_varies_fastest():
    conditions = grid.list_conditions({"a": [1, 2], "b": [3, 4]})
    assert list(map(grid.format_label, conditions)) == ["a=1, b=3", "a=1, b=4", "a=2, b=3", "a=2, b=4"]


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ({"neurons": 3, "step_size": 0.5}, "7-neurons=3,step_size=0.5"),
        ({"controller": "networks:Net", "body": "a/b."}, "7-controller=networks_Net,body=a_b"),
        ({"body": "x" * 100}, "7-body=" + "x" * 53),
    ],
    ids=["plain", "reserved characters", "long"],
)
def test_directory_name_is_portable(condition, expected):
    assert grid.format_directory_name(7, condition) == expected
