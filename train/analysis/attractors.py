"""The equilibria and limit cycles of a subcircuit, for many input vectors at once."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .dynamics import SubcircuitSystem
from .periodicity import MAX_EXACT_PERIOD, NEIGHBOURHOOD_RADIUS, estimate_period, project_onto_segments
from .root_finding import compute_jacobians, find_roots

ROOT_STARTS_PER_NEURON = 24
MAX_ROOT_STARTS = 256
DUPLICATE_TOLERANCE = 1e-4  # equilibria closer than this are the same
CYCLE_START_COUNT = 12
WINDOW_LENGTHS = (500, 1000, 2000, 4000, 8000, 16_000)  # steps; the trajectories are classified after each window
STATIONARY_TOLERANCE = 1e-9  # a trajectory that varies by less has stopped
CONVERGENCE_FRACTION = 0.005  # of the bounds; a trajectory this close to a stable equilibrium has converged to it
SHORT_CYCLE_STATE_COUNT = 120  # stored of a short cycle whose steps land on other states in each revolution
MAX_TRAJECTORY_ELEMENTS = 30_000_000  # in one batch


class Equilibrium(NamedTuple):
    state: np.ndarray
    eigenvalues: np.ndarray  # in discrete time, the logarithms of a step's multipliers

    @property
    def stability(self) -> str:
        """One of "stable", "saddle" and "unstable"."""
        is_growing = self.eigenvalues.real > 0
        if is_growing.all():
            return "unstable"
        return "saddle" if is_growing.any() else "stable"


class LimitCycle(NamedTuple):
    states: np.ndarray  # at each step of one revolution; of several, if a revolution takes only a few steps
    period: float  # in steps


class AttractorSet(NamedTuple):
    """The results for one input vector."""

    equilibria: list[Equilibrium]  # including the unstable ones, sorted by state
    cycles: list[LimitCycle]  # sorted by period
    unresolved_count: int  # trajectories that neither converged nor repeated


def find_equilibria(system: SubcircuitSystem, input_vectors: np.ndarray) -> list[list[Equilibrium]]:
    """Return the distinct equilibria, sorted by state, for each row of `input_vectors`."""

    def compute_residuals(states: np.ndarray, indices: np.ndarray) -> np.ndarray:
        return system.compute_residuals(states, input_vectors[indices])

    start_count = min(ROOT_STARTS_PER_NEURON * len(system.neurons), MAX_ROOT_STARTS)
    initial_states, input_indices = _sample_initial_states(system, input_vectors, start_count)
    roots = find_roots(compute_residuals, initial_states, input_indices)
    equilibria_by_input: list[list[Equilibrium]] = [[] for _ in input_vectors]
    for state, input_index in zip(roots, input_indices, strict=True):
        equilibria = equilibria_by_input[input_index]
        if not np.isfinite(state).all():
            continue
        if all(np.abs(state - other.state).max() > DUPLICATE_TOLERANCE for other in equilibria):
            (jacobian,) = compute_jacobians(compute_residuals, state[None], np.array([input_index]))
            equilibria.append(Equilibrium(state, _compute_eigenvalues(system, jacobian)))
    for equilibria in equilibria_by_input:
        equilibria.sort(key=lambda equilibrium: tuple(equilibrium.state))
    return equilibria_by_input


def find_attractors(system: SubcircuitSystem, input_vectors: np.ndarray) -> list[AttractorSet]:
    """Return the equilibria, and the cycles that `CYCLE_START_COUNT` trajectories reach, for each input vector."""
    equilibria_by_input = find_equilibria(system, input_vectors)
    cycles_by_input: list[list[LimitCycle]] = [[] for _ in input_vectors]
    lower_bounds, upper_bounds = system.compute_bounds()
    tolerances = CONVERGENCE_FRACTION * (upper_bounds - lower_bounds)
    states, input_indices = _sample_initial_states(system, input_vectors, CYCLE_START_COUNT)
    for window_length in WINDOW_LENGTHS:
        is_resolved = np.zeros(len(states), bool)
        batch_size = max(1, MAX_TRAJECTORY_ELEMENTS // (window_length * system.variable_count))
        for offset in range(0, len(states), batch_size):
            batch = slice(offset, offset + batch_size)
            trajectories = system.simulate(states[batch], input_vectors[input_indices[batch]], window_length)
            states[batch] = trajectories[-1]
            for row, trajectory in enumerate(trajectories.swapaxes(0, 1), start=offset):
                input_index = input_indices[row]
                if _has_converged(trajectory, equilibria_by_input[input_index], tolerances):
                    is_resolved[row] = True
                else:
                    is_resolved[row] = _record_cycle(system, trajectory, cycles_by_input[input_index])
        states = states[~is_resolved]
        input_indices = input_indices[~is_resolved]
    unresolved_counts = np.bincount(input_indices, minlength=len(input_vectors))
    return [
        AttractorSet(equilibria, sorted(cycles, key=lambda cycle: cycle.period), int(unresolved_count))
        for equilibria, cycles, unresolved_count in zip(
            equilibria_by_input, cycles_by_input, unresolved_counts, strict=True
        )
    ]


def _sample_initial_states(
    system: SubcircuitSystem, input_vectors: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return `count` states for each of `input_vectors`, concatenated, and the index of each state's input vector."""
    states = np.concatenate([system.sample_initial_states(count, input_vector) for input_vector in input_vectors])
    return states, np.arange(len(input_vectors)).repeat(count)


def _compute_eigenvalues(system: SubcircuitSystem, residual_jacobian: np.ndarray) -> np.ndarray:
    """Return the eigenvalues of dy/dt; in discrete time, the logarithms of a step's multipliers."""
    step_eigenvalues = np.linalg.eigvals(system.input_gain[:, None] * residual_jacobian)  # of the change in one step
    if system.time_step:
        return np.asarray(step_eigenvalues / system.time_step)
    with np.errstate(divide="ignore"):  # a multiplier may be 0
        return np.asarray(np.log(1 + step_eigenvalues + 0j))


def _has_converged(trajectory: np.ndarray, equilibria: Sequence[Equilibrium], tolerances: np.ndarray) -> bool:
    """Return whether `trajectory` ends stationary, or within `tolerances` of a stable one of `equilibria`."""
    tail = trajectory[-MAX_EXACT_PERIOD:]
    if np.ptp(tail, axis=0).max() < STATIONARY_TOLERANCE:
        return True
    stable_states = (equilibrium.state for equilibrium in equilibria if equilibrium.stability == "stable")
    return any((np.abs(tail - state) < tolerances).all() for state in stable_states)


def _record_cycle(system: SubcircuitSystem, trajectory: np.ndarray, cycles: list[LimitCycle]) -> bool:
    """Return whether `trajectory` ends on a cycle, and append that to `cycles` unless it is one of them."""
    if not np.isfinite(trajectory[-MAX_EXACT_PERIOD:]).all():
        return False
    outputs = system.compute_outputs(trajectory)
    period = estimate_period(outputs)
    if not period:
        return False
    amplitude = np.ptp(outputs[-int(period) - 1 :], axis=0).max()
    for cycle in cycles:
        distances, _ = project_onto_segments(outputs[-1], system.compute_outputs(cycle.states))
        if distances.min() <= NEIGHBOURHOOD_RADIUS * amplitude:
            return True
    is_one_revolution_enough = period.is_integer() or period > SHORT_CYCLE_STATE_COUNT / 4
    state_count = math.ceil(period) + 1 if is_one_revolution_enough else SHORT_CYCLE_STATE_COUNT
    cycles.append(LimitCycle(trajectory[-state_count:].copy(), period))
    return True
