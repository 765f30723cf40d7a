"""The batched engine: one time step of a floating-base kinematic tree on the floor, by Bullet's method.

The generalised velocity is the root's spatial velocity followed by the joint velocities. All quantities are expressed
in the root's inertial frame at the start of the step, so the recursions need no coordinate transforms. Section numbers
refer to Featherstone's Rigid Body Dynamics Algorithms.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ..lanes import Real, clip, minimum, sqrt, where
from ..lanes.pytree import to_object_array
from ..lanes.values import convert
from .contacts import ContactPoint, Floor, LimbContacts, find_collision_limbs
from .kinematics import compute_forward_kinematics, get_subtree_indices
from .model import ACTUATED_TYPES, FIXED, BodyState, Links, SimulationOptions, get_actuated_joints
from .solver import ConstraintRow, ContactConstraint, JointConstraint, Solver
from .spatial import (
    Matrix,
    Vector,
    compute_spatial_inertia,
    cross,
    cross_force,
    cross_motion,
    make_spatial_vector,
    quaternion_to_matrix,
    rotate_quaternion,
)

ROOT_DOF_COUNT = 6

# A chain of this size takes about 20 s to compile.
MAX_JOINTS = 32
MAX_GEOMS = 96

# Bullet's values. An error reduction parameter (ERP) is the fraction of a constraint violation corrected per step.
CONTACT_ERP = 0.08
LIMIT_ERP = 0.2
MAX_CORRECTED_VIOLATION = 0.04  # rad; a joint further than this past its limit is stopped, but not pushed back
MAX_LIMIT_IMPULSE = 100.0  # N m s
MAX_FRICTION = 10.0
MAX_VELOCITY = 100.0  # of any generalised coordinate


def get_unsupported_reason(links: Links) -> str | None:
    """Return why the batched engine cannot simulate `links`, or None if it can."""
    for link in links:
        if link.joint.type not in (*ACTUATED_TYPES, FIXED):
            return f"joint {link.joint.name!r} is {link.joint.type}"
        if any(geom.shape == "mesh" for geom in link.geoms):
            return f"link {link.name!r} collides as a mesh"
        if link.contact_parameters:
            tag, _ = link.contact_parameters[0]
            return f"link {link.name!r} has <{tag}>"
    joint_count = len(get_actuated_joints(links))
    geom_count = sum(len(link.geoms) for link in links)
    if joint_count > MAX_JOINTS or geom_count > MAX_GEOMS:
        return (
            f"it has {joint_count} moving joints and {geom_count} shapes, "
            f"and the limits are {MAX_JOINTS} and {MAX_GEOMS}"
        )
    return None


class Multibody:
    """The link frames, joint axes and inertias of one configuration, and the terms of its equation of motion."""

    def __init__(self, links: Links, body: BodyState) -> None:
        self.links = links
        self.frames, self.motion_axes = compute_forward_kinematics(links, body)
        self.inertial_frames = [
            frame.compose(link.inertial_pose.frame) for link, frame in zip(links, self.frames, strict=True)
        ]
        self.inertia_tensors = [
            frame.rotation @ link.inertia @ frame.rotation.T
            for link, frame in zip(links, self.inertial_frames, strict=True)
        ]
        self.spatial_inertias = [
            compute_spatial_inertia(link.mass, frame.origin, inertia_tensor)
            for link, frame, inertia_tensor in zip(links, self.inertial_frames, self.inertia_tensors, strict=True)
        ]

    def _sum_over_subtrees(self, link_values: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Return, for each link, the sum of `link_values` over the link and its descendants."""
        sums = list(link_values)
        for index in reversed(range(1, len(sums))):
            parent = self.links[index].joint.parent
            sums[parent] = sums[parent] + sums[index]
        return sums

    def compute_generalised_force(self, force: Vector, link_index: Real, candidate_indices: Sequence[int]) -> Vector:
        """Return the generalised force of the spatial `force` on a link. For a unit force, this is a Jacobian row.

        `link_index` may differ between lanes, and must be one of `candidate_indices`.
        """

        def compute_torque(joint_index: int) -> Real:
            subtree = get_subtree_indices(self.links, joint_index)
            candidate_count = sum(index in subtree for index in candidate_indices)
            if not candidate_count:
                return 0.0
            contains_all = candidate_count == len(candidate_indices)
            is_in_subtree = contains_all or (link_index >= subtree.start) & (link_index < subtree.stop)
            return where(is_in_subtree, self.motion_axes[joint_index] @ force, 0.0)  # type: ignore[no-any-return]

        return to_object_array([*force, *map(compute_torque, self.motion_axes)])

    def compute_mass_matrix(self) -> Matrix:
        """Return the mass matrix by the composite-rigid-body algorithm (6.2, 9.4). Only its lower triangle is valid."""
        composite_inertias = self._sum_over_subtrees(self.spatial_inertias)
        dof_count = ROOT_DOF_COUNT + len(self.motion_axes)
        matrix = np.full((dof_count, dof_count), 0.0, object)
        matrix[:ROOT_DOF_COUNT, :ROOT_DOF_COUNT] = composite_inertias[0]
        for row, (index, axis) in enumerate(self.motion_axes.items(), start=ROOT_DOF_COUNT):
            matrix[row] = self.compute_generalised_force(composite_inertias[index] @ axis, index, [index])
        return matrix

    def compute_bias_forces(self, velocity: Vector, gravity: Vector, damping: Real) -> Vector:
        """Return the gravity, damping and velocity-product forces, by the recursive Newton-Euler algorithm (5.3).

        `velocity` is the generalised velocity, and `gravity` points up. The recursion runs in a frame that translates
        with the root's centre of mass, where the root's spatial acceleration equals its classical acceleration.
        """
        root_linear_velocity = velocity[3:ROOT_DOF_COUNT]
        joint_velocities = dict(zip(self.motion_axes, velocity[ROOT_DOF_COUNT:], strict=True))
        link_velocities = [make_spatial_vector(velocity[:3], [0.0] * 3)]
        link_accelerations = [make_spatial_vector([0.0] * 3, gravity)]
        for index, link in enumerate(self.links[1:], start=1):
            if index in joint_velocities:
                joint_motion = self.motion_axes[index] * joint_velocities[index]
            else:
                joint_motion = to_object_array([0.0] * 6)
            parent = link.joint.parent
            link_velocities.append(link_velocities[parent] + joint_motion)
            link_accelerations.append(link_accelerations[parent] + cross_motion(link_velocities[parent], joint_motion))

        link_forces = []
        for index, inertia in enumerate(self.spatial_inertias):
            link_velocity = link_velocities[index]
            inertial_force = inertia @ link_accelerations[index] + cross_force(link_velocity, inertia @ link_velocity)
            damping_force = self._compute_damping_force(index, link_velocity, root_linear_velocity, damping)
            link_forces.append(inertial_force + damping_force)

        subtree_forces = self._sum_over_subtrees(link_forces)
        joint_torques = [
            axis @ subtree_forces[index] + self.links[index].joint.damping * joint_velocities[index]
            for index, axis in self.motion_axes.items()
        ]
        return to_object_array([*subtree_forces[0], *joint_torques])

    def _compute_damping_force(
        self, index: int, link_velocity: Vector, root_linear_velocity: Vector, damping: Real
    ) -> Vector:
        """Return the spatial force of Bullet's damping on a link, which is linear plus quadratic in its speed."""
        angular_velocity = link_velocity[:3]
        centre_of_mass = self.inertial_frames[index].origin
        linear_velocity = link_velocity[3:] + root_linear_velocity + cross(angular_velocity, centre_of_mass)
        force = linear_velocity * (self.links[index].mass * damping * (1 + sqrt(linear_velocity @ linear_velocity)))
        angular_momentum = self.inertia_tensors[index] @ angular_velocity
        torque = angular_momentum * (damping * (1 + sqrt(angular_velocity @ angular_velocity)))
        return make_spatial_vector(torque + cross(centre_of_mass, force), force)


