"""Phase portraits and bifurcation diagrams, and the sentences about them."""

from collections import Counter
from collections.abc import Sequence
from itertools import cycle as cycle_through
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..analysis.attractors import AttractorSet
from ..analysis.portraits import BifurcationDiagram, PhasePortrait, VectorField
from .style import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, create_subplots, styled

MARKERS_BY_STABILITY: dict[str, dict[str, Any]] = {
    "stable": {"marker": "o", "color": "black"},
    "saddle": {"marker": "X", "color": ORANGE},
    "unstable": {"marker": "o", "color": "black", "markerfacecolor": "white"},
}
TRAJECTORY_COLOUR = "#5b6470"
STREAMLINE_COLOUR = "#d5d9de"
NULLCLINE_COLOURS = (BLUE, RED)
EXTRA_CURVE_COLOURS = (PURPLE, "#7a5230")
MAX_LISTED_NEURONS = 6
MAX_BIFURCATION_PANELS = 3


def describe_attractors(neurons: Sequence[str], attractors: AttractorSet) -> str:
    counts = Counter(equilibrium.stability for equilibrium in attractors.equilibria)
    phrases = [f"{counts[stability]} {stability}" for stability in MARKERS_BY_STABILITY if counts[stability]]
    subject = ", ".join(neurons) if len(neurons) <= MAX_LISTED_NEURONS else f"{len(neurons)} neurons"
    sentences = [f"Equilibria of {subject}: {', '.join(phrases) or 'none found'}."]
    sentences += [f"A limit cycle of {cycle.period:.4g} steps." for cycle in attractors.cycles]
    return " ".join(sentences)


def describe_unresolved_trajectories(attractor_sets: Sequence[AttractorSet]) -> list[str]:
    """Return a sentence with the total number of unresolved trajectories, or none if there are none."""
    count = sum(attractors.unresolved_count for attractors in attractor_sets)
    if not count:
        return []
    return [f"{count} paths neither settled nor repeated: they are slow, or chaotic."]


@styled
def plot_phase_portrait(portrait: PhasePortrait) -> Figure:
    figure, axes = create_subplots(size=(5.6, 4.6))
    handles = []
    if portrait.vector_field is not None:
        handles += _draw_vector_field(axes, portrait, portrait.vector_field)
    handles += _draw_curves(axes, portrait)
    handles += _draw_equilibria(axes, portrait)
    if portrait.variable_count == 1:
        y_label = "its rate of change"
    elif len(portrait.neurons) == 1:
        y_label = "the next state variable"
    else:
        y_label = f"state of {portrait.neurons[1]}"
    axes.set(xlabel=f"state of {portrait.neurons[0]}", ylabel=y_label)
    figure.legend(handles=handles, loc="outside upper center", ncols=3, columnspacing=1, handletextpad=0.4)
    return figure


def _draw_vector_field(axes: Axes, portrait: PhasePortrait, field: VectorField) -> list[Line2D]:
    """Draw one variable's velocity, or two variables' streamlines and nullclines. Return the legend's handles."""
    if portrait.variable_count == 1:
        axes.plot(field.states, field.velocities)
        axes.axhline(0, color=GREY, linewidth=0.6)
        return []
    x, y = np.moveaxis(field.states, -1, 0)
    velocities = np.moveaxis(field.velocities, -1, 0)
    if portrait.is_continuous:
        u, v = velocities
        axes.streamplot(x, y, u, v, color=STREAMLINE_COLOUR, linewidth=0.6, arrowsize=0.7, density=0.8)
    handles = []
    for neuron, velocity, colour in zip(portrait.neurons, velocities, NULLCLINE_COLOURS, strict=False):
        axes.contour(x, y, velocity, [0], colors=colour)
        handles.append(Line2D([], [], color=colour, label=f"{neuron} nullcline"))
    return handles


