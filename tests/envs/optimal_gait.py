"""A scripted controller for the leg."""

import math

import numpy as np

SWING_LIMIT = math.pi / 6  # rad
STRETCH_LIMIT = 0.99  # rad


def step_optimal_gait(angle, was_stance, direction=1):
    """Return `(action, is_stance)`: swing forward to SWING_LIMIT, then push until the leg reaches STRETCH_LIMIT."""
    forward_angle = direction * angle
    starts_stance = forward_angle >= SWING_LIMIT - 1e-6
    continues_stance = np.asarray(was_stance, bool) & (forward_angle > -STRETCH_LIMIT)
    is_stance = starts_stance | continues_stance
    swing_left = np.where(is_stance, direction, -direction)
    foot = 2.0 * is_stance - 1
    return np.stack([swing_left, -swing_left, foot], axis=-1), is_stance


def decode_leg_angle(observation):
    return (observation[..., -1] - observation[..., -2]) * SWING_LIMIT
