"""Reads the TOML file of `--config`."""

import tomllib
from pathlib import Path
from typing import Any

from ...envs.checks import InputError
from ..storage.settings import Settings

MAX_FILE_SIZE = 2**20  # bytes
MAX_QUOTED_LENGTH = 80  # characters of a line in an error message


def read_config(path: Path) -> dict[str, Any]:
    """Return the settings in `path`, and for a study the table `vary`. Names may have hyphens, as flags do."""
    if path.stat().st_size > MAX_FILE_SIZE:
        raise InputError(f"{path} is too large for a settings file: the limit is {MAX_FILE_SIZE // 2**20} MB")
    document = _parse_toml(path)
    try:
        config = _normalise_names(list(document.items()))
        Settings.build({name: value for name, value in config.items() if name != "vary"}, "setting")
        if "vary" in config:
            config["vary"] = _flatten_vary(config["vary"])
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return config


def _parse_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except tomllib.TOMLDecodeError as error:
        line = error.doc.split("\n")[error.lineno - 1]
        # repr shows an invisible character, such as a no-break space from a web page.
        raise InputError(f"{path} is not UTF-8 TOML: {error}: {line[:MAX_QUOTED_LENGTH]!r}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not UTF-8 TOML: {error}") from error


def _normalise_names(entries: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return `entries` as a dict, with underscores for the hyphens in their names."""
    values = {}
    for raw_name, value in entries:
        name = raw_name.replace("-", "_")
        if name in values:
            raise InputError(f"{name} is set twice, in two spellings")
        values[name] = value
    return values


def _flatten_vary(vary: Any) -> dict[str, Any]:
    """TOML reads `objective.effort = [0, 1]` as a nested table; return it under its dotted name."""
    if not isinstance(vary, dict):
        raise InputError(f"vary must be a table, with a list of values for each name, not {vary!r}")
    entries = [(name, values) for name, values in vary.items() if not isinstance(values, dict)]
    for table_name, table in vary.items():
        if isinstance(table, dict):
            entries += [(f"{table_name}.{name}", values) for name, values in table.items()]
    return _normalise_names(entries)
