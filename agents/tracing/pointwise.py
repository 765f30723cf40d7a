"""Torch's elementwise operators, implemented on one element: lanes or a number.

`POINTWISE` is keyed by ATen operator name, and each function takes that operator's arguments.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ...envs import maths
from ...envs.lanes import clip, maximum, minimum, where
from ...envs.lanes.elementary import evaluate_polynomial

# Abramowitz & Stegun, formula 7.1.26. The absolute error is at most 1.5e-7.
ERF_SCALE = 0.3275911
ERF_COEFFICIENTS = (0.0, 0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429)

# Operators with the same name and meaning in ATen and NumPy.
NUMPY_OPERATORS = (
    *("abs", "sign", "floor", "ceil", "trunc", "sqrt", "reciprocal", "minimum", "maximum", "fmin", "fmax", "copysign"),
    *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "logaddexp", "pow", "remainder", "fmod", "floor_divide"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "asinh", "acosh", "atanh", "hypot"),
    *("logical_and", "logical_or", "logical_xor", "logical_not", "isnan", "isinf", "heaviside"),
)


def _compute_erf(x: Any) -> Any:
    return np.copysign(1 - evaluate_polynomial(ERF_COEFFICIENTS, 1 / (1 + ERF_SCALE * abs(x))) * np.exp(-x * x), x)


def _compute_gelu(x: Any, approximate: str = "none") -> Any:
    if approximate == "tanh":
        return x * maths.sigmoid(math.sqrt(8 / math.pi) * x * (1 + 0.044715 * x * x))
    return 0.5 * x * (1 + _compute_erf(x / math.sqrt(2)))


def _compute_softplus(x: Any, beta: float = 1, threshold: float = 20) -> Any:
    return where(x * beta > threshold, x, (maximum(x * beta, 0) + np.log(1 + np.exp(-abs(x * beta)))) / beta)


def _compute_elu(x: Any, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Any:
    return where(x > 0, x, alpha * np.expm1(x * input_scale)) * scale


def _divide(a: Any, b: Any, rounding_mode: str | None = None) -> Any:
    if rounding_mode == "floor":
        return a // b
    return np.trunc(a / b) if rounding_mode else a / b


POINTWISE: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in NUMPY_OPERATORS},
    **{name: getattr(operator, name) for name in ("mul", "neg", "lt", "le", "gt", "ge", "eq", "ne")},
    **{f"bitwise_{name}": getattr(np, f"logical_{name}") for name in ("and", "or", "xor", "not")},
    **dict.fromkeys(("clone", "_to_copy"), lambda x, **_: x),
    **dict.fromkeys(("copy", "fill"), lambda _, source, *__: source),
    "zero": lambda _: 0.0,
    "add": lambda a, b, alpha=1: a + alpha * b,
    "sub": lambda a, b, alpha=1: a - alpha * b,
    "rsub": lambda a, b, alpha=1: b - alpha * a,
    "div": _divide,
    "addcmul": lambda x, a, b, value=1: x + value * a * b,
    "addcdiv": lambda x, a, b, value=1: x + value * a / b,
    "lerp": lambda a, b, weight: a + weight * (b - a),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "sgn": np.sign,
    "round": lambda x, decimals=0: np.round(x, decimals),
    "nan_to_num": lambda x, nan=None, posinf=None, neginf=None: np.nan_to_num(
        x, nan=nan or 0, posinf=posinf, neginf=neginf
    ),
    "where": where,
    "masked_fill": lambda x, mask, value: where(mask, value, x),
    "clamp": lambda x, min=None, max=None: clip(x, -math.inf if min is None else min, math.inf if max is None else max),
    "clamp_min": maximum,
    "clamp_max": minimum,
    "sigmoid": maths.sigmoid,
    "tanh": maths.tanh,
    "erf": _compute_erf,
    "relu": lambda x: maximum(x, 0),
    **dict.fromkeys(("leaky_relu", "_prelu_kernel"), lambda x, slope=0.01: where(x > 0, x, x * slope)),
    "threshold": lambda x, threshold, value: where(x <= threshold, value, x),
    "hardtanh": lambda x, low=-1, high=1: clip(x, low, high),
    "hardsigmoid": lambda x: clip(x / 6 + 0.5, 0, 1),
    "hardswish": lambda x: x * clip(x / 6 + 0.5, 0, 1),
    "hardshrink": lambda x, width=0.5: where(abs(x) <= width, 0, x),
    "softshrink": lambda x, width=0.5: x - clip(x, -width, width),
    "elu": _compute_elu,
    "celu": lambda x, alpha=1: _compute_elu(x, alpha, 1, 1 / alpha),
    "gelu": _compute_gelu,
    "silu": lambda x: x * maths.sigmoid(x),
    "softplus": _compute_softplus,
    "mish": lambda x: x * maths.tanh(_compute_softplus(x)),
    "log_sigmoid_forward": lambda x: -_compute_softplus(-x),
}