def _make_joint_constraints(
    links: Links, options: SimulationOptions, body: BodyState, targets: Sequence[Real], solver: Solver
) -> list[JointConstraint]:
    """Return the constraints of the joint limits, followed by those of the motors."""
    limits = []
    motors = []
    max_impulse = options.max_torque * options.dt
    jacobians = np.eye(ROOT_DOF_COUNT + len(targets))[ROOT_DOF_COUNT:].astype(object)
    previous_torques = body.motor_torques or [0.0] * len(targets)
    for joint, jacobian, angle, target, previous_torque in zip(
        get_actuated_joints(links), jacobians, body.angles, targets, previous_torques, strict=True
    ):
        target_velocity = target if joint.is_wheel else options.servo_gain * (target - angle)
        row = solver.make_row(jacobian, target_velocity)
        motors.append(JointConstraint(row, -max_impulse, max_impulse, warm_start_impulse=previous_torque * options.dt))
        if math.isfinite(joint.lower_limit):
            violation = angle - clip(angle, joint.lower_limit, joint.upper_limit)
            is_at_upper = angle >= joint.upper_limit
            is_at_lower = angle <= joint.lower_limit
            corrected_violation = where(abs(violation) < MAX_CORRECTED_VIOLATION, violation, 0)
            limit = JointConstraint(
                row=solver.make_row(jacobian, -LIMIT_ERP / options.dt * corrected_violation),
                min_impulse=where(is_at_upper, -MAX_LIMIT_IMPULSE, 0),
                max_impulse=where(is_at_lower, MAX_LIMIT_IMPULSE, 0),
                is_active=is_at_upper | is_at_lower,
            )
            limits.append(limit)
    return limits + motors


