"""The description and state of an articulated body, shared by both physics engines and the renderer.

x is forward, y is left and z is up; units are SI. A body is a tree of links, as in URDF, listed depth first from its
floating root. Any dimension may vary between episodes, so the numbers may be lanes.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..lanes import Real
from ..lanes.pytree import to_object_array
from .spatial import Frame, Matrix, Vector, euler_to_matrix

# URDF joint types.
FIXED = "fixed"
PRISMATIC = "prismatic"
HINGE_TYPES = ("revolute", "continuous")
ACTUATED_TYPES = (*HINGE_TYPES, PRISMATIC)  # each has one degree of freedom and a motor
PASSIVE_TYPES = ("planar", "spherical")  # without motors; only PyBullet simulates them

# PyBullet's defaults.
DEFAULT_LINK_FRICTION = 0.5
DEFAULT_STEP_RATE = 240  # physics steps per second


class Pose(NamedTuple):
    """A translation in metres, and roll, pitch and yaw in radians, as in URDF's <origin>."""

    xyz: Vector = (0.0, 0.0, 0.0)
    rpy: Sequence[Real] = (0.0, 0.0, 0.0)

    @property
    def frame(self) -> Frame:
        return Frame(euler_to_matrix(self.rpy), to_object_array(self.xyz))


class Geom(NamedTuple):
    """A convex collision shape, centred on `pose` in its link's frame. A cylinder's or capsule's axis is z."""

    shape: str
    size: Any  # sphere: (radius,); box: (x, y, z); cylinder and capsule: (radius, length); mesh: an array of vertices
    pose: Pose = Pose()
    name: str = ""
    skip_collision: bool = False  # set where other geoms prevent this one from reaching the floor


class Joint(NamedTuple):
    """The connection of a link to its parent."""

    name: str
    type: str
    parent: int  # the parent link's index
    pose: Pose  # of the child link's frame in the parent's, at a joint position of 0
    axis: Sequence[Real] = (1.0, 0.0, 0.0)  # a unit vector in the child link's frame
    lower_limit: float = -math.inf
    upper_limit: float = math.inf
    damping: float = 0.0  # N m s/rad
    is_wheel: bool = False  # if true, the motor's target is a velocity in rad/s instead of a position

    @property
    def rest_position(self) -> float:
        """The position within the limits that is nearest to 0."""
        return min(max(0.0, self.lower_limit), self.upper_limit)


class Link(NamedTuple):
    """One rigid body of the tree."""

    name: str
    geoms: tuple[Geom, ...]  # its collision geoms
    mass: float
    inertial_pose: Pose  # of the inertial frame, whose origin is the centre of mass, in the link's frame
    inertia: Matrix  # in the inertial frame
    contact_margin: Real  # Bullet's contact breaking threshold: a contact persists up to this height above the floor
    joint: Joint  # to the parent link; `ROOT_JOINT` for the root
    friction: float = DEFAULT_LINK_FRICTION  # multiplied by the floor's coefficient
    contact_parameters: tuple[tuple[str, str], ...] = ()  # the other (tag, value) pairs of <contact>; PyBullet only


type Links = Sequence[Link]
ROOT_JOINT = Joint("", FIXED, -1, Pose())


def get_actuated_joints(links: Links) -> list[Joint]:
    return [link.joint for link in links if link.joint.type in ACTUATED_TYPES]


class BodyState(NamedTuple):
    """Positions and velocities in the world frame. The root's are those of its inertial frame."""

    position: Vector
    orientation: Vector  # a quaternion: x, y, z, w
    linear_velocity: Vector
    angular_velocity: Vector
    angles: Vector  # each actuated joint's position, in radians, or in metres for a prismatic joint
    joint_velocities: Vector
    # The remaining fields are set only with `SimulationOptions.use_bullet_defaults`.
    motor_torques: Any = None  # applied in the last step
    contact_flags: Any = None  # whether each link had a contact in the last step
    passive_frames: Any = None  # the frame of each link on a passive joint, in its parent's inertial frame


class SimulationOptions(NamedTuple):
    """The parameters of the integrator, the constraint solver, the motors and the floor."""

    dt: float  # s
    substeps: int  # physics steps per task step
    gravity: Real  # m/s²
    solver_iterations: int
    servo_gain: Real  # 1/s: a servo's target velocity is this times its position error
    max_torque: Real
    floor_friction: Real
    link_damping: Real = 0.0  # 1/s, of each link's linear and angular velocity
    # True: the inertias of a plain `loadURDF`, and PyBullet's box floor. False: exact inertias and friction anchors.
    use_bullet_defaults: bool = False
    use_quick_solver: bool = False  # whether the batched engine may stop before `solver_iterations`
