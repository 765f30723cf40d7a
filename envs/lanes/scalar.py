"""The number type that replaces lanes when a task's methods run on a single episode, as for rendering."""

from typing import Any

import numpy as np


class Scalar(np.float64):
    """A field of a state outside a kernel. As on lanes, &, |, ^ and ~ are logical operators, and x / 0 is infinite."""

    __slots__ = ()
    __repr__ = float.__repr__

    def __and__(self, other: Any) -> Any:
        return np.logical_and(self, other)

    def __or__(self, other: Any) -> Any:
        return np.logical_or(self, other)

    def __xor__(self, other: Any) -> Any:
        return np.logical_xor(self, other)

    def __invert__(self) -> Any:
        return np.logical_not(self)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        # With a NumPy condition as the left operand, &, | and ^ arrive here as bitwise ufuncs.
        ufunc = getattr(np, ufunc.__name__.replace("bitwise", "logical"), ufunc)
        operands = [np.float64(operand) if isinstance(operand, Scalar) else operand for operand in inputs]
        return getattr(ufunc, method)(*operands, **kwargs)

    __rand__ = __and__
    __ror__ = __or__
    __rxor__ = __xor__
