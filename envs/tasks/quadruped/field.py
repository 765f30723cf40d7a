"""The static odour field of ChemoQuadruped-v0: a square grid, centred on the origin."""

import math
from functools import lru_cache

import numpy as np

from ...lanes import Real, clip, floor, sqrt
from ...lanes.pytree import to_object_array
from ...physics.spatial import Vector

FIELD_HALF_SIZE = 6.0  # m
MAX_DRAWN_CELLS = 60  # per side; a finer grid is subsampled


def compute_concentration(cells_per_side: Real, point: Vector, source: Vector) -> Real:
    """Return the concentration in the cell of `point`, or in the nearest cell if `point` is outside the field.

    It is 1 in the cell of `source`, and decreases linearly to 0 at the distance of the grid's diagonal.
    """

    def get_cell_index(coordinate: Real) -> Real:
        index = floor((coordinate + FIELD_HALF_SIZE) * (cells_per_side / (2 * FIELD_HALF_SIZE)))
        return clip(index, 0, cells_per_side - 1)

    point_cell = to_object_array(map(get_cell_index, point[:2]))
    source_cell = to_object_array(map(get_cell_index, source[:2]))
    offset = point_cell - source_cell
    distance = sqrt(offset @ offset)
    diagonal = (cells_per_side - 1) * math.sqrt(2)
    return clip(1 - distance * (1 / diagonal), 0, 1)


@lru_cache(maxsize=8)
def sample_field(cells_per_side: int, source: tuple[float, float]) -> np.ndarray:
    """Return the concentration on a grid for drawing, indexed by [y, x]."""
    sample_count = min(int(cells_per_side), MAX_DRAWN_CELLS)
    centres = FIELD_HALF_SIZE * (2 * (np.arange(sample_count) + 0.5) / sample_count - 1)
    return np.asarray(compute_concentration(cells_per_side, np.meshgrid(centres, centres), source))
