"""Locomotion-v0: move any body along x, under the physics of a plain PyBullet script."""

import inspect
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...checks import InputError, format_suggestion, setting
from ...figures import Figure, Footfalls
from ...lanes import Real, clip, maximum, where
from ...lanes.pytree import to_object_array
from ...log import warn_once
from ...maths import mean_square
from ...physics.dynamics import MAX_VELOCITY
from ...physics.kinematics import compute_clearance, compute_root_frame, make_rest_state
from ...physics.model import DEFAULT_STEP_RATE, BodyState, Joint, Links, SimulationOptions, get_actuated_joints
from ...physics.urdf import parser
from ...physics.urdf.migration import upgrade_urdf
from ...render.canvas import Canvas
from ...render.scene import Scene
from ...task import Columns, Option, Sensor, Trial
from ..embodied import EmbodiedTask
from .bodies import BODIES
from .drawing import draw_scene
from .motors import assign_motors, describe_motors

# PyBullet's defaults.
DEFAULT_SOLVER_ITERATIONS = 50
DEFAULT_LINK_DAMPING = 0.04  # 1/s
DEFAULT_POSITION_GAIN = 0.1

DIMENSION_ARGUMENTS = ("thigh_length", "shin_length", "leg_angle", "segment_length")
MAX_NUDGE = math.pi  # rad
MAX_SENSED_SPEED = 2.0  # in units of `wheel_speed`
LAST_FORMAT_WITHOUT_WHEELS = 2


class LocomotionState(NamedTuple):
    body: BodyState
    start_x: Real = 0.0  # m
    airborne_steps: Real = 0.0
    uprightness_sum: Real = 0.0  # over steps, of the cosine of the root's tilt from its rest orientation