def _draw_curves(axes: Axes, portrait: PhasePortrait) -> list[Line2D]:
    """Draw the trajectories, the caller's paths and the limit cycles. Return the legend's handles."""
    step_markers: dict[str, Any] = {} if portrait.is_continuous else {"marker": ".", "markersize": 3}

    def draw_curve(curve: np.ndarray, **style: Any) -> Line2D:
        return axes.plot(curve[:, 0], curve[:, 1], **(step_markers | style))[0]

    handles = []
    if portrait.variable_count > 1:
        lines = [
            draw_curve(trajectory, color=TRAJECTORY_COLOUR, linewidth=0.7, label="trajectory")
            for trajectory in portrait.trajectories
        ]
        handles.append(lines[0])
        initial_points = portrait.trajectories[:, 0, :2]
        axes.plot(*initial_points.T, ".", color=TRAJECTORY_COLOUR, markersize=4)
    for (label, curve), colour in zip(portrait.extra_curves.items(), cycle_through(EXTRA_CURVE_COLOURS)):
        handles.append(draw_curve(curve, color=colour, label=label))
    for cycle, curve in zip(portrait.attractors.cycles, portrait.cycle_curves, strict=True):
        has_several_revolutions = len(curve) > cycle.period + 2
        style = {"linestyle": "", "marker": "."} if has_several_revolutions else {"linewidth": 2.2}
        handles.append(draw_curve(curve, color=GREEN, label=f"cycle of {cycle.period:.4g} steps", **style))
    return handles


def _draw_equilibria(axes: Axes, portrait: PhasePortrait) -> list[Line2D]:
    """Draw the equilibria with a marker for each stability, and return the legend's handles."""
    equilibria = portrait.attractors.equilibria
    handles = []
    for stability, marker in MARKERS_BY_STABILITY.items():
        states = np.array([equilibrium.state for equilibrium in equilibria if equilibrium.stability == stability])
        if len(states):
            y = states[:, 1] if portrait.variable_count > 1 else np.zeros(len(states))  # the velocity is 0
            handles += axes.plot(states[:, 0], y, linestyle="", label=stability, zorder=5, **marker)
    return handles


@styled
def plot_bifurcations(diagram: BifurcationDiagram) -> Figure:
    """Plot the attractors against the input, in a panel for each of the first neurons, and one for cycles' periods."""
    cycles = diagram.get_cycles()
    period_panel_count = 1 if cycles else 0
    neuron_count = min(len(diagram.neurons), MAX_BIFURCATION_PANELS - period_panel_count)
    panel_count = neuron_count + period_panel_count
    figure, (panels,) = create_subplots(1, panel_count, (1 + 3 * panel_count, 3.2), sharex=True, squeeze=False)
    for neuron_index in range(neuron_count):
        _draw_neuron_bifurcations(panels[neuron_index], diagram, neuron_index)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    if cycles:
        points = [(value, cycle.period) for value, cycle in cycles]
        panels[-1].plot(*np.transpose(points), "o", color=GREEN, markersize=3)
        panels[-1].set(xlabel=diagram.input_name, ylabel="period, in steps")
    return figure


def _draw_neuron_bifurcations(axes: Axes, diagram: BifurcationDiagram, neuron_index: int) -> None:
    """Draw one neuron's state in each equilibrium, and its range in each limit cycle."""
    for stability, marker in MARKERS_BY_STABILITY.items():
        points = [
            (value, equilibrium.state[neuron_index])
            for value, equilibrium in diagram.get_equilibria()
            if equilibrium.stability == stability
        ]
        if points:
            axes.plot(*np.transpose(points), linestyle="", markersize=3, label=stability, **marker)
    if cycles := diagram.get_cycles():
        values = [value for value, _ in cycles]
        minima = [cycle.states[:, neuron_index].min() for _, cycle in cycles]
        maxima = [cycle.states[:, neuron_index].max() for _, cycle in cycles]
        axes.vlines(values, minima, maxima, GREEN, label="limit cycle", zorder=0)
    axes.set(xlabel=diagram.input_name, ylabel=f"state of {diagram.neurons[neuron_index]}")
