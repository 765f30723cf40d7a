"""Keeps two processes from writing to one run directory."""

import errno
import platform
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import FileLock, SoftFileLock, Timeout

from ...envs.checks import InputError

LOCK_FILE = ".lock"
STALE_LOCK_TIMEOUT = 0.5  # s; the first attempt only removes the PID file of a dead process
# What flock raises on NFS without a lock daemon, on Lustre mounted with noflock, and on some SMB and FUSE mounts.
UNSUPPORTED_ERRNOS = {errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.ENOTSUP}


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Create `directory` and lock it. A lock never outlives its process, even after SIGKILL."""
    directory.mkdir(parents=True, exist_ok=True)
    try:
        lock = _acquire_lock(directory)
    except Timeout as error:
        raise InputError(f"another process is running in {directory}") from error
    with lock:
        yield


def _acquire_lock(directory: Path) -> AbstractContextManager[object]:
    try:
        return FileLock(directory / LOCK_FILE, timeout=0, fallback_to_soft=False).acquire()
    except OSError as error:
        if error.errno not in UNSUPPORTED_ERRNOS:
            raise
    # Only the owner's host can tell that a PID file is stale. With one file for each host, a job that was killed on
    # one node of a cluster can resume on another.
    lock = SoftFileLock(directory / f"{LOCK_FILE}-{platform.node()}")
    return lock.acquire(timeout=STALE_LOCK_TIMEOUT)
