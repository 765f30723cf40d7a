"""The diagram of a built-in circuit. All lengths are in inches."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, FancyArrowPatch
from matplotlib.path import Path

from ..analysis.circuit_graph import CircuitGraph, Connection, Node, Role
from .edge_routing import route_edge
from .style import BLUE, GREY, RED, create_subplots, styled

RADII = {Role.SENSOR: 0.07, Role.NEURON: 0.19, Role.MOTOR: 0.07}
FILL_COLOURS = {Role.SENSOR: "#5b6470", Role.NEURON: "white", Role.MOTOR: "#f9dd8f"}
MIN_NODE_SPACING = {Role.SENSOR: 0.25, Role.NEURON: 0.62, Role.MOTOR: 0.25}  # within a row
MIN_WIDTH = 7.0
MAX_WIDTH = 20.0
ROW_SPACING = 1.35
VERTICAL_MARGIN = 0.3
TITLE_HEIGHT = 0.3
LEGEND_HEIGHT = 0.55
LABEL_GAP = 0.05  # between a node and a label outside it
FONT_SIZE = 7  # points
CHARACTER_WIDTH = 0.062
MAX_DRAWN_CONNECTIONS = 400
MIN_DRAWN_FRACTION = 0.1  # of the largest absolute weight
TEXT_STYLE: dict[str, Any] = {"ha": "center", "size": FONT_SIZE, "zorder": 4}
LABEL_BACKGROUND = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 0.6}


class Layout(NamedTuple):
    rows: list[list[Node]]  # from the top
    centres: dict[Node, np.ndarray]
    size: np.ndarray  # width and height


@styled
def plot_circuit(graph: CircuitGraph, title: str = "") -> Figure:
    """Plot the nodes of `graph` in rows, and its strongest connections."""
    layout = _compute_layout(graph.layers)
    max_weight = max(abs(connection.weight) for connection in graph.connections) or 1
    min_weight = MIN_DRAWN_FRACTION * max_weight
    connections = [connection for connection in graph.connections if abs(connection.weight) >= min_weight]
    connections.sort(key=lambda connection: abs(connection.weight))  # so that the strongest are drawn on top

    top_margin = _get_label_height(layout.rows[0], layout) + (TITLE_HEIGHT if title else 0)
    bottom_margin = _get_label_height(layout.rows[-1], layout) + LEGEND_HEIGHT
    width, height = layout.size
    figure, axes = create_subplots(size=(width, bottom_margin + height + top_margin))
    figure.set_layout_engine("none")  # the axes fill the figure, so that a data unit is an inch
    axes.set(position=(0, 0, 1, 1), xlim=(0, width), ylim=(-bottom_margin, height + top_margin))
    axes.set_axis_off()
    _draw_edges(axes, layout, connections[-MAX_DRAWN_CONNECTIONS:], max_weight)
    self_weights = {source: weight / max_weight for source, target, _, weight in connections if source == target}
    _draw_nodes(axes, layout, self_weights, graph.motors_by_neuron)
    _add_legend(figure, "motor neuron" if graph.motors_by_neuron else "motor")
    if title:
        axes.text(width / 2, height + top_margin - 0.05, title, ha="center", va="top", size=10)
    return figure


def _compute_layout(rows: list[list[Node]]) -> Layout:
    """Space the nodes of each of `rows` evenly over the diagram's width."""
    required_width = max(len(row) * MIN_NODE_SPACING[row[0].role] for row in rows)
    width = np.clip(required_width, MIN_WIDTH, MAX_WIDTH)
    top_margin = _get_outer_margin(rows[0])
    height = top_margin + ROW_SPACING * (len(rows) - 1) + _get_outer_margin(rows[-1])
    centres = {}
    for depth, row in enumerate(rows):
        y = height - top_margin - ROW_SPACING * depth
        for index, node in enumerate(row):
            centres[node] = np.array([width * (index + 0.5) / len(row), y])
    return Layout(rows, centres, np.array([width, height]))


