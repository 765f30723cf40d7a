"""Arrays of lanes that support NumPy's functions. On a plain object array, many fail or branch on every element."""

from typing import Any

import numpy as np

from .values import FUNCTIONS, Lanes, apply_elementwise


class Vector(np.ndarray):
    """An object array of lanes and numbers, which dispatches NumPy's functions to their implementations on lanes."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        def apply_to_elements(*operands: Any) -> Any:
            if Lanes in map(type, operands):
                return FUNCTIONS[ufunc.__name__](*operands)
            return ufunc(*operands)

        arrays = [np.asarray(operand, object) for operand in inputs]
        if "out" in kwargs:
            kwargs["out"] = tuple(map(np.asarray, kwargs["out"]))
        object_ufunc: Any = ufunc
        if ufunc.__name__ in FUNCTIONS:
            object_ufunc = np.frompyfunc(apply_to_elements, ufunc.nin, 1, identity=ufunc.identity)
        return _view_as_vector(getattr(object_ufunc, method)(*arrays, **kwargs))

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function in (np.where, np.clip) and not kwargs:
            return _view_as_vector(apply_elementwise(FUNCTIONS[function.__name__], *args))
        return _view_as_vector(super().__array_function__(function, (Vector,), args, kwargs))


def _view_as_vector(result: Any) -> Any:
    is_object_array = isinstance(result, np.ndarray) and result.dtype == object
    return result.view(Vector) if is_object_array else result


def vector(values: Any) -> Any:
    """Create an array of lanes and numbers on which NumPy's functions work. Use it instead of `np.array`.

    Args:
        values: A sequence of lanes and numbers, which may be nested.

    Returns:
        An array with the shape of `values`. If they contain no lanes, it is an ordinary array of floats.
    """
    array = np.array(values, object)
    has_lanes = any(isinstance(element, Lanes) for element in array.flat)
    return array.view(Vector) if has_lanes else array.astype(float)
