"""The Matplotlib style that all figures share, and the rendering of figures."""

import io
from typing import Any, Literal

import matplotlib
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

BLUE = "#2166ac"
RED = "#d6452c"
ORANGE = "#e69f00"
GREEN = "#009e73"
PURPLE = "#8e5ea2"
GREY = "#8a9099"
COLOUR_CYCLE = [BLUE, RED, ORANGE, GREEN, PURPLE, "#56b4e9", "#7a5230", GREY, "#e377c2", "#a2b11f"]

LOG_SCALE_RATIO = 20  # a larger ratio of maximum to minimum calls for a log scale
PNG_DPI = 170
STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLOUR_CYCLE),
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "text.parse_math": False,  # a $ in a user-defined name is literal
    "axes.formatter.use_mathtext": False,
}

styled = matplotlib.rc_context(STYLE)
"""A decorator that applies `STYLE` for the duration of a plotting function."""


class StyledFigure(Figure):
    """A figure that applies `STYLE` whenever it is drawn, because Matplotlib creates tick labels only then."""

    @styled
    def draw(self, renderer: RendererBase) -> None:
        super().draw(renderer)


def create_subplots(
    row_count: int = 1, column_count: int = 1, size: tuple[float, float] = (5.5, 3.6), **options: Any
) -> tuple[Figure, Any]:
    """Return a figure of `size` inches and its axes. This bypasses pyplot, so no GUI backend is loaded.

    `options` are passed to `Figure.subplots`.
    """
    figure = StyledFigure(size, layout="constrained")
    return figure, figure.subplots(row_count, column_count, **options)


def get_series_colours(count: int) -> list[Any]:
    """Return `count` RGBA colours from a sequential colour map."""
    return list(matplotlib.colormaps["plasma"](np.linspace(0.15, 0.85, count)))


def needs_log_scale(values: np.ndarray) -> bool:
    """Return whether the finite `values` are positive and span a ratio above `LOG_SCALE_RATIO`."""
    finite_values = values[np.isfinite(values)]
    if len(finite_values) == 0:
        return False
    return bool(finite_values.max() > LOG_SCALE_RATIO * finite_values.min() > 0)


def set_log_scale(axes: Axes, axis: Literal["x", "y"] = "y") -> None:
    """Give `axis` a log scale whose tick labels are plain numbers."""
    axes.set(**{f"{axis}scale": "log"})
    scaled_axis = axes.xaxis if axis == "x" else axes.yaxis
    scaled_axis.set_major_formatter("{x:g}")
    scaled_axis.set_minor_formatter("")


@styled
def render_pixels(figure: Figure) -> np.ndarray:
    """Return `figure` as a uint8 array of shape (height, width, 3)."""
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]


@styled
def render_png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=PNG_DPI, bbox_inches="tight")  # "tight" keeps labels from being clipped
    return buffer.getvalue()
