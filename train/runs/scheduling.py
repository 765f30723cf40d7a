"""Continues many seeds, each as a job of an executor."""

import os
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from joblib import cpu_count
from tqdm import tqdm

from ...agents.files.storage import write_atomically
from ..execution.executor import Executor
from ..execution.local import LocalExecutor
from ..loop.progress_bar import get_refresh_interval
from ..storage.run_directory import Run
from .core_sharing import CoreShares
from .seed_runner import continue_seed
from .worker_setup import create_worker_initializer

type Files = dict[str, bytes]
"""The contents of a run's directory, by file name."""


def continue_seeds(runs: Sequence[Run], cluster: Executor | None, core_count: int | None, quiet: bool) -> None:
    """Continue each of `runs`, which have one seed each, to its end: on `cluster`, or else on `core_count` cores."""
    if cluster:
        _continue_on_cluster(runs, cluster, quiet)
    else:
        _continue_locally(runs, core_count or cpu_count(), quiet)


def _continue_locally(runs: Sequence[Run], core_count: int, quiet: bool) -> None:
    """Use a process for each core, since the Python code of one process runs on only one."""
    process_count = min(core_count, len(runs))
    # A terminal shows the bar of this process's run below that of all runs. A log file has room for only one.
    displaying_pid = os.getpid() if not quiet and (process_count == 1 or sys.stderr.isatty()) else None
    min_core_count = core_count // process_count
    with (
        tempfile.TemporaryDirectory() as directory,
        LocalExecutor(process_count, create_worker_initializer(runs)) as executor,
    ):
        core_shares = CoreShares(core_count, directory)
        jobs = [partial(_continue_in_place, run, core_shares, min_core_count, displaying_pid) for run in runs]
        for _ in _show_progress(executor.run_jobs(jobs), len(runs), quiet or process_count == 1):
            pass


def _continue_on_cluster(runs: Sequence[Run], cluster: Executor, quiet: bool) -> None:
    jobs = [partial(_continue_from_files, _read_files(run.folder)) for run in runs]
    for index, files in _show_progress(cluster.run_jobs(jobs), len(runs), quiet):
        with runs[index].acquire_lock():
            _write_files(runs[index], files)


def _show_progress[T](results: Iterator[T], run_count: int, quiet: bool) -> Iterable[T]:
    # Results arrive in bursts, so the time left is computed from the mean speed.
    return tqdm(results, desc="runs", total=run_count, disable=quiet, mininterval=get_refresh_interval(), smoothing=0)


def _continue_in_place(run: Run, core_shares: CoreShares, min_core_count: int, displaying_pid: int | None) -> None:
    """Continue `run` in its own directory. It has a progress bar if it runs in the process `displaying_pid`."""
    with run.acquire_lock(), core_shares.use_share():
        continue_seed(run, run.load_config(), quiet=os.getpid() != displaying_pid, core_count=min_core_count)


def _continue_from_files(files: Files) -> Files:
    """Continue a copy of a run in a temporary directory, on one core, and return its files."""
    with tempfile.TemporaryDirectory() as directory:
        run = Run(directory)
        _write_files(run, files)
        continue_seed(run, run.load_config(), quiet=True, core_count=1)
        return _read_files(run.folder)


def _read_files(directory: Path) -> Files:
    paths = [path for path in directory.iterdir() if path.is_file() and not path.name.startswith(".")]
    return {path.name: path.read_bytes() for path in paths}


def _write_files(run: Run, files: Files) -> None:
    # A reader takes each of these as proof that the earlier files exist, so they are written last and in this order.
    last_names = [path.name for path in (run.checkpoint_file, run.champion_file, run.summary_file)]
    names = [name for name in files if name not in last_names] + [name for name in last_names if name in files]
    for name in names:
        write_atomically(run.folder / name, files[name])
