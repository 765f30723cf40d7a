"""Renders the quadruped tasks: a tracking view, with an overhead view of the whole field or plume in an inset."""

from collections.abc import Sequence

import numpy as np

from ...render.canvas import INK, TARGET, Canvas
from ...render.scene import OVERHEAD_CAMERA, SHADOW_COLOUR, TRACKING_CAMERA, Camera, Scene, add_inset, draw_trail
from .field import FIELD_HALF_SIZE
from .plume import INITIAL_VARIANCE, PUFF_RATE, SOURCE_HEIGHT, Plume

LOW_CONCENTRATION_RGB = np.array([236, 242, 230])
HIGH_CONCENTRATION_RGB = np.array([96, 168, 112])
CHEQUER_CONTRAST = 0.04  # makes the tracking camera's motion visible
SOURCE_RADIUS = 0.22  # m
PUFF_RGB = (30, 130, 70)
INITIAL_PUFF_OPACITY = 0.45
PUFF_DISC_RADII = (1.0, 1.8)  # in standard deviations
DRAWN_PLUME_LENGTH = 9.0  # m


def draw_field(
    canvas: Canvas, scene: Scene, concentrations: np.ndarray, source: np.ndarray, trail: Sequence[np.ndarray]
) -> None:
    """Draw ChemoQuadruped-v0. `concentrations` is indexed by [y, x]."""

    def draw_overview(inset: Canvas) -> None:
        # The view pans only to follow a body that has left the field.
        view_centre = scene.centre[:2] - scene.centre[:2].clip(-FIELD_HALF_SIZE, FIELD_HALF_SIZE)
        inset.view(view_centre, 2.3 * FIELD_HALF_SIZE)
        _draw_cells(inset, OVERHEAD_CAMERA, concentrations, chequer_contrast=0.0)
        draw_trail(inset, OVERHEAD_CAMERA, trail)
        scene.draw_body(inset, OVERHEAD_CAMERA, is_detailed=False)
        inset.disc(source, 2 * SOURCE_RADIUS, TARGET, "white")

    scene.track_body(canvas)
    _draw_cells(canvas, TRACKING_CAMERA, concentrations, CHEQUER_CONTRAST)
    scene.draw_shadow(canvas)
    draw_trail(canvas, TRACKING_CAMERA, trail)
    canvas.disc(TRACKING_CAMERA.project_floor_points(source), SOURCE_RADIUS, TARGET, "white")
    scene.draw_body(canvas, TRACKING_CAMERA)
    add_inset(canvas, draw_overview)


def draw_plume(canvas: Canvas, scene: Scene, plume: Plume, trail: Sequence[np.ndarray]) -> None:
    """Draw PlumeQuadruped-v0."""
    source = np.array([*plume.source, SOURCE_HEIGHT], float)
    puff_count = int(DRAWN_PLUME_LENGTH / plume.wind_speed * PUFF_RATE)
    puff_coordinates, puff_variances = plume.compute_puff(plume.newest_puff_index - np.arange(puff_count))
    centres = np.stack(puff_coordinates, axis=1).astype(float)
    variances = np.asarray(puff_variances)

    def draw_overview(inset: Canvas) -> None:
        visible_points = np.array([(0, 0), source[:2], scene.centre[:2]])
        view_centre = (visible_points.min(axis=0) + visible_points.max(axis=0)) / 2
        inset.view(view_centre, np.ptp(visible_points, axis=0).max() + 2.5 * scene.radius)
        _draw_puffs(inset, OVERHEAD_CAMERA, centres, variances)
        draw_trail(inset, OVERHEAD_CAMERA, trail)
        scene.draw_body(inset, OVERHEAD_CAMERA, is_detailed=False)
        inset.disc(source[:2], SOURCE_RADIUS, TARGET, "white")

    source_on_screen = source @ TRACKING_CAMERA.projection
    scene.track_body(canvas)
    scene.draw_floor(canvas)
    scene.draw_shadow(canvas)
    draw_trail(canvas, TRACKING_CAMERA, trail)
    canvas.line([TRACKING_CAMERA.project_floor_points(source), source_on_screen], INK, 1.5)
    scene.draw_body(canvas, TRACKING_CAMERA)
    _draw_puffs(canvas, TRACKING_CAMERA, centres, variances)
    canvas.disc(source_on_screen, SOURCE_RADIUS / 3, TARGET, "white")
    add_inset(canvas, draw_overview)


def _draw_puffs(canvas: Canvas, camera: Camera, centres: np.ndarray, variances: np.ndarray) -> None:
    for centre, variance in zip(centres @ camera.projection, variances, strict=True):
        opacity = INITIAL_PUFF_OPACITY * (INITIAL_VARIANCE / variance) ** 0.5
        for radius in PUFF_DISC_RADII:
            canvas.haze(centre, radius * variance**0.5, PUFF_RGB, opacity)


def _draw_cells(canvas: Canvas, camera: Camera, concentrations: np.ndarray, chequer_contrast: float) -> None:
    """Draw the field's cells, coloured by concentration, and its border."""
    edges = np.linspace(-FIELD_HALF_SIZE, FIELD_HALF_SIZE, len(concentrations) + 1)
    vertices = camera.project_floor_points(np.stack(np.meshgrid(edges, edges), axis=-1)).tolist()
    parity = np.indices(concentrations.shape).sum(axis=0) % 2
    brightness = 1 - chequer_contrast * parity
    rgb = LOW_CONCENTRATION_RGB + concentrations[..., None] ** 2 * (HIGH_CONCENTRATION_RGB - LOW_CONCENTRATION_RGB)
    colours = (brightness[..., None] * rgb).astype(int).tolist()
    for y, x in np.ndindex(concentrations.shape):
        cell = [vertices[y][x], vertices[y][x + 1], vertices[y + 1][x + 1], vertices[y + 1][x]]
        canvas.polygon(cell, tuple(colours[y][x]))
    canvas.line([vertices[y][x] for y, x in ((0, 0), (0, -1), (-1, -1), (-1, 0), (0, 0))], SHADOW_COLOUR)
