"""The accuracy of the functions in `maths`."""

import math

import numpy as np
import pytest
from scipy import special

from mincog.envs import maths

from .lanes.lane_runner import run_on_lanes


@pytest.mark.parametrize(
    ("approximation", "reference", "input_limit"),
    [
        (maths.sigmoid, special.expit, 200),
        (maths.tanh, np.tanh, 20),
        (lambda x: maths.small_sin_cos(x)[0], np.sin, math.pi / 2),
        (lambda x: maths.small_sin_cos(x)[1], np.cos, math.pi / 2),
        (lambda x: maths.atan_positive_run(x, 2.0), lambda x: np.arctan(x / 2), 30),
        (lambda x: maths.atan(1.0, x + 31 - 64), lambda x: np.arctan(1 / (x - 33)), 30),
        (lambda x: np.cos(maths.wrap(x)) / 8, lambda x: np.cos(x) / 8, 12),
    ],
)
def test_maths_function_has_float32_accuracy_and_propagates_nan(approximation, reference, input_limit):
    inputs = np.append(np.linspace(-input_limit, input_limit, 20001), np.nan).astype(np.float32)
    actual = run_on_lanes(approximation, inputs)
    np.testing.assert_allclose(actual, reference(inputs.astype(float)), atol=5e-7, rtol=0)
    np.testing.assert_array_equal(run_on_lanes(approximation, inputs, width=1), actual)
