"""The base class of the quadruped tasks: the sensors, the gait statistics, and the distance to the odour source."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...checks import InputError, check_number, setting
from ...figures import Figure, Footfalls
from ...lanes import Real, clip, sqrt, where
from ...lanes.pytree import to_object_array
from ...leg import compute_gait_descriptors
from ...physics import friction_anchors
from ...physics.kinematics import compute_forward_kinematics, compute_root_frame, make_rest_state
from ...physics.model import BodyState, Links, Pose, SimulationOptions
from ...physics.spatial import Vector
from ...render.canvas import Canvas
from ...render.scene import Scene
from ...task import Sensor
from ..embodied import EmbodiedTask
from .body import (
    ANTENNA_ANGLE,
    ANTENNA_LENGTH,
    GRAVITY,
    JOINT_LIMIT,
    LEG_ANGLE,
    LIMB_LENGTH,
    PHYSICS_DT,
    SERVO_GAIN,
    SOLVER_ITERATIONS,
    SPHERE_RADIUS,
    SUBSTEP_COUNT,
    TOUCH_THRESHOLD,
    make_default_links,
    make_leg_labels,
    make_links,
)

CONTROL_DT = SUBSTEP_COUNT * PHYSICS_DT  # s
MAX_LEGS = 12


class GaitStatistics(NamedTuple):
    """Running totals over the episode's steps."""

    stance_steps: Real = 0.0  # also summed over the feet
    airborne_steps: Real = 0.0
    footfalls: Real = 0.0
    tilt_sum: Real = 0.0  # of the sine of the torso's angle from upright
    foot_contacts: tuple[Real, ...] = ()  # in the last step, to detect footfalls


class Sphere(NamedTuple):
    centre: Vector  # in the world frame
    radius: float


