"""Randall Beer's .ns circuit files.

A file contains whitespace-separated numbers: N, then N time constants, N biases, N gains, and N rows of N weights. Row
i has the weights from neuron i. The format has no sensors or motors, so those are stored in a separate .json file.
"""

from pathlib import Path

import numpy as np

from ...envs.checks import InputError
from ...envs.leg import DT
from . import storage

MAX_FILE_SIZE = 32 * 2**20  # bytes
WIRING_FILE_TYPE = "circuit's wiring"  # stored in the .json file's "format"


def get_wiring_path(path: Path) -> Path:
    return path.with_name(path.name + ".json")


def read_tables(path: Path) -> dict[str, np.ndarray]:
    """Return the vectors "tau", "bias" and "gain", and the matrix "weight", indexed by [source, target]."""
    with storage.translate_read_errors(path, ".ns file"):
        tokens = storage.read_text(path, MAX_FILE_SIZE).split()
        if not tokens or not tokens[0].isdecimal() or not int(tokens[0]):
            raise InputError("an .ns file starts with its number of neurons")
        neuron_count = int(tokens[0])
        numbers = np.array(tokens[1:], float)
        expected_count = neuron_count * (neuron_count + 3)
        if len(numbers) != expected_count:
            raise InputError(f"{neuron_count} neurons need {expected_count} more numbers, but there are {len(numbers)}")
        tau, bias, gain, weight = np.split(numbers, neuron_count * np.arange(1, 4))
        if not np.isfinite(numbers).all() or tau.min() < DT:
            raise InputError(f"its numbers must be finite, and its time constants at least the time step, {DT}")
    return {"tau": tau, "bias": bias, "weight": weight.reshape(neuron_count, neuron_count), "gain": gain}


def write_tables(path: Path, tables: dict[str, np.ndarray]) -> None:
    """Write tables like those of `read_tables`. If "gain" is missing, every gain is 1."""
    neuron_count = len(tables["tau"])
    sections = [
        str(neuron_count),
        _format_row(tables["tau"]),
        _format_row(tables["bias"]),
        _format_row(tables.get("gain", np.ones(neuron_count))),
        "\n".join(map(_format_row, tables["weight"])),
    ]
    storage.write_atomically(path, "\n\n".join(sections) + "\n")


def _format_row(row: np.ndarray) -> str:
    return " ".join(map(str, row))
