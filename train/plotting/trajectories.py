"""Figures of the agents' trajectories: in the plane, against time, or over a task's background image."""

import math
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ...envs.core.episode import EpisodeDynamics
from ...envs.core.trials import select
from ...envs.figures import Ground
from ...envs.task import Columns, Task
from ..analysis.trajectories import Trajectory, get_planar_paths, get_planar_points, get_time_series
from ..evaluation.results import Recording, Result
from .scenes import draw_scene, has_drawing
from .style import BLUE, GREY, ORANGE, PURPLE, RED, StyledFigure, create_subplots, styled

MAX_GROUND_PANELS = 4
MAX_SCENE_PANELS = 4
SCENE_GRID_SIZE = 4.8  # inches
TIME_SERIES_SIZE = (5.5, 3.6)  # inches
PLANE_SIZE = (4.6, 4.2)  # inches
GROUND_PATH_COLOURS = ("black", RED, BLUE, PURPLE, ORANGE)
AGENT_LINE_STYLES = ("-", "--", ":", "-.")
OBJECT_STYLE: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": "--"}
TARGET_STYLE: dict[str, Any] = {
    "marker": "*",
    "linestyle": "",
    "markeredgecolor": "black",
    "markersize": 11,
    "markeredgewidth": 0.6,
}


def draw_trajectory(axes: Axes, trajectory: Trajectory, **style: Any) -> Line2D:
    """Draw `trajectory` with Matplotlib's line `style` and a dash pattern for each agent. Return the first line."""
    lines = axes.plot(trajectory.x, trajectory.y, **style)
    for line, line_style in zip(lines, cycle(AGENT_LINE_STYLES)):
        line.set(linestyle=line_style)
    return lines[0]


@styled
def plot_trajectories(
    task: Task[Any] | None, result: Result, labels: Sequence[str] = (), dynamics: EpisodeDynamics | None = None
) -> Figure:
    """Plot the first individual's trajectories; over a task's `Ground`, those of every individual.

    Args:
        task: The task of `result`, or None for a third-party env.
        result: A result with a recording.
        labels: A legend entry for each individual. Only a plot over a `Ground` uses them.
        dynamics: If not None, further panels show some trials as the task's `draw` paints them, unless the task has a
            `Ground`.
    """
    recording = result.get_recording()
    agent_names = task.agent_names if task else ()
    paths = get_planar_paths(recording)
    ground = _find_ground(task)
    if ground and paths is not None:
        return _plot_over_ground(ground, result.trials, paths, labels, agent_names)

    scene_count = 0
    if dynamics and has_drawing(dynamics.task):
        scene_count = min(recording.step.shape[1], MAX_SCENE_PANELS)
    figure, axes, scene_panels = _create_panels(TIME_SERIES_SIZE if paths is None else PLANE_SIZE, scene_count)
    if paths is None:
        handles = _draw_against_time(axes, result, agent_names)
    else:
        handles = _draw_in_plane(axes, paths[0], get_planar_points(recording, "target"), agent_names)
    if dynamics:
        _draw_scenes(scene_panels, dynamics, recording, agent_names)
    if handles:
        figure.legend(handles=handles, loc="outside upper left", ncols=4)
    return figure


def _find_ground(task: Task[Any] | None) -> Ground | None:
    figure_specs = task.figures() if task else ()
    return next((spec for spec in figure_specs if isinstance(spec, Ground)), None)


def _create_panels(size: tuple[float, float], scene_count: int) -> tuple[Figure, Axes, list[Axes]]:
    """Create a figure with main axes of `size` inches, and beside them a grid of `scene_count` panels."""
    if not scene_count:
        figure, axes = create_subplots(size=size)
        return figure, axes, []
    column_count = min(scene_count, 2)
    row_count = math.ceil(scene_count / column_count)
    figure = StyledFigure((size[0] + SCENE_GRID_SIZE, SCENE_GRID_SIZE), layout="constrained")
    halves = figure.add_gridspec(1, 2, width_ratios=(size[0], SCENE_GRID_SIZE))
    grid = halves[1].subgridspec(row_count, column_count)
    axes = figure.add_subplot(halves[0])
    return figure, axes, [figure.add_subplot(grid[index]) for index in range(scene_count)]


def _draw_scenes(
    panels: Sequence[Axes], dynamics: EpisodeDynamics, recording: Recording, agent_names: Sequence[str]
) -> None:
    """Show the last steps of the first individual's trials on `panels`, evenly spaced among the trials."""
    paths = get_planar_paths(recording)
    trial_count = recording.step.shape[1]
    trials = np.linspace(0, trial_count - 1, len(panels)).round().astype(int).tolist()
    for panel, trial in zip(panels, trials, strict=True):
        trial_paths = None if paths is None else paths[0, trial]
        is_aligned = draw_scene(panel, dynamics, recording.episode(0, trial), trial_paths)
        if is_aligned and trial_paths is not None:
            _draw_paths(panel, trial_paths, trial, agent_names)
        panel.set_title(f"trial {trial}, last step", size=8)
        panel.tick_params(labelsize=7)


