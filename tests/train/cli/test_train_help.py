"""The help of `mincog train`, and the lists of what it can train."""

import os

import pytest

from ..run_helpers import VISUAL_WALKER, run_python

HELP_SOURCE = """
import sys
from mincog.train.cli import main
main([])
assert not {"torch", "llvmlite"} & sys.modules.keys()
"""


def test_help_imports_neither_torch_nor_llvmlite():
    assert "train" in run_python("-c", HELP_SOURCE).stdout


def test_train_module_prints_its_flags():
    assert "--max-env-steps N" in run_python("-m", "train.run", "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [([], "bongard-rnn"), (["BlindCatcher-v0"], "blinding_speed=0.01"), (["gru"], "hidden=8")],
)
def test_list_prints_names_and_default_arguments(cli, arguments, expected):
    assert expected in cli("list", *arguments)


def test_characters_that_stdout_cannot_encode_are_escaped():
    process = run_python("-m", "mincog", "list", VISUAL_WALKER, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert r"\u03c0/6" in process.stdout
