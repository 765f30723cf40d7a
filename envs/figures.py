"""Specifications of the figures that `Task.figures` can add to the standard ones. The analyses draw them."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np


class Plot(NamedTuple):
    """A custom figure.

    Attributes:
        name: The name of the figure and of its files.
        caption: The figure's caption.
        draw: Called as `draw(axes, result)`, with Matplotlib axes and the agent's `Result`. It may return a dict of
            columns, which is written as a table beside the figure.
        trials: The trials to evaluate for `result`, such as "test"; that result has no recording. With None, `result`
            is the agent's recorded result.
    """

    name: str
    caption: str
    draw: Callable[[Any, Any], Mapping[str, Any] | None]
    trials: Any = None


class FinalPositions(NamedTuple):
    """A plot of the final `agent_x` against the target position.

    Attributes:
        option: The name of the trial option that holds the target position.
        limit: The plot covers values of `option` within ±`limit`.
    """

    option: str
    limit: float


class Ground(NamedTuple):
    """A plot of each trial's path in a separate panel, over a background image.

    Attributes:
        shade: Called as `shade(trial)`. It returns the background: values from 0 to 1, indexed by [y, x].
        extent: The background's left, right, bottom and top, in world coordinates.
        target: The name of the trial option that holds the target position.
        unit: The unit of length, for the axis labels.
    """

    shade: Callable[[Mapping[str, Any]], np.ndarray]
    extent: tuple[float, float, float, float]
    target: str
    unit: str


class Footfalls(NamedTuple):
    """A gait diagram: the intervals in which each foot is on the ground.

    Attributes:
        sensors: Maps each foot's label to its sensor's name. A foot is on the ground while its sensor reads above 0.
        seconds_per_step: The duration of a step, for the time axis.
    """

    sensors: Mapping[str, str]
    seconds_per_step: float


class Memory(NamedTuple):
    """A plot of how well the neurons encode the distance from `agent_x` to `object_x` after `flag` becomes true.

    Attributes:
        flag: The name of a boolean in `Task.report`, such as "blind".
        trials: The trials to analyse: an array of values for each option.
    """

    flag: str
    trials: Mapping[str, np.ndarray]


type Figure = Plot | FinalPositions | Ground | Footfalls | Memory
