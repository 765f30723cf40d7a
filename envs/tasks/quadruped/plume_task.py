"""PlumeQuadruped-v0: Bongard's quadruped in an odour plume, which his paper proposes as future work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...checks import setting
from ...figures import Figure, Ground
from ...lanes import Real
from ...lanes.pytree import to_object_array
from ...physics.kinematics import compute_root_frame
from ...physics.model import BodyState
from ...physics.spatial import Vector
from ...render.canvas import Canvas
from ...task import Columns, Option, Sensor, Trial
from . import drawing
from .plume import SOURCE_HEIGHT, Plume
from .walking import CONTROL_DT, GaitStatistics, QuadrupedTask

RANDOM_SOURCE_X_RANGE = (3.0, 6.0)  # m
RANDOM_SOURCE_MAX_Y = 1.5  # m, to either side
MAX_SOURCE_COORDINATE = 20.0  # m: the bound on the option `source`
HALF_SATURATION = 0.02  # the concentration at which a chemosensor's observation is 0
MAP_EXTENT = (-2.0, 8.0, -4.0, 4.0)  # m: the x range and the y range of the figure's map
MAP_CELL_SIZE = 0.04  # m


class PlumeQuadrupedState(NamedTuple):
    body: BodyState
    source: Vector  # (x, y)
    slips: list[Vector]
    gait: GaitStatistics
    seed: Real  # of the plume
    time: Real = 0.0  # s


@dataclass(frozen=True, kw_only=True)
class PlumeQuadruped(QuadrupedTask[PlumeQuadrupedState]):
    """Walk on four legs up a plume of puffs, to its source.

    Observation, each in [-1, 1]: 0-3 each foot's touch (±1), 4-5 the left and right chemosensors
    (2c / (c + 0.02) - 1), 6-9 the hip angles, 10-11 the direction in which the wind blows, as the torso's x and y.

    Action: the target angles of each leg's hip and knee, 1 being 30° outwards and up.

    Reward: the decrease in the distance, in the plane, from the centre of mass to the source. The episode is truncated
    after 1,000 steps of 0.05 s.

    Error: the final distance. Option: `source`, as (x, y). Info: `distance`, `position`. Descriptors: `duty_factor`,
    `footfall_rate`, `mean_swing`, `airborne_share`, `tilt`.
    """

    wind_speed: float = setting(1.0, "wind speed towards -x, in m/s", 0.25, 10)
    sway: float = setting(0.12, "scale of the plume's oscillating lateral velocity, in m/s", 0, 10)
    growth: float = setting(0.005, "growth rate of a puff's variance, in m²/s", 0, 1)

    steps = 1000
    options = {"source": Option(MAX_SOURCE_COORDINATE, (2,))}
    default_controller = "oscillator"
    default_controller_args = dict(
        pairs=3, symmetric=False, senses="smell wind", weight_limit=5, max_tau=4, min_period=10, max_period=14
    )
    presets = {
        "default": dict(
            objective=dict(error=1, airborne_share=0.5, tilt=1),  # penalises hopping, and leaning on an antenna
            algorithm="snes",
            algorithm_args=dict(stdev_learning_rate=3),  # shrinks the search distribution sooner
            generations=6000,
            expected_generations=2200,
            population=32,
            step_size=0.12,
            trials=2,
            validation_trials=96,
            validate_every=50,
            target=0.5,
            success=0.5,
            restarts=True,
            patience=300,
        )
    }

    @property
    def sensors(self) -> tuple[Sensor, ...]:
        return (*super().sensors, *(Sensor(f"wind_{axis}", "wind", -1, 1) for axis in "xy"))

    def choose(self, chance: np.ndarray) -> Columns:
        x = np.interp(chance[:, 1], (0, 1), RANDOM_SOURCE_X_RANGE)
        y = RANDOM_SOURCE_MAX_Y * (2 * chance[:, 0] - 1)
        return {"source": np.stack([x, y], axis=1)}

    def start(self, trial: Trial) -> PlumeQuadrupedState:
        body, slips, gait = self.make_initial_fields()
        return PlumeQuadrupedState(body, to_object_array(trial["source"].T), slips, gait, trial["seed"])

    def update_state(
        self, state: PlumeQuadrupedState, body: BodyState, action: list[Real], step: Real
    ) -> PlumeQuadrupedState:
        return super().update_state(state, body, action, step)._replace(time=CONTROL_DT * step)

    def make_plume(self, state: PlumeQuadrupedState) -> Plume:
        return Plume(state.source, state.seed, state.time, self.wind_speed, self.sway, self.growth)

    def read_chemosensor(self, state: PlumeQuadrupedState, point: Vector) -> Real:
        return _apply_saturation(self.make_plume(state).compute_concentration(point))

    def sense(self, state: PlumeQuadrupedState) -> list[Real]:
        readings = super().sense(state)
        wind_direction = -compute_root_frame(state.body).rotation[0, :2]  # the world's -x, in the torso's frame
        return [*readings, *wind_direction]

    def figures(self) -> Sequence[Figure]:
        return Ground(self._sample_initial_readings, MAP_EXTENT, "source", "m"), *super().figures()

    def _sample_initial_readings(self, trial: Mapping[str, Any]) -> np.ndarray:
        """Return a chemosensor's readings over the map, at the source's height and at the start of `trial`."""
        min_x, max_x, min_y, max_y = MAP_EXTENT
        x, y = np.meshgrid(np.arange(min_x, max_x, MAP_CELL_SIZE), np.arange(min_y, max_y, MAP_CELL_SIZE))
        # A trial has its own value for each argument that is a range.
        parameters = {name: trial.get(name, getattr(self, name)) for name in ("wind_speed", "sway", "growth")}
        plume = Plume(trial["source"], trial["seed"], time=0.0, **parameters)
        return np.asarray(_apply_saturation(plume.compute_concentration((x, y, SOURCE_HEIGHT))))

    def draw(self, canvas: Canvas, state: PlumeQuadrupedState, trail: Sequence[Any]) -> None:
        drawing.draw_plume(canvas, self.make_scene(state), self.make_plume(state), trail)
        super().draw(canvas, state, trail)


def _apply_saturation(concentration: Real) -> Real:
    """Map `concentration` to a reading in [0, 1)."""
    return concentration / (concentration + HALF_SATURATION)
