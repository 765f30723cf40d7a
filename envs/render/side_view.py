"""Drawing functions for the two-dimensional tasks."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..falling import SIDE, Object, SkyTask
from ..lanes import Real
from ..leg import LENGTH, SWING_LIMIT, Leg
from ..rays import MAX_READING
from .canvas import ACTIVE, AGENT, FAINT, INK, SIZE, TARGET, Canvas, Point

HIP_RADIUS = 5.0  # world units; for drawing only, since the simulated body is a point
WALL_HEIGHT = 30  # world units above the agent's centre; for drawing only
TICK_SPACING = 10  # world units between the tick marks on the ground
CIRCLE_VERTEX_COUNT = 48
INSET_SIZE = (140, 100)  # width and height, in pixels
INSET_SIDE_MARGIN = 8  # pixels
INSET_BOTTOM_MARGIN = 80  # pixels


def compute_square_outline(square: Object) -> list[tuple[float, float]]:
    """Return the vertices of the falling square, whose bottom edge is at `square.height`."""
    unit_corners = ((-0.5, 0), (0.5, 0), (0.5, 1), (-0.5, 1))
    return [(square.x + x * SIDE, square.height + y * SIDE) for x, y in unit_corners]


def compute_circle_outline(x: Real, y: Real, radius: Real) -> list[tuple[float, float]]:
    """Return the vertices of a polygon that approximates the circle centred on (`x`, `y`)."""
    angles = np.linspace(0, math.tau, CIRCLE_VERTEX_COUNT)
    return [(x + radius * math.sin(angle), y + radius * math.cos(angle)) for angle in angles]


def draw_world(
    canvas: Canvas,
    task: SkyTask,
    state: Any,
    *outlines: Iterable[Point],
    ground_y: float | None = None,
    is_blind: bool = False,
) -> None:
    """Draw the ground and walls, the rays unless `is_blind`, an object for each of `outlines`, the body and a caption.

    By default, `ground_y` is the bottom of the body.
    """
    body_radius = task.body_radius or HIP_RADIUS
    if ground_y is None:
        ground_y = -body_radius
    wall = task.wall
    canvas.view((0, task.start_height / 2), 2.06 * wall)
    canvas.line([(-wall, WALL_HEIGHT), (-wall, ground_y), (wall, ground_y), (wall, WALL_HEIGHT)], INK, 1.5)
    if not is_blind:
        _draw_rays(canvas, task, state)
    for outline in outlines:
        canvas.polygon(outline, TARGET)
    canvas.disc((state.x, 0), body_radius, INK if is_blind else AGENT)
    caption = f"distance {task.report(state)['distance']:.1f}"
    canvas.caption(f"{caption}   blind" if is_blind else caption)


def _draw_rays(canvas: Canvas, task: SkyTask, state: Any) -> None:
    """Draw each ray up to its hit point, highlighted, or at full length if it hits nothing."""
    fan = task.fan
    # The zip is not strict because other sensors' readings may follow those of the rays.
    for (direction_x, direction_y), reading in zip(fan.directions, task.sense(state), strict=False):
        distance = fan.rim + fan.length * (1 - reading / MAX_READING)
        endpoint = (state.x + direction_x * distance, direction_y * distance)
        colour, width = (ACTIVE, 2) if reading else (FAINT, 1)
        canvas.line([(state.x, 0), endpoint], colour, width)


def draw_leg(canvas: Canvas, leg: Leg) -> None:
    """Draw the leg and the body. A planted foot is drawn on the ground, and a lifted foot above it."""
    length = LENGTH / math.cos(leg.angle) if leg.down else 0.8 * LENGTH
    hip = (leg.x, 0)
    foot = (leg.x + length * math.sin(leg.angle), -length * math.cos(leg.angle))
    canvas.rod(hip, foot, 0.8, INK)
    canvas.disc(foot, 1.8, ACTIVE if leg.down else FAINT, INK)
    canvas.disc(hip, HIP_RADIUS, AGENT)


def draw_tracking_view(canvas: Canvas, leg: Leg, span: float) -> None:
    """Draw the leg, its swing limits and the ground, in a view that is `span` wide and centred on the body."""
    canvas.view((leg.x, -LENGTH / 2), span)
    left = leg.x - span
    right = leg.x + span
    canvas.line([(left, -LENGTH), (right, -LENGTH)], INK, 1.5)
    for tick_index in range(int(left // TICK_SPACING), int(right // TICK_SPACING)):
        tick_x = tick_index * TICK_SPACING
        canvas.line([(tick_x, -LENGTH), (tick_x - 2, -LENGTH - 3)], INK)
    limit_offset = LENGTH * math.tan(SWING_LIMIT)
    canvas.line([(leg.x - limit_offset, -LENGTH), (leg.x, 0), (leg.x + limit_offset, -LENGTH)], FAINT)
    draw_leg(canvas, leg)


def draw_leg_inset(canvas: Canvas, leg: Leg) -> None:
    """Draw a magnified view of the leg, on the side of `canvas` opposite the body."""
    inset = Canvas(INSET_SIZE)
    draw_tracking_view(inset, leg, span=48)
    inset_width, inset_height = INSET_SIZE
    left = INSET_SIDE_MARGIN if leg.x > 0 else SIZE[0] - inset_width - INSET_SIDE_MARGIN
    top = SIZE[1] - inset_height - INSET_BOTTOM_MARGIN
    canvas.inset(inset, left=left, top=top)
