"""Rendering of an episode's state to an RGB image."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.episode import EpisodeDynamics, EpisodeState
from .canvas import OVERSAMPLING, Canvas, Point


def render_frame(dynamics: EpisodeDynamics, episode: EpisodeState, trail: Sequence[Any] = ()) -> np.ndarray:
    """Render `episode` as a uint8 array of shape (height, width, 3). `trail` holds the agent's positions so far."""
    return _render_image(Canvas(), dynamics, episode, trail)


def _render_image(canvas: Canvas, dynamics: EpisodeDynamics, episode: EpisodeState, trail: Sequence[Any]) -> np.ndarray:
    with np.errstate(all="ignore"):  # lanes do not report floating-point errors either
        dynamics.get_episode_task(episode).draw(canvas, episode.state, trail)
    return np.array(canvas.image.reduce(OVERSAMPLING))


class Backdrop(NamedTuple):
    """A rendered frame without its caption, for use as a plot's background."""

    image: np.ndarray
    extent: tuple[float, float, float, float]  # left, right, bottom and top of the last view, in world units
    anchors: np.ndarray  # (count, 2): the vertices and centroids of the shapes that were drawn in that view


class _RecordingCanvas(Canvas):
    """A canvas that records the world coordinates of the shapes drawn on it."""

    def view(self, centre: Point, span: float) -> None:
        super().view(centre, span)
        x, y = self._centre
        self.extent = (x - span / 2, x + span / 2, y - span / 2, y + span / 2)
        self.anchors: list[Point] = []

    def _convert_to_pixels(self, points: Iterable[Point]) -> list[tuple[float, float]]:
        vertices = [(float(x), float(y)) for x, y in points]
        if vertices:
            self.anchors += [*vertices, np.mean(vertices, axis=0)]
        return super()._convert_to_pixels(vertices)

    def caption(self, text: str) -> None:
        """Draw nothing: the text would be too small to read in a plot."""


def render_backdrop(dynamics: EpisodeDynamics, episode: EpisodeState, trail: Sequence[Any] = ()) -> Backdrop:
    """Draw `episode` and `trail` as `render_frame` does, and also return the world coordinates of the drawing."""
    canvas = _RecordingCanvas()
    image = _render_image(canvas, dynamics, episode, trail)
    return Backdrop(image, canvas.extent, np.array(canvas.anchors).reshape(-1, 2))
