"""Implements Python's operators and NumPy's common functions on lanes, and registers them under NumPy's names."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import pairwise
from typing import Any

import numpy as np

from ..checks import TaskError
from . import elementary, values
from .elementary import LN2, arctan2, exp, expm1, log, log1p, sin_cos, to_float64
from .ir_builder import BOOL, INT32, INT64
from .values import (
    FUNCTIONS,
    Lanes,
    convert,
    emit_binary,
    emit_comparison,
    emit_intrinsic,
    infer_dtype,
    is_nan,
    maximum,
    minimum,
    where,
)


def _emit_logical(opcode: str, a: Any, b: Any) -> Any:
    """Emit "and", "or" or "xor" on two conditions. A constant that is the operation's identity element is folded."""
    if type(a) is not Lanes:
        a, b = b, a
    identity_element = opcode == "and"
    if type(b) is not Lanes and bool(b) == identity_element:
        return convert(a, BOOL)
    return emit_binary(opcode, a, b, BOOL)


def _emit_bitwise(opcode: str, a: Any, b: Any) -> Any:
    """Emit a bitwise operation on integer lanes, or the corresponding logical operation on conditions."""
    dtype = infer_dtype(a, b)
    if dtype in (INT32, INT64):
        return emit_binary(opcode, a, b, dtype)
    is_shift = opcode in ("shl", "lshr")
    if is_shift or not all(isinstance(operand, Lanes | bool | np.bool_) or operand == 0 for operand in (a, b)):
        raise TaskError(
            "lanes do not support bitwise arithmetic, and &, | and ^ only combine conditions: "
            "write x % 2, x * 2 or x // 2"
        )
    return _emit_logical(opcode, a, b)


