"""Formatting of tables as Markdown and CSV. A table's index is never written."""

import math
from typing import Any

import numpy as np
import pandas as pd

CSV_DIGITS = 7  # significant digits
DISPLAY_DIGITS = 5
FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")  # a spreadsheet evaluates a cell that starts with one
MARKDOWN_ESCAPES = str.maketrans({"|": r"\|", "\n": " ", "\r": " "})  # these would end a cell or a row


def format_cell(value: Any, digits: int) -> str:
    """Format `value` for a table. A float is rounded to `digits` significant digits, unless it is an integer."""
    if isinstance(value, float | np.floating):
        return _format_float(float(value), digits)
    if isinstance(value, list | tuple):
        return ", ".join(format_cell(item, digits) for item in value)
    if isinstance(value, dict):
        return ", ".join(f"{name} = {format_cell(item, digits)}" for name, item in value.items())
    return "" if value is None or value is pd.NA else str(value)


def _format_float(value: float, digits: int) -> str:
    if value.is_integer():  # such as a seed
        return str(int(value))
    if math.isnan(value):
        return "NaN"
    rounded_value = float(f"{value:.{digits}g}")
    return f"{rounded_value:.12g}"  # with 12 digits, large values need no exponent


def _format_column(column: pd.Series, digits: int) -> list[str]:
    """Apply `format_cell` to `column`, without its type checks for each cell where the dtype allows."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "f":
        return [_format_float(value, digits) for value in column.tolist()]
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biu":
        return list(map(str, column.tolist()))
    if isinstance(column.dtype, pd.StringDtype):  # which stores None as NaN
        return column.fillna("").tolist()
    return [format_cell(value, digits) for value in column.tolist()]


def format_cells(table: pd.DataFrame, digits: int) -> pd.DataFrame:
    """Return `table` with `format_cell` applied to every cell."""
    return pd.DataFrame({name: _format_column(column, digits) for name, column in table.items()}, dtype=object)


def format_markdown(table: pd.DataFrame, digits: int = DISPLAY_DIGITS) -> str:
    """Return `table` as Markdown whose columns are aligned in a terminal."""
    cells = format_cells(table, digits).map(_escape_markdown).rename(columns=_escape_markdown)
    return cells.to_markdown(index=False, tablefmt="github", disable_numparse=True)


def _escape_markdown(text: Any) -> str:
    return str(text).translate(MARKDOWN_ESCAPES)


def format_csv(table: pd.DataFrame) -> str:
    """Return `table` as CSV. Text that a spreadsheet would evaluate as a formula gets a leading apostrophe."""
    columns = {}
    for name, column in table.items():
        if not pd.api.types.is_numeric_dtype(column):
            column = _escape_formulas(column)
        columns[_escape_formula(name)] = _format_column(column, CSV_DIGITS)
    return pd.DataFrame(columns, dtype=object).to_csv(index=False, lineterminator="\n")


def _escape_formulas(column: pd.Series) -> pd.Series:
    # Series.map would infer a new dtype for objects, and so convert None to NaN.
    dtype = column.dtype if isinstance(column.dtype, pd.StringDtype) else object
    return pd.Series([_escape_formula(value) for value in column.tolist()], dtype=dtype)


def _escape_formula(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_PREFIXES) else value


def describe_engines(*titles: str | None) -> list[str]:
    """Return a sentence that names the distinct physics engines in `titles`, or no sentence if there are none."""
    unique_titles = [title for title in dict.fromkeys(titles) if title]
    return [f"Scored on {' and on '.join(unique_titles)}."] if unique_titles else []
