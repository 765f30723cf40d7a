"""Versioned JSON and array files. Writes are atomic, and reading a file never executes code."""

import io
import json
import os
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from ...envs.checks import InputError
from .migrations import FORMAT_VERSION, upgrade_content

RETRY_INTERVAL = 0.1  # s


def write_atomically(path: Path, content: bytes | str, timeout: float = 3) -> None:
    """Write `content` to `path`. If the process is killed or the disk is full, either the old or the new file remains.

    Windows cannot replace a file that another process has open, so a PermissionError is retried for `timeout` seconds.
    """
    temporary_path = path.with_name(f".{path.name}.partial")
    try:
        with temporary_path.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        for _ in range(round(timeout / RETRY_INTERVAL)):
            with suppress(PermissionError):
                temporary_path.replace(path)
                return
            time.sleep(RETRY_INTERVAL)
        temporary_path.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        temporary_path.unlink(missing_ok=True)


def _serialize_json(file_type: str, content: dict[str, Any]) -> str:
    """Return `content` as JSON, with the keys "format" and "version" added."""
    format_fields = {"format": f"mincog {file_type}", "version": FORMAT_VERSION}
    return json.dumps(format_fields | content, indent=1, default=_convert_numpy_value)


def _deserialize_json(file_type: str, text: str) -> dict[str, Any]:
    """Check the "format" and "version" in `text`, and return its other content, migrated to the current version."""
    content: dict[str, Any] = json.loads(text)
    actual_format = content.pop("format")
    if actual_format != f"mincog {file_type}":
        raise InputError(f"it is a {actual_format}, not a mincog {file_type}")
    version = content.pop("version")
    if version > FORMAT_VERSION:
        raise InputError(f"its format, version {version}, needs a newer mincog (this one reads {FORMAT_VERSION})")
    return upgrade_content(file_type, content, version)


def _convert_numpy_value(value: object) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise InputError(f"{value!r} cannot be stored: only numbers, strings, lists and dicts can")


@contextmanager
def translate_read_errors(path: Path, file_type: str) -> Iterator[None]:
    """Convert the exceptions that a corrupt file, or one of another type, causes into a one-line InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (ValueError, LookupError, TypeError, AttributeError, EOFError, RuntimeError, MemoryError) as error:
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"{path} is damaged or is not a mincog {file_type} ({cause})") from error
    except (zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is cut short, damaged or not a mincog {file_type} ({error})") from error


def check_size(byte_count: int, max_bytes: int) -> None:
    if byte_count > max_bytes:
        raise InputError(f"it holds {byte_count / 2**20:,.0f} MB, and the limit is {max_bytes // 2**20:,} MB")


def read_text(path: Path, max_bytes: int) -> str:
    check_size(path.stat().st_size, max_bytes)
    return path.read_text("utf-8-sig")


def save_json(path: Path, file_type: str, content: dict[str, Any]) -> None:
    write_atomically(path, _serialize_json(file_type, content))


def load_json(path: Path, file_type: str, max_bytes: int) -> dict[str, Any]:
    """Return the content that `save_json` wrote. Call it inside `translate_read_errors`."""
    return _deserialize_json(file_type, read_text(path, max_bytes))


def save_arrays(path: Path, file_type: str, header: dict[str, Any], arrays: dict[str, Any]) -> None:
    """Write an .npz file with `arrays`, and with `header` as JSON in a byte array named "header"."""
    header_bytes = np.frombuffer(_serialize_json(file_type, header).encode(), np.uint8)
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, header=header_bytes, **arrays)
    write_atomically(path, buffer.getvalue())


def load_arrays(path: Path, file_type: str, max_bytes: int) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Return the header and the arrays that `save_arrays` wrote. Call it inside `translate_read_errors`.

    `max_bytes` limits both the file's size and its uncompressed size.
    """
    check_size(path.stat().st_size, max_bytes)
    with zipfile.ZipFile(path) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), max_bytes)
    with np.load(path, allow_pickle=False) as archive:
        header = _deserialize_json(file_type, archive["header"].tobytes().decode())
        arrays = {name: archive[name] for name in archive.files if name != "header"}
    return header, arrays
