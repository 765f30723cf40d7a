"""The walls and the mirror symmetry of the tasks with a falling object."""

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from .optimal_gait import SWING_LIMIT


def test_walls_stop_legless_agent_and_object():
    env = gymnasium.make("BlindCatcher-v0", frame_skip=1000)
    env.reset(options={"offset": 10, "drift": -2})
    object_positions = [env.step([-1, 1])[-1]["object_x"] for _ in range(2)]
    assert object_positions == [pytest.approx(-190), -250]
    assert env.state.x == 250


@pytest.mark.parametrize("env_id", ["VisualWalker-v0", "BlindCatcher-v0", "ObjectDiscrimination-v0"])
@settings(derandomize=True, max_examples=15, deadline=None, database=None)
@given(offset=st.floats(-100, 100), angle=st.floats(-SWING_LIMIT, SWING_LIMIT), seed=st.integers(0, 1000))
def test_mirrored_trial_and_actions_give_mirrored_episode(env_id, offset, angle, seed):
    env_args = {}
    options = {"offset": [offset, -offset], "drift": [0.1, -0.1]}
    if env_id == "VisualWalker-v0":
        options["leg_angle"] = [angle, -angle]
    elif env_id == "BlindCatcher-v0":
        env_args["blinding_speed"] = 6  # above the top speed
    else:
        options["shape"] = ("circle", "diamond", "line")[seed % 3]
    envs = gymnasium.make_vec(env_id, 2, frame_skip=20, **env_args)
    envs.reset(options=options)
    ray_count = envs.task.rays
    for action in np.random.default_rng(seed).uniform(-1, 1, (40, *envs.single_action_space.shape)):
        mirrored_action = [action[1], action[0], *action[2:]]
        (observation, mirrored_observation), *_, info = envs.step([action, mirrored_action])
        expected = [*mirrored_observation[:ray_count][::-1], *mirrored_observation[ray_count:][::-1]]
        np.testing.assert_allclose(observation, expected, atol=1e-5)
        assert info["agent_x"][0] == -info["agent_x"][1]
        assert observation in envs.single_observation_space
