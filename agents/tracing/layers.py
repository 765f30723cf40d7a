"""Torch's matrix products, reductions and layers, implemented on arrays of lanes.

`LAYERS` is keyed by ATen operator name. Each function takes that operator's arguments, so the names of keyword
parameters, such as `dim` and `keepdim`, must be ATen's.
"""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...envs import maths
from ...envs.lanes import maximum, minimum, where

Array = Any  # an object array of lanes and numbers
PARALLEL_SUMS = 24  # the number of independent multiply-add chains that saturates a core


class UntraceableError(Exception):
    """The message completes "the controller cannot be compiled: ..."."""


def _map_elements(function: Callable[..., Any], *arrays: Array) -> Array:
    """Apply `function` elementwise to `arrays`, with broadcasting."""
    return np.frompyfunc(function, len(arrays), 1)(*(np.array(array, object) for array in arrays))


def _reduce(function: Callable[[list[Any]], Any], x: Array, dim: Any = None, keepdim: bool = False, **_: Any) -> Array:
    """Reduce `x` over the axes `dim`, by default all. `function` gets the list of elements for one result."""
    axes: Sequence[int] = range(x.ndim)
    if x.ndim and dim not in (None, []):
        axes = sorted({axis % x.ndim for axis in np.ravel(dim).tolist()})
    row_length = math.prod(x.shape[axis] for axis in axes)
    rows = np.moveaxis(x, axes, range(-len(axes), 0)).reshape(-1, row_length)
    result_shape = [1 if axis in axes else size for axis, size in enumerate(x.shape) if keepdim or axis not in axes]
    return np.fromiter(map(function, rows.tolist()), object).reshape(result_shape)


def _reduce_pairwise(function: Callable[[Any, Any], Any], values: Sequence[Any]) -> Any:
    """Reduce `values` as a balanced tree, whose halves the processor can execute in parallel."""
    middle = len(values) // 2
    if not middle:
        return values[0]
    return function(_reduce_pairwise(function, values[:middle]), _reduce_pairwise(function, values[middle:]))


_compute_sum = partial(_reduce_pairwise, operator.add)
_compute_max = partial(_reduce_pairwise, maximum)
_compute_min = partial(_reduce_pairwise, minimum)


def _compute_mean(values: Sequence[Any]) -> Any:
    return _compute_sum(values) * (1 / len(values))


def _compute_variance(values: Sequence[Any], correction: float | None = 0) -> Any:
    mean = _compute_mean(values)
    degrees_of_freedom = len(values) - (1 if correction is None else correction)
    return _compute_sum([(value - mean) * (value - mean) for value in values]) / degrees_of_freedom


def _reduce_variance(x: Array, dim: Any = None, correction: float | None = None, keepdim: bool = False) -> Array:
    return _reduce(partial(_compute_variance, correction=correction), x, dim, keepdim)


def find_best_index(is_better: Callable[[Any, Any], Any], values: Sequence[Any]) -> Any:
    """Return the index of the first best element of `values`: argmax for `operator.gt`, argmin for `operator.lt`."""
    best_value = values[0]
    best_index = 0.0
    for index, value in enumerate(values[1:], start=1):
        next_best_value = where(is_better(value, best_value), value, best_value)
        best_index = where(is_better(value, best_value), index, best_index)
        best_value = next_best_value
    return best_index


def _reduce_with_indices(
    compute_extremum: Callable[..., Any], is_better: Callable[..., Any], x: Array, *dim_and_keepdim: Any
) -> tuple[Array, Array]:
    """Return the values and the indices of `torch.max` or `torch.min`."""
    values = _reduce(compute_extremum, x, *dim_and_keepdim)
    indices = _reduce(partial(find_best_index, is_better), x, *dim_and_keepdim)
    return values, indices


def _compute_vector_norm(x: Array, order: float = 2, *dim_and_keepdim: Any, **_: Any) -> Array:
    if abs(order) == math.inf:
        return _reduce(_compute_max if order > 0 else _compute_min, abs(x), *dim_and_keepdim)
    return _reduce(lambda values: sum(abs(value) ** order for value in values) ** (1 / order), x, *dim_and_keepdim)


def _compute_cumulative_sum(x: Array, dim: int, **_: Any) -> Array:
    return np.apply_along_axis(lambda row: np.fromiter(accumulate(row), object), dim, x)


def _compute_log_sum_exp(values: Sequence[Any]) -> Any:
    shift = _compute_max(values)
    shift = where(abs(shift) == math.inf, 0.0, shift)  # otherwise `value - shift` would be NaN
    return shift + np.log(sum(np.exp(value - shift) for value in values))


