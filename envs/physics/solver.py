"""A velocity-level projected Gauss-Seidel constraint solver.

The mass matrix is factored as H = LᵀL, and the solver iterates on u = L·Δv, named `scaled_delta` below. A Jacobian row
J becomes y = L⁻ᵀJᵀ: the row's velocity changes by y·u, and its impulse λ adds λy to u. L preserves the sparsity of the
kinematic tree (Featherstone 6.5), and tracing folds zeros, so a row has entries only for its limb and the root.
"""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

from ..lanes import Lanes, Real, if_any, maximum, minimum, sqrt, where
from ..lanes.control_flow import emit_loop, select_tree
from ..lanes.dynamic_array import DynamicArray
from ..lanes.pytree import to_object_array
from .spatial import Matrix, Vector

MAX_QUICK_ITERATIONS = 16
VELOCITY_TOLERANCE = 5e-4  # m/s: the quick solver stops once an iteration's mass-weighted RMS change is below this
MIN_PIVOT_FRACTION = 1e-5  # of the diagonal entry; for a link with almost no inertia, the pivot is only rounding error
EPSILON = 1e-20  # prevents 0 / 0 in the projection on the friction cone


class ConstraintRow(NamedTuple):
    """One scalar velocity constraint."""

    response: Vector  # y: the change of u per unit impulse
    rhs: Real  # the impulse that satisfies the constraint at u = 0
    coupling: Vector  # the derivative of that impulse with respect to u

    def compute_residual_impulse(self, scaled_delta: Vector, offset: Real = 0.0) -> Real:
        """Return the additional impulse that satisfies the constraint at `scaled_delta`, plus `offset`."""
        terms = [
            weight * component
            for weight, component in zip(self.coupling, scaled_delta, strict=True)
            if type(weight) is Lanes or weight
        ]
        # Two independent dependency chains, which the processor executes in parallel.
        return sum(terms[::2], self.rhs + offset) + sum(terms[1::2])


class JointConstraint(NamedTuple):
    """A motor or a joint limit."""

    row: ConstraintRow
    min_impulse: Real
    max_impulse: Real
    is_active: Real = True
    warm_start_impulse: Real = 0.0


class ContactConstraint(NamedTuple):
    """A contact with Coulomb friction, and the impulses that the solver has accumulated on it."""

    normal: ConstraintRow
    tangents: Sequence[ConstraintRow]
    friction: Real
    normal_impulse: Real
    friction_impulses: Sequence[Real]


type ContactsByLimb = Sequence[DynamicArray[ContactConstraint]]
type Iterate = tuple[Vector, list[Real]]  # u, and the accumulated impulse of each joint constraint


class Solution(NamedTuple):
    velocity: Vector  # generalised
    joint_impulses: list[Real]  # one for each joint constraint


