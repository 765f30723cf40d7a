"""The figure and the sentence about how well the neurons encode the remaining distance."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..analysis.memory import CLOCK_ALONE, TIME_ALONE, WHOLE_CIRCUIT, MemoryDecoding
from .style import BLUE, GREY, RED, create_subplots, styled


def describe_memory(decoding: MemoryDecoding | None) -> str:
    """Describe a result of `decode_memory`."""
    if decoding is None:
        return "This agent seldom moves, so it has no blind period to decode."
    r2 = decoding.overall_r2
    return (
        f"Distance still to go, read linearly while blind: R² {r2[WHOLE_CIRCUIT]:z.2f} from the whole circuit, "
        f"{r2[decoding.best_neuron]:.2f} from the best neuron ({decoding.best_neuron}), "
        f"{r2[TIME_ALONE]:.2f} from time alone (since going blind), "
        f"{r2[CLOCK_ALONE]:.2f} from the clock alone (since the start)."
    )


@styled
def plot_memory(decoding: MemoryDecoding) -> Figure:
    figure, (overall_axes, delay_axes) = create_subplots(1, 2, (8.5, 4.2))
    _draw_overall_r2(overall_axes, decoding)
    _draw_r2_by_delay(delay_axes, decoding)
    figure.legend(loc="outside lower right", ncols=2)
    return figure


def _draw_overall_r2(axes: Axes, decoding: MemoryDecoding) -> None:
    names = list(decoding.overall_r2)
    colours = dict.fromkeys(decoding.neurons, BLUE) | {WHOLE_CIRCUIT: RED}
    lengths = np.clip(list(decoding.overall_r2.values()), 0, 1)
    axes.barh(names, lengths, color=[colours.get(name, GREY) for name in names])
    axes.set(
        xlabel="cross-validated R²",
        xlim=(0, 1),
        ylim=(len(names) - 0.4, -0.6),
        title="One readout for the whole blind journey",
    )


def _draw_r2_by_delay(axes: Axes, decoding: MemoryDecoding) -> None:
    highlight_colours = {WHOLE_CIRCUIT: RED, decoding.best_neuron: BLUE}
    table = decoding.r2_by_delay
    for name in (*decoding.neurons, WHOLE_CIRCUIT):
        style: dict[str, Any] = {"color": GREY, "linewidth": 0.5, "zorder": 0}
        if name in highlight_colours:
            style = {"color": highlight_colours[name], "label": name}
        axes.plot(table["delay"], table[name].clip(0, 1), **style)
    axes.set(
        xlabel="steps since going blind",
        ylabel="cross-validated R²",
        ylim=(0, 1.02),
        title="A readout for each moment",
    )
