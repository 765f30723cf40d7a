"""ChemoQuadruped-v0 (Bongard 2002): chemotaxis in an odour field that decreases linearly from its source."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...checks import setting
from ...core.trials import get_fixed_samples
from ...figures import Figure, Ground
from ...lanes import Real, clip, where
from ...lanes.pytree import to_object_array
from ...physics.model import BodyState
from ...physics.spatial import Vector
from ...render.canvas import Canvas
from ...task import Columns, Option, Published, Trial
from . import drawing
from .field import FIELD_HALF_SIZE, compute_concentration, sample_field
from .walking import CONTROL_DT, GaitStatistics, QuadrupedTask

MAX_SOURCE_SPEED = 10.0  # m/s
EDGE_FRACTIONS = {"edge": 1.0, "anywhere": 0.0, "both": 1 / 3}  # by `sources`: the fraction on the field's far edge

# The sources of the trial set "wide", in polar coordinates.
WIDE_DISTANCE_RANGE = (3.0, 6.0)  # m
WIDE_MAX_BEARING = math.radians(60)


class ChemoQuadrupedState(NamedTuple):
    body: BodyState
    source: Vector  # (x, y)
    source_velocity: Vector
    slips: list[Vector]
    gait: GaitStatistics


@dataclass(frozen=True, kw_only=True)
class ChemoQuadruped(QuadrupedTask[ChemoQuadrupedState]):
    """Walk on four legs to the source of a smell.

    Observation, each in [-1, 1]: 0-3 each foot's touch (±1), 4-5 the left and right chemosensors (2c - 1), 6-9 the hip
    angles. Legs are ordered front left, front right, rear left, rear right; with more `legs`, the others lie between.

    Action: the target angles of each leg's hip and knee, 1 being 30° outwards and up.

    Reward: the decrease in the distance, in the plane, from the centre of mass to the source. The episode is truncated
    after 500 steps of 0.05 s.

    Error: the final distance. Options: `source` and `source_velocity`, each (x, y). Info: `distance`, `position`.
    Descriptors: `duty_factor`, `footfall_rate`, `mean_swing`, `airborne_share`, `tilt`.
    """

    field_cells: int = setting(20, "cells along each side of the field", 2, 10_000)
    sources: str = setting(
        "edge", "random sources lie on the far edge, anywhere, or both (a third on the edge)", *EDGE_FRACTIONS
    )
    source_speed: float = setting(0.0, "speed of random sources in m/s; they reflect at the edges", 0, MAX_SOURCE_SPEED)

    steps = 500
    options = {"source": Option(FIELD_HALF_SIZE, (2,)), "source_velocity": Option(MAX_SOURCE_SPEED, (2,))}
    default_controller = "bongard-rnn"
    published = Published(runs=10)
    presets = {
        "default": dict(
            # With sources only on the far edge, the agent would learn to walk 6 m regardless of its chemosensors.
            train_args=dict(sources="both"),
            controller="oscillator",
            controller_args=dict(senses="smell", pairs=1),  # with two pairs, most searches stall near an error of 1 m
            objective=dict(error=1, airborne_share=0.5, tilt=0.5),
            algorithm="snes",
            algorithm_args=dict(center_learning_rate=1.3),
            generations=3500,
            expected_generations=200,
            population=32,
            step_size=0.15,
            trials=2,
            error_power=2,
            validation_trials=128,
            probe_fraction=1 / 4,
            validate_every=20,
            target=0.57,
            success=0.7,
            searches=4,
            halve_every=60,
            restarts=True,
            patience=100,
            progress=0.15,
        ),
        "paper": dict(algorithm="bongard-ga", generations=50, population=200, trial_set="paper", validation_trials=0),
    }

    def choose(self, chance: np.ndarray) -> Columns:
        y, x = (FIELD_HALF_SIZE * (2 * chance[:, :2] - 1)).T
        interior_fraction = 1 - EDGE_FRACTIONS[self.sources]
        if interior_fraction:
            # Stretch x away from the near edge, so that the samples beyond the far edge are clamped onto it.
            x = np.minimum((x + FIELD_HALF_SIZE * (1 - interior_fraction)) / interior_fraction, FIELD_HALF_SIZE)
        else:
            x = np.full_like(x, FIELD_HALF_SIZE)
        heading = math.tau * chance[:, 2]
        return {
            "source": np.stack([x, y], axis=1),
            "source_velocity": (self.source_speed * np.array([np.cos(heading), np.sin(heading)])).T,
        }

    def trial_sets(self, symmetric: bool) -> dict[str, Columns]:
        paper_sources = np.array([(FIELD_HALF_SIZE, y) for y in np.linspace(FIELD_HALF_SIZE, -FIELD_HALF_SIZE, 4)])
        uniform_samples = get_fixed_samples("wide", self.test_trials)
        distance = np.interp(uniform_samples[:, 0], (0, 1), WIDE_DISTANCE_RANGE)
        bearing = WIDE_MAX_BEARING * (2 * uniform_samples[:, 1] - 1)
        wide_sources = np.stack([distance * np.cos(bearing), distance * np.sin(bearing)], axis=1)
        return {"paper": {"source": paper_sources}, "wide": {"source": wide_sources}}

    def combine(self, errors: np.ndarray, trial_set: str | None) -> np.ndarray:
        return np.asarray(errors.sum(axis=-1) if trial_set == "paper" else errors.mean(axis=-1))

    def start(self, trial: Trial) -> ChemoQuadrupedState:
        body, slips, gait = self.make_initial_fields()
        source = to_object_array(trial["source"].T)
        source_velocity = to_object_array(trial["source_velocity"].T)
        return ChemoQuadrupedState(body, source, source_velocity, slips, gait)

    def update_state(
        self, state: ChemoQuadrupedState, body: BodyState, action: list[Real], step: Real
    ) -> ChemoQuadrupedState:
        """Also move the source, which reflects at the field's edges."""
        unclipped_source = state.source + CONTROL_DT * state.source_velocity
        source_velocity = to_object_array(
            where(abs(coordinate) > FIELD_HALF_SIZE, -velocity, velocity)
            for coordinate, velocity in zip(unclipped_source, state.source_velocity, strict=True)
        )
        source = to_object_array(clip(coordinate, -FIELD_HALF_SIZE, FIELD_HALF_SIZE) for coordinate in unclipped_source)
        next_state = super().update_state(state, body, action, step)
        return next_state._replace(source=source, source_velocity=source_velocity)

    def read_chemosensor(self, state: ChemoQuadrupedState, point: Vector) -> Real:
        return self.compute_concentration(point, state.source)

    def compute_concentration(self, point: Vector, source: Vector) -> Real:
        return compute_concentration(self.field_cells, point, source)

    def figures(self) -> Sequence[Figure]:
        def sample_trial_field(trial: Mapping[str, Any]) -> np.ndarray:
            cells_per_side = int(trial.get("field_cells", self.field_cells))
            return sample_field(cells_per_side, tuple(trial["source"].tolist()))

        extent = (-FIELD_HALF_SIZE, FIELD_HALF_SIZE, -FIELD_HALF_SIZE, FIELD_HALF_SIZE)
        return Ground(sample_trial_field, extent, "source", "m"), *super().figures()

    def draw(self, canvas: Canvas, state: ChemoQuadrupedState, trail: Sequence[Any]) -> None:
        source = state.source.astype(float)
        concentrations = sample_field(self.field_cells, tuple(source))
        drawing.draw_field(canvas, self.make_scene(state), concentrations, source, trail)
        super().draw(canvas, state, trail)
