"""What a search minimises: the task's error, a weighted sum of outcomes, or any function of the outcomes."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ...envs.checks import InputError, check_name, check_number
from ...envs.core.import_utils import import_object
from ...envs.task import Columns

MAX_WEIGHT = 1e12

type ObjectiveFunction = Callable[[Columns], Any]
"""Takes outcomes of shape (individuals, trials, ...), and returns shape (individuals, trials) or (individuals,)."""
type ObjectiveSpec = Mapping[str, float] | str | ObjectiveFunction | None
"""Weights by outcome; one outcome's name; a function, or its name as "module:function"; or None for the error."""


class Objective:
    """The objective that `spec` describes, in an env whose outcomes have `outcome_shapes`.

    Attributes:
        is_error: Whether the objective is the task's error.
        weights: The weight of each outcome, if the objective is a weighted sum.
    """

    def __init__(self, spec: ObjectiveSpec, outcome_shapes: Mapping[str, tuple[int, ...]]) -> None:
        self.is_error = not spec
        self.weights: dict[str, float] = {}
        self._function: ObjectiveFunction | None = None
        if isinstance(spec, str) and ":" not in spec:
            spec = {spec: 1}
        if isinstance(spec, Mapping):
            scalar_outcomes = [name for name, shape in outcome_shapes.items() if not shape]
            for name, weight in spec.items():
                check_name(name, scalar_outcomes, "outcome")
                self.weights[name] = check_number(f"the weight of {name}", weight, -MAX_WEIGHT, MAX_WEIGHT, float)
        elif spec:
            self._function = import_object(spec) if isinstance(spec, str) else spec
            if not callable(self._function):
                raise InputError(f"an objective is weights by outcome, or a function, not {spec!r}")

    def compute_values(self, outcomes: Columns) -> np.ndarray:
        """Return the objective with shape (individuals, trials) or (individuals,). It is NaN after a failure."""
        errors = outcomes["error"]
        if self.is_error:
            return errors
        if self._function:
            values = _call_function(self._function, outcomes)
        else:
            values = sum(weight * outcomes[name].astype(float) for name, weight in self.weights.items())
        if np.shape(values) not in (errors.shape, errors.shape[:1]):
            raise InputError(
                f"an objective must give an array of shape {errors.shape} or {errors.shape[:1]}, not {np.shape(values)}"
            )
        has_failed = np.isnan(errors)
        if np.ndim(values) == 1:
            has_failed = has_failed.any(axis=1)
        return np.where(has_failed, np.nan, values).astype(float, order="C")


def _call_function(function: ObjectiveFunction, outcomes: Columns) -> Any:
    """Call the user's `function` on float copies of `outcomes`, and explain a misspelt outcome name."""
    try:
        return function({name: values.astype(float) for name, values in outcomes.items()})
    except KeyError as error:
        check_name(error.args[0], list(outcomes), "outcome")
        raise
