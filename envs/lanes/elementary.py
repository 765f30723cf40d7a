"""Elementary functions on lanes, accurate to float32 for every argument. LLVM would call libm once for each lane.

Intermediate results are float64 wherever float32 would lose precision.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from .control_flow import if_any
from .ir_builder import FLOAT32, FLOAT64, INT32, INT64, DType
from .values import Lanes, clip, convert, emit_binary, emit_bitcast, emit_intrinsic, infer_dtype, is_nan, sqrt, where

LN2 = math.log(2)
LN2_HIGH = 355 / 512  # the leading bits of ln 2: few enough that its product with an exponent is exact
INVERSE_PI_BITS = 0x517CC1B727220A94FE13ABE8FA9A6EE06DB14ACC9E21C820F  # the first fractional bits of 1/π
INVERSE_PI_BIT_COUNT = 196
CHUNK_BIT_COUNT = 28  # the product of a float32 and this many bits of 1/π is exact in float64
MAX_FAST_REDUCTION_ANGLE = 2.0**16  # rad; up to here, 1/π as one float64 is precise enough
MAX_FAST_FMOD_QUOTIENT = 2.0**28  # up to here, a remainder in float64 is exact
MAX_UNROLLED_EXPONENT = 4  # constant integer powers up to this are repeated multiplications


def fit_polynomial(function: Callable[[np.ndarray], np.ndarray], degree: int, low: float, high: float) -> list[float]:
    """Return the coefficients, constant term first, of the Chebyshev interpolant of `function` on [low, high]."""
    interpolant = Chebyshev.interpolate(function, degree, domain=[low, high])
    return list(map(float, interpolant.convert(kind=Polynomial).coef))


def fit_odd_polynomial(function: Callable[[np.ndarray], np.ndarray], degree: int, limit: float) -> list[float]:
    """Return the coefficients of p, of `degree`, such that function(x) ≈ x p(x²) for |x| ≤ `limit`."""
    return fit_polynomial(lambda square: function(np.sqrt(square)) / np.sqrt(square), degree, 0, limit**2)


def evaluate_polynomial(coefficients: Sequence[float], x: Any) -> Any:
    """Evaluate the polynomial with `coefficients`, constant term first, at `x` by Horner's method."""
    total: Any = 0.0
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total


class FloatFormat(NamedTuple):
    """The bit layout of a floating-point dtype, and the series that are used at its precision."""

    mantissa_bits: int
    exponent_bias: int
    integer_dtype: DType  # of the same size
    expm1_coefficients: list[float]  # of expm1(x) / x, for |x| ≤ ln(2) / 2
    log_coefficients: list[float]  # of log((1 + x) / (1 - x)) / x, as a polynomial in x²

    @property
    def rounding_offset(self) -> float:
        """Adding this to a number rounds it to an integer, and leaves that, plus the bias, in the lowest bits."""
        return 1.5 * 2.0**self.mantissa_bits + self.exponent_bias

    def build_power_of_two(self, offset_exponent: Any, dtype: DType) -> Lanes:
        """Return 2ⁿ as `dtype`, where `offset_exponent` is n + `rounding_offset`."""
        bits = emit_bitcast(offset_exponent, self.integer_dtype)
        return emit_bitcast(bits << self.mantissa_bits, dtype)


def _create_float_format(mantissa_bits: int, exponent_bias: int, integer_dtype: DType, term_count: int) -> FloatFormat:
    """Create a format with Taylor series of `term_count` terms for expm1, and two fewer for log."""
    expm1_coefficients = [1 / math.factorial(n + 1) for n in range(term_count)]
    log_coefficients = [2 / (2 * n + 1) for n in range(term_count - 2)]
    return FloatFormat(mantissa_bits, exponent_bias, integer_dtype, expm1_coefficients, log_coefficients)


FLOAT_FORMATS = {
    FLOAT32: _create_float_format(mantissa_bits=23, exponent_bias=127, integer_dtype=INT32, term_count=7),
    FLOAT64: _create_float_format(mantissa_bits=52, exponent_bias=1023, integer_dtype=INT64, term_count=10),
}
ATAN_COEFFICIENTS = fit_odd_polynomial(np.arctan, degree=8, limit=1)
SINC_COEFFICIENTS = fit_odd_polynomial(np.sin, degree=4, limit=math.pi / 2)


