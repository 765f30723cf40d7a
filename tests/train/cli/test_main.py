"""The entry point of the command line."""

import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize("arguments", [["list", "LeggedWalker-v0"], ["--help"]])
def test_closed_output_pipe_exits_without_error_message(arguments):
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    with os.fdopen(write_descriptor, "wb") as closed_pipe:
        process = subprocess.run(
            [sys.executable, "-m", "mincog", *arguments],
            stdout=closed_pipe,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONUNBUFFERED": ""},
        )
    assert (process.returncode, process.stderr) == (141, "")
