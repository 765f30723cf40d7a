"""Seeded noise for lane methods.

It is a hash of the trial's seed and the step, so every evaluation path gets the same numbers. Each call returns a new
number. During rendering, a call returns the distribution's mean.
"""

import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from .checks import TaskError
from .lanes import Lanes, Real, maximum, sqrt
from .lanes.control_flow import broadcast_index
from .lanes.elementary import LN2, evaluate_polynomial, fit_odd_polynomial, split_float
from .lanes.ir_builder import BUILDER, INT32
from .lanes.values import convert
from .maths import small_sin_cos

__all__ = ["normal", "uniform"]

SEED_COUNT = 2**24  # the exclusive upper limit of a trial's seed, so that a float32 holds it exactly
_DISCARDED_BITS = 8  # shifting a 32-bit hash right by this leaves an integer below SEED_COUNT

# Of log((1 + x) / (1 - x)) / x as a polynomial in x², for |x| ≤ 1/3.
_LOG_COEFFICIENTS = fit_odd_polynomial(lambda x: 2 * np.arctanh(x), degree=4, limit=1 / 3)


class _NoiseStream(NamedTuple):
    """The inputs that determine the noise in one call of a lane method."""

    seed: Real
    step: Real
    channel: int  # a hash of the method's name
    outer_loop_count: int  # the loops around the method, whose iterations `step` already distinguishes


_STREAM: ContextVar[_NoiseStream] = ContextVar("noise stream of the current lane method")
_IS_FORBIDDEN: ContextVar[bool] = ContextVar("whether noise is forbidden", default=False)


@contextmanager
def forbid_sampling() -> Iterator[None]:
    """Make `normal` and `uniform` raise TaskError until exit. This is for the methods that create trials."""
    token = _IS_FORBIDDEN.set(True)
    try:
        yield
    finally:
        _IS_FORBIDDEN.reset(token)


def _check_noise_allowed() -> None:
    if _IS_FORBIDDEN.get():
        raise TaskError(
            "noise is available only in lane methods: sample a trial's random numbers in `choose`, from `chance`"
        )


def normal(mean: Real = 0.0, deviation: Real = 1.0) -> Real:
    """Sample a normal distribution in a lane method. Each call, step and trial gets a new number.

    Args:
        mean: The mean of the distribution.
        deviation: Its standard deviation.

    Returns:
        A sample that the trial's seed determines, or `mean` in `draw`.

    Raises:
        InputError: If it is called in `choose`, `accept` or `start`.
    """
    _check_noise_allowed()
    if _STREAM.get(None) is None:
        return mean
    return mean + deviation * _transform_to_normal(_generate_next_key())


def uniform(low: Real = 0.0, high: Real = 1.0) -> Real:
    """Sample a uniform distribution in a lane method. Each call, step and trial gets a new number.

    Args:
        low: The lower limit.
        high: The upper limit.

    Returns:
        A sample that the trial's seed determines, or the midpoint of the limits in `draw`.

    Raises:
        InputError: If it is called in `choose`, `accept` or `start`.
    """
    span = high - low
    _check_noise_allowed()
    fraction = 0.5 if _STREAM.get(None) is None else convert(_generate_next_key() >> _DISCARDED_BITS) / SEED_COUNT
    return low + span * fraction


@contextmanager
def use_stream(seed: Real, step: Real, method: str) -> Iterator[None]:
    """Select the noise stream of the lane method named `method`, for `seed` and `step`, until exit.

    Each method has a separate stream, so its noise does not depend on which other methods an evaluation path calls.
    """
    builder = BUILDER.get()
    builder.noise_call_count = 0
    token = _STREAM.set(_NoiseStream(seed, step, zlib.crc32(method.encode()), len(builder.loop_indices)))
    try:
        yield
    finally:
        _STREAM.reset(token)


def _generate_next_key() -> Any:
    """Return 32 random bits for the next call in the current stream. They differ between a loop's iterations."""
    builder = BUILDER.get()
    stream = _STREAM.get()
    builder.noise_call_count += 1
    channel = (stream.channel + builder.noise_call_count) % 2**32
    key = _compute_key(stream.seed, stream.step, channel)
    for loop_index in builder.loop_indices[stream.outer_loop_count :]:
        key = mix_bits(key + broadcast_index(loop_index))
    return key


def mix_bits(bits: Any) -> Any:
    """Apply Chris Wellons' lowbias32 hash to `bits`, which are int32 lanes or an array of uint32."""
    bits = (bits ^ (bits >> 16)) * 0x7FEB352D
    bits = (bits ^ (bits >> 15)) * 0x846CA68B
    return bits ^ (bits >> 16)


def hash_to_uniform(seeds: np.ndarray, count: int) -> np.ndarray:
    """Return numbers in [0, 1), of shape (*seeds.shape, count). Unlike NumPy's, they are the same in every version."""
    seed_keys = mix_bits(np.asarray(seeds, np.uint32) + 1)
    keys = mix_bits(seed_keys[..., None] ^ _get_index_keys(count))
    return np.asarray((keys >> _DISCARDED_BITS) / SEED_COUNT)


@lru_cache(maxsize=16)  # a search needs the same ones in every generation
def _get_index_keys(count: int) -> np.ndarray:
    return np.asarray(mix_bits(np.arange(1, count + 1, dtype=np.uint32)))


def _compute_key(seed: Real, step: Real, channel: int) -> Any:
    key = mix_bits(_to_integer(seed) + 1)
    key = mix_bits(key + _to_integer(step))
    return mix_bits(key + channel)


def _to_integer(value: Real) -> Any:
    """Convert the integer-valued `value` to int32 lanes during tracing, and otherwise to an array of uint32."""
    return convert(value, INT32) if BUILDER.get(None) else np.atleast_1d(value).astype(np.uint32)


def _transform_to_normal(key: Any) -> Real:
    """Return a standard normal sample from the 32 random bits `key`, by the Box-Muller transform."""
    uniform_sample = convert((key >> _DISCARDED_BITS) + 1) / SEED_COUNT  # in (0, 1]
    # `np.log` would also emit instructions for special cases that cannot occur here.
    exponent, mantissa = split_float(uniform_sample)
    ratio = (mantissa - 1) / (mantissa + 1)
    logarithm = exponent * LN2 + ratio * evaluate_polynomial(_LOG_COEFFICIENTS, ratio * ratio)
    radius = sqrt(maximum(-2 * logarithm, 0.0))
    angle = (convert(mix_bits(key) >> _DISCARDED_BITS) / SEED_COUNT - 0.5) * math.pi
    sine, _ = small_sin_cos(angle)
    return radius * sine


def hash_to_signed_uniform(seed: Real, index: Real, channel: int) -> Real:
    """Hash the integers `seed`, `index` and `channel` to a number in [-1, 1). It takes lanes, floats or arrays."""
    bits = _compute_key(seed, index, channel) >> _DISCARDED_BITS
    integer = convert(bits) if isinstance(bits, Lanes) else bits.reshape(np.broadcast(seed, index).shape)
    return integer * (2 / SEED_COUNT) - 1  # type: ignore[no-any-return]


def hash_to_normal(seed: Real, step: Real, channel: int) -> Real:
    """Hash the integers `seed`, `step` and `channel` to a standard normal sample, on lanes."""
    return _transform_to_normal(_compute_key(seed, step, channel))