def to_float64(x: Any) -> Lanes:
    """Round `x` to float32, and then extend it to float64."""
    return convert(convert(x), FLOAT64)


def has_sign_bit(x: Any) -> Any:
    """Whether the sign bit of `x` is set. Unlike x < 0, this is true for -0."""
    return emit_intrinsic("copysign", 1.0, x) < 0


def _decompose_exp(x: Any) -> tuple[Any, Any, Any]:
    """Return powers of two a and b, and a small p, such that exp(x) = a b (1 + p).

    A single power of two could not represent the scale of the smallest and the largest results.
    """
    dtype = infer_dtype(x)
    float_format = FLOAT_FORMATS[dtype]
    x = convert(clip(x, -150, 150), dtype)
    exponent = emit_intrinsic("rint", x * (1 / LN2))
    remainder = x - exponent * LN2_HIGH - exponent * (LN2 - LN2_HIGH)
    first_exponent = emit_intrinsic("floor", exponent * 0.5)
    second_exponent = exponent - first_exponent
    first_scale = float_format.build_power_of_two(first_exponent + float_format.rounding_offset, dtype)
    second_scale = float_format.build_power_of_two(second_exponent + float_format.rounding_offset, dtype)
    return first_scale, second_scale, remainder * evaluate_polynomial(float_format.expm1_coefficients, remainder)


def exp(x: Any) -> Any:
    first_scale, second_scale, remainder_expm1 = _decompose_exp(x)
    return convert((1 + remainder_expm1) * first_scale * second_scale, infer_dtype(x))


def expm1(x: Any) -> Any:
    first_scale, second_scale, remainder_expm1 = _decompose_exp(x)
    is_large = abs(x) > 20
    large_result = exp(x) - 1
    scale = first_scale * second_scale
    return where(is_large, large_result, (scale - 1) + scale * remainder_expm1)


def split_float(x: Any) -> tuple[Any, Any]:
    """Return the exponent and the mantissa, in [1, 2), of `x`, which must be positive and not denormal."""
    dtype = infer_dtype(x)
    float_format = FLOAT_FORMATS[dtype]
    shift = float_format.mantissa_bits
    bits = emit_bitcast(convert(x, dtype), float_format.integer_dtype)
    mantissa_bits = (bits & (2**shift - 1)) | (float_format.exponent_bias << shift)
    exponent = convert(bits >> shift, dtype) - float_format.exponent_bias
    return exponent, emit_bitcast(mantissa_bits, dtype)


def log(x: Any) -> Any:
    is_tiny = x < 2.0**-100  # scaled up, since `split_float` cannot take denormal numbers
    exponent, mantissa = split_float(where(is_tiny, x * 2.0**32, x))
    is_mantissa_large = mantissa > math.sqrt(2)  # halved, which centres its range on 1
    exponent = exponent + is_mantissa_large - where(is_tiny, 32, 0)
    mantissa = where(is_mantissa_large, mantissa * 0.5, mantissa)
    ratio = (mantissa - 1) / (mantissa + 1)
    coefficients = FLOAT_FORMATS[infer_dtype(x)].log_coefficients
    result = exponent * LN2 + ratio * evaluate_polynomial(coefficients, ratio * ratio)
    return where(x > 0, where(x < math.inf, result, x), where(x == 0, -math.inf, math.nan))


def log1p(x: Any) -> Any:
    """Return log(1 + x). `x` must be float64."""
    return where(abs(x) < 1e-8, x, log(1 + x))


def _reduce_to_half_turns(angle: Any) -> Any:
    """Return angle / π in float64, up to an even integer. Large angles use Payne and Hanek's range reduction."""
    angle64 = to_float64(angle)
    is_large = abs(angle) > MAX_FAST_REDUCTION_ANGLE

    def reduce_large_angles(fast_result: Any) -> Any:
        total: Any = 0.0
        for end_bit in range(CHUNK_BIT_COUNT, INVERSE_PI_BIT_COUNT + 1, CHUNK_BIT_COUNT):
            chunk = (INVERSE_PI_BITS >> (INVERSE_PI_BIT_COUNT - end_bit)) & (2**CHUNK_BIT_COUNT - 1)
            term = angle64 * math.ldexp(chunk, -end_bit)
            total = total + (term - 2 * emit_intrinsic("rint", term * 0.5))
        return where(is_large, total, fast_result)

    return if_any(is_large, reduce_large_angles, angle64 * (1 / math.pi))


