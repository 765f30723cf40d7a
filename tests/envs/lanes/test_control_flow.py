"""Loops and branches on lanes, and the errors for Python constructs that cannot be traced."""

import math

import numpy as np
import pytest
from scipy import special

from mincog.envs.checks import TaskError
from mincog.envs.lanes import if_any, repeat, where

from .lane_runner import run_on_floats, run_on_lanes


@pytest.mark.parametrize(
    "function",
    [
        lambda x: 5 if x == 1 else 0,
        lambda x: where(x in (1, 3), 5, 0),
        lambda x: min(max(x, 0), 2.5),
        lambda x: (0 < x < 3 and x) or -7,
        lambda x: sorted([x, 2 - x, 0.5])[1] + (not x),
        lambda x: repeat(3, lambda index, y: y / 2 if y > 2 else y + index, x),
        lambda x: repeat(0, lambda index, y: y + 1, x),
        lambda x: repeat(3, lambda _, y: if_any(y > 2, lambda z: where(z > 2, z / 2, z), y), x),
    ],
)
def test_control_flow_matches_floats(function):
    inputs = [-2.0, 0.0, 1.0, 2.0, 3.0, 40.0]
    assert run_on_lanes(function, inputs).tolist() == run_on_floats(function, inputs)


def halve_in_unbounded_loop(x):
    while x > 1:
        x = x / 2
    return x


@pytest.mark.parametrize(
    ("function", "expected_message"),
    [
        (math.sin, "np.sin"),
        (int, "np.trunc"),
        (lambda x: [1, 2][x], "np.choose"),
        (lambda x: x in {1, 2}, "np.isin"),
        (lambda x: x & 1, "x % 2"),
        (lambda x: x >> 1, "x // 2"),
        (special.gamma, "np.gamma cannot"),
        (halve_in_unbounded_loop, "repeat for a loop"),
        (lambda x: sum(1 if x > threshold else 0 for threshold in range(9)), r"write where\("),
        (lambda x: None if x > 0 else x, "same shape"),
        (lambda x: x + np.random.normal(), "noise.normal"),
        (lambda x: x + (np.random.random() < 0.3), "noise.normal"),
        (lambda x: x + np.random.default_rng().normal(), "noise.normal"),
    ],
)
def test_unsupported_operation_raises_error_that_names_alternative(function, expected_message):
    with pytest.raises(TaskError, match=expected_message):
        run_on_lanes(function, [1])
