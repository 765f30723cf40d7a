"""Construction of DataFrames from arrays, Python values and user-defined names."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .elements import MEMORY_ONLY


def create_table(columns: Mapping[str, Any]) -> pd.DataFrame:
    """Return a DataFrame of `columns`, without the lossy conversions of pandas' type inference.

    pandas converts a list that mixes numbers with None, or integers with floats, to floats. That would turn None into
    NaN and round a large seed, so such a list gets the dtype `object`.
    """
    return pd.DataFrame({name: _preserve_types(values) for name, values in columns.items()})


def create_table_from_rows(rows: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """Like `create_table`, for `rows` that all have the keys of the first row."""
    column_names = rows[0] if rows else ()
    return create_table({name: [row[name] for row in rows] for name in column_names})


def _preserve_types(values: Any) -> Any:
    if isinstance(values, list | tuple) and len(set(map(type, values))) > 1:
        is_float_column = all(isinstance(value, float | np.floating) for value in values)
        if not is_float_column:
            return pd.Series(values, dtype=object)
    return values


def get_column_names(name: str, shape: tuple[int, ...]) -> list[str]:
    """Return a column name for each element of a value of `shape`.

    A scalar keeps `name`, a 2D or 3D point gets the suffixes `_x`, `_y` and `_z`, and other shapes are numbered from 1.
    """
    if not shape:
        return [name]
    if shape in ((2,), (3,)):
        return [f"{name}_{axis}" for axis in "xyz"[: shape[0]]]
    return [f"{name}_{index + 1}" for index in range(math.prod(shape))]


def flatten_columns(arrays: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Return a table of `arrays`, which have shape (rows, ...), with a column for each element of the trailing axes."""
    columns: dict[str, np.ndarray] = {}
    for name, array in arrays.items():
        column_names = get_column_names(name, array.shape[1:])
        columns.update(zip(column_names, array.reshape(len(array), -1).T, strict=True))
    return pd.DataFrame(columns)


def deduplicate_names(names: Iterable[str], reserved: Iterable[str] = ()) -> list[str]:
    """Append underscores to each of `names` that repeats an earlier one or is in `reserved`."""
    used_names = set(reserved)
    unique_names = []
    for name in names:
        while name in used_names:
            name += "_"
        used_names.add(name)
        unique_names.append(name)
    return unique_names


def append_columns(table: pd.DataFrame, names: Iterable[str], values: Iterable[Any]) -> pd.DataFrame:
    """Return `table` with a column for each of `values`. The user-defined `names` never replace an existing column."""
    unique_names = deduplicate_names(names, table.columns)
    new_columns = create_table(dict(zip(unique_names, values, strict=True)))
    return pd.concat([table.reset_index(drop=True), new_columns], axis="columns")


def add_scope_column(table: pd.DataFrame, memory_only: Iterable[bool]) -> pd.DataFrame:
    """Return `table` with a column "scope" that marks the rows flagged in `memory_only`, if there are any."""
    scopes = [MEMORY_ONLY if flag else "" for flag in memory_only]
    return append_columns(table, ["scope"], [scopes]) if any(scopes) else table
