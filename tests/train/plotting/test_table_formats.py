"""Tables as Markdown and CSV."""

import csv
import io
import math

import numpy as np
import pandas as pd
import pytest

from mincog.train.analysis.tables import append_columns, create_table, create_table_from_rows, flatten_columns
from mincog.train.plotting.tables import describe_engines, format_csv, format_markdown

LARGE_SEED = 2**63 - 1


def parse_markdown(text):
    header, _, *rows = text.splitlines()
    return [[cell.strip() for cell in line[2:-2].split(" | ")] for line in (header, *rows)]


@pytest.mark.parametrize(
    ("values", "expected_cells"),
    [
        ([LARGE_SEED, 1], [str(LARGE_SEED), "1"]),
        ([LARGE_SEED, None], [str(LARGE_SEED), ""]),
        ([LARGE_SEED, 0.5], [str(LARGE_SEED), "0.5"]),
        ([None, math.nan, 0.5], ["", "NaN", "0.5"]),
        (np.array([math.nan, -math.inf, 123456789.0, -0.25]), ["NaN", "-inf", "123456789", "-0.25"]),
        (["007", "1e3", "1.50"], ["007", "1e3", "1.50"]),
        (pd.Series(["a", None]), ["a", ""]),
        (pd.Series([1, None], dtype="Int64"), ["1", ""]),
        ([True, False], ["True", "False"]),
        ([(1, 0.5), {"a": 2}], ["1, 0.5", "a = 2"]),
        ([], []),
    ],
)
def test_cells_are_formatted_equally_in_csv_and_markdown(values, expected_cells):
    table = create_table({"value": values})
    expected_rows = [[cell] for cell in ["value", *expected_cells]]
    assert list(csv.reader(io.StringIO(format_csv(table)))) == expected_rows
    assert parse_markdown(format_markdown(table)) == expected_rows


def test_floats_are_rounded_without_exponent():
    table = create_table({"value": np.array([1 / 3, 123456.789], dtype=np.float32)})
    assert format_csv(table) == "value\n0.3333333\n123456.8\n"
    assert parse_markdown(format_markdown(table, digits=3)) == [["value"], ["0.333"], ["123000"]]


def test_csv_escapes_formulas_but_not_negative_numbers():
    assert format_csv(create_table({"name": ["=1+1"], "value": [-1.5]})) == "name,value\n'=1+1,-1.5\n"


def test_csv_escapes_formulas_in_headers_and_mixed_columns():
    table = create_table_from_rows([{"=name": "@text", "mixed": "-a"}, {"=name": "text", "mixed": -1.5}])
    assert format_csv(table) == "'=name,mixed\n'@text,'-a\ntext,-1.5\n"


def test_markdown_escapes_cell_and_row_separators():
    table = create_table({"a|b": ["c|d\ne"]})
    assert parse_markdown(format_markdown(table)) == [[r"a\|b"], [r"c\|d e"]]


def test_appended_columns_do_not_replace_existing_columns():
    table = flatten_columns({"time": np.zeros(2), "position": np.ones((2, 2))})
    table = append_columns(table, ["time", "time"], [[1, 2], [3, 4]])
    assert format_csv(table) == "time,position_x,position_y,time_,time__\n0,1,1,1,3\n0,1,1,2,4\n"


def test_each_engine_is_named_once():
    assert describe_engines("A", None, "B", "A") == ["Scored on A and on B."]
    assert describe_engines(None) == []