def _apply_softmax(x: Array, dim: int, *_: Any) -> Array:
    # Unlike `maximum`, this need not propagate NaN, because the sum does.
    compute_max = partial(_reduce_pairwise, lambda a, b: where(a > b, a, b))
    shift = _reduce(compute_max, x, dim, keepdim=True)
    exponentials = _map_elements(np.exp, x - shift)
    return exponentials * (1 / _reduce(_compute_sum, exponentials, dim, keepdim=True))


def _apply_safe_softmax(x: Array, dim: int, *_: Any) -> Array:
    """Return the softmax of `x`, but 0 in a row whose elements are all masked with -inf."""
    is_masked = _reduce(lambda values: _compute_max(values) == -math.inf, x, dim, keepdim=True)
    return _map_elements(where, is_masked, 0.0, _apply_softmax(x, dim))


def _add_matrix_product(addend: Array, a: Array, b: Array, beta: float = 1, alpha: float = 1) -> Array:
    """Return `beta * addend + alpha * (a @ b)`.

    Accumulation starts from `addend`, so that the products fuse into multiply-adds. If the result has few elements,
    each long sum is split into several independent chains.
    """
    if b.ndim == 1:
        return _add_matrix_product(np.array(addend)[..., None], a, b[:, None], beta, alpha)
    terms = [alpha * a[..., k, None] * b[..., None, k, :] for k in range(a.shape[-1])]
    chain_count = max(1, min(PARALLEL_SUMS // terms[0].size, len(terms) // 4))
    partial_sums = []
    for chain_index in range(chain_count):
        initial_value = beta * addend if chain_index == 0 else 0.0
        partial_sums.append(sum(terms[chain_index::chain_count], initial_value))
    return _compute_sum(partial_sums)


def _extract_windows(
    x: Array, kernel_size: Sequence[int], stride: Any, padding: Any, dilation: Any, fill_value: float
) -> Array:
    """Return the sliding windows over the last axes of `x`, with shape (..., *positions, *kernel_size)."""
    axis_count = len(kernel_size)
    stride = np.broadcast_to(stride or kernel_size, axis_count).tolist()
    padding = np.broadcast_to(padding, axis_count).tolist()
    dilation = np.broadcast_to(dilation, axis_count).tolist()
    pad_widths = [(0, 0)] * (x.ndim - axis_count) + [(width, width) for width in padding]
    padded = np.pad(x, pad_widths, constant_values=fill_value)
    dilated_sizes = [(size - 1) * spacing + 1 for size, spacing in zip(kernel_size, dilation, strict=True)]
    windows: Any = sliding_window_view(padded, dilated_sizes, tuple(range(-axis_count, 0)))
    return windows[..., *(slice(None, None, step) for step in (*stride, *dilation))]


def _apply_convolution(
    x: Array,
    weight: Array,
    bias: Array,
    stride: Any,
    padding: Any,
    dilation: Any,
    transposed: bool,
    output_padding: Any,
    groups: int,
) -> Array:
    if transposed:
        raise UntraceableError("it has a transposed convolution")
    windows = _extract_windows(x, weight.shape[2:], stride, padding, dilation, fill_value=0.0)
    windows = np.moveaxis(windows, 1, x.ndim - 1)  # (batch, *positions, channels, *kernel_size)
    patch_size = weight[0].size
    patches = windows.reshape(len(x), -1, groups, patch_size).swapaxes(1, 2)
    filters = weight.reshape(groups, -1, patch_size).swapaxes(1, 2)
    addend = 0.0 if bias is None else bias.reshape(groups, 1, -1)
    return _add_matrix_product(addend, patches, filters).swapaxes(2, 3)


def _apply_pooling(
    function: Callable[[list[Any]], Any],
    x: Array,
    kernel_size: Any,
    stride: Any,
    padding: Any,
    dilation: Any,
    fill_value: float,
) -> Array:
    windows = _extract_windows(x, np.broadcast_to(kernel_size, 2).tolist(), stride, padding, dilation, fill_value)
    return _reduce(function, windows, dim=[-2, -1])


def _apply_max_pooling(
    x: Array, kernel_size: Any, stride: Any = (), padding: Any = 0, dilation: Any = 1, ceil_mode: bool = False
) -> Array:
    if ceil_mode:
        raise UntraceableError("it uses max pooling with ceil_mode")
    return _apply_pooling(_compute_max, x, kernel_size, stride, padding, dilation, fill_value=-math.inf)


def _apply_average_pooling(
    x: Array, kernel_size: Any, stride: Any = (), padding: Any = 0, *unsupported_arguments: Any
) -> Array:
    if unsupported_arguments:
        raise UntraceableError("it uses average pooling with ceil_mode, count_include_pad=False or divisor_override")
    return _apply_pooling(_compute_mean, x, kernel_size, stride, padding, dilation=1, fill_value=0.0)


def _standardise(x: Array, mean: Array, variance: Array, epsilon: float) -> Array:
    return (x - mean) * _map_elements(lambda element: 1 / np.sqrt(element + epsilon), variance)


def _standardise_over_axes(x: Array, axes: list[int], epsilon: float) -> Array:
    mean = _reduce(_compute_mean, x, axes, keepdim=True)
    variance = _reduce(_compute_variance, x, axes, keepdim=True)
    return _standardise(x, mean, variance, epsilon)


def _append_axes(array: Array, axis_count: int) -> Array:
    return array.reshape(array.shape + (1,) * axis_count)


def _apply_affine(x: Array, weight: Array, bias: Array, spatial_axis_count: int = 0) -> Array:
    """Return `x * weight + bias`. Either may be None, and both broadcast over the last `spatial_axis_count` axes."""
    if weight is not None:
        x = x * _append_axes(weight, spatial_axis_count)
    if bias is not None:
        x = x + _append_axes(bias, spatial_axis_count)
    return x


def _apply_layer_norm(x: Array, normalized_shape: Sequence[int], weight: Array, bias: Array, epsilon: float) -> Array:
    axes = list(range(-len(normalized_shape), 0))
    return _apply_affine(_standardise_over_axes(x, axes, epsilon), weight, bias)


def _apply_batch_norm(
    x: Array,
    weight: Array,
    bias: Array,
    running_mean: Array,
    running_variance: Array,
    training: bool,
    momentum: float,
    epsilon: float,
) -> Array:
    spatial_axis_count = x.ndim - 2
    if training:  # instance normalisation also dispatches here, with a batch size of 1
        standardised = _standardise_over_axes(x, [0, *range(2, x.ndim)], epsilon)
    else:
        mean = _append_axes(running_mean.ravel(), spatial_axis_count)
        variance = _append_axes(running_variance.ravel(), spatial_axis_count)
        standardised = _standardise(x, mean, variance, epsilon)
    return _apply_affine(standardised, weight, bias, spatial_axis_count)


def _apply_group_norm(
    x: Array,
    weight: Array,
    bias: Array,
    batch_size: int,
    channel_count: int,
    spatial_size: int,
    group_count: int,
    epsilon: float,
) -> Array:
    standardised = _standardise_over_axes(x.reshape(batch_size, group_count, -1), [2], epsilon)
    return _apply_affine(standardised.reshape(x.shape), weight, bias, x.ndim - 2)


def _apply_glu(x: Array, dim: int = -1) -> Array:
    values, gates = np.split(x, 2, dim)
    return values * _map_elements(maths.sigmoid, gates)


LAYERS: dict[str, Callable[..., Array]] = {
    **dict.fromkeys(("bmm", "dot"), np.matmul),
    **dict.fromkeys(("mm", "mv"), partial(_add_matrix_product, 0.0)),
    **dict.fromkeys(("addmm", "addmv", "baddbmm"), _add_matrix_product),
    "sum": partial(_reduce, _compute_sum),
    "mean": partial(_reduce, _compute_mean),
    "prod": partial(_reduce, math.prod),
    "amax": partial(_reduce, _compute_max),
    "amin": partial(_reduce, _compute_min),
    "max": partial(_reduce_with_indices, _compute_max, operator.gt),
    "min": partial(_reduce_with_indices, _compute_min, operator.lt),
    "argmax": partial(_reduce, partial(find_best_index, operator.gt)),
    "argmin": partial(_reduce, partial(find_best_index, operator.lt)),
    "any": partial(_reduce, lambda values: sum(value != 0 for value in values) > 0),
    "all": partial(_reduce, lambda values: sum(value == 0 for value in values) == 0),
    "var": _reduce_variance,
    "std": lambda *args, **kwargs: _map_elements(np.sqrt, _reduce_variance(*args, **kwargs)),
    "cumsum": _compute_cumulative_sum,
    "logsumexp": partial(_reduce, _compute_log_sum_exp),
    "linalg_vector_norm": _compute_vector_norm,
    "_softmax": _apply_softmax,
    "_safe_softmax": _apply_safe_softmax,
    "_log_softmax": lambda x, dim, _: x - _reduce(_compute_log_sum_exp, x, dim, keepdim=True),
    "glu": _apply_glu,
    "convolution": _apply_convolution,
    "max_pool2d_with_indices": _apply_max_pooling,
    "avg_pool2d": _apply_average_pooling,
    "native_layer_norm": _apply_layer_norm,
    "native_group_norm": _apply_group_norm,
    "native_batch_norm": _apply_batch_norm,
}
