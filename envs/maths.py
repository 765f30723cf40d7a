"""Mathematical functions for tasks and controllers, in addition to NumPy's. They take lanes, floats or arrays."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .lanes import Lanes, Real, clip, elementary, where
from .lanes.elementary import (
    FLOAT_FORMATS,
    SINC_COEFFICIENTS,
    arctan2_first_quadrant,
    evaluate_polynomial,
    fit_polynomial,
)
from .lanes.ir_builder import FLOAT32

MAX_SIGMOID_EXPONENT = 60  # outputs saturate at 2^-60, which keeps slow denormal numbers out of later sums

# A minimax approximation: for |x| ≤ ½, 2^x is (e + x) / (e - x) within 4.4e-7, where e = constant + quadratic x².
_EXP2_CONSTANT = 25.03910668 / 8.67783884
_EXP2_QUADRATIC = 1 / 8.67783884
# Of cos(x) as a polynomial in x², for |x| ≤ π/2.
_COS_COEFFICIENTS = fit_polynomial(lambda square: np.cos(np.sqrt(square)), degree=5, low=0, high=(math.pi / 2) ** 2)


def sigmoid(x: Real, gain: float = 1) -> Real:
    """Compute the logistic function 1 / (1 + exp(-gain x)), in a third of the instructions of that formula.

    Args:
        x: The input.
        gain: The factor by which `x` is multiplied.

    Returns:
        A value from 0 to 1.
    """
    if not isinstance(x, Lanes):
        return 0.5 + 0.5 * np.tanh(gain * x / 2)  # type: ignore[no-any-return]
    float_format = FLOAT_FORMATS[FLOAT32]
    # exp(-gain x) = 2^exponent = 2^n 2^fraction, where n is the integer nearest to the exponent.
    exponent = clip(x * (-gain * math.log2(math.e)), -MAX_SIGMOID_EXPONENT, MAX_SIGMOID_EXPONENT)
    offset_exponent = exponent + float_format.rounding_offset
    fraction = exponent - (offset_exponent - float_format.rounding_offset)
    even_term = _EXP2_CONSTANT + _EXP2_QUADRATIC * fraction * fraction
    numerator = even_term - fraction
    scale = float_format.build_power_of_two(offset_exponent, FLOAT32)
    result = numerator / (numerator + scale * (even_term + fraction))
    result.bounds = (0, 1)
    return result


def tanh(x: Real) -> Real:
    """Compute the hyperbolic tangent, faster than `np.tanh` and within 5e-7 of it.

    Args:
        x: The input.

    Returns:
        A value from -1 to 1.
    """
    return 2 * sigmoid(x, gain=2) - 1


def sin_cos(angle: Real) -> tuple[Real, Real]:
    """Compute the sine and the cosine of an angle together.

    Args:
        angle: The angle in radians, of any magnitude.

    Returns:
        The pair (sine, cosine).
    """
    if isinstance(angle, Lanes):
        return elementary.sin_cos(angle)
    if type(angle) is float:
        return math.sin(angle), math.cos(angle)
    return np.sin(angle), np.cos(angle)


def atan(rise: Real, run: Real) -> Real:
    """Compute atan(rise / run). For an angle on the full circle, use `np.arctan2`.

    Args:
        rise: The numerator of the slope.
        run: The denominator of the slope, which may be 0.

    Returns:
        The angle in radians, from -π/2 to π/2.
    """
    return np.arctan2(where(run < 0, -rise, rise), abs(run))  # type: ignore[no-any-return]


def mean_square(values: Sequence[Real]) -> Real:
    return sum(value * value for value in values) * (1 / len(values))


def wrap(angle: Real) -> Real:
    """Wrap an angle to the range from -π to π.

    Args:
        angle: The angle in radians.

    Returns:
        The angle in that range that differs from `angle` by a multiple of 2π.
    """
    return (angle + math.pi) % math.tau - math.pi


# Faster functions with restricted domains, for the inner loops of bodies whose joints stay within those domains.


def small_sinc_cos(angle_squared: Real) -> tuple[Any, Any]:
    """Return sin(x) / x and cos(x), where `angle_squared` is x² and |x| ≤ π/2."""
    return evaluate_polynomial(SINC_COEFFICIENTS, angle_squared), evaluate_polynomial(_COS_COEFFICIENTS, angle_squared)


def small_sin_cos(angle: Real) -> tuple[Real, Real]:
    """Return the sine and the cosine of `angle`, for |angle| ≤ π/2."""
    sinc, cosine = small_sinc_cos(angle * angle)
    return angle * sinc, cosine


def branchless_sin_cos(angle: Real) -> tuple[Real, Real]:
    """Return the sine and the cosine of `angle`, which must be within a few turns of 0.

    It emits no branch, so it is hoisted out of any loop in which `angle` is invariant.
    """
    if not isinstance(angle, Lanes):
        return sin_cos(angle)
    half_angle = angle * 0.5 - math.pi * np.rint(angle * (1 / math.tau))
    half_sine, half_cosine = small_sin_cos(half_angle)
    return 2 * half_sine * half_cosine, 1 - 2 * half_sine * half_sine


def atan_positive_run(rise: Real, run: Real) -> Real:
    """Return atan(rise / run), for run > 0."""
    angle: Real = arctan2_first_quadrant(abs(rise), run)
    return where(rise < 0, -angle, angle)
