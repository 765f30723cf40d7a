"""Ranged env arguments."""

from functools import cached_property

import gymnasium
import numpy as np
import pytest

import mincog
from mincog import InputError
from mincog.envs.lanes.targets import Target

from ..goal_task import GoalTask, record_positions, register_subclass, resolve_trials

RANGES_BY_ENV_ID = {
    "BlindCatcher-v0": {
        "fall_speed": (5, 9),
        "ray_spacing": (0.02, 0.1),
        "ray_range": (300, 500),
        "blinding_speed": (1, 9),
    },
    "VisualWalker-v0": {"fall_speed": (5, 9), "max_offset": (0, 40), "max_drift": (0, 2), "motor_noise": (0, 0.2)},
    "ObjectDiscrimination-v0": {"ray_spacing": (0.05, 0.4), "fall_speed": (8, 12), "max_offset": (2, 20)},
    "ChemoQuadruped-v0": {
        "antenna_angle": (0, 2),
        "field_cells": (5, 50),
        "friction": (0.3, 2),
        "source_speed": (0, 2),
    },
}


@pytest.mark.parametrize(("env_id", "ranges"), RANGES_BY_ENV_ID.items(), ids=RANGES_BY_ENV_ID)
def test_trial_with_ranged_arguments_matches_env_with_those_values(env_id, ranges):
    has_body = "Quadruped" in env_id
    engine_args = {"physics": "batched"} if has_body else {}
    trials = resolve_trials(env_id, "test", **engine_args, **ranges)
    for name, (low, high) in ranges.items():
        margin = 0.1 * (high - low)
        assert low <= trials[name].min() < low + margin
        assert high - margin < trials[name].max() <= high

    options = {name: column[3].tolist() for name, column in trials.items()}
    if not has_body:
        options["offset"] = 1.5
    argument_values = {name: options.pop(name) for name in ranges}
    ranged_env = gymnasium.make(env_id, render_mode="rgb_array", **engine_args, **ranges)
    constant_env = gymnasium.make(env_id, render_mode="rgb_array", **engine_args, **argument_values)
    _, info = ranged_env.reset(options=options | argument_values)
    assert info.keys() >= ranges.keys()
    constant_env.reset(options=options)

    action = np.linspace(0.1, 0.12, *ranged_env.action_space.shape)
    nonzero_reading_count = 0
    for step in range(constant_env.task.steps):
        observation, _, *end_flags, _ = ranged_env.step(action)
        expected_observation, _, *expected_end_flags, _ = constant_env.step(action)
        np.testing.assert_allclose(observation, expected_observation, atol=2e-3)
        assert end_flags == expected_end_flags
        nonzero_reading_count += np.count_nonzero(observation[:8])
        if step == 20:
            assert abs(ranged_env.render().astype(int) - constant_env.render()).mean() < 0.1
    assert any(end_flags)
    assert nonzero_reading_count > 20


def test_range_does_not_change_other_options_of_test_trials():
    base_trials = mincog.score("BlindCatcher-v0").trials
    ranged_trials = mincog.score("BlindCatcher-v0", fall_speed=(0.8, 1.25)).trials
    np.testing.assert_equal(ranged_trials, base_trials | {"fall_speed": ranged_trials["fall_speed"]})


@pytest.mark.parametrize(
    ("env_args", "expected_message"),
    [
        ({"rays": (5, 9)}, "shapes the observation"),
        ({"fall_speed": (2, 1)}, "the lower first"),
        ({"fall_speed": (1, 2, 3)}, "two numbers"),
        ({"fall_speed": (0, 1)}, "from 0.01"),
        ({"ray_spacing": (0.1, 0.3)}, "point upwards"),
        ({"reward": ("progress", "terminal")}, "unknown reward"),
    ],
)
def test_invalid_range_is_rejected(env_args, expected_message):
    with pytest.raises(InputError, match=expected_message):
        gymnasium.make("BlindCatcher-v0", **env_args)


def test_reset_option_outside_range_is_rejected():
    with pytest.raises(InputError, match="from 1 to 2"):
        gymnasium.make("BlindCatcher-v0", fall_speed=(1, 2)).reset(options={"fall_speed": 3})


def test_range_with_stored_derived_attribute_is_rejected():
    env_id = register_subclass(__post_init__=lambda self: object.__setattr__(self, "double_speed", 2 * self.speed))
    with pytest.raises(InputError, match="double_speed is stored"):
        gymnasium.make(env_id, speed=(0, 1))


def test_cached_property_uses_trial_value_of_range():
    class CachingTask(GoalTask):
        @cached_property
        def double_speed(self):
            return 2 * self.speed

        @property
        def steps(self):
            return 3 + 0 * int(self.double_speed)  # fills the cache with the midpoint's value

        def move(self, state, action, step):
            return state._replace(x=self.double_speed)

    assert record_positions(register_subclass(CachingTask), options={"speed": 0.25}, speed=(0, 1)) == [0.5]


def test_sweep_compiles_once_and_matches_separate_scores(tmp_path, monkeypatch):
    monkeypatch.setenv("MINCOG_CACHE_DIR", str(tmp_path))
    Target.load.cache_clear()
    speeds = [0.8, 1, 1.1, 1.25]
    table = mincog.sweep("BlindCatcher-v0", "fall_speed", speeds, trials=64).tables["sweep-fall_speed"]
    assert len(list(tmp_path.iterdir())) == 2  # the rollout kernel and the outcome kernel
    expected_errors = [mincog.score("BlindCatcher-v0", trials=64, fall_speed=speed).error[0] for speed in speeds]
    np.testing.assert_allclose(table["mean_error"], expected_errors, rtol=0.05)


def test_cli_accepts_ranges_from_flags_and_config_file(cli, tmp_cwd):
    (tmp_cwd / "range.toml").write_text('env = "BlindCatcher-v0"\n[env_args]\nray_range = [300, 500]\n')
    cli("train", "--config", "range.toml", "--env-arg", "fall_speed=(4, 8)", "--generations", 2, "--out", "run")
    cli("train", "--resume", "run", "--generations", 3, "--env-arg", "fall_speed=4,8")
    assert mincog.load("run").env_args == {"ray_range": [300, 500], "fall_speed": [4, 8]}
    cli("eval", "run", "--trials", 3, "--out", "out")
    assert "fall_speed" in (tmp_cwd / "out/trials.csv").read_text()
    cli("report", "run")