class Solver:
    """Solves for the generalised velocity that follows `velocity`, given the unconstrained `bias_impulse`."""

    def __init__(self, mass_matrix: Matrix, velocity: Vector, bias_impulse: Vector) -> None:
        self._velocity = velocity
        self._factor = _factor_mass_matrix(mass_matrix)
        self._unconstrained_delta = self._compute_response(bias_impulse)

    def _compute_response(self, impulse: Vector) -> Vector:
        """Return L⁻ᵀ·impulse, by back substitution."""
        response = impulse.copy()
        for k in reversed(range(len(response))):
            response[k] *= self._factor[k, k]
            response[:k] -= self._factor[k, :k] * response[k]
        return response

    def make_row(self, jacobian: Vector, target_velocity: Real, is_active: Real = True) -> ConstraintRow:
        """Return the constraint jacobian·velocity = target_velocity. Its residual is 0 in lanes that are not active."""
        response = self._compute_response(jacobian)
        effective_mass = where(is_active, 1 / (response @ response), 0)
        rhs = effective_mass * (target_velocity - jacobian @ self._velocity)
        return ConstraintRow(response, rhs, coupling=response * -effective_mass)

    def solve(self, joints: Sequence[JointConstraint], contacts: ContactsByLimb, iteration_count: int) -> Solution:
        """Run `iteration_count` iterations, visiting the joint constraints in Bullet's alternating order."""
        order = get_bullet_row_order(len(joints))

        def run_two_iterations(_: str, iterate: Iterate) -> Iterate:
            iterate = _run_iteration(joints, order[::-1], contacts, *iterate)
            return _run_iteration(joints, order, contacts, *iterate)

        initial: Iterate = (self._unconstrained_delta, [0.0] * len(joints))
        scaled_delta, joint_impulses = emit_loop(iteration_count // 2, run_two_iterations, initial)
        return Solution(self._recover_velocity(scaled_delta), joint_impulses)

    def solve_with_early_exit(
        self, joints: Sequence[JointConstraint], contacts: ContactsByLimb, total_mass: float
    ) -> Solution:
        """Iterate from the warm-start impulses, visiting the joints from the root outwards, until convergence.

        A lane's result is frozen once it converges, so it does not depend on the other lanes.
        """

        def run_iteration(_: str, state: tuple[Iterate, Real]) -> tuple[Iterate, Real]:
            previous, is_running = state
            previous_delta, previous_impulses = previous
            current = _run_iteration(joints, range(len(joints)), contacts, previous_delta, list(previous_impulses))
            update = current[0] - previous_delta  # its squared norm is twice a kinetic energy
            selected = select_tree(is_running, current, previous)
            return selected, is_running & (update @ update > total_mass * VELOCITY_TOLERANCE**2)

        warm_start_impulses = [joint.warm_start_impulse for joint in joints]
        warm_start_delta = sum(
            (joint.row.response * joint.warm_start_impulse for joint in joints), self._unconstrained_delta
        )
        # Contacts have no warm start, so one pass over them alone first balances the joints' impulses.
        initial = _run_iteration(joints, (), contacts, warm_start_delta, warm_start_impulses)
        initial_state: tuple[Iterate, Real] = (initial, True)
        final, _ = emit_loop(MAX_QUICK_ITERATIONS, run_iteration, initial_state, lambda state: state[1])
        scaled_delta, joint_impulses = final
        return Solution(self._recover_velocity(scaled_delta), joint_impulses)

    def _recover_velocity(self, scaled_delta: Vector) -> Vector:
        """Return velocity + L⁻¹u, by forward substitution, which overwrites `scaled_delta`."""
        delta = scaled_delta
        for k in range(len(delta)):
            if k:
                delta[k] = delta[k] - self._factor[k, :k] @ delta[:k]
            delta[k] = delta[k] * self._factor[k, k]
        return self._velocity + delta


def _factor_mass_matrix(mass_matrix: Matrix) -> Matrix:
    """Return the lower-triangular L of H = LᵀL, with each diagonal entry replaced by its reciprocal."""
    factor = mass_matrix.copy()
    for k in reversed(range(len(factor))):
        factor[k, k] = 1 / sqrt(maximum(factor[k, k], MIN_PIVOT_FRACTION * mass_matrix[k, k]))
        factor[k, :k] *= factor[k, k]
        for i in range(k):
            factor[i, : i + 1] -= factor[k, : i + 1] * factor[k, i]
    return factor


def get_bullet_row_order(row_count: int) -> list[int]:
    """Return the permutation that Bullet's quicksort applies to `row_count` constraints with equal keys.

    The order affects the result, because the solver stops before it converges.
    """
    reversed_indices = range(row_count - 1, -1, -1)
    if row_count < 2:
        return list(reversed_indices)
    half_count = row_count // 2
    half_order = get_bullet_row_order(half_count)
    upper_start = row_count - half_count
    return [
        *(reversed_indices[index] for index in half_order),
        *reversed_indices[half_count:upper_start],
        *(reversed_indices[upper_start + index] for index in half_order),
    ]


def _run_iteration(
    joints: Sequence[JointConstraint],
    joint_order: Sequence[int],
    contacts: ContactsByLimb,
    scaled_delta: Vector,
    joint_impulses: list[Real],
) -> Iterate:
    """Solve the joints in `joint_order`, then all normal rows, then all friction rows. Mutates `joint_impulses`."""
    for index in joint_order:
        joint = joints[index]
        scaled_delta, joint_impulses[index] = if_any(
            joint.is_active, partial(_solve_joint_row, joint), (scaled_delta, joint_impulses[index])
        )
    for solve_rows, limb_contacts in product((_solve_normal_row, _solve_friction_rows), contacts):
        scaled_delta = limb_contacts.fold(solve_rows, scaled_delta)
    return scaled_delta, joint_impulses


def _clamp_min(value: Real, lower_bound: Real) -> Real:
    """Compiles to one instruction, unlike `maximum`, which also handles NaN."""
    return where(value < lower_bound, lower_bound, value)


def _solve_joint_row(joint: JointConstraint, state: tuple[Vector, Real]) -> tuple[Vector, Real]:
    scaled_delta, impulse = state
    increment = _clamp_min(joint.row.compute_residual_impulse(scaled_delta), joint.min_impulse - impulse)
    max_increment = joint.max_impulse - impulse
    increment = where(increment > max_increment, max_increment, increment)
    return scaled_delta + joint.row.response * increment, impulse + increment


def _solve_normal_row(contact: ContactConstraint, scaled_delta: Vector) -> tuple[ContactConstraint, Vector]:
    increment = _clamp_min(contact.normal.compute_residual_impulse(scaled_delta), -contact.normal_impulse)
    updated_contact = contact._replace(normal_impulse=contact.normal_impulse + increment)
    return updated_contact, scaled_delta + contact.normal.response * increment


def _solve_friction_rows(contact: ContactConstraint, scaled_delta: Vector) -> tuple[ContactConstraint, Vector]:
    """Solve both tangent rows together, and project their impulses on the friction cone."""
    unclamped_impulses = to_object_array(
        row.compute_residual_impulse(scaled_delta, impulse)
        for row, impulse in zip(contact.tangents, contact.friction_impulses, strict=True)
    )
    max_magnitude = contact.friction * contact.normal_impulse
    magnitude = sqrt(sum(unclamped_impulses * unclamped_impulses, EPSILON))
    impulses = unclamped_impulses * minimum(max_magnitude / magnitude, 1)
    increments = impulses - to_object_array(contact.friction_impulses)
    for row, increment in zip(contact.tangents, increments, strict=True):
        scaled_delta = scaled_delta + row.response * increment
    return contact._replace(friction_impulses=tuple(impulses)), scaled_delta
