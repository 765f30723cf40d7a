"""The PyBullet backend."""

import math
import operator
import os
import tempfile
import weakref
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gymnasium.error import DependencyNotInstalled

from .model import ACTUATED_TYPES, PASSIVE_TYPES, BodyState, Geom, Links, Pose, SimulationOptions, get_actuated_joints
from .shapes import make_link
from .urdf.writer import DEFAULT_FILE_NAME, serialize_urdf

MAX_POOL_SIZE = 8  # idle simulations kept for reuse: connecting and building take nearly as long as an episode
BASE_LINK = -1  # PyBullet's index of the root; its other link indices are ours minus 1
CONTACT_LINK_FIELD = 3  # the position of linkIndexA in a result of `getContactPoints`
IDENTITY_QUATERNION = (0, 0, 0, 1)
STDERR_FILENO = 2

# The floor of pybullet_data's plane.urdf.
FLOOR_SIZE = 200.0  # m
BOX_FLOOR = make_link("floor", [Geom("box", (FLOOR_SIZE, FLOOR_SIZE, 10.0), Pose((0.0, 0.0, -5.0)))], 0.0, Pose())

_pool: list[Simulation] = []


def is_installed() -> bool:
    return find_spec("pybullet") is not None


@cache
def import_pybullet() -> Any:
    """Return the `pybullet` module, or raise `DependencyNotInstalled`."""
    if not is_installed():
        raise DependencyNotInstalled(
            "PyBullet is not installed: run `pip install pybullet`, which compiles it and needs a C++ compiler, "
            'or select the built-in engine with physics="batched"'
        )
    # The C extension prints a banner to stderr on import, which every worker process would repeat.
    saved_stderr = os.dup(STDERR_FILENO)
    try:
        with Path(os.devnull).open("w") as null_file:
            os.dup2(null_file.fileno(), STDERR_FILENO)
            import pybullet
    finally:
        os.dup2(saved_stderr, STDERR_FILENO)
        os.close(saved_stderr)
    return pybullet