def _draw_paths(axes: Axes, paths: np.ndarray, trial: int, agent_names: Sequence[str]) -> None:
    """Draw one trial's `paths`, of shape (steps, points, 2), in a colour for each agent, or else for the `trial`."""
    has_path_per_agent = len(agent_names) == paths.shape[1]
    for index, path in enumerate(paths.swapaxes(0, 1)):
        colour_index = index if has_path_per_agent else trial
        axes.plot(*path.T, color=f"C{colour_index}", marker="o", markersize=3, markevery=[0])


def _create_handles(labels: Sequence[str]) -> list[Line2D]:
    """Create a legend entry for each of `labels`, in the order of the colour cycle."""
    return [Line2D([], [], color=f"C{index}", label=label) for index, label in enumerate(labels)]


def _draw_in_plane(
    axes: Axes, paths: np.ndarray, targets: np.ndarray | None, agent_names: Sequence[str]
) -> list[Line2D]:
    """Draw `paths`, of shape (trials, steps, points, 2), and the last `targets`. Return the legend's handles."""
    has_path_per_agent = len(agent_names) == paths.shape[2]
    for trial, trial_paths in enumerate(paths):
        _draw_paths(axes, trial_paths, trial, agent_names)
        if targets is not None:
            colour = GREY if has_path_per_agent else f"C{trial}"
            axes.plot(*targets[0, trial, -1].T, color=colour, **TARGET_STYLE)
    axes.set(xlabel="x", ylabel="y", aspect="equal", adjustable="datalim")
    return _create_handles(agent_names) if has_path_per_agent else []


def _get_trial_categories(trials: Columns) -> list[str]:
    """Return each trial's value of the first categorical option, or empty strings if there is no such option."""
    for values in trials.values():
        if values.dtype.kind == "U":
            return [str(value) for value in values]
    return [""] * len(trials["seed"])


def _draw_against_time(axes: Axes, result: Result, agent_names: Sequence[str]) -> list[Line2D]:
    """Draw the first individual's position or score in each trial, and return the legend's handles.

    Colour distinguishes the agents; with one agent, it distinguishes the trials' categories.
    """
    recording = result.get_recording()
    steps = recording.step[0]
    series = get_time_series(recording)
    has_series_per_agent = len(agent_names) == series.values.shape[-1]
    trial_categories = _get_trial_categories(result.trials)
    categories = list(dict.fromkeys(trial_categories))
    for trial, category in enumerate(trial_categories):
        for index, values in enumerate(series.values[0, trial].T):
            colour_index = index if has_series_per_agent else categories.index(category)
            axes.plot(steps[trial], values, color=f"C{colour_index}")

    has_object = "object_x" in recording.info
    handles = []
    if has_series_per_agent:
        handles = _create_handles(agent_names)
    elif has_object or len(categories) > 1:
        handles = _create_handles([f"agent, with a {category}" if category else "agent" for category in categories])
    if has_object:
        for trial, object_x in enumerate(recording.info["object_x"][0]):
            axes.plot(steps[trial], object_x, zorder=0, **OBJECT_STYLE)
        handles.append(Line2D([], [], label="object", **OBJECT_STYLE))
    axes.set(xlabel="step", ylabel=series.label)
    return handles


def _plot_over_ground(
    ground: Ground, trials: Columns, paths: np.ndarray, labels: Sequence[str], agent_names: Sequence[str]
) -> Figure:
    """Plot `paths`, of shape (individuals, trials, steps, points, 2), in a panel for each of the first `trials`."""
    panel_count = min(paths.shape[1], MAX_GROUND_PANELS)
    size = (2.3 * panel_count + 0.5, 3.2)
    figure, (panels,) = create_subplots(1, panel_count, size, sharex=True, sharey=True, squeeze=False)
    figure.set_layout_engine("compressed")  # for panels with a fixed aspect ratio
    if len(agent_names) == paths.shape[3]:
        labels = [f"{label} {name}".strip() for label in labels or [""] for name in agent_names]
        paths = np.concatenate(np.moveaxis(paths, 3, 1))  # (individuals * agents, trials, steps, 2)
    else:
        paths = paths[..., 0, :]
    for index, axes in enumerate(panels):
        trial = select(trials, index)
        axes.imshow(ground.shade(trial), cmap="Greens", vmin=0, vmax=1.3, origin="lower", extent=ground.extent)
        lines = []
        for path, colour in zip(paths[:, index], cycle(GROUND_PATH_COLOURS)):
            lines += axes.plot(*path.T, color=colour)
        target_x, target_y = trial[ground.target][:2]
        axes.plot(target_x, target_y, color=ORANGE, **TARGET_STYLE)
        axes.use_sticky_edges = False
        axes.set(xlabel=f"x ({ground.unit})", title=f"{ground.target} ({target_x:.3g}, {target_y:.3g})")
    panels[0].set_ylabel(f"y ({ground.unit})")
    if labels:
        figure.legend(lines, labels, loc="outside lower center", ncols=len(labels))
    return figure
