"""The TOML file of `--config`."""

from pathlib import Path

import pytest

import mincog
from mincog.train.runs.config_file import read_config

from ..run_helpers import LEGGED_WALKER, SMALL_FLAGS


def test_hyphens_become_underscores_and_nested_vary_tables_are_flattened(tmp_path):
    path = tmp_path / "config.toml"
    path.write_text("step-size = 0.1\n[vary]\nhard-trials = [0, 2]\nobjective.effort = [0, 1]")
    assert read_config(path) == {"step_size": 0.1, "vary": {"hard_trials": [0, 2], "objective.effort": [0, 1]}}


def test_flags_override_the_file_and_the_file_overrides_the_preset(cli):
    lines = ['env = "BlindCatcher-v0"', "seed = 3", "max-env-steps = 1e3", "[env_args]", "rays = 5", "ray_range = 300"]
    Path("réglages.toml").write_bytes("\r\n".join(lines).encode("utf-8-sig"))  # as a Windows editor saves it
    cli("train", "--config", "réglages.toml", "--seed", 4, "--env-arg", "rays=7", "--out", "run", *SMALL_FLAGS)
    settings = mincog.Run("run").settings
    assert (settings.seed, settings.max_env_steps, settings.generations, settings.success) == (4, 1000, None, 14)
    agent = mincog.load("run")
    assert agent.env_args == {"rays": 7, "ray_range": 300}
    assert len(agent.controller.neurons) == 14


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('seed = 1\nenv =\xa0"LeggedWalker-v0"', r"""(at line 2, column 6): 'env =\xa0"LeggedWalker-v0"'"""),
        ('step_size = "0.25"', "not the text '0.25'"),
        ("step-size = 0.1\nstep_size = 0.2", "step_size is set twice"),
        ('[vary]\nobjective.effort = [0]\n"objective.effort" = [1]', "objective.effort is set twice"),
        (f'env = "{LEGGED_WALKER}"\ncontroller = "CTRNN"', "did you mean 'ctrnn'"),
        (f'env = "{LEGGED_WALKER}"\ncontroller = ""', "unknown controller ''"),
        ("", "give --env"),
    ],
)
def test_invalid_config_file_names_the_cause(cli, content, message):
    Path("config.toml").write_text(content, "utf-8")
    cli("train", "--config", "config.toml", fails=message)