def _make_contact_constraint(
    multibody: Multibody,
    limb: Sequence[int],
    options: SimulationOptions,
    solver: Solver,
    world_axes: Matrix,
    point: ContactPoint,
) -> ContactConstraint:
    """Return the normal and friction rows of `point`, which is on one of the links whose indices are in `limb`."""

    def make_row(direction: Vector, target_velocity: Real) -> ConstraintRow:
        unit_force = make_spatial_vector(cross(point.position, direction), direction)
        jacobian = multibody.compute_generalised_force(unit_force, point.link_index, limb)
        return solver.make_row(jacobian, target_velocity, is_active=point.ordinal > 0)

    # A gap may close in one step. A penetration is corrected gradually.
    normal_velocity = point.distance * where(point.distance > 0, -1 / options.dt, -CONTACT_ERP / options.dt)
    floor_velocity = (0.0, 0.0) if point.floor_velocity is None else point.floor_velocity
    x_row, y_row, normal_row = map(make_row, world_axes, (*floor_velocity, normal_velocity), strict=True)
    zero: Any = convert(0.0)  # `DynamicArray` stores only the leaves that are lanes
    link_friction = multibody.links[limb[0]].friction
    for index in limb:
        link_friction = where(point.link_index == index, multibody.links[index].friction, link_friction)
    friction = minimum(options.floor_friction * link_friction, MAX_FRICTION)
    return ContactConstraint(normal_row, (y_row, x_row), friction, normal_impulse=zero, friction_impulses=(zero, zero))


def step_simulation(
    links: Links,
    options: SimulationOptions,
    body: BodyState,
    targets: Sequence[Real],
    floor_velocities: Sequence[Vector] | None,
) -> BodyState:
    """Return `body` after one semi-implicit Euler step of `options.dt`.

    Motors, joint limits and contacts are constraints on the new velocity. `targets` has a value for each actuated
    joint. Friction drives each link's contact points to its (x, y) entry in `floor_velocities`, or to rest if None.
    """
    dt = options.dt
    multibody = Multibody(links, body)
    rotation = quaternion_to_matrix(body.orientation)  # its rows are the world's axes, in the root's frame
    velocity = to_object_array(
        [*body.angular_velocity @ rotation, *body.linear_velocity @ rotation, *body.joint_velocities]
    )
    bias_impulse = -dt * multibody.compute_bias_forces(velocity, options.gravity * rotation[2], options.link_damping)
    solver = Solver(multibody.compute_mass_matrix(), velocity, bias_impulse)

    floor = Floor(rotation[2], body.position[2], options.use_bullet_defaults, floor_velocities)
    contact_constraints = []
    contact_flags = dict.fromkeys(range(len(links)), 0.0)
    for limb in find_collision_limbs(links):
        limb_contacts = LimbContacts(links, limb, multibody.frames, floor)
        make_constraint = partial(_make_contact_constraint, multibody, limb, options, solver, rotation)
        contact_constraints.append(limb_contacts.pack_constraints(make_constraint))
        contact_flags |= limb_contacts.contact_flags

    joint_constraints = _make_joint_constraints(links, options, body, targets, solver)
    if options.use_quick_solver:
        total_mass = sum(link.mass for link in links)
        solution = solver.solve_with_early_exit(joint_constraints, contact_constraints, total_mass)
    else:
        solution = solver.solve(joint_constraints, contact_constraints, options.solver_iterations)

    velocity = to_object_array(clip(component, -MAX_VELOCITY, MAX_VELOCITY) for component in solution.velocity)
    angular_velocity = rotation @ velocity[:3]
    linear_velocity = rotation @ velocity[3:ROOT_DOF_COUNT]
    joint_velocities = velocity[ROOT_DOF_COUNT:]
    next_body = BodyState(
        position=body.position + dt * linear_velocity,
        orientation=rotate_quaternion(body.orientation, dt * angular_velocity),
        linear_velocity=linear_velocity,
        angular_velocity=angular_velocity,
        angles=body.angles + dt * joint_velocities,
        joint_velocities=joint_velocities,
    )
    if not options.use_bullet_defaults:
        return next_body
    motor_torques = [impulse * (1 / dt) for impulse in solution.joint_impulses[-len(targets) :]]
    return next_body._replace(motor_torques=motor_torques, contact_flags=list(contact_flags.values()))