@dataclass(frozen=True, kw_only=True)
class Locomotion(EmbodiedTask[LocomotionState]):
    """Move any body as far along x as it can go.

    Observation: each link's touch (±1); each moving joint's angle, in radians (a slider's, in metres), or a wheel's
    speed as a fraction of `wheel_speed`; and the direction of gravity in the root's frame (3 values). Links and joints
    are in PyBullet's order, with the root first.

    Action: each moving joint's target, 1 being `joint_range` from its rest, within its limits. Its rest is 0, or the
    limit nearest to 0. A wheel's target is a speed, 1 being `wheel_speed`.

    Reward: the gain in the root's x. The episode is truncated after `duration`: 200 steps, each of 12 physics steps.

    Error: minus the distance gained in x. Option: `nudges`, added to the starting angles. Info: `gain`,
    `position`. Descriptors: `airborne_share`, `uprightness`.
    """

    body: str = setting("quadruped", f"{', '.join(BODIES)}; or a URDF file, or its text")
    frame_skip: int = setting(12, "physics steps for which each action is repeated", 1, 10_000)
    duration: float = setting(10.0, "episode length, in seconds", 0.01, 3600)
    joint_range: float = setting(0.75, "how far a target can be from the joint's rest, in radians or metres", 1e-4, 10)
    wheels: str = setting("auto", "joints with velocity motors: auto (by shape), none, or names separated by commas")
    wheel_speed: float = setting(10.0, "a wheel's target at an action of 1, in rad/s", 1e-3, MAX_VELOCITY)
    max_torque: float = setting(30.0, "torque limit of each motor, in N m (a slider's, in N)", 0, 100_000)
    position_gain: float = setting(
        DEFAULT_POSITION_GAIN, "the fraction of its position error that a servo corrects per physics step", 0, 1
    )
    friction: float = setting(1.0, "the floor's coefficient, multiplied by each link's (default 0.5)", 0, 10)
    gravity: float = setting(9.8, "gravitational acceleration, in m/s²", 0, 100)
    solver: str = setting("auto", "full for a URDF or a resized biped, otherwise quick", "auto", "quick", "full")
    nudge: float = setting(0.05, "random trials start each joint within this of its rest", 0, MAX_NUDGE)
    thigh_length: float | None = setting(None, "of a bundled body with legs, in metres", 0.05, 2, kind=float)
    shin_length: float | None = setting(None, "of a bundled body with legs, in metres", 0.05, 2, kind=float)
    leg_angle: float | None = setting(
        None, "leg yaw from sideways (the biped's: toe-out), in radians", -1.6, 1.6, kind=float
    )
    segment_length: float | None = setting(None, "of the snake, in metres", 0.05, 2, kind=float)

    test_trials = 16
    frames_per_second = DEFAULT_STEP_RATE
    presets = {
        "default": dict(
            controller="ctrnn",
            controller_args=dict(min_tau=0.2, max_tau=0.6, weight_limit=8),  # faster neurons evolve vibrating gaits
            algorithm="snes",
            generations=400,
            population=64,
            step_size=0.2,
            trials=1,
            validation_trials=16,
            validate_every=10,
        )
    }

    def __post_init__(self) -> None:
        object.__setattr__(self, "body", _inline_body_file(self.body))
        super().__post_init__()
        if self.body not in BODIES:
            for warning in parser.parse_body(self.body).warnings:
                warn_once(warning)
        if self.wheels == "auto":
            for line in describe_motors(self.default_links):
                warn_once(line)
        self._check_dimension_arguments()

    def _check_dimension_arguments(self) -> None:
        """Raise `InputError` if a dimension is set that this body does not have."""
        is_bundled = self.body in BODIES
        supported_names = inspect.signature(BODIES[self.body]).parameters if is_bundled else {}
        if unsupported_names := self._dimensions.keys() - supported_names:
            name = min(unsupported_names)
            body_label = f"the {self.body}" if is_bundled else "a URDF"
            raise InputError(f"{body_label} takes no {name}; to clear an agent's, give {name}=None")

    def stored_arguments(self) -> dict[str, Any]:
        return {"body": self.body}

    @classmethod
    def upgrade_arguments(cls, env_args: dict[str, Any], format_version: int) -> dict[str, Any]:
        if format_version > LAST_FORMAT_WITHOUT_WHEELS:
            return env_args
        body = env_args.get("body")
        # The legacy masses and motors are written into the URDF text, so that a replacement body does not inherit them.
        if isinstance(body, str) and _is_urdf_text(body):
            return {"solver": "quick"} | env_args | {"body": upgrade_urdf(body)}
        if body == "biped":
            return {"solver": "quick"} | env_args
        return env_args

    @property
    def _dimensions(self) -> dict[str, Real]:
        """The dimension arguments that are set."""
        return {name: getattr(self, name) for name in DIMENSION_ARGUMENTS if getattr(self, name) is not None}

    @property
    def default_links(self) -> Links:
        return _load_links(self.body, self.wheels)

    @cached_property
    def links(self) -> Links:
        if not self._dimensions:
            return self.default_links
        return assign_motors(BODIES[self.body](**self._dimensions), self.wheels)

    @property
    def _actuated_joints(self) -> list[Joint]:
        return get_actuated_joints(self.default_links)

    @property
    def _uses_quick_solver(self) -> bool:
        """With the quick solver, most real robots drift at rest, and so does the biped when its legs are resized."""
        if self.solver != "auto":
            return self.solver == "quick"
        is_resized_biped = self.body == "biped" and bool(self._dimensions)
        return self.body in BODIES and not is_resized_biped

    @property
    def simulation_options(self) -> SimulationOptions:
        return SimulationOptions(
            dt=1 / DEFAULT_STEP_RATE,
            substeps=1,
            gravity=self.gravity,
            solver_iterations=DEFAULT_SOLVER_ITERATIONS,
            servo_gain=self.position_gain * DEFAULT_STEP_RATE,
            max_torque=self.max_torque,
            floor_friction=self.friction,
            link_damping=DEFAULT_LINK_DAMPING,
            use_bullet_defaults=True,
            use_quick_solver=self._uses_quick_solver,
        )

    @property
    def steps(self) -> int:
        return round(self.duration * DEFAULT_STEP_RATE)

    @property
    def sensors(self) -> tuple[Sensor, ...]:
        return (
            *(Sensor(f"touch_{link.name}", "touch", -1, 1) for link in self.default_links),
            *map(_make_joint_sensor, self._actuated_joints),
            *(Sensor(f"gravity_{axis}", "gravity", -1, 1) for axis in "xyz"),
        )

    @property
    def options(self) -> dict[str, Option]:  # type: ignore[override]
        return {"nudges": Option(MAX_NUDGE, (len(self.motors),))}

    @property
    def chance_count(self) -> int:  # type: ignore[override]
        return len(self.motors)

    def choose(self, chance: np.ndarray) -> Columns:
        # Transposed so that `nudge` broadcasts if it has a value for each trial.
        return {"nudges": (self.nudge * (2 * chance.T - 1)).T}

    def start(self, trial: Trial) -> LocomotionState:
        angles = to_object_array(
            clip(joint.rest_position + nudge, joint.lower_limit, joint.upper_limit)
            for joint, nudge in zip(self._actuated_joints, trial["nudges"].T, strict=True)
        )
        body = make_rest_state(self.default_links, use_bullet_defaults=True)
        return LocomotionState(body._replace(angles=angles))

    def settle(self, state: LocomotionState) -> LocomotionState:
        """Raise the body until it no longer penetrates the floor."""
        x, y, z = state.body.position
        penetration = maximum(-compute_clearance(self.links, state.body), 0)
        position = to_object_array([x, y, z + penetration])
        return LocomotionState(state.body._replace(position=position), start_x=x)

    def compute_joint_targets(self, action: Sequence[Real]) -> list[Real]:
        joints = self._actuated_joints
        return [self._compute_joint_target(joint, command) for joint, command in zip(joints, action, strict=True)]

    def _compute_joint_target(self, joint: Joint, command: Real) -> Real:
        if joint.is_wheel:
            return self.wheel_speed * command
        return clip(joint.rest_position + self.joint_range * command, joint.lower_limit, joint.upper_limit)

    def exertion(self, state: LocomotionState, action: list[Real]) -> Real:
        # A wheel counts as the position error at which a servo with the default gain has the same target velocity.
        default_servo_gain = DEFAULT_POSITION_GAIN * DEFAULT_STEP_RATE
        targets = self.compute_joint_targets(action)
        position_errors = [
            target / default_servo_gain if joint.is_wheel else target - angle
            for joint, target, angle in zip(self._actuated_joints, targets, state.body.angles, strict=True)
        ]
        return mean_square(position_errors)

    def update_state(self, state: LocomotionState, body: BodyState, action: list[Real], step: Real) -> LocomotionState:
        up = compute_root_frame(body).rotation[2]
        rest_up = compute_root_frame(make_rest_state(self.default_links)).rotation[2]
        uprightness = up @ rest_up
        is_airborne = sum(body.contact_flags) < 1
        return LocomotionState(
            body=body,
            start_x=state.start_x,
            airborne_steps=state.airborne_steps + is_airborne,
            uprightness_sum=state.uprightness_sum + uprightness,
        )

    def sense(self, state: LocomotionState) -> list[Real]:
        body = state.body
        joint_readings = [
            velocity / self.wheel_speed if joint.is_wheel else angle
            for joint, angle, velocity in zip(self._actuated_joints, body.angles, body.joint_velocities, strict=True)
        ]
        touch_readings = [where(is_in_contact, 1.0, -1.0) for is_in_contact in body.contact_flags]
        gravity_direction = -compute_root_frame(body).rotation[2]
        return [*touch_readings, *joint_readings, *gravity_direction]

    def cost(self, state: LocomotionState) -> Real:
        return state.start_x - state.body.position[0]  # type: ignore[no-any-return]

    def report(self, state: LocomotionState) -> dict[str, Any]:
        return {"gain": -self.cost(state), "position": list(state.body.position)}

    def describe(self, state: LocomotionState) -> dict[str, Real]:
        return {"airborne_share": state.airborne_steps / self.steps, "uprightness": state.uprightness_sum / self.steps}

    def figures(self) -> Sequence[Figure]:
        touch_sensor_names = {link.name: f"touch_{link.name}" for link in self.default_links if link.geoms}
        return [Footfalls(touch_sensor_names, 1 / DEFAULT_STEP_RATE)]

    def draw(self, canvas: Canvas, state: LocomotionState, trail: Sequence[Any]) -> None:
        scene = Scene(self.links, state.body, lambda link_index, _: state.body.contact_flags[link_index])
        draw_scene(canvas, scene, trail)
        distance = -self.cost(state) + 0.0  # adding 0.0 converts -0.0 to 0.0
        canvas.caption(f"distance {distance:.2f} m")


