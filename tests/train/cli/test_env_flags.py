"""The flags --env-arg and --train-arg."""

from dataclasses import dataclass

import pytest

import mincog
from mincog.envs.checks import setting
from mincog.envs.tasks.legged_walker import LeggedWalker
from mincog.train.cli.env_flags import parse_env_args

ENV_ID = "VersionedWalker-v0"


@dataclass(frozen=True, kw_only=True)
class VersionedWalker(LeggedWalker):
    version: str = setting("000", "text that looks like a number", "000", "007", "1.50")
    label: str = ""
    gain: float = 1.0


mincog.register(ENV_ID, VersionedWalker)


def test_only_text_arguments_keep_their_spelling():
    env_args = parse_env_args({"version": "007", "label": "1e3", "gain": "007"}, ENV_ID)
    assert env_args == {"version": "007", "label": "1e3", "gain": 7}


def test_quoted_text_argument_loses_its_quotes():
    assert parse_env_args({"label": '"007"'}, ENV_ID) == {"label": "007"}


@pytest.mark.parametrize("command", ["eval", "lesion"])
def test_agent_command_keeps_leading_zeros_of_text_argument(cli, command):
    mincog.Agent(ENV_ID).save("agent.npz")
    cli(command, "agent.npz", "--env-arg", "version=008", fails="unknown version '008'")


def test_train_stores_text_arguments_verbatim(cli):
    search_flags = ("--generations", 1, "--population", 4, "--validation-trials", 1)
    env_flags = ("--env", ENV_ID, "--env-arg", "version=007", "--train-arg", "version=1.50")
    cli("train", *env_flags, *search_flags, "--out", "run", "--quiet")
    settings = mincog.Run("run").settings
    assert (settings.env_args, settings.train_args) == ({"version": "007"}, {"version": "1.50"})
