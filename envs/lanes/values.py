"""`Lanes`, the traced value, and the primitive operations on it, which emit one instruction each."""

import math
import operator
from collections.abc import Callable
from functools import cache, partial
from numbers import Number
from typing import Any, NoReturn, overload

import numpy as np

from ..checks import TaskError
from .ir_builder import BOOL, BUILDER, FLOAT32, FLOAT64, INT32, INT64, DType, format_constant

Real = float
"""A number in each episode: lanes in a kernel, an array in `start`, a float in `draw`. It behaves as a float."""

type Bounds = tuple[float, float]
"""The (lower, upper) limits of a value, as far as they are known at trace time."""

UNBOUNDED: Bounds = (-math.inf, math.inf)
MAX_INTEGER_BOUND = 2**12  # the sum or product of two smaller integers is exact in float32
SCALARS = (float, int, Number, np.bool_)  # Number covers float and int, which are listed to make isinstance fast
ARRAY_TYPES = (np.ndarray, list, tuple)
# The instruction that converts from each source dtype. From float32, it depends on the target dtype.
CONVERSION_OPCODES = {BOOL: "uitofp", INT32: "sitofp", INT64: "trunc", FLOAT64: "fptrunc"}

FUNCTIONS: dict[str, Callable[..., Any]] = {}
"""The implementation on lanes of each supported NumPy function, by name. `numpy_ops` fills it."""

type _BinaryMethod = Callable[[Any, Any], Any]


def _create_binary_method(function_name: str, reflected: bool = False) -> _BinaryMethod:
    def apply_operator(self: Lanes, other: Any) -> Any:
        if type(other) is not Lanes and not isinstance(other, SCALARS):
            return NotImplemented  # an array then applies the operator to each of its elements
        function = FUNCTIONS[function_name]
        return function(other, self) if reflected else function(self, other)

    return apply_operator


def _create_binary_method_pair(function_name: str) -> tuple[_BinaryMethod, _BinaryMethod]:
    """Return an operator's method and its reflected method, such as `__add__` and `__radd__`."""
    return _create_binary_method(function_name), _create_binary_method(function_name, reflected=True)


def _create_unary_method(function_name: str) -> Callable[[Any], Any]:
    return lambda self: FUNCTIONS[function_name](self)


def _create_unsupported_method(explanation: str) -> Callable[..., NoReturn]:
    def raise_unsupported(*_: Any) -> NoReturn:
        raise TaskError(f"this value differs from episode to episode, so {explanation}")

    return raise_unsupported


