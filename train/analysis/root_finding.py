"""Batched Levenberg-Marquardt root finding.

SciPy's solvers take one starting point at a time, and a bifurcation diagram needs thousands.
"""

from collections.abc import Callable

import numpy as np

type BatchedFunction = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Maps states of shape (rows, variables), and a row of parameters' index for each, to residuals of the same shape."""

DIFFERENCE_STEP = 1e-6  # of central differences, in float64
MAX_ITERATIONS = 120
RESIDUAL_TOLERANCE = 1e-10
INITIAL_DAMPING = 1e-3
MIN_DAMPING = 1e-12
MAX_DAMPING = 1e8  # at this damping, a search is abandoned
DAMPING_DECREASE = 0.2  # factor after an accepted step
DAMPING_INCREASE = 10  # factor after a rejected step
MAX_JACOBIAN_ELEMENTS = 4_000_000  # in one batch


def compute_jacobians(function: BatchedFunction, states: np.ndarray, parameter_indices: np.ndarray) -> np.ndarray:
    """Return the Jacobian of `function` at each of `states`, with shape (rows, residuals, variables)."""
    row_count, variable_count = states.shape
    identity = np.eye(variable_count)
    perturbed_states = states[:, None, None] + DIFFERENCE_STEP * np.array([identity, -identity])
    residuals = function(perturbed_states.reshape(-1, variable_count), parameter_indices.repeat(2 * variable_count))
    residuals = residuals.reshape(row_count, 2, variable_count, variable_count)
    return np.asarray((residuals[:, 0] - residuals[:, 1]).swapaxes(1, 2) / (2 * DIFFERENCE_STEP))


def find_roots(function: BatchedFunction, initial_states: np.ndarray, parameter_indices: np.ndarray) -> np.ndarray:
    """Return the root of `function` that each of `initial_states` converges to, or a row of NaN."""
    row_count, variable_count = initial_states.shape
    batch_size = max(1, MAX_JACOBIAN_ELEMENTS // variable_count**2)
    roots = []
    for offset in range(0, row_count, batch_size):
        batch = slice(offset, offset + batch_size)
        roots.append(_solve_batch(function, initial_states[batch], parameter_indices[batch]))
    return np.concatenate(roots)


def _solve_batch(function: BatchedFunction, initial_states: np.ndarray, parameter_indices: np.ndarray) -> np.ndarray:
    states = initial_states.copy()
    residuals = function(states, parameter_indices)
    damping = np.full(len(states), INITIAL_DAMPING)
    identity = np.eye(states.shape[1])
    for _ in range(MAX_ITERATIONS):
        is_unsolved = np.abs(residuals).max(axis=1) > RESIDUAL_TOLERANCE
        rows = np.flatnonzero(is_unsolved & (damping < MAX_DAMPING))
        if not len(rows):
            break
        jacobians = compute_jacobians(function, states[rows], parameter_indices[rows])
        transposed = jacobians.swapaxes(1, 2)
        normal_matrices = transposed @ jacobians + damping[rows, None, None] * identity
        gradients = transposed @ residuals[rows, :, None]
        candidates = states[rows] - np.linalg.solve(normal_matrices, gradients)[..., 0]
        candidate_residuals = function(candidates, parameter_indices[rows])
        is_improved = np.square(candidate_residuals).sum(axis=1) < np.square(residuals[rows]).sum(axis=1)
        states[rows[is_improved]] = candidates[is_improved]
        residuals[rows[is_improved]] = candidate_residuals[is_improved]
        factors = np.where(is_improved, DAMPING_DECREASE, DAMPING_INCREASE)
        damping[rows] = np.maximum(damping[rows] * factors, MIN_DAMPING)
    is_solved = np.abs(residuals).max(axis=1, keepdims=True) <= RESIDUAL_TOLERANCE
    return np.where(is_solved, states, np.nan)