def _wrap_in_float64(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap `function` to compute in float64 and round its result to float32."""
    return lambda *operands: convert(function(*map(to_float64, operands)))


def _create_odd_function(positive_half: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Extend `positive_half`, which is defined for x ≥ 0, to an odd function that computes in float64."""
    return _wrap_in_float64(lambda x: emit_intrinsic("copysign", positive_half(abs(x)), x))


def _sqrt_one_minus_square(x: Any) -> Any:
    return np.sqrt((1 - x) * (1 + x))


def _hypot(a: Any, b: Any) -> Any:
    is_infinite = (abs(a) == math.inf) | (abs(b) == math.inf)
    return where(is_infinite, math.inf, np.sqrt(a * a + b * b))


def _logaddexp(a: Any, b: Any) -> Any:
    return where(a == b, a + LN2, maximum(a, b) + log1p(exp(-abs(a - b))))


def _clip(x: Any, a_min: Any = None, a_max: Any = None, min: Any = None, max: Any = None) -> Any:
    for limit, apply_limit in ((a_min, maximum), (min, maximum), (a_max, minimum), (max, minimum)):
        if limit is not None:
            x = apply_limit(x, limit)
    return x


def _select(condlist: Sequence[Any], choicelist: Sequence[Any], default: Any = 0) -> Any:
    cases = list(zip(condlist, choicelist, strict=True))
    result = default
    for condition, choice in reversed(cases):  # the first true condition takes precedence
        result = where(condition, choice, result)
    return result


def _choose(index: Any, choices: Sequence[Any]) -> Any:
    """Return `choices[index]`, or NaN where `index` is not a valid index."""
    conditions = [index == choice_index for choice_index in range(len(choices))]
    return _select(conditions, choices, math.nan)


def _isin(x: Any, candidates: Sequence[Any]) -> Any:
    matches = [x == candidate for candidate in candidates]
    return reduce(operator.or_, matches, False)


def _isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Any:
    is_equal = a == b
    is_within_tolerance = abs(a - b) <= atol + rtol * abs(b)
    return is_equal | (is_within_tolerance & np.isfinite(b))


def _interp(x: Any, xp: Sequence[Any], fp: Sequence[Any], left: Any = None, right: Any = None) -> Any:
    result = where(is_nan(x), x, fp[0] if left is None else left)
    for (x_start, x_end), (y_start, y_end) in zip(pairwise(xp), pairwise(fp), strict=True):
        is_past_start = x >= x_start
        is_past_end = x >= x_end
        interpolated = y_start + (x - x_start) / (x_end - x_start) * (y_end - y_start)
        result = where(is_past_start, where(is_past_end, y_end, interpolated), result)
    return result if right is None else where(x > xp[-1], right, result)


def _round(x: Any, decimals: int = 0) -> Any:
    scale = 10.0 ** abs(decimals)
    if decimals >= 0:
        return np.rint(x * scale) / scale
    return np.rint(x / scale) * scale


def _nan_to_num(x: Any, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    float32_max = float(np.finfo(np.float32).max)
    if posinf is None:
        posinf = float32_max
    if neginf is None:
        neginf = -float32_max
    return _select([is_nan(x), x == math.inf, x == -math.inf], [nan, posinf, neginf], x)


# NumPy's name -> LLVM's fcmp predicate
COMPARISON_PREDICATES = {
    "less": "olt",
    "less_equal": "ole",
    "greater": "ogt",
    "greater_equal": "oge",
    "equal": "oeq",
    "not_equal": "une",
}
# NumPy's name -> LLVM's intrinsic
INTRINSICS = {
    "absolute": "fabs",
    "fabs": "fabs",
    "sqrt": "sqrt",
    "floor": "floor",
    "ceil": "ceil",
    "trunc": "trunc",
    "rint": "rint",
    "copysign": "copysign",
}
UNARY_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "negative": values.negate,
    "positive": lambda x: x,
    "conjugate": lambda x: x,
    "logical_not": lambda x: emit_binary("xor", x, True, BOOL),
    "invert": lambda x: ~x,
    "isnan": is_nan,
    "isinf": lambda x: abs(x) == math.inf,
    "isfinite": lambda x: abs(x) < math.inf,
    "signbit": elementary.has_sign_bit,
    "sign": lambda x: where(x > 0, 1, where(x < 0, -1, x)),
    "square": lambda x: x * x,
    "reciprocal": lambda x: 1 / x,
    "cbrt": _create_odd_function(lambda x: where((x > 0) & (x < math.inf), exp(log(x) / 3), x)),
    "exp": exp,
    "exp2": _wrap_in_float64(lambda x: exp(x * LN2)),
    "expm1": expm1,
    "log": log,
    "log2": _wrap_in_float64(lambda x: log(x) / LN2),
    "log10": _wrap_in_float64(lambda x: log(x) / math.log(10)),
    "log1p": _wrap_in_float64(log1p),
    "sin": lambda x: sin_cos(x)[0],
    "cos": lambda x: sin_cos(x)[1],
    "tan": lambda x: operator.truediv(*sin_cos(x)),
    "arcsin": lambda x: arctan2(x, _sqrt_one_minus_square(x)),
    "arccos": lambda x: arctan2(_sqrt_one_minus_square(x), x),
    "arctan": lambda x: arctan2(x, 1.0),
    "sinh": _wrap_in_float64(lambda x: (expm1(x) - expm1(-x)) / 2),
    "cosh": _wrap_in_float64(lambda x: (exp(x) + exp(-x)) / 2),
    "tanh": elementary.tanh,
    "arcsinh": _create_odd_function(lambda x: where(x < 1e-8, x, log(x + np.sqrt(x * x + 1)))),
    "arccosh": _wrap_in_float64(lambda x: where(x < 1, math.nan, log(x + np.sqrt(x * x - 1)))),
    "arctanh": _create_odd_function(lambda x: (log1p(x) - log1p(-x)) / 2),
    **dict.fromkeys(("deg2rad", "radians"), lambda x: x * (math.pi / 180)),
    **dict.fromkeys(("rad2deg", "degrees"), lambda x: x * (180 / math.pi)),
}
BINARY_FUNCTIONS: dict[str, Callable[[Any, Any], Any]] = {
    "add": values.add,
    "subtract": lambda a, b: a + values.negate(b),
    "multiply": values.multiply,
    "divide": values.divide,
    "floor_divide": lambda a, b: elementary.floor_divmod(a, b)[0],
    "remainder": lambda a, b: elementary.floor_divmod(a, b)[1],
    "fmod": elementary.fmod,
    "power": elementary.power,
    "minimum": minimum,
    "maximum": maximum,
    "fmin": lambda a, b: where((a < b) | is_nan(b), a, b),
    "fmax": lambda a, b: where((a > b) | is_nan(b), a, b),
    "arctan2": arctan2,
    "hypot": _wrap_in_float64(_hypot),
    "logaddexp": _wrap_in_float64(_logaddexp),
    "heaviside": lambda x, at_zero: where(x == 0, at_zero, where(is_nan(x), x, x > 0)),
    **{name: partial(emit_comparison, predicate) for name, predicate in COMPARISON_PREDICATES.items()},
    **{f"logical_{opcode}": partial(_emit_logical, opcode) for opcode in ("and", "or", "xor")},
    **{f"bitwise_{opcode}": partial(_emit_bitwise, opcode) for opcode in ("and", "or", "xor")},
}
OTHER_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: partial(emit_intrinsic, intrinsic) for name, intrinsic in INTRINSICS.items()},
    "left_shift": partial(_emit_bitwise, "shl"),
    "right_shift": partial(_emit_bitwise, "lshr"),
    "divmod": elementary.floor_divmod,
    "where": where,
    "clip": _clip,
    "select": _select,
    "choose": _choose,
    "isin": _isin,
    "interp": _interp,
    "isclose": _isclose,
    "round": _round,
    "around": _round,
    "nan_to_num": _nan_to_num,
}

FUNCTIONS.update(UNARY_FUNCTIONS | BINARY_FUNCTIONS | OTHER_FUNCTIONS)
# On an object array, NumPy implements these functions by calling each element's method of the same name.
for _name in (*UNARY_FUNCTIONS, *INTRINSICS, "arctan2", "hypot", "fmod", "clip", "round"):
    setattr(Lanes, _name, lambda *operands, name=_name: FUNCTIONS[name](*operands))
