"""Settings are completed from a preset, and validated before a run starts."""

import pytest

import mincog
from mincog import InputError
from mincog.train.runs.config_resolution import resolve_config


@pytest.mark.parametrize(
    ("overrides", "expected_hold"),
    [({}, 100), ({"env_args": {"hold": 0}}, 0), ({"evolve": {"hold": (0, 5)}}, None), ({"preset": "paper"}, None)],
    ids=["default", "env argument", "evolved", "other preset"],
)
def test_preset_train_arg_applies_unless_the_user_controls_the_argument(overrides, expected_hold):
    settings = resolve_config("BlindCatcher-v0", overrides).settings
    assert settings.training_env_args.get("hold") == expected_hold


@pytest.mark.parametrize(
    ("train_args", "message"), [({"rays": 5}, "other sensors or motors"), ({"hodl": 5}, "did you mean 'hold'")]
)
def test_invalid_train_args_are_rejected_before_any_file_is_written(tmp_cwd, train_args, message):
    with pytest.raises(InputError, match=message):
        mincog.evolve("DiagonalCatcher-v0", train_args=train_args)
    assert not list(tmp_cwd.iterdir())
