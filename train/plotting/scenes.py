"""Panels that show recorded trials as the task's `draw` method paints them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ...envs.core.episode import EpisodeDynamics
from ...envs.lanes import pytree
from ...envs.render.frames import Backdrop, render_backdrop
from ...envs.task import Task
from ..evaluation.results import Recording

MAX_ANCHOR_DISTANCE = 0.03  # fraction of the view's width, between an agent's position and a shape that depicts it
FRAME_COLOUR = "#cfd4da"


def has_drawing(task: Task[Any]) -> bool:
    """Return whether `task` overrides `draw`, which by default paints only a caption."""
    return type(task).draw is not Task.draw


def draw_scene(axes: Axes, dynamics: EpisodeDynamics, episode: Recording, paths: np.ndarray | None) -> bool:
    """Show the last step of `episode` on `axes`, and return whether `paths` can be plotted over it.

    `paths` has shape (steps, agents, 2). They can be plotted if the picture is in their coordinates.
    """
    backdrop = _render_step(dynamics, episode, len(episode.step) - 1)
    axes.imshow(backdrop.image, extent=backdrop.extent)
    is_aligned = paths is not None and _is_in_world_coordinates(dynamics, episode, paths)
    if not is_aligned:
        axes.set(xticks=[], yticks=[])
    for spine in axes.spines.values():
        spine.set(visible=True, color=FRAME_COLOUR)
    return is_aligned


def _render_step(dynamics: EpisodeDynamics, episode: Recording, step: int) -> Backdrop:
    row = np.array([leaf[step] for leaf in pytree.leaves(episode.whole)])
    state = dynamics.unpack_row(row)
    trail = list(episode.info["position"][: step + 1]) if "position" in episode.info else []
    return render_backdrop(dynamics, state, trail)


def _is_in_world_coordinates(dynamics: EpisodeDynamics, episode: Recording, paths: np.ndarray) -> bool:
    """Return whether `draw` paints a shape at each agent's position, at the first, the middle and the last step."""
    if dynamics.task.physics_engines():  # a body is drawn in a 3-D projection
        return False
    for step in np.linspace(0, len(episode.step) - 1, 3, dtype=int):
        _, (left, right, _, _), anchors = _render_step(dynamics, episode, step)
        distances = np.linalg.norm(paths[step, :, None] - anchors, axis=-1)  # (agents, anchors)
        nearest_distances = distances.min(axis=1, initial=np.inf)
        if not (nearest_distances <= MAX_ANCHOR_DISTANCE * (right - left)).all():
            return False
    return True
