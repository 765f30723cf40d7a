"""Long benchmarks keep their run directories, so that an interrupted benchmark resumes where it stopped."""

from pathlib import Path

import mincog


def evolve_or_resume(run_directory, env_id, **settings):
    """Complete the run in `run_directory`, starting it with `settings` if it is new. Return a `Run` for each seed."""
    if Path(run_directory).exists():
        return mincog.resume(run_directory, quiet=True).members
    return mincog.evolve(env_id, run_directory, quiet=True, **settings).members
