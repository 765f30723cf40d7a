"""The display window."""

import signal
import subprocess
import sys

import pytest

SCRIPT = """
import signal, gymnasium, mincog
gymnasium.make("LeggedWalker-v0", render_mode="human").reset()
signal.raise_signal(signal.SIGTERM)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no negative return codes for signals")
def test_sigterm_ends_a_process_that_has_opened_a_window():
    assert subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True).returncode == -signal.SIGTERM
