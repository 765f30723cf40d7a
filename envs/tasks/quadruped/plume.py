"""A Gaussian puff model of an odour plume in a wind towards -x. It is a pure function of the time and a seed."""

import math
from typing import Any, NamedTuple

import numpy as np

from ...lanes import Real, floor, minimum, repeat, sqrt
from ...noise import hash_to_signed_uniform
from ...physics.spatial import Vector

SOURCE_HEIGHT = 1.0  # m
PUFF_RATE = 4.0  # puffs per second
INITIAL_VARIANCE = 0.01  # m²
MAX_RANDOM_VELOCITY = (0.05, 0.15, 0.1)  # m/s along x, y and z; a puff's random velocity is uniform within ± these
SWAY_COMPONENTS = ((1.0, 17.3), (1.0, 7.1), (0.7, 2.9))  # the relative amplitude and the period in s of each sinusoid
SUMMED_PUFF_COUNT = 10
# The seed offsets puff indices by one to two times this, so that the sway's phase is independent of the episode's time.
PUFF_INDEX_OFFSET = 4096


class Plume(NamedTuple):
    """The plume at one time. Its fields may be lanes, floats or arrays. Puff 0 is emitted at time 0."""

    source: Vector  # (x, y)
    seed: Real
    time: Real  # s
    wind_speed: Real  # m/s
    sway: Real  # m/s: scales the lateral velocity of `SWAY_COMPONENTS`
    growth: Real  # m²/s, of a puff's variance

    @property
    def newest_puff_index(self) -> Real:
        return floor(self.time * PUFF_RATE)

    def compute_puff(self, index: Any) -> tuple[list[Real], Real]:
        """Return the centre (x, y, z) and the variance of the puff with `index`, which may be an array."""
        offset_index = index + PUFF_INDEX_OFFSET + self.seed % PUFF_INDEX_OFFSET
        age = self.time - index * (1 / PUFF_RATE)
        random_velocity = [
            max_speed * hash_to_signed_uniform(self.seed, offset_index, axis)
            for axis, max_speed in enumerate(MAX_RANDOM_VELOCITY)
        ]
        relative_sway = sum(
            amplitude * np.sin(offset_index * (math.tau / (PUFF_RATE * period)))
            for amplitude, period in SWAY_COMPONENTS
        )
        wind_velocity = (-self.wind_speed, self.sway * relative_sway, 0.0)
        origin = (*self.source, SOURCE_HEIGHT)
        centre = [origin[axis] + age * (random_velocity[axis] + wind_velocity[axis]) for axis in range(3)]
        return centre, INITIAL_VARIANCE + self.growth * age

    def compute_concentration(self, point: Vector) -> Real:
        """Return the concentration at `point`, summed over the puffs that the mean wind alone would bring nearest."""
        travel_time = (self.source[0] - point[0]) / self.wind_speed
        nearest_index = floor((self.time - travel_time) * PUFF_RATE)
        last_index = minimum(nearest_index + SUMMED_PUFF_COUNT // 2, self.newest_puff_index)

        def add_puff(iteration: Real, total: Real) -> Real:
            centre, variance = self.compute_puff(last_index - iteration)
            squared_distance = sum((x - mean) * (x - mean) for x, mean in zip(point, centre, strict=True))
            variance_ratio = INITIAL_VARIANCE / variance
            gaussian: Real = np.exp(squared_distance * variance_ratio * (-0.5 / INITIAL_VARIANCE))
            return total + variance_ratio * sqrt(variance_ratio) * gaussian

        return repeat(SUMMED_PUFF_COUNT, add_puff, 0.0)
