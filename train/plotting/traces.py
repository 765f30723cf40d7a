"""The figure of the sensors' readings and the neurons' outputs in one episode."""

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..analysis.traces import Traces
from .style import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, create_subplots, styled

SETTLING_FRACTION = 0.02  # of the episode: the initial transient, which is left out of a trace's range
TRACE_HEIGHT = 0.8  # in rows
EVENT_COLOURS = (GREEN, ORANGE, RED, PURPLE)
MAX_LEGEND_COLUMNS = 6


class TraceStyle(NamedTuple):
    label: str
    colour: str
    max_count: int
    min_span: float  # of the scale, so that rounding noise is not magnified


SENSOR_STYLE = TraceStyle("sensor", "#5b6470", max_count=20, min_span=1e-6)
NEURON_STYLE = TraceStyle("neuron", BLUE, max_count=24, min_span=0.01)


class ScaledTrace(NamedTuple):
    name: str
    heights: np.ndarray  # from 0 to 1
    range_label: str
    style: TraceStyle


@styled
def plot_traces(traces: Traces) -> Figure:
    """Plot a row for each of the sensors and neurons that vary most, and a line at the onset of each event."""
    rows = _scale_most_variable(traces.sensor_names, traces.readings, SENSOR_STYLE)
    rows += _scale_most_variable(traces.neuron_names, traces.outputs, NEURON_STYLE)
    figure, axes = create_subplots(size=(7, 1.3 + 0.24 * len(rows)))
    for index, row in enumerate(rows):
        y = TRACE_HEIGHT * row.heights - index
        axes.fill_between(traces.steps, -index, y, color=row.style.colour, alpha=0.15, linewidth=0)
        axes.plot(traces.steps, y, color=row.style.colour, linewidth=0.8)
    centres = TRACE_HEIGHT / 2 - np.arange(len(rows))
    axes.set_yticks(centres, [row.name for row in rows])
    axes.secondary_yaxis("right").set_yticks(centres, [row.range_label for row in rows], size=7, color=GREY)
    axes.set(xlabel="step", ylabel="each on its own scale", xlim=(0, len(traces.steps) - 1), ylim=(0.7 - len(rows), 1))

    styles = dict.fromkeys(row.style for row in rows)
    handles: list[Artist] = [Patch(color=style.colour, label=style.label) for style in styles]
    for (name, step), colour in zip(traces.event_onsets.items(), cycle(EVENT_COLOURS)):
        handles.append(axes.axvline(step, color=colour, linestyle="--", linewidth=1, label=name))
    figure.legend(handles=handles, loc="outside upper right", ncols=min(len(handles), MAX_LEGEND_COLUMNS))
    return figure


def _scale_most_variable(names: Sequence[str], signals: np.ndarray, style: TraceStyle) -> list[ScaledTrace]:
    """Scale the `style.max_count` columns of `signals` with the largest standard deviations, in their order."""
    ranking = np.argsort(-signals.std(axis=0), kind="stable")
    indices = np.sort(ranking[: style.max_count])
    return [_scale_signal(names[index], signals[:, index].astype(float), style) for index in indices]


def _scale_signal(name: str, signal: np.ndarray, style: TraceStyle) -> ScaledTrace:
    """Scale `signal` to the range of its finite values after the initial transient."""
    settled = signal[int(SETTLING_FRACTION * len(signal)) :]
    finite = settled[np.isfinite(settled)]
    low, high = (finite.min(), finite.max()) if finite.size else (np.nan, np.nan)
    span = np.fmax(high - low, style.min_span)
    heights = np.clip((signal - low) / span, 0, 1)
    decimals = max(2, 1 - int(np.floor(np.log10(span))))  # at least two significant digits of the span
    distinct_limits = dict.fromkeys(f"{round(limit, decimals):zg}" for limit in (low, high))
    return ScaledTrace(name, heights, " to ".join(distinct_limits), style)
