"""A fan of upward-pointing proximity sensors, and ray intersection tests for the shapes that it detects.

Coordinates are relative to the agent's centre, which is the origin of every ray: x points right and y points up.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from .lanes import Lanes, Real, clip, maximum, minimum, sqrt, where
from .lanes.values import get_bounds
from .maths import branchless_sin_cos
from .task import Sensor

MAX_READING = 10.0  # the reading for a shape at the start of a ray
FAR = 1e9  # a finite substitute for an infinite distance
TINY = 1e-9  # a lower bound that keeps a divisor away from 0

type Shape = Callable[[float, float], tuple[Any, Real]]
"""An intersection test. It maps a ray's unit direction (x, y) to `(is_hit, distance)`.

`distance` is measured from the agent's centre, and is valid only where `is_hit` is true.
"""


class Fan(NamedTuple):
    """Evenly spaced rays, symmetric about the vertical.

    Attributes:
        rays: The number of rays.
        spacing: The angle between adjacent rays, in radians.
        length: The length of each ray.
        rim: The distance from the agent's centre at which the rays start.
    """

    rays: int
    spacing: float
    length: float
    rim: float = 0.0

    @property
    def directions(self) -> list[tuple[float, float]]:
        """The unit direction (x, y) of each ray, from left to right."""
        centre_index = (self.rays - 1) / 2
        return [_compute_direction(index - centre_index, self.spacing) for index in range(self.rays)]

    @property
    def sensors(self) -> tuple[Sensor, ...]:
        """A sensor for each ray, from left to right, numbered inwards on each side: ray1_L, ..., rayC, ..., ray1_R."""
        numbers = range(1, self.rays // 2 + 1)
        left_names = [f"ray{number}_L" for number in numbers]
        centre_names = ["rayC"] if self.rays % 2 else []
        right_names = [f"ray{number}_R" for number in reversed(numbers)]
        return tuple(Sensor(name, "vision", 0, MAX_READING) for name in left_names + centre_names + right_names)

    def read(self, shape: Shape) -> list[Real]:
        """Cast every ray at `shape`.

        Args:
            shape: The intersection test, such as `circle(x, y, radius)`.

        Returns:
            A reading for each ray, from left to right. It decreases linearly from `MAX_READING` for a hit at the ray's
            start to 0 at its end, and is 0 without a hit.
        """
        slope = MAX_READING / self.length
        readings = []
        for direction_x, direction_y in self.directions:
            is_hit, distance = shape(direction_x, direction_y)
            reading = clip(MAX_READING + slope * self.rim - slope * distance, 0, MAX_READING)
            readings.append(where(is_hit, reading, 0))
        return readings


def _compute_direction(index_from_centre: float, spacing: Real) -> tuple[Real, Real]:
    """Return the unit vector at the angle `index_from_centre * spacing`, clockwise from the vertical."""
    direction_x, direction_y = branchless_sin_cos(index_from_centre * spacing)
    if not isinstance(direction_x, Lanes):
        return direction_x, direction_y
    # Clamping gives the lanes bounds, from which `_intersect_slab` knows their signs at trace time.
    direction_x = minimum(direction_x, -TINY) if index_from_centre < 0 else maximum(direction_x, TINY)
    return direction_x, maximum(direction_y, TINY)


def box(left: Real, right: Real, bottom: Real, top: Real) -> Shape:
    """Create the intersection test for an axis-aligned rectangle.

    Args:
        left: The minimum x.
        right: The maximum x.
        bottom: The minimum y.
        top: The maximum y.

    Returns:
        The test, for `Fan.read`.
    """

    def intersect_ray(direction_x: float, direction_y: float) -> tuple[Any, Real]:
        x_entry, x_exit = _intersect_slab(direction_x, left, right)
        y_entry, y_exit = _intersect_slab(direction_y, bottom, top)
        entry_distance = _select_max(x_entry, y_entry)
        exit_distance = _select_min(x_exit, y_exit)
        return entry_distance <= exit_distance, entry_distance

    return intersect_ray


def box_overhead(left: Real, right: Real, bottom: Real, top: Real) -> Shape:
    """Create the intersection test for an axis-aligned rectangle above the agent.

    It takes half the instructions of `box`, because a ray and its mirror image share one distance computation: if both
    hit, they hit at the same distance.

    Args:
        left: The minimum x.
        right: The maximum x.
        bottom: The minimum y, which must be at least 0.
        top: The maximum y.

    Returns:
        The test, for `Fan.read`.
    """
    horizontal_gap = _select_max(left, -right)  # negative if the rectangle is directly overhead
    inverse_bottom = 1 / maximum(bottom, TINY)
    inverse_top = 1 / top
    # A ray hits if the tangent of its angle, x / y, is within the range that the corners span.
    min_tangent = left * where(left < 0, inverse_bottom, inverse_top)
    max_tangent = right * where(right > 0, inverse_bottom, inverse_top)

    def intersect_ray(direction_x: float, direction_y: float) -> tuple[Any, Real]:
        tangent = direction_x * (1 / direction_y)
        distance = bottom * (1 / direction_y)  # to the line through the bottom edge
        is_vertical = not isinstance(direction_x, Lanes) and direction_x == 0
        if not is_vertical:
            side_distance = horizontal_gap * (1 / abs(direction_x))
            distance = _select_max(side_distance, distance)
        return (min_tangent <= tangent) & (max_tangent >= tangent), distance

    return intersect_ray


def _select_max(first: Real, second: Real) -> Real:
    """Return the larger value, without the NaN check of `maximum`."""
    return where(first > second, first, second)


def _select_min(first: Real, second: Real) -> Real:
    """Return the smaller value, without the NaN check of `minimum`."""
    return where(first < second, first, second)


def _intersect_slab(direction: float, low: Real, high: Real) -> tuple[Real, Real]:
    """Return the distances at which a ray enters and exits [`low`, `high`] on one axis.

    `direction` is the ray's component on that axis.
    """
    if not isinstance(direction, Lanes) and direction == 0:
        contains_origin = (low <= 0) & (high >= 0)
        return where(contains_origin, -FAR, FAR), FAR
    # Multiplication by the reciprocal is faster than division.
    low_distance = low * (1 / direction)
    high_distance = high * (1 / direction)
    min_direction, max_direction = get_bounds(direction)
    if min_direction <= 0 <= max_direction:  # the sign is unknown at trace time
        return _select_min(low_distance, high_distance), _select_max(low_distance, high_distance)
    if min_direction > 0:
        return low_distance, high_distance
    return high_distance, low_distance


def diamond(x: Real, y: Real, radius: float) -> Shape:
    """Create the intersection test for a square rotated by 45°.

    Args:
        x: The x of its centre.
        y: The y of its centre.
        radius: The distance from its centre to each vertex.

    Returns:
        The test, for `Fan.read`.
    """
    # In the coordinates (y + x, y - x), the diamond is an axis-aligned square.
    rotated_box = box(y + x - radius, y + x + radius, y - x - radius, y - x + radius)

    def intersect_ray(direction_x: float, direction_y: float) -> tuple[Any, Real]:
        return rotated_box(direction_y + direction_x, direction_y - direction_x)

    return intersect_ray


def nearer(one: Shape, other: Shape) -> Shape:
    """Create the intersection test for the union of two shapes.

    Args:
        one: The first shape's test.
        other: The second shape's test.

    Returns:
        A test that gives, for each ray, the distance to the nearer of the shapes that it hits.
    """

    def intersect_ray(direction_x: float, direction_y: float) -> tuple[Any, Real]:
        hits_first, first_distance = one(direction_x, direction_y)
        hits_second, second_distance = other(direction_x, direction_y)
        is_first_nearer = where(hits_first, first_distance, FAR) < where(hits_second, second_distance, FAR)
        return hits_first | hits_second, where(is_first_nearer, first_distance, second_distance)

    return intersect_ray


def circle(x: Real, y: Real, radius: Real) -> Shape:
    """Create the intersection test for a circle.

    Args:
        x: The x of its centre.
        y: The y of its centre.
        radius: Its radius.

    Returns:
        The test, for `Fan.read`.
    """

    def intersect_ray(direction_x: float, direction_y: float) -> tuple[Any, Real]:
        perpendicular_distance = x * direction_y - y * direction_x  # signed, from the ray to the circle's centre
        half_chord_squared = radius**2 - perpendicular_distance * perpendicular_distance
        is_hit = half_chord_squared >= 0
        chord_midpoint_distance = x * direction_x + y * direction_y
        return is_hit, chord_midpoint_distance - sqrt(maximum(half_chord_squared, 0))

    return intersect_ray
