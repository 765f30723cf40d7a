"""Torch's dtypes on lanes, which are all float32."""

import operator
from functools import reduce
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...envs.lanes import Lanes
from .layers import UntraceableError

EXACT_INTEGER_LIMIT = 2**24  # float32 holds every integer of smaller magnitude
NARROW_INTEGERS = (torch.uint8, torch.int8, torch.int16)  # their arithmetic wraps within that limit
SUPPORTED_DTYPES = (torch.float32, torch.bool, torch.int64, torch.int32, *NARROW_INTEGERS)
CASTS = ("_to_copy", "copy", "fill")


def check_dtype(tensor: Tensor, operator_name: str) -> None:
    """Raise UntraceableError unless lanes can stand for `tensor`, the result of `operator_name`."""
    if tensor.dtype not in SUPPORTED_DTYPES:
        raise UntraceableError(f"it computes in {tensor.dtype}, and only float32, integers and bool are compiled")
    if operator_name.startswith("bitwise") and tensor.dtype != torch.bool:
        raise UntraceableError(f"it uses {operator_name} on integers")


def convert_result(values: np.ndarray, dtype: torch.dtype, operator_name: str) -> tuple[np.ndarray, Any]:
    """Return `values` as a tensor of `dtype` would hold them, and whether an integer is too large to be exact."""
    if dtype.is_floating_point:
        return values, False
    elements = list(values.flat)
    if dtype == torch.bool:
        return np.fromiter((element != 0 for element in elements), object), False
    if operator_name in CASTS:
        elements = [np.trunc(element) if type(element) is Lanes else int(element) for element in elements]
    overflows = (~(abs(element) < EXACT_INTEGER_LIMIT) for element in elements if type(element) is Lanes)
    has_overflowed = reduce(operator.or_, overflows, False)
    if dtype in NARROW_INTEGERS:
        limits = torch.iinfo(dtype)
        elements = [(element - limits.min) % 2**limits.bits + limits.min for element in elements]
    return np.fromiter(elements, object), has_overflowed