def _is_urdf_text(body: str) -> bool:
    return body.lstrip().startswith("<")


def _inline_body_file(body: object) -> object:
    """Return self-contained URDF text if `body` is a path. Any other value is left to the setting's validation."""
    if isinstance(body, os.PathLike):
        body = os.fspath(body)
    if not isinstance(body, str) or body in BODIES or _is_urdf_text(body):
        return body
    path = Path(body).expanduser()
    if not path.is_file():
        raise InputError(f"body {body!r} is neither a file nor a bundled body; {format_suggestion(body, BODIES)}")
    return parser.inline_urdf_file(path)


@lru_cache(maxsize=16)
def _load_links(body: str, wheels: str) -> Links:
    links = BODIES[body]() if body in BODIES else parser.parse_links(body)
    return assign_motors(links, wheels)


def _make_joint_sensor(joint: Joint) -> Sensor:
    if joint.is_wheel:
        return Sensor(f"speed_{joint.name}", "speed", -MAX_SENSED_SPEED, MAX_SENSED_SPEED)
    lower_bound = -_get_sensor_bound(joint.lower_limit)
    upper_bound = _get_sensor_bound(joint.upper_limit)
    return Sensor(f"angle_{joint.name}", "angle", lower_bound, upper_bound)


def _get_sensor_bound(joint_limit: float) -> float:
    """Return the magnitude of `joint_limit`, but at least π. A limit beyond `MAX_LENGTH` counts as none."""
    return max(abs(joint_limit), math.pi) if abs(joint_limit) <= parser.MAX_LENGTH else math.pi