class Simulation:
    """One body and its floor, in a dedicated PyBullet client."""

    def __init__(self) -> None:
        self.pybullet = import_pybullet()
        self.client: int = self.pybullet.connect(self.pybullet.DIRECT)
        self._client_args = {"physicsClientId": self.client}
        self._loaded_model: tuple[dict[str, bytes], SimulationOptions] | None = None
        self._links: Links | None = None  # of the latest episode
        # PyBullet reuses client ids, so a second disconnect could close another simulation's client.
        weakref.finalize(self, self.pybullet.disconnect, self.client)

    @classmethod
    def acquire(cls) -> Simulation:
        """Return an idle simulation from the pool, or a new one."""
        try:
            return _pool.pop()
        except IndexError:
            return cls()

    def release(self) -> None:
        """Return this simulation to the pool, unless the pool is full."""
        if len(_pool) < MAX_POOL_SIZE:
            _pool.append(self)

    def _load_urdf(self, files: dict[str, bytes], flags: int = 0) -> int:
        """Load the result of `serialize_urdf`, and return PyBullet's id for the body."""
        with tempfile.TemporaryDirectory() as directory:
            for name, content in files.items():
                Path(directory, name).write_bytes(content)
            flags |= self.pybullet.URDF_IGNORE_VISUAL_SHAPES
            urdf_path = str(Path(directory, DEFAULT_FILE_NAME))
            return int(self.pybullet.loadURDF(urdf_path, flags=flags, **self._client_args))

    def _build_world(self, links: Links, files: dict[str, bytes], options: SimulationOptions) -> None:
        """Replace the client's world with a floor, and the robot that the URDF `files` describe."""
        pybullet = self.pybullet
        client_args = self._client_args
        pybullet.resetSimulation(**client_args)
        pybullet.setGravity(0, 0, -options.gravity, **client_args)
        pybullet.setPhysicsEngineParameter(
            fixedTimeStep=options.dt,
            numSolverIterations=options.solver_iterations,
            deterministicOverlappingPairs=int(not options.use_bullet_defaults),
            enableFileCaching=0,
            **client_args,
        )
        if options.use_bullet_defaults:
            self._floors = [self._load_urdf(serialize_urdf([BOX_FLOOR]))]
            load_flags = 0
        else:
            # Each link collides with a separate plane, whose velocity implements `friction_anchors`.
            plane = pybullet.createCollisionShape(pybullet.GEOM_PLANE, **client_args)
            self._floors = [pybullet.createMultiBody(0, plane, **client_args) for _ in links]
            load_flags = pybullet.URDF_USE_INERTIA_FROM_FILE | pybullet.URDF_USE_IMPLICIT_CYLINDER
        for floor in self._floors:
            pybullet.changeDynamics(floor, BASE_LINK, lateralFriction=options.floor_friction, **client_args)
        self.robot = self._load_urdf(files, load_flags)
        damping = options.link_damping
        pybullet.changeDynamics(self.robot, BASE_LINK, linearDamping=damping, angularDamping=damping, **client_args)

        joints = [link.joint for link in links[1:]]
        self._actuated_indices = [index for index, joint in enumerate(joints) if joint.type in ACTUATED_TYPES]
        self._passive_parent_indices = {
            index: joint.parent - 1 for index, joint in enumerate(joints) if joint.type in PASSIVE_TYPES
        }
        self._link_indices = range(BASE_LINK, len(joints))
        self._wheel_flags = [joint.is_wheel for joint in get_actuated_joints(links)]
        self._motor_args = client_args | {
            "forces": [options.max_torque] * len(self._actuated_indices),
            "positionGains": [0.0 if is_wheel else options.servo_gain * options.dt for is_wheel in self._wheel_flags],
        }
        self._loaded_model = (files, options)
        self._uses_bullet_defaults = options.use_bullet_defaults
        self._substeps = range(options.substeps)

    def reset(self, links: Links, options: SimulationOptions, body: BodyState) -> None:
        """Start an episode at `body`, independently of the previous episode.

        PyBullet's saved states are not used, because they leak memory and retain old contacts.
        """
        pybullet = self.pybullet
        client_args = self._client_args
        if links is not self._links:  # serializing takes a twentieth as long as an episode
            self._files = serialize_urdf(links)
            self._links = links
        files = self._files
        # With Bullet's defaults, the order of the contacts depends on the world's history.
        if options.use_bullet_defaults or (files, options) != self._loaded_model:
            self._build_world(links, files, options)
        pybullet.resetBasePositionAndOrientation(self.robot, list(body.position), list(body.orientation), **client_args)
        pybullet.resetBaseVelocity(self.robot, list(body.linear_velocity), list(body.angular_velocity), **client_args)
        for index, angle, velocity in zip(self._actuated_indices, body.angles, body.joint_velocities, strict=True):
            pybullet.resetJointState(self.robot, index, angle, velocity, **client_args)
        self._floor_centre = (0.0, 0.0)
        self._floor_velocities = [(0.0, 0.0)] * len(self._floors)
        if options.use_bullet_defaults:
            self._recentre_floor(body.position)
            return
        # Setting a collision filter also clears the cached contacts.
        for index, floor in enumerate(self._floors):
            pybullet.resetBasePositionAndOrientation(floor, (0, 0, 0), IDENTITY_QUATERNION, **client_args)
            pybullet.setCollisionFilterGroupMask(floor, BASE_LINK, 1 << index, 0, **client_args)
        for index in range(len(links)):
            pybullet.setCollisionFilterGroupMask(self.robot, index - 1, 0, 1 << index, **client_args)

    def _recentre_floor(self, body_position: Sequence[float]) -> None:
        """Move the finite box floor under the body, before the body can reach its edge."""
        if math.dist(body_position[:2], self._floor_centre) > FLOOR_SIZE / 4:
            self._floor_centre = body_position[0], body_position[1]
            self.pybullet.resetBasePositionAndOrientation(
                self._floors[0], (*self._floor_centre, 0), IDENTITY_QUATERNION, **self._client_args
            )

    def set_targets(self, targets: Sequence[float]) -> None:
        """Set each actuated joint's target. With a position gain of 0, POSITION_CONTROL equals VELOCITY_CONTROL."""
        velocities = list(map(operator.mul, targets, self._wheel_flags, strict=True))  # 0 for a position servo
        self.pybullet.setJointMotorControlArray(
            self.robot, self._actuated_indices, self.pybullet.POSITION_CONTROL, targets, velocities, **self._motor_args
        )

    def step(self, targets: Sequence[float], floor_velocities: Iterable[tuple[float, float]]) -> tuple[float, ...]:
        """Simulate one task step, and return the leaves of the resulting `BodyState`."""
        pybullet = self.pybullet
        robot = self.robot
        client = self.client
        self.set_targets(targets)
        for index, floor_velocity in enumerate(floor_velocities):
            if floor_velocity != self._floor_velocities[index]:
                self._floor_velocities[index] = floor_velocity
                pybullet.resetBaseVelocity(self._floors[index], (*floor_velocity, 0), physicsClientId=client)
        for _ in self._substeps:
            pybullet.stepSimulation(client)

        position, orientation = pybullet.getBasePositionAndOrientation(robot, client)
        linear_velocity, angular_velocity = pybullet.getBaseVelocity(robot, client)
        joint_states = pybullet.getJointStates(robot, self._actuated_indices, client)
        angles, joint_velocities, _, motor_torques = zip(*joint_states, strict=True)
        leaves: tuple[float, ...] = position + orientation + linear_velocity + angular_velocity
        leaves += angles + joint_velocities
        if self._uses_bullet_defaults:
            self._recentre_floor(position)
            contact_points = pybullet.getContactPoints(robot, physicsClientId=client)
            contact_links = {point[CONTACT_LINK_FIELD] for point in contact_points}
            leaves += motor_torques + tuple([index in contact_links for index in self._link_indices])
        # Passive joints are read as relative poses, because PyBullet reports only two coordinates of a planar joint.
        for index, parent_index in self._passive_parent_indices.items():
            if parent_index == BASE_LINK:
                parent_inertial_pose = (position, orientation)
            else:
                parent_inertial_pose = pybullet.getLinkState(robot, parent_index, 0, 1, client)[:2]
            link_pose = pybullet.getLinkState(robot, index, 0, 1, client)[4:6]
            world_to_parent = pybullet.invertTransform(*parent_inertial_pose)
            origin, quaternion = pybullet.multiplyTransforms(*world_to_parent, *link_pose)
            leaves += pybullet.getMatrixFromQuaternion(quaternion) + origin
        return leaves
