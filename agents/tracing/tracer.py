"""Traces torch code while it runs, and emits the same arithmetic on lanes.

The code is executed on placeholder values, so torch itself computes shapes, views and constants. Each storage that
depends on lanes has a shadow: an object array that holds lanes or a number for each element of the storage.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.overrides import TorchFunctionMode
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode

from ...envs.lanes import Lanes
from ...envs.lanes.ir_builder import BUILDER
from .dtypes import check_dtype, convert_result
from .layers import LAYERS, UntraceableError
from .pointwise import POINTWISE

PLACEHOLDER = 0.5  # the value that torch sees in place of lanes
MAX_ELEMENTS = 100_000  # per tensor
MAX_INSTRUCTIONS = 120_000

# Their results do not depend on the values of their arguments.
SHAPE_ONLY_OPERATORS = {
    *("zeros_like", "ones_like", "full_like", "empty_like"),
    *("new_zeros", "new_ones", "new_full", "new_empty", "new_empty_strided"),
}
# They only copy elements, so torch can run them on the elements' indices.
COPY_OPERATORS = {
    *("cat", "stack", "flip", "roll", "repeat", "tril", "triu", "diag_embed", "im2col"),
    *("upsample_nearest1d", "upsample_nearest2d"),
    *("index", "index_select", "gather", "take", "embedding", "masked_select"),
    *("index_put", "index_copy", "slice_scatter", "select_scatter"),
    *("constant_pad_nd", "reflection_pad1d", "reflection_pad2d", "replication_pad1d", "replication_pad2d"),
}
# They return a Python number or bool.
PYTHON_SCALAR_OPERATORS = {"_local_scalar_dense", "is_nonzero", "equal", "allclose"}
# These tensor methods bypass the dispatcher.
EXPORT_METHODS = {"tolist", "numpy", "__array__", "__dlpack__"}


class Shadow(NamedTuple):
    owner: Tensor  # keeps the storage alive, so that its address is not reused
    elements: np.ndarray


class Tracer(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._shadows: dict[int, Shadow] = {}  # by storage address
        self.has_overflowed: Any = False  # whether an integer of the latest `run` was too large to be exact

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # otherwise torch imports its compiler, which takes seconds

    def create_tensor(self, lanes: Any, like: Tensor | None = None) -> Tensor:
        """Return a placeholder tensor for the array `lanes`, with the shape and dtype of `like` if that is not None."""
        lanes = np.array(lanes, object)
        tensor = torch.full(lanes.shape, PLACEHOLDER) if like is None else torch.full(like.shape, PLACEHOLDER).to(like)
        self._write_lanes(tensor, lanes.reshape(tensor.shape))
        return tensor

    def read_lanes(self, tensor: Tensor) -> np.ndarray:
        """Return the elements of `tensor` as an object array: from its shadow if it is traced, or else its numbers."""
        if not self.is_traced(tensor):
            return np.array(tensor.tolist(), object).reshape(tensor.shape)
        shadow = self._shadows[_get_storage_address(tensor)]
        return np.array(shadow.elements[_compute_storage_indices(tensor)], object)

    def is_traced(self, value: object) -> bool:
        """Return whether `value` is a tensor whose storage has a shadow."""
        if not isinstance(value, Tensor) or value.layout != torch.strided:
            return False
        return _get_storage_address(value) in self._shadows

    def _write_lanes(self, tensor: Tensor, lanes: Any) -> None:
        if not tensor.numel():
            return
        address = _get_storage_address(tensor)
        if not self.is_traced(tensor):
            storage_size = tensor.untyped_storage().nbytes() // tensor.element_size()
            storage_view = tensor.as_strided((storage_size,), (1,), 0)
            self._shadows[address] = Shadow(tensor, np.array(storage_view.tolist(), object))
        elements = np.broadcast_to(np.array(lanes, object), tensor.shape)
        self._shadows[address].elements[_compute_storage_indices(tensor).ravel()] = elements.ravel()

    def run(self, function: Callable[..., Any], *args: Any) -> Any:
        """Return `function(*args)`, and trace the operators that it applies to traced tensors."""
        self.has_overflowed = False
        with torch.no_grad(), _disable_fused_operators(), _ExportGuard(self), self:
            return function(*args)

    def __torch_dispatch__(self, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        name = operator.overloadpacket.__name__.rstrip("_")  # an in-place variant shares its implementation
        if torch.Tag.nondeterministic_seeded in operator.tags:
            raise UntraceableError("it draws random numbers")
        if operator is torch.ops.aten.view.dtype and self.is_traced(args[0]):
            raise UntraceableError("it reinterprets the bits of a tensor")
        tensors = [leaf for leaf in pytree.tree_leaves((args, kwargs)) if isinstance(leaf, Tensor)]
        is_view = operator.is_view or torch.Tag.inplace_view in operator.tags or "unsafe_" in name
        if is_view or name in SHAPE_ONLY_OPERATORS or not any(map(self.is_traced, tensors)):
            return operator(*args, **kwargs)
        _check_traceable(name, operator, tensors)

        # Read the inputs before running the operator, which may overwrite them.
        input_kwargs = {key: value for key, value in kwargs.items() if key != "out"}
        lane_args, lane_kwargs = pytree.tree_map_only(Tensor, self.read_lanes, (args, input_kwargs))
        if name in COPY_OPERATORS:
            lanes: Any = self._trace_copy(name, operator, args, kwargs)
        result = operator(*args, **kwargs)
        outputs = pytree.tree_leaves(result)
        check_dtype(outputs[0], name)
        if name in POINTWISE:
            lanes = _trace_pointwise(POINTWISE[name], lane_args, lane_kwargs, outputs[0])
        elif name in LAYERS:
            with np.errstate(all="ignore"):
                lanes = LAYERS[name](*lane_args, **lane_kwargs)
        self._write_outputs(name, outputs, lanes)
        return result

    def _write_outputs(self, name: str, outputs: list[Tensor], lanes: Any) -> None:
        """Write `lanes`, the traced result of the operator `name` or a tuple of them, to the shadows of `outputs`."""
        results = list(lanes) if isinstance(lanes, tuple) else [lanes]
        results[0], has_overflowed = convert_result(np.array(results[0], object), outputs[0].dtype, name)
        self.has_overflowed |= has_overflowed
        for index, tensor in enumerate(outputs):
            if index < len(results):
                self._write_lanes(tensor, np.array(results[index], object).reshape(tensor.shape))
            else:  # an output that is not implemented, such as pooling indices, must not be treated as a constant
                self._write_lanes(tensor, np.nan)

    def _trace_copy(self, name: str, operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> np.ndarray:
        """Run one of `COPY_OPERATORS` on indices into a list of its input elements, and return the selected ones."""
        elements: list[Any] = [0.0]  # torch pads with 0, so index 0 holds the padding value

        def replace_with_indices(tensor: Tensor) -> Tensor:
            first_index = len(elements)
            elements.extend(self.read_lanes(tensor).flat)
            return torch.arange(first_index, len(elements), dtype=torch.float64).reshape(tensor.shape)

        def convert_other_argument(tensor: Tensor) -> Tensor:
            if tensor.is_floating_point():
                return replace_with_indices(tensor)
            if self.is_traced(tensor):
                raise UntraceableError("it indexes by its data")
            return tensor

        first_arg = pytree.tree_map_only(Tensor, replace_with_indices, args[0])
        other_args: list[Any] = pytree.tree_map_only(Tensor, convert_other_argument, list(args[1:]))
        if name == "constant_pad_nd" and len(other_args) == 2:  # (pad, value)
            elements[0] = other_args.pop()
        if name == "index_put" and other_args[2:] == [True]:  # (indices, values, accumulate)
            raise UntraceableError("it uses index_put with accumulate=True")
        result_indices = operator(first_arg, *other_args, **kwargs).long().numpy()
        return np.asarray(np.fromiter(elements, object)[result_indices])


def _check_traceable(name: str, operator: Any, tensors: list[Tensor]) -> None:
    if name in PYTHON_SCALAR_OPERATORS:
        raise UntraceableError("it branches on its data, or converts it to a Python number")
    if max(tensor.numel() for tensor in tensors) > MAX_ELEMENTS or len(BUILDER.get().lines) > MAX_INSTRUCTIONS:
        raise UntraceableError("it is too large")
    if any(tensor.layout != torch.strided or tensor.is_complex() for tensor in tensors):
        raise UntraceableError("it has sparse or complex tensors")
    if name not in POINTWISE and name not in LAYERS and name not in COPY_OPERATORS:
        raise UntraceableError(f"it uses {operator.overloadpacket}, which is not implemented on lanes")


def _get_storage_address(tensor: Tensor) -> int:
    return tensor.untyped_storage().data_ptr()


def _compute_storage_indices(tensor: Tensor) -> np.ndarray:
    """Return the index of each element of `tensor` in its storage, with the shape of `tensor`."""
    axis_indices = np.indices(tensor.shape, sparse=True)
    offsets = sum(indices * stride for indices, stride in zip(axis_indices, tensor.stride(), strict=True))
    return np.asarray(tensor.storage_offset() + offsets)


def _trace_pointwise(
    function: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any], torch_result: Tensor
) -> list[Any]:
    """Return the flat results of `function`. An element with no lanes among its operands keeps torch's result."""
    operand_columns = [
        np.broadcast_to(arg, torch_result.shape).flat if isinstance(arg, np.ndarray) else [arg] * torch_result.numel()
        for arg in args
    ]
    results = []
    for torch_value, *operands in zip(torch_result.flatten().tolist(), *operand_columns, strict=True):
        has_lanes = any(type(operand) is Lanes for operand in operands)
        results.append(function(*operands, **kwargs) if has_lanes else torch_value)
    return results


class _ExportGuard(TorchFunctionMode):
    """Rejects `EXPORT_METHODS` on traced tensors, since they would return the placeholder values as data."""

    def __init__(self, tracer: Tracer) -> None:
        super().__init__()
        self.tracer = tracer

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(function, "__name__", "") in EXPORT_METHODS and self.tracer.is_traced(args[0]):
            raise UntraceableError("it exports its data out of torch")
        return function(*args, **kwargs or {})


@contextmanager
def _disable_fused_operators() -> Iterator[None]:
    """Make torch decompose recurrent layers and attention into matrix products and activations."""
    with torch.backends.mkldnn.flags(False, None, None, None), sdpa_kernel(SDPBackend.MATH):
        yield
