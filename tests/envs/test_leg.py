"""The leg, compared with reference equations and with the known optimal gait."""

import math

import gymnasium
import numpy as np
import pytest

from .optimal_gait import SWING_LIMIT, decode_leg_angle, step_optimal_gait

STRETCH_LIMIT = 0.99  # rad


def test_leg_matches_reference_equations():
    env = gymnasium.make("VisualWalker-v0", fall_speed=0.5)
    env.reset(options={"leg_angle": 0.2})
    rng = np.random.default_rng(0)
    random_phases = [(rng.uniform(-1, 1, 3), rng.integers(20, 300)) for _ in range(25)]
    stretching_phases = [([-1, 1, -1], 150), ([1, -1, 1], 500), ([-1, 1, -1], 10)]

    x = 0.0
    speed = 0.0
    angle = 0.2
    swing_speed = 0.0
    planted_foot = None  # its x, and its depth below the body
    reached_stretch_limit = False
    for action, step_count in random_phases + stretching_phases:
        force = 0.05 * (action[0] - action[1]) / 2
        for _ in range(step_count):
            if action[2] > 0:
                if planted_foot is None:
                    planted_foot = (x + 15 * math.sin(angle), 15 * math.cos(angle))
                foot_x, foot_depth = planted_foot
                swing_speed = 0
                if abs(angle) <= SWING_LIMIT + 1e-9:
                    speed += 0.1 * force
                x += 0.1 * speed
                angle = math.atan((foot_x - x) / foot_depth)
                if abs(angle) > STRETCH_LIMIT:
                    speed = 0
                    reached_stretch_limit = True
            else:
                planted_foot = None
                speed = 0
                swing_speed -= 0.05 * force
                angle += 0.1 * swing_speed
                if abs(angle) > SWING_LIMIT:
                    angle = math.copysign(SWING_LIMIT, angle)
                    swing_speed = 0
            observation, *_, info = env.step(action)
        assert info["agent_x"] == pytest.approx(x, abs=0.01)
        expected_readings = [max(-angle, 0) / SWING_LIMIT, max(angle, 0) / SWING_LIMIT]
        np.testing.assert_allclose(observation[15:], expected_readings, atol=1e-3)
    assert abs(x) > 20
    assert reached_stretch_limit


def test_optimal_gait_has_known_speed():
    env = gymnasium.make("LeggedWalker-v0")
    observation, _ = env.reset(options={"leg_angle": SWING_LIMIT})
    was_stance = False
    liftoffs = []
    for step in range(2200):
        action, is_stance = step_optimal_gait(decode_leg_angle(observation), was_stance)
        observation, *_, info = env.step(action)
        if was_stance and not is_stance:
            liftoffs.append((step, info["agent_x"]))
        was_stance = is_stance
    first_step, first_x = liftoffs[0]
    last_step, last_x = liftoffs[-1]
    mean_speed = (last_x - first_x) / (0.1 * (last_step - first_step))
    assert mean_speed == pytest.approx(0.624, abs=0.001)