class Lanes:
    """A traced value: an LLVM vector that holds one number for each of several episodes.

    Attributes:
        name: Its text as an operand: the name of an SSA value, or a vector constant.
        ir_dtype: Its element type. It must not be named `dtype`, which `np.mean` would take for a NumPy dtype.
        factors: Its two operands if it is a product, so that an addition can fuse the multiplication; otherwise None.
        bounds: Its known limits, which allow a redundant clip to be omitted.
    """

    __slots__ = ("bounds", "factors", "ir_dtype", "name")

    def __init__(
        self, name: str, dtype: DType = FLOAT32, factors: tuple[Any, Any] | None = None, bounds: Bounds = UNBOUNDED
    ) -> None:
        self.name = name
        self.ir_dtype = dtype
        self.factors = factors
        self.bounds = bounds

    __add__, __radd__ = _create_binary_method_pair("add")
    __sub__, __rsub__ = _create_binary_method_pair("subtract")
    __mul__, __rmul__ = _create_binary_method_pair("multiply")
    __truediv__, __rtruediv__ = _create_binary_method_pair("divide")
    __floordiv__, __rfloordiv__ = _create_binary_method_pair("floor_divide")
    __mod__, __rmod__ = _create_binary_method_pair("remainder")
    __divmod__, __rdivmod__ = _create_binary_method_pair("divmod")
    __pow__, __rpow__ = _create_binary_method_pair("power")
    __and__, __rand__ = _create_binary_method_pair("bitwise_and")
    __or__, __ror__ = _create_binary_method_pair("bitwise_or")
    __xor__, __rxor__ = _create_binary_method_pair("bitwise_xor")
    __lshift__, __rlshift__ = _create_binary_method_pair("left_shift")
    __rshift__, __rrshift__ = _create_binary_method_pair("right_shift")

    __lt__ = _create_binary_method("less")
    __le__ = _create_binary_method("less_equal")
    __gt__ = _create_binary_method("greater")
    __ge__ = _create_binary_method("greater_equal")
    __eq__ = _create_binary_method("equal")
    __ne__ = _create_binary_method("not_equal")

    __neg__ = _create_unary_method("negative")
    __pos__ = _create_unary_method("positive")
    __abs__ = _create_unary_method("absolute")
    __invert__ = _create_unary_method("logical_not")
    __floor__ = _create_unary_method("floor")
    __ceil__ = _create_unary_method("ceil")
    __trunc__ = _create_unary_method("trunc")

    __float__ = _create_unsupported_method(
        "it cannot be converted to a Python float: "
        "write np.sin(x) for math.sin(x), x for float(x), and vector([x, y]) for an array"
    )
    __int__ = _create_unsupported_method("it cannot be converted to a Python int: write np.trunc(x)")
    __index__ = _create_unsupported_method(
        "it cannot be an index or a count: write np.choose(x, items), or loop to the maximum count and use where"
    )
    __hash__ = _create_unsupported_method(
        "it cannot be a set element or a dict key: write np.isin(x, values), or where"
    )

    def __round__(self, digits: int = 0) -> Real:
        return FUNCTIONS["round"](self, digits)  # type: ignore[no-any-return]

    def __bool__(self) -> bool:
        return BUILDER.get().branch_path.resolve_condition(convert(self, BOOL))  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return "<a value in each episode>"

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None, **kwargs: Any) -> Any:
        if ufunc.__name__ not in FUNCTIONS or method != "__call__":
            raise TaskError(f"np.{ufunc.__name__} cannot take lanes: build it from np.exp, np.log, np.sin and where")
        return apply_elementwise(FUNCTIONS[ufunc.__name__], *inputs, out=out)

    def __array_function__(self, function: Any, _types: Any, args: Any, kwargs: Any) -> Any:
        if function.__name__ in FUNCTIONS:
            return FUNCTIONS[function.__name__](*args, **kwargs)
        boxed_args = [_box_lanes(value) for value in args]
        boxed_kwargs = {name: _box_lanes(value) for name, value in kwargs.items()}
        return function(*boxed_args, **boxed_kwargs)


def _box_lanes(value: Any) -> Any:
    """Wrap all lanes in `value` in 0-d object arrays, in which NumPy treats them like any other object."""
    if isinstance(value, list | tuple):
        return [_box_lanes(element) for element in value]
    return np.array(value, object) if isinstance(value, Lanes) else value


def apply_elementwise(function: Callable[..., Any], *operands: Any, out: Any = None) -> Any:
    """Apply `function`, which takes lanes and numbers, to `operands`, broadcasting over any arrays among them."""
    if not any(isinstance(operand, ARRAY_TYPES) for operand in operands):
        return function(*operands)
    with np.errstate(all="ignore"):
        arrays = [np.asarray(operand, object) for operand in operands]
        return np.frompyfunc(function, len(operands), 1)(*arrays, out=out)


def format_operand(value: Any, dtype: DType = FLOAT32) -> str:
    """Return `value`, lanes or a number, as an operand of `dtype`. A conversion is emitted if necessary."""
    if type(value) is Lanes:
        return value.name if value.ir_dtype == dtype else convert(value, dtype).name
    if not isinstance(value, SCALARS):
        raise TaskError(f"expected a number, but got {value!r}")
    return format_constant(value, dtype)


