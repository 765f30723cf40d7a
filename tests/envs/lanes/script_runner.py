"""Runs a script in a new process, which has not yet loaded any kernel."""

import os
import subprocess
import sys


def run_script(script, **environment_variables):
    """Run `script` in a subprocess, and return the numbers that it prints after "RESULT"."""
    process = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | environment_variables, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    return [float(line.split()[1]) for line in process.stdout.splitlines() if line.startswith("RESULT")]
