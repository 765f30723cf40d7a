"""The lock of a run directory, on a file system without flock."""

import errno
import os
import platform
import subprocess
import sys

import pytest

import mincog
from mincog import InputError
from mincog.train.storage.locking import lock_directory

from ..run_helpers import LEGGED_WALKER

fcntl = pytest.importorskip("fcntl")

LOCK_HOLDER_SOURCE = """
import errno, fcntl, pathlib
from mincog.train.storage.locking import lock_directory

def fail_flock(*_):
    raise OSError(errno.ENOLCK, "No locks available")

fcntl.flock = fail_flock
with lock_directory(pathlib.Path("run")):
    print("locked", flush=True)
    input()
"""


def disable_flock(monkeypatch, error_number):
    def fail_flock(*_):
        raise OSError(error_number, os.strerror(error_number))

    monkeypatch.setattr(fcntl, "flock", fail_flock)


@pytest.fixture
def lock_holder(tmp_cwd, monkeypatch):
    """Another process, which holds the lock of the directory "run" on a file system without flock."""
    disable_flock(monkeypatch, errno.ENOLCK)
    command = [sys.executable, "-c", LOCK_HOLDER_SOURCE]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"locked\n"
        yield process
        process.kill()


@pytest.mark.parametrize("error_name", ["ENOLCK", "ENOSYS", "EOPNOTSUPP"])
def test_run_completes_without_flock(tmp_cwd, monkeypatch, error_name):
    disable_flock(monkeypatch, getattr(errno, error_name))
    run = mincog.evolve(LEGGED_WALKER, generations=1, population=4, quiet=True)
    assert mincog.resume(run, quiet=True, generations=2).summary["generations"] == 2


def test_lock_without_flock_lasts_until_its_process_is_killed(lock_holder, tmp_cwd):
    with pytest.raises(InputError, match="another process"), lock_directory(tmp_cwd / "run"):
        pass
    lock_holder.kill()
    lock_holder.wait()
    with lock_directory(tmp_cwd / "run"):
        pass


def test_pid_file_of_another_host_does_not_block(tmp_cwd, monkeypatch):
    disable_flock(monkeypatch, errno.ENOSYS)
    with lock_directory(tmp_cwd):
        monkeypatch.setattr(platform, "node", lambda: "second-node")
        with lock_directory(tmp_cwd):
            assert len(list(tmp_cwd.glob(".lock-*"))) == 2


def test_other_lock_errors_are_raised(tmp_cwd, monkeypatch):
    disable_flock(monkeypatch, errno.EIO)
    with pytest.raises(OSError, match=os.strerror(errno.EIO)), lock_directory(tmp_cwd):
        pass