def convert(value: Any, dtype: DType = FLOAT32) -> Lanes:
    """Return `value` as lanes of `dtype`, as if it had been stored and loaded.

    The result is rounded, and is neither folded as a constant nor fused as a product.
    """
    if type(value) is not Lanes:
        return Lanes(format_operand(value, dtype), dtype, bounds=get_bounds(value))
    builder = BUILDER.get()
    source_dtype = value.ir_dtype
    if source_dtype == dtype:
        return Lanes(value.name, dtype, bounds=value.bounds)
    if dtype == BOOL:
        return emit_comparison("une", value, 0)
    if source_dtype == INT64 and dtype != INT32:
        # Only exponents are converted from int64, and processors without AVX-512 can convert only 32-bit integers.
        return convert(convert(value, INT32), dtype)
    opcode = CONVERSION_OPCODES.get(source_dtype, "fpext" if dtype == FLOAT64 else "fptosi")
    source_type = builder.get_vector_type(source_dtype)
    name = builder.emit_pure(f"{opcode} {source_type} {value.name} to {builder.get_vector_type(dtype)}")
    return Lanes(name, dtype, bounds=(0, 1) if source_dtype == BOOL else UNBOUNDED)


def emit_bitcast(value: Any, dtype: DType) -> Lanes:
    """Reinterpret the bits of the lanes `value` as `dtype`."""
    builder = BUILDER.get()
    source_type = builder.get_vector_type(value.ir_dtype)
    return Lanes(builder.emit_pure(f"bitcast {source_type} {value.name} to {builder.get_vector_type(dtype)}"), dtype)


def get_bounds(value: Any) -> Bounds:
    """Return the known limits of `value`. NaN, and anything other than lanes or a number, is UNBOUNDED."""
    if type(value) is Lanes:
        return value.bounds
    return (value, value) if isinstance(value, SCALARS) and value == value else UNBOUNDED  # type: ignore[return-value]


def merge_bounds(a: Any, b: Any) -> Bounds:
    """Return the bounds of a value that is either `a` or `b`."""
    a_lower, a_upper = get_bounds(a)
    b_lower, b_upper = get_bounds(b)
    return min(a_lower, b_lower), max(a_upper, b_upper)


def _infer_result_bounds(operation: Callable[[float, float], float], a: Any, b: Any) -> Bounds:
    """Return the bounds of `operation(a, b)`, a sum or a product.

    Finite bounds are propagated only if they are small integers, which no rounding error can cross.
    """
    a_bounds = get_bounds(a)
    if a_bounds is UNBOUNDED:  # the usual case
        return UNBOUNDED
    b_bounds = get_bounds(b)
    if b_bounds is UNBOUNDED:
        return UNBOUNDED
    if all(abs(limit) < MAX_INTEGER_BOUND and limit % 1 == 0 for limit in (*a_bounds, *b_bounds)):
        extremes = [operation(a_limit, b_limit) for a_limit in a_bounds for b_limit in b_bounds]
        return min(extremes), max(extremes)
    is_non_negative = a_bounds[0] >= 0 and b_bounds[0] >= 0
    return (0, math.inf) if is_non_negative else UNBOUNDED


def infer_dtype(*operands: Any) -> DType:
    """Return the dtype in which `operands` are added or compared. Integers and float64 are only used internally."""
    for operand in operands:
        if type(operand) is Lanes and operand.ir_dtype != FLOAT32 and operand.ir_dtype != BOOL:
            return operand.ir_dtype
    return FLOAT32


def emit_binary(opcode: str, a: Any, b: Any, dtype: DType) -> Lanes:
    """Emit the instruction `opcode` on `a` and `b`, both converted to `dtype`."""
    builder = BUILDER.get()
    operands = f"{format_operand(a, dtype)}, {format_operand(b, dtype)}"
    return Lanes(builder.emit_pure(f"{opcode} {builder.get_vector_type(dtype)} {operands}"), dtype)