def _sin_pi(half_turns: Any, phase: float) -> Any:
    """Return sin(π (half_turns + phase)) in float32."""
    nearest_integer = emit_intrinsic("rint", half_turns + phase)
    angle = convert(((half_turns - nearest_integer) + phase) * math.pi)
    is_even = emit_intrinsic("floor", nearest_integer * 0.5) == nearest_integer * 0.5
    angle = where(is_even, angle, -angle)
    return clip(angle * evaluate_polynomial(SINC_COEFFICIENTS, angle * angle), -1, 1)


def sin_cos(angle: Any) -> tuple[Any, Any]:
    half_turns = _reduce_to_half_turns(angle)
    return _sin_pi(half_turns, phase=0), _sin_pi(half_turns, phase=0.5)


def arctan2_first_quadrant(y: Any, x: Any) -> Any:
    """Return atan(y / x). Neither may be negative, and they must not both be 0 or both be infinite."""
    is_steep = y > x
    slope = where(is_steep, x, y) / where(is_steep, y, x)
    angle = slope * evaluate_polynomial(ATAN_COEFFICIENTS, slope * slope)
    return where(is_steep, math.pi / 2 - angle, angle)


def arctan2(y: Any, x: Any) -> Any:
    y = convert(y)
    x = convert(x)
    is_diagonal = abs(y) == abs(x)  # includes two zeros and two infinities
    diagonal_angle = where(y == 0, 0, math.pi / 4)
    angle = where(is_diagonal, diagonal_angle, arctan2_first_quadrant(abs(y), abs(x)))
    return emit_intrinsic("copysign", where(has_sign_bit(x), math.pi - angle, angle), y)


def tanh(x: Any) -> Any:
    numerator = expm1(2 * clip(x, -9.5, 9.5))  # beyond these limits, tanh rounds to ±1
    return numerator / (numerator + 2)


def power(base: Any, exponent: Any) -> Any:
    if not isinstance(exponent, Lanes):
        if exponent == 0.5:
            return sqrt(base)
        if exponent in range(MAX_UNROLLED_EXPONENT + 1):
            return math.prod([base] * int(exponent), start=1.0)
        if exponent == -1:
            return 1 / base
    base = convert(base)
    exponent = convert(exponent)
    magnitude = convert(exp(to_float64(exponent) * log(to_float64(abs(base)))))
    has_unit_magnitude = (exponent == 0) | (base == 1) | ((base == -1) & ~is_nan(exponent))
    magnitude = where(has_unit_magnitude, 1, magnitude)
    is_integer_exponent = emit_intrinsic("floor", exponent) == exponent
    is_odd_exponent = is_integer_exponent & (emit_intrinsic("floor", exponent * 0.5) != exponent * 0.5)
    is_undefined = (base < 0) & (base > -math.inf) & ~is_integer_exponent
    signed_result = where(is_odd_exponent & has_sign_bit(base), -magnitude, magnitude)
    return where(is_undefined, math.nan, signed_result)


def fmod(a: Any, b: Any) -> Any:
    """Return the exact remainder of a / b, with the sign of `a`."""
    quotient = emit_intrinsic("trunc", to_float64(a) / to_float64(b))
    needs_frem = ~(abs(quotient) < MAX_FAST_FMOD_QUOTIENT) | (abs(convert(b)) == math.inf)
    remainder = emit_intrinsic("copysign", convert(to_float64(a) - quotient * to_float64(b)), a)

    def apply_frem(fast_remainder: Any) -> Any:
        return where(needs_frem, emit_binary("frem", a, b, FLOAT32), fast_remainder)

    return if_any(needs_frem, apply_frem, remainder)


def floor_divmod(a: Any, b: Any) -> tuple[Any, Any]:
    """Return the floored quotient and the remainder, which has the sign of `b`, as Python's `divmod` does."""
    dividend = convert(a)
    divisor = convert(b)
    remainder = fmod(a, b)
    has_wrong_sign = (remainder != 0) & ((remainder < 0) ^ (divisor < 0))
    truncated_quotient = emit_intrinsic("rint", (to_float64(dividend) - to_float64(remainder)) / to_float64(divisor))
    quotient = convert(truncated_quotient - has_wrong_sign)
    quotient = where(divisor == 0, dividend / divisor, quotient)
    return quotient, where(has_wrong_sign, remainder + divisor, remainder)