def _get_outer_margin(row: Sequence[Node]) -> float:
    """Return the margin beyond the first or last `row`. A row of neurons needs space for the edges within it."""
    return ROW_SPACING / 2 if row[0].role == Role.NEURON else VERTICAL_MARGIN


def _get_label_height(row: Sequence[Node], layout: Layout) -> float:
    """Return the height of the names of a `row` of sensors or motors if they must be rotated, and otherwise 0."""
    length = CHARACTER_WIDTH * (1 + max(len(node.name) for node in row))
    is_rotated = row[0].role != Role.NEURON and length * len(row) > layout.size[0]
    return length if is_rotated else 0


def _get_weight_colour(weight: float) -> str:
    return RED if weight > 0 else BLUE


def _draw_edges(axes: Axes, layout: Layout, connections: Sequence[Connection], max_weight: float) -> None:
    """Draw an arrow for each of `connections` that joins two different nodes of `layout`."""
    indices = {node: index for index, node in enumerate(layout.centres)}
    centres = np.array(list(layout.centres.values()))
    radii = np.array([RADII[node.role] for node in layout.centres])
    for source, target, _, weight in connections:
        if source == target or source not in indices or target not in indices:
            continue
        control_points = route_edge(indices[source], indices[target], centres, radii, layout.size)
        strength = abs(weight) / max_weight
        arrow = FancyArrowPatch(
            path=Path(control_points, [Path.MOVETO, Path.CURVE3, Path.CURVE3]),
            arrowstyle="-|>",
            mutation_scale=8,
            color=_get_weight_colour(weight),
            linewidth=0.2 + 1.8 * strength,
            alpha=0.2 + 0.55 * strength,
        )
        axes.add_artist(arrow)


def _draw_nodes(
    axes: Axes, layout: Layout, self_weights: Mapping[Node, float], motors_by_neuron: Mapping[str, list[str]]
) -> None:
    """Draw and label the nodes. `self_weights` are fractions of the largest absolute weight."""
    for depth, row in enumerate(layout.rows):
        rotation = 90 if _get_label_height(row, layout) else 0
        direction, alignment = (-1, "top") if depth else (1, "bottom")  # only the first row has its labels above it
        for node in row:
            x, y = layout.centres[node]
            is_neuron = node.role == Role.NEURON
            motors = motors_by_neuron.get(node.name, []) if is_neuron else []
            self_weight = self_weights.get(node, 0)
            circle = Circle(
                (x, y),
                RADII[node.role],
                facecolor=FILL_COLOURS[Role.MOTOR if motors else node.role],
                edgecolor=_get_weight_colour(self_weight) if self_weight else GREY,
                linewidth=0.8 + 2.5 * abs(self_weight),
                zorder=3,
            )
            axes.add_artist(circle)
            if is_neuron:
                axes.text(x, y, node.name, va="center", **TEXT_STYLE)
            outer_label = ", ".join(motors) if is_neuron else node.name
            if outer_label:
                label_y = y + direction * (RADII[node.role] + LABEL_GAP)
                axes.text(x, label_y, outer_label, va=alignment, rotation=rotation, bbox=LABEL_BACKGROUND, **TEXT_STYLE)


def _add_legend(figure: Figure, motor_label: str) -> None:
    labels = {Role.SENSOR: "sensor", Role.NEURON: "neuron", Role.MOTOR: motor_label}
    handles = [
        Line2D([], [], marker="o", linestyle="", markerfacecolor=FILL_COLOURS[role], markeredgecolor=GREY, label=label)
        for role, label in labels.items()
    ]
    handles += [Line2D([], [], color=RED, label="excitatory"), Line2D([], [], color=BLUE, label="inhibitory")]
    title = "A coloured rim is a self-connection. The weakest connections are left out."
    figure.legend(handles=handles, loc="lower center", ncols=len(handles), fontsize=8, title=title, title_fontsize=8)
