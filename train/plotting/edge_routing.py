"""Curves for the edges of a graph that avoid its nodes. All lengths are in inches."""

from itertools import product

import numpy as np

CURVE_SAMPLES = np.linspace(0, 1, 65)[:, None]  # values of the Bézier parameter
TRIM_SAMPLES = np.linspace(0, 1, 513)[:, None]  # finer, to locate the nodes' rims
CANDIDATES_PER_BATCH = 32
CLEARANCE = 0.04  # between an edge and a node that it passes
SIDE_BEND = 0.06  # fraction of an edge's length; it separates the two directions of a reciprocal connection
OFFSET_SIZES = (0.15, 0.3, 0.5, 0.75, 1, 1.4, 2, 2.8, 4)
SIGNED_OFFSETS = (0, *(sign * size for size, sign in product(OFFSET_SIZES, (1, -1))))
# Candidate offsets of the middle control point, along and across the edge. The straightest curve comes first.
CONTROL_OFFSETS = np.array(sorted(product(SIGNED_OFFSETS, repeat=2), key=np.linalg.norm))


def route_edge(source: int, target: int, centres: np.ndarray, radii: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Return the three control points of a quadratic Bézier curve from the rim of node `source` to that of `target`.

    The nodes are discs with `centres` and `radii`, in a rectangle from the origin to `size`. The curve is the
    straightest candidate that stays in the rectangle and clears the other nodes, or else the one that overlaps least.
    """
    start = centres[source]
    end = centres[target]
    length = np.linalg.norm(end - start)
    direction = (end - start) / length
    basis = np.array([direction, [-direction[1], direction[0]]])
    # The basis turns with the edge, so that the two directions of a reciprocal connection detour on opposite sides.
    controls = (start + end) / 2 + (CONTROL_OFFSETS + np.array([0, SIDE_BEND * length])) @ basis
    is_obstacle = ~np.isin(np.arange(len(centres)), (source, target))
    overlaps = np.full(len(controls), np.inf)
    for offset in range(0, len(controls), CANDIDATES_PER_BATCH):
        batch = slice(offset, offset + CANDIDATES_PER_BATCH)
        curves = _evaluate_blossom(start, controls[batch, None], end, CURVE_SAMPLES, CURVE_SAMPLES)
        overlaps[batch] = _measure_overlap(curves, centres[is_obstacle], radii[is_obstacle], size)
        if overlaps.min() == 0:
            break
    return _trim_curve(start, controls[overlaps.argmin()], end, radii[source], radii[target])


def _evaluate_blossom(
    start: np.ndarray, control: np.ndarray, end: np.ndarray, u: np.ndarray, v: np.ndarray
) -> np.ndarray:
    """Return the curve's point at `u` if `u == v`, and otherwise the control point of its section from `u` to `v`."""
    return np.asarray((1 - u) * (1 - v) * start + (u + v - 2 * u * v) * control + u * v * end)


def _measure_overlap(curves: np.ndarray, centres: np.ndarray, radii: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Return how far each of `curves`, of shape (curves, samples, 2), runs inside the discs or out of bounds."""
    distances = np.hypot(curves[..., :1] - centres[:, 0], curves[..., 1:] - centres[:, 1])
    inside_discs = np.maximum(radii + CLEARANCE - distances, 0).sum(axis=(1, 2))
    out_of_bounds = np.abs(curves - curves.clip(0, size)).sum(axis=(1, 2))
    return np.asarray(inside_discs + out_of_bounds)


def _trim_curve(
    start: np.ndarray, control: np.ndarray, end: np.ndarray, start_radius: float, end_radius: float
) -> np.ndarray:
    """Return the control points of the section that lies outside the discs around `start` and `end`."""
    points = _evaluate_blossom(start, control, end, TRIM_SAMPLES, TRIM_SAMPLES)
    is_outside_start = np.linalg.norm(points - start, axis=1) >= start_radius
    is_outside_end = np.linalg.norm(points - end, axis=1) >= end_radius
    first = TRIM_SAMPLES[is_outside_start.argmax()]
    last = TRIM_SAMPLES[-1 - is_outside_end[::-1].argmax()]
    pairs = (first, first), (first, last), (last, last)
    return np.array([_evaluate_blossom(start, control, end, u, v) for u, v in pairs])