@cache
def _format_intrinsic(name: str, vector_type: str, dtype: DType, width: int, operand_count: int) -> tuple[str, str]:
    """Return an intrinsic's declaration, and a format string for a call to it, with a field for each operand."""
    bit_count = 32 if dtype == FLOAT32 else 64
    function = f"{vector_type} @llvm.{name}.v{width}f{bit_count}"
    parameter_types = ", ".join([vector_type] * operand_count)
    argument_fields = ", ".join([f"{vector_type} {{}}"] * operand_count)
    return f"declare {function}({parameter_types})", f"call {function}({argument_fields})"


def emit_intrinsic(name: str, *operands: Any) -> Lanes:
    """Emit a call to the floating-point intrinsic @llvm.`name`."""
    builder = BUILDER.get()
    dtype = infer_dtype(*operands)
    vector_type = builder.get_vector_type(dtype)
    declaration, call_template = _format_intrinsic(name, vector_type, dtype, builder.width, len(operands))
    builder.declarations[declaration] = None
    arguments = [format_operand(operand, dtype) for operand in operands]
    return Lanes(builder.emit_pure(call_template.format(*arguments)), dtype)


def emit_comparison(predicate: str, a: Any, b: Any) -> Lanes:
    """Emit `fcmp` with one of LLVM's predicates, such as "olt"."""
    return Lanes(emit_binary(f"fcmp {predicate}", a, b, infer_dtype(a, b)).name, BOOL)


def _equals_constant(value: Any, constant: float) -> bool:
    return type(value) is not Lanes and bool(value == constant)


def add(a: Any, b: Any) -> Any:
    """Return a + b. A constant 0 is folded, and a product is fused into a multiply-add."""
    if _equals_constant(a, 0):
        return b
    if _equals_constant(b, 0):
        return a
    # Fusing here, and never in LLVM, makes every kernel round the same equation in the same way.
    for product, addend in ((b, a), (a, b)):
        if type(product) is Lanes and product.factors:
            total = emit_intrinsic("fmuladd", *product.factors, addend)
            total.bounds = _infer_result_bounds(operator.add, a, b)
            return total
    dtype = infer_dtype(a, b)
    return emit_binary("add" if dtype in (INT32, INT64) else "fadd", a, b, dtype)


def multiply(a: Any, b: Any) -> Any:
    """Return a * b. The constants 0 and 1 are folded: 0 times anything, even NaN, is 0."""
    if _equals_constant(a, 0) or _equals_constant(b, 0):
        return 0.0
    if _equals_constant(a, 1):
        return b
    if _equals_constant(b, 1):
        return a
    dtype = infer_dtype(a, b)
    if dtype in (INT32, INT64):
        return emit_binary("mul", a, b, dtype)
    product = emit_binary("fmul", a, b, dtype)
    return Lanes(product.name, dtype, (a, b), _infer_result_bounds(operator.mul, a, b))


def _has_exact_reciprocal(number: Any) -> bool:
    """Whether `number` is plus or minus a power of two, and both it and its reciprocal are normal in float32."""
    return bool(2.0**-126 < abs(number) < 2.0**126 and abs(math.frexp(number)[0]) == 0.5)


def divide(a: Any, b: Any) -> Any:
    """Return a / b. A constant dividend of 0 is folded."""
    # Multiplying by an inexact reciprocal would make 21 / 7 slightly greater than 3.
    if type(b) is not Lanes and _has_exact_reciprocal(b):
        return a * (1 / float(b))
    if _equals_constant(a, 0):
        return 0.0
    return emit_binary("fdiv", a, b, infer_dtype(a, b))


def negate(x: Any) -> Any:
    """Return -x. A negated product can still be fused into a multiply-add."""
    if type(x) is not Lanes:
        return -float(x)
    builder = BUILDER.get()
    dtype = infer_dtype(x)
    factors = (negate(x.factors[0]), x.factors[1]) if x.factors else None
    name = builder.emit_pure(f"fneg {builder.get_vector_type(dtype)} {format_operand(x, dtype)}")
    return Lanes(name, dtype, factors)


