"""Renders an articulated body and its floor in orthographic projection, by the painter's algorithm."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import ImageColor

from ..physics.kinematics import compute_world_frames, make_rest_state
from ..physics.model import BodyState, Geom, Links
from ..physics.shapes import SUPPORT_DIRECTIONS, compute_half_extents, get_support_vertices
from .canvas import ACTIVE, AGENT, INK, SIZE, Canvas

LIMB_COLOUR = "#7fa8d4"
SHADOW_COLOUR = "#8f9c90"
LIGHT_TILE_COLOUR = "#eef2ea"
DARK_TILE_COLOUR = "#dde4d8"
LIGHT_DIRECTION = np.array([0.3, -0.4, 0.87])  # towards the light

VISIBLE_FLOOR_RADII = 5  # the most floor that the tracking camera shows to each side, in bounding radii of the body
INSET_SIZE = 130  # pixels
INSET_MARGIN = 6  # pixels

UNIT_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
UNIT_CIRCLE = np.array([(math.cos(angle), math.sin(angle)) for angle in np.linspace(0, math.tau, 24, endpoint=False)])
CUBE_VERTICES = np.array(list(product((-1, 1), repeat=3)))
# Gives coplanar points the volume that a convex hull requires.
HULL_JITTER = np.random.default_rng(0).uniform(-1e-6, 1e-6, (len(SUPPORT_DIRECTIONS), 3))

type ContactPredicate = Callable[[int, Geom], object]  # takes a link's index and one of its geoms


class Camera:
    """An orthographic camera that looks along y rotated by `azimuth`, and down by `elevation`. Both are in radians."""

    def __init__(self, elevation: float, azimuth: float) -> None:
        right = np.array([math.cos(azimuth), math.sin(azimuth), 0])
        forward = np.array([-math.sin(azimuth), math.cos(azimuth), 0])
        up = forward * math.sin(elevation) + [0, 0, math.cos(elevation)]
        self.projection = np.stack([right, up], axis=1)  # (3, 2), from world to screen coordinates
        self.view_direction = forward * math.cos(elevation) - [0, 0, math.sin(elevation)]

    def project_floor_points(self, points: ArrayLike) -> np.ndarray:
        """Return the screen coordinates of the floor directly below `points`."""
        return np.asarray(np.asarray(points)[..., :2] @ self.projection[:2])


TRACKING_CAMERA = Camera(elevation=math.radians(22), azimuth=math.radians(18))
OVERHEAD_CAMERA = Camera(elevation=math.pi / 2, azimuth=0)


class ConvexShape(NamedTuple):
    """The convex hull of `vertices`, which are in the world frame, inflated by `radius`."""

    vertices: np.ndarray
    radius: float
    colour: str
    is_faceted: bool  # whether each face is shaded separately


def _make_shape(geom: Geom, rotation: np.ndarray, origin: np.ndarray, colour: str) -> ConvexShape:
    half_extents = compute_half_extents(geom, margin_count=0).astype(float)
    radius = 0.0
    if geom.shape in ("sphere", "capsule"):
        radius = half_extents[0]
        vertices = np.unique(np.outer([1, -1], [0, 0, half_extents[2] - radius]), axis=0)
    elif geom.shape == "cylinder":
        rim = half_extents[0] * UNIT_CIRCLE
        vertices = np.array([(x, y, z) for x, y in rim for z in (half_extents[2], -half_extents[2])])
    elif geom.shape == "mesh":
        vertices = get_support_vertices(geom)
    else:
        vertices = CUBE_VERTICES * half_extents
    return ConvexShape(origin + vertices @ rotation.T, radius, colour, is_faceted=geom.shape in ("box", "mesh"))


def _make_shapes(links: Links, body: BodyState, is_in_contact: ContactPredicate) -> Iterator[ConvexShape]:
    for index, (link, link_frame) in enumerate(zip(links, compute_world_frames(links, body), strict=True)):
        for geom in link.geoms:
            if is_in_contact(index, geom):
                colour = ACTIVE
            elif geom.shape == "sphere" or (index == 0 and not geom.skip_collision):
                colour = AGENT
            else:
                colour = LIMB_COLOUR
            rotation, origin = link_frame.compose(geom.pose.frame)
            yield _make_shape(geom, rotation.astype(float), origin.astype(float), colour)


def _compute_centre(shapes: Sequence[ConvexShape]) -> np.ndarray:
    return np.asarray(np.mean([shape.vertices.mean(axis=0) for shape in shapes], axis=0))


def _compute_bounding_radius(links: Links) -> float:
    """Measure the body at rest, so that the scale is the same in every frame."""
    shapes = list(_make_shapes(links, make_rest_state(links), lambda *_: False))
    centre = _compute_centre(shapes)
    return max(float(np.linalg.norm(shape.vertices - centre, axis=1).max() + shape.radius) for shape in shapes)


class Scene:
    """The drawable shapes of `links` in the state `body`. Geoms that satisfy `is_in_contact` are highlighted."""

    def __init__(self, links: Links, body: BodyState, is_in_contact: ContactPredicate) -> None:
        self.shapes = list(_make_shapes(links, body, is_in_contact))
        self.centre = _compute_centre(self.shapes)
        self.radius = _compute_bounding_radius(links)

    def track_body(self, canvas: Canvas) -> None:
        """Set the view for `TRACKING_CAMERA`, with the body slightly below the centre. It rises only for a jump."""
        height = max(0.5 * self.radius, self.centre[2] - 0.5 * self.radius)
        target = np.array([*self.centre[:2], height]) @ TRACKING_CAMERA.projection
        canvas.view(target + np.array([0, 0.15 * self.radius]), 3 * self.radius)

    def draw_floor(self, canvas: Canvas) -> None:
        """Draw a chequerboard around the body."""
        tile_size = 2.0 ** round(math.log2(self.radius / 2))  # m
        tiles_per_side = math.ceil(VISIBLE_FLOOR_RADII * self.radius / tile_size)
        centre_tile = np.floor(self.centre[:2] / tile_size)
        background = tile_size * (centre_tile + 2 * tiles_per_side * (2 * UNIT_SQUARE - 1))
        canvas.polygon(TRACKING_CAMERA.project_floor_points(background), LIGHT_TILE_COLOUR)
        for tile in centre_tile + list(product(range(-tiles_per_side, tiles_per_side + 1), repeat=2)):
            if tile.sum() % 2:
                canvas.polygon(TRACKING_CAMERA.project_floor_points(tile_size * (tile + UNIT_SQUARE)), DARK_TILE_COLOUR)

    def draw_shadow(self, canvas: Canvas) -> None:
        for shape in self.shapes:
            silhouette = _compute_silhouette(shape.vertices[:, :2], shape.radius)
            canvas.polygon(TRACKING_CAMERA.project_floor_points(silhouette).tolist(), SHADOW_COLOUR)

    def draw_body(self, canvas: Canvas, camera: Camera, is_detailed: bool = True) -> None:
        """Draw the shapes from back to front. `is_detailed` adds outlines and shaded faces."""
        for shape in sorted(self.shapes, key=lambda shape: -shape.vertices.mean(axis=0) @ camera.view_direction):
            silhouette = _compute_silhouette(shape.vertices @ camera.projection, shape.radius).tolist()
            canvas.polygon(silhouette, shape.colour)
            if not is_detailed:
                continue
            if shape.is_faceted:
                for triangle, brightness in _compute_front_faces(shape.vertices, camera):
                    face_colour = tuple(round(channel * brightness) for channel in ImageColor.getrgb(shape.colour))
                    canvas.polygon(triangle, face_colour)
            canvas.line([*silhouette, silhouette[0]], INK, 0.5)


def _compute_convex_hull(points: np.ndarray) -> Any:
    from scipy.spatial import ConvexHull

    return ConvexHull(points + HULL_JITTER[: len(points), : points.shape[1]])


def _compute_silhouette(points: np.ndarray, radius: float) -> np.ndarray:
    """Return the vertices of the convex hull of the discs of `radius` around the 2D `points`."""
    inflated = (points[:, None] + radius * UNIT_CIRCLE).reshape(-1, 2) if radius else points
    if len(points) == 1:
        return inflated
    return np.asarray(inflated[_compute_convex_hull(inflated).vertices])


def _compute_front_faces(vertices: np.ndarray, camera: Camera) -> Iterator[tuple[np.ndarray, float]]:
    """Yield the screen coordinates and the brightness of each triangle of the hull that faces `camera`."""
    hull = _compute_convex_hull(vertices)
    for vertex_indices, normal in zip(hull.simplices, hull.equations[:, :3], strict=True):
        if normal @ camera.view_direction < 0:
            brightness = round(0.8 + 0.2 * normal @ LIGHT_DIRECTION, 2)
            yield vertices[vertex_indices] @ camera.projection, brightness


def draw_trail(canvas: Canvas, camera: Camera, trail: Sequence[np.ndarray]) -> None:
    """Draw the body's past positions as a line on the floor."""
    if len(trail) > 1:
        canvas.line(camera.project_floor_points(trail), INK, 1)


def add_inset(canvas: Canvas, draw_inset: Callable[[Canvas], None]) -> None:
    """Call `draw_inset` on a small canvas, and paste that at the top right of `canvas`."""
    inset = Canvas((INSET_SIZE, INSET_SIZE))
    draw_inset(inset)
    canvas.inset(inset, SIZE[0] - INSET_SIZE - INSET_MARGIN, INSET_MARGIN)
