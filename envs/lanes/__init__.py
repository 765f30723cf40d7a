"""A tracing compiler for arithmetic on SIMD lanes, with one episode in each lane.

Dynamics are ordinary Python functions. When one is called with `Lanes`, each operator emits an LLVM vector instruction,
so a single call generates the function's code: Python loops are unrolled, and plain floats are constant-folded,
including products with zero. When it is called with floats, as for rendering, the same function computes its result.
"""

from . import numpy_ops as numpy_ops
from .control_flow import if_any, repeat
from .values import Lanes, Real, clip, floor, is_nan, maximum, minimum, sqrt, where
from .vectors import vector

__all__ = [
    "Lanes",
    "Real",
    "clip",
    "floor",
    "if_any",
    "is_nan",
    "maximum",
    "minimum",
    "repeat",
    "sqrt",
    "vector",
    "where",
]