@overload
def where(condition: Real, then: Real, otherwise: Real) -> Real: ...
@overload
def where(condition: Any, then: Any, otherwise: Any) -> Any: ...
def where(condition: Any, then: Any, otherwise: Any) -> Any:
    """Select `then if condition else otherwise` in each episode, without a branch.

    Each argument may be lanes, a number or an array. Arrays are broadcast.

    Args:
        condition: A comparison, or a number that counts as true unless it is 0.
        then: The result where `condition` is true.
        otherwise: The result where `condition` is false.

    Returns:
        The selected value in each episode.
    """
    if type(condition) is not Lanes:
        if not isinstance(condition, np.ndarray):
            return then if condition else otherwise
        if condition.dtype == object:
            return apply_elementwise(where, condition, then, otherwise)
        return np.where(condition, then, otherwise)
    if isinstance(then, ARRAY_TYPES) or isinstance(otherwise, ARRAY_TYPES):
        return apply_elementwise(where, condition, then, otherwise)

    builder = BUILDER.get()
    dtype = BOOL if _is_boolean(then) and _is_boolean(otherwise) else infer_dtype(then, otherwise)
    true_operand = format_operand(then, dtype)
    false_operand = format_operand(otherwise, dtype)
    if true_operand == false_operand:
        return then
    mask = f"{builder.get_vector_type(BOOL)} {format_operand(condition, BOOL)}"
    vector_type = builder.get_vector_type(dtype)
    name = builder.emit_pure(f"select {mask}, {vector_type} {true_operand}, {vector_type} {false_operand}")
    return Lanes(name, dtype, bounds=merge_bounds(then, otherwise))


def _is_boolean(value: Any) -> bool:
    return value.ir_dtype == BOOL if type(value) is Lanes else isinstance(value, bool | np.bool_)


def is_nan(x: Real) -> bool:
    return x != x


def _select_extremum(a: Any, b: Any, extremum: Callable[..., float]) -> Any:
    """Return the elementwise `extremum` of `a` and `b`, which is the built-in `min` or `max`.

    NaN propagates. That takes no extra instruction if one operand is a constant.
    """
    if type(a) is not Lanes and type(b) is not Lanes:
        arrays = [operand for operand in (a, b) if isinstance(operand, ARRAY_TYPES)]
        if any(np.asarray(array).dtype == object for array in arrays):
            return apply_elementwise(partial(_select_extremum, extremum=extremum), a, b)
        return np.minimum(a, b) if extremum is min else np.maximum(a, b)
    if type(b) is not Lanes:
        a, b = b, a  # from here on, b is lanes
    if isinstance(a, ARRAY_TYPES):
        return apply_elementwise(partial(_select_extremum, extremum=extremum), a, b)
    if type(a) is not Lanes:
        if math.isnan(a):
            return a
        if all(extremum(limit, a) == limit for limit in b.bounds):  # the constant can never be selected
            return b
    is_a_selected = a < b if extremum is min else a > b
    result = convert(where(is_a_selected | is_nan(a), a, b), infer_dtype(a, b))
    a_lower, a_upper = get_bounds(a)
    b_lower, b_upper = b.bounds
    result.bounds = (extremum(a_lower, b_lower), extremum(a_upper, b_upper))
    return result


def minimum(a: Real, b: Real) -> Real:
    return _select_extremum(a, b, min)  # type: ignore[no-any-return]


def maximum(a: Real, b: Real) -> Real:
    return _select_extremum(a, b, max)  # type: ignore[no-any-return]


def clip(value: Real, low: Real, high: Real) -> Real:
    return minimum(maximum(value, low), high)


def sqrt(value: Real) -> Real:
    return np.sqrt(value)  # type: ignore[no-any-return]


def floor(value: Real) -> Real:
    return np.floor(value)  # type: ignore[no-any-return]
