"""The disk cache of compiled kernels. It only saves time, so a missing, full or corrupt cache is never an error."""

import hashlib
import os
import secrets
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

MAX_KERNELS = 500  # the least recently used are evicted first; most take 5 to 100 kB
CHECKSUM_SIZE = hashlib.sha256().digest_size  # bytes, at the start of each file


def _get_entry_path(key: str) -> Path:
    cache_directory = os.environ.get("MINCOG_CACHE_DIR") or user_cache_path("mincog", appauthor=False)
    return Path(cache_directory, f"{key}.kernel")


def _compute_checksum(key: str, machine_code: bytes) -> bytes:
    return hashlib.sha256(key.encode() + machine_code).digest()


def has_entry(key: str) -> bool:
    """Whether a file exists for `key`. Its checksum is not verified."""
    return os.access(_get_entry_path(key), os.F_OK)


def read_entry(key: str) -> bytes | None:
    """Return the machine code for `key`, or None if its file is unreadable or fails the checksum."""
    path = _get_entry_path(key)
    try:
        contents = path.read_bytes()
    except OSError:
        return None
    with suppress(OSError):
        os.utime(path)  # eviction goes by modification time
    checksum = contents[:CHECKSUM_SIZE]
    machine_code = contents[CHECKSUM_SIZE:]
    return machine_code if checksum == _compute_checksum(key, machine_code) else None


def write_entry(key: str, machine_code: bytes) -> None:
    """Store `machine_code` atomically under `key`, and evict the entries beyond MAX_KERNELS. OSError is ignored."""
    path = _get_entry_path(key)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary_path = _get_entry_path(secrets.token_hex(8))  # if left behind, it is evicted like an unused entry
        temporary_path.write_bytes(_compute_checksum(key, machine_code) + machine_code)
        temporary_path.replace(path)
        paths_oldest_first = sorted(path.parent.glob("*.kernel"), key=os.path.getmtime)
        for evicted_path in paths_oldest_first[:-MAX_KERNELS]:
            evicted_path.unlink()
