"""Renders Locomotion-v0: a tracking view of the body, with an overhead view of its whole path in an inset."""

from collections.abc import Sequence

import numpy as np

from ...render.canvas import FAINT, Canvas
from ...render.scene import OVERHEAD_CAMERA, TRACKING_CAMERA, Scene, add_inset, draw_trail


def draw_scene(canvas: Canvas, scene: Scene, trail: Sequence[np.ndarray]) -> None:
    def draw_overview(inset: Canvas) -> None:
        path = np.array([*trail, scene.centre])[:, :2]
        view_size = 1.2 * np.ptp(path, axis=0).max() + 4 * scene.radius
        view_centre = (path.min(axis=0) + path.max(axis=0)) / 2
        inset.view(view_centre, view_size)
        start_y = path[0, 1]
        inset.line([(view_centre[0] - view_size, start_y), (view_centre[0] + view_size, start_y)], FAINT)
        draw_trail(inset, OVERHEAD_CAMERA, trail)
        scene.draw_body(inset, OVERHEAD_CAMERA, is_detailed=False)

    scene.track_body(canvas)
    scene.draw_floor(canvas)
    scene.draw_shadow(canvas)
    draw_trail(canvas, TRACKING_CAMERA, trail)
    scene.draw_body(canvas, TRACKING_CAMERA)
    add_inset(canvas, draw_overview)
