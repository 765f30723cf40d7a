"""Operators and NumPy functions give the same results on lanes as on arrays and floats."""

import math
import operator

import numpy as np
import pytest

from mincog.envs import maths
from mincog.envs.lanes import clip, numpy_ops, vector

from .lane_runner import run_on_floats, run_on_lanes

EDGE_MAGNITUDES = [
    0,
    0.5,
    1,
    1.5,
    2,
    2.5,
    3,
    10,
    math.pi / 2,
    math.pi,
    88.7,
    104,
    2**24,
    1e-45,
    1e-38,
    3.4e38,
    math.inf,
]
EDGE_VALUES = np.array([*EDGE_MAGNITUDES, *(-float(x) for x in EDGE_MAGNITUDES), math.nan], np.float32)
FLOAT32_TOLERANCE = {"rtol": 6e-7, "atol": 3e-45}  # 5 ulp, or 2 ulp for a denormal number
UFUNC_NAMES = sorted(
    {*numpy_ops.UNARY_FUNCTIONS, *numpy_ops.BINARY_FUNCTIONS, *numpy_ops.INTRINSICS}
    - {"invert", "bitwise_and", "bitwise_or", "bitwise_xor"}
)
OPERATOR_NAMES = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lt", "le", "gt", "ge", "eq", "ne"]


def generate_inputs(argument_count):
    """Return a column for each argument: all combinations of edge values, random bit patterns, and typical values."""
    rng = np.random.default_rng(0)
    columns = []
    for edge_values in np.meshgrid(*[EDGE_VALUES] * argument_count):
        bit_patterns = rng.integers(2**32, size=20_000, dtype=np.uint32).view(np.float32)
        normal_samples = [rng.normal(0, scale, 4000) for scale in (1e-3, 0.5, 3, 40, 1e5)]
        small_integers = rng.integers(-9, 10, 4000)
        values_near_one = 1 + normal_samples[0]
        random_values = np.concatenate(
            [bit_patterns, *normal_samples, small_integers, values_near_one], dtype=np.float32, casting="unsafe"
        )
        columns.append(np.concatenate([edge_values.ravel(), rng.permutation(random_values)]))
    return columns


@np.errstate(all="ignore")
def assert_matches_numpy(function, argument_count):
    """Assert that `function` on lanes matches its float64 result, and does not depend on the lane width."""
    columns = generate_inputs(argument_count)
    columns = [np.where(np.isnan(column), np.nan, column) for column in columns]  # replaces signalling NaNs
    expected = np.asarray(function(*(column.astype(float) for column in columns)), np.float32)
    actual = run_on_lanes(function, *columns)
    np.testing.assert_allclose(actual, expected, **FLOAT32_TOLERANCE)
    np.testing.assert_array_equal(run_on_lanes(function, *columns, width=1), actual)


@pytest.mark.parametrize("ufunc_name", UFUNC_NAMES)
def test_ufunc_matches_numpy(ufunc_name):
    ufunc = getattr(np, ufunc_name)
    assert_matches_numpy(ufunc, ufunc.nin)


@pytest.mark.parametrize("operator_name", OPERATOR_NAMES)
def test_operator_between_lanes_matches_numpy(operator_name):
    assert_matches_numpy(getattr(operator, operator_name), argument_count=2)


@pytest.mark.parametrize("operator_name", OPERATOR_NAMES)
def test_operator_with_constant_operand_matches_numpy(operator_name):
    apply_operator = getattr(operator, operator_name)
    constants = [3, -2.0, 0.5, np.float32(0.75), 2, -1, 7.0, math.inf]
    if operator_name not in ("mul", "truediv"):  # 0 * x and 0 / x are folded to 0, even where NumPy gives NaN
        constants.append(0)
    for constant in constants:
        assert_matches_numpy(lambda x, constant=constant: apply_operator(x, constant), argument_count=1)
        assert_matches_numpy(lambda x, constant=constant: apply_operator(constant, x), argument_count=1)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: ((x > 0) & (y > 0)) | ~(x < y) ^ (y == 1),
        lambda x, y: (True ^ (x > 0)) * 2.0 - (np.True_ & (y > 0)),
        lambda x, y: np.where(x, y, 2),
        lambda x, y: np.clip(x, -1, y) + np.clip(np.clip(y, 0, 1), -2, 0.5),
        lambda x, y: np.minimum(x, math.nan),
        lambda x, y: np.maximum(np.minimum(2, y), 3),
        lambda x, y: np.select([x > 1, y > 1], [x, y], -1),
        lambda x, y: np.isin(x, [1, 3, -2]),
        lambda x, y: np.interp(x, [-1, 0, 4], [2, 3, 11]),
        lambda x, y: np.nan_to_num(x, nan=2, posinf=3, neginf=y),
        lambda x, y: np.round(x),
        lambda x, y: divmod(x, y)[1],
        lambda x, y: x / 0,
        lambda x, y: x / 2.0**-140,
        lambda x, y: maths.sin_cos(x)[0] * maths.sin_cos(y)[1],
        lambda x, y: maths.atan(x, y),
    ],
)
def test_expression_matches_numpy(function):
    assert_matches_numpy(function, argument_count=2)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: np.linalg.norm(np.array([x, y]) - [1, 2]),
        lambda x, y: np.sum(np.sin(np.array([1.0, 2.0]) * x + y)),
        lambda x, y: np.max([x, y, 0.3]) + np.mean(np.stack([x, y])),
        lambda x, y: np.maximum(x, [0, 1]) @ np.where(x > y, [1, 2], [y, 3]),
        lambda x, y: clip(np.array([x, y]), -1, 1) @ np.hypot(x, [3, 4]),
        lambda x, y: round(x, 2) + math.floor(y) + np.choose(1 * (x > 0) + (y > 0), [4, 5, 6]),
    ],
)
def test_expression_with_object_arrays_matches_floats(function):
    x, y = np.random.default_rng(0).normal(size=(2, 50))
    np.testing.assert_allclose(run_on_lanes(function, x, y), run_on_floats(function, x, y), atol=2e-6)


def test_numpy_functions_on_vector_of_lanes_and_constants_match_floats():
    weights = np.array([[0, 0, 0], [1, 0, -2]])

    def compute_result(x, y):
        values = vector([x, 1.0, y])
        rectified = np.maximum(np.concatenate([values + offset for offset in range(-3, 3)]), 0)
        values *= 2
        selected = np.where(values > 0, np.sign(values), np.isnan(values)) + np.clip(values, -1, 1)
        return np.tanh(weights @ np.exp(values / 9)).sum() + rectified.max() + selected.mean() + np.isclose(x, 0.5)

    x, y = np.random.default_rng(0).normal(size=(2, 50)).round(1)
    np.testing.assert_allclose(run_on_lanes(compute_result, x, y), run_on_floats(compute_result, x, y), atol=3e-6)


@pytest.mark.parametrize("divisor", [3, 7, 41, 0.1])
def test_division_by_constant_is_correctly_rounded(divisor):
    dividends = np.arange(5000)
    expected = np.float32(dividends) / np.float32(divisor)
    np.testing.assert_array_equal(run_on_lanes(lambda x: x / divisor, dividends), expected)