@dataclass(frozen=True, kw_only=True)
class QuadrupedTask[State](EmbodiedTask[State]):
    """A task in which the quadruped walks to an odour source. Its state must also have `source` and `gait`."""

    antenna_angle: float = setting(ANTENNA_ANGLE, "each antenna's angle from straight ahead, in radians", 0, math.pi)
    antenna_length: float = setting(ANTENNA_LENGTH, "length of each antenna, in metres", 0.05, 5)
    legs: int = setting(4, "an even number; each pair is attached to a sphere of the spine", 4, MAX_LEGS)
    leg_angle: float = setting(LEG_ANGLE, "yaw of the front and rear legs from sideways, in radians", 0, math.pi / 2)
    thigh_length: float = setting(LIMB_LENGTH, "in metres, between the spheres at its ends", 0.05, 2)
    shin_length: float = setting(LIMB_LENGTH, "in metres, between the spheres at its ends", 0.05, 2)
    friction: float = setting(1.0, "coefficient of friction with the floor", 0, 10)
    max_torque: float = setting(100.0, "torque limit of each motor, in N m", 0, 1000)

    interleave = 2
    frames_per_second = round(1 / CONTROL_DT)

    def __post_init__(self) -> None:
        if check_number("legs", self.legs, 4, MAX_LEGS, int) % 2:
            raise InputError(f"legs must be even, not {self.legs}")
        super().__post_init__()

    @property
    def leg_labels(self) -> dict[str, str]:
        """Maps each leg's name to its label, such as "FL" to "front left"."""
        return make_leg_labels(int(self.legs))

    @property
    def sensors(self) -> tuple[Sensor, ...]:
        return (
            *(Sensor(f"touch_{leg}", "touch", -1, 1) for leg in self.leg_labels),
            *(Sensor(f"smell_{side}", "smell", -1, 1) for side in "LR"),
            *(Sensor(f"angle_{leg}", "angle", -1, 1) for leg in self.leg_labels),
        )

    @property
    def default_links(self) -> Links:
        return make_default_links(int(self.legs))

    @cached_property
    def links(self) -> Links:
        return make_links(
            self.legs, self.antenna_angle, self.antenna_length, self.leg_angle, self.thigh_length, self.shin_length
        )

    @property
    def simulation_options(self) -> SimulationOptions:
        return SimulationOptions(
            dt=PHYSICS_DT,
            substeps=SUBSTEP_COUNT,
            gravity=GRAVITY,
            solver_iterations=SOLVER_ITERATIONS,
            servo_gain=SERVO_GAIN,
            max_torque=self.max_torque,
            floor_friction=self.friction,
        )

    def compute_joint_targets(self, action: Sequence[Real]) -> list[Real]:
        return [JOINT_LIMIT * command for command in action]

    def exertion(self, state: Any, action: list[Real]) -> Real:
        """Return the mean squared position error of the servos, with the errors in units of `JOINT_LIMIT`."""
        return super().exertion(state, action) * JOINT_LIMIT**-2

    def make_initial_fields(self) -> tuple[BodyState, list[Vector], GaitStatistics]:
        """Return the initial state's `body`, `slips` and `gait`."""
        body = make_rest_state(self.default_links)
        slips = friction_anchors.make_zero_slips(self.default_links)
        return body, slips, GaitStatistics(foot_contacts=(1.0,) * self.legs)

    def settle(self, state: Any) -> Any:
        """Stand the body on the floor with its joints at 0, and with its centre of mass above the origin."""
        body = make_rest_state(self.links)
        x = -self.compute_centre_of_mass(body)[0]
        z = self.shin_length + 3 * SPHERE_RADIUS  # the knee's radius and the foot's diameter
        return state._replace(body=body._replace(position=to_object_array([x, 0.0, z])))

    def update_state(self, state: Any, body: BodyState, action: list[Real], step: Real) -> State:
        next_gait = self._update_gait(state.gait, body)
        slips = friction_anchors.update_slips(self.links, state.slips, state.body, body)
        return state._replace(body=body, slips=slips, gait=next_gait)  # type: ignore[no-any-return]

    def _update_gait(self, previous: GaitStatistics, body: BodyState) -> GaitStatistics:
        foot_contacts = tuple(self._detect_foot_contacts(body))
        up_xy = compute_root_frame(body).rotation[2, :2]
        contact_pairs = zip(foot_contacts, previous.foot_contacts, strict=True)
        return GaitStatistics(
            stance_steps=previous.stance_steps + sum(foot_contacts),
            airborne_steps=previous.airborne_steps + (sum(foot_contacts) < 1),
            footfalls=previous.footfalls + sum(is_down > was_down for is_down, was_down in contact_pairs),
            tilt_sum=previous.tilt_sum + sqrt(up_xy @ up_xy),
            foot_contacts=foot_contacts,
        )

    @abstractmethod
    def read_chemosensor(self, state: State, point: Vector) -> Real:
        """Return the reading, from 0 to 1, of a chemosensor at `point` in the world frame."""

    def sense(self, state: Any) -> list[Real]:
        spheres = self.locate_spheres(state.body)
        hip_angles = state.body.angles[::2]
        return [
            *(where(is_down, 1.0, -1.0) for is_down in self._detect_foot_contacts(state.body)),
            *(2 * self.read_chemosensor(state, spheres[f"tip_{side}"].centre) - 1 for side in "LR"),
            *(clip(angle * (1 / JOINT_LIMIT), -1, 1) for angle in hip_angles),
        ]

    def _compute_world_positions(self, body: BodyState, link_poses: Iterable[tuple[int, Pose]]) -> list[Vector]:
        """Return the world position of each (link index, pose in that link's frame)."""
        root_frame = compute_root_frame(body)
        link_frames = compute_forward_kinematics(self.links, body).frames
        return [
            root_frame.transform_point(link_frames[index].transform_point(to_object_array(pose.xyz)))
            for index, pose in link_poses
        ]

    def locate_spheres(self, body: BodyState) -> dict[str, Sphere]:
        """Return the body's spheres by their geoms' names."""
        indexed_geoms = [
            (index, geom) for index, link in enumerate(self.links) for geom in link.geoms if geom.shape == "sphere"
        ]
        centres = self._compute_world_positions(body, [(index, geom.pose) for index, geom in indexed_geoms])
        return {
            geom.name: Sphere(centre, geom.size[0]) for (_, geom), centre in zip(indexed_geoms, centres, strict=True)
        }

    def _detect_foot_contacts(self, body: BodyState) -> list[Real]:
        spheres = self.locate_spheres(body)
        feet = [spheres[f"foot_{leg}"] for leg in self.leg_labels]
        return [foot.centre[2] < foot.radius + TOUCH_THRESHOLD for foot in feet]

    def compute_centre_of_mass(self, body: BodyState) -> Vector:
        """Return the (x, y) of the whole body's centre of mass."""
        masses = np.array([link.mass for link in self.links])
        centres = self._compute_world_positions(body, enumerate(link.inertial_pose for link in self.links))
        return (masses / masses.sum()).astype(object) @ np.array(centres)[:, :2]

    def cost(self, state: Any) -> Real:
        offset = self.compute_centre_of_mass(state.body) - state.source
        return sqrt(offset @ offset)

    def report(self, state: Any) -> dict[str, Any]:
        return {"distance": self.cost(state), "position": list(self.compute_centre_of_mass(state.body))}

    def describe(self, state: Any) -> dict[str, Real]:
        return compute_gait_descriptors(state.gait.stance_steps, state.gait.footfalls, self.legs * self.steps) | {
            "airborne_share": state.gait.airborne_steps / self.steps,
            "tilt": state.gait.tilt_sum / self.steps,
        }

    def figures(self) -> Sequence[Figure]:
        return [Footfalls({label: f"touch_{leg}" for leg, label in self.leg_labels.items()}, CONTROL_DT)]

    def make_scene(self, state: Any) -> Scene:
        contacts = zip(self.leg_labels, self._detect_foot_contacts(state.body), strict=True)
        stance_foot_names = {f"foot_{leg}" for leg, is_down in contacts if is_down}
        return Scene(self.links, state.body, lambda _, geom: geom.name in stance_foot_names)

    def draw(self, canvas: Canvas, state: State, trail: Sequence[Any]) -> None:
        canvas.caption(f"distance {self.cost(state):.2f} m")
