"""Text stays text in a spreadsheet, numbers stay numbers, and JSON is JSON."""

import csv
import io
import json

import numpy as np
import pandas as pd
import pytest

from genejury.io.output.text import csv_text, write_csv, write_json


def cells(table):
    return list(csv.reader(io.StringIO(csv_text(table), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", "\r1", "-/-"])
@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_text_like_a_formula_is_marked_in_cells_and_headers(text, dtype):
    table = pd.DataFrame({text: pd.Series([text], dtype=dtype)})
    assert cells(table) == [["'" + text]] * 2
    assert table.iloc[0, 0] == table.columns[0] == text


@pytest.mark.parametrize(
    "text", ["-1", "+.5e-3", "-", "+", "HLA-A", 'a,"b"', "a\r=b", "a\n=b", "β"]
)
def test_other_text_comes_back_as_it_was(text, tmp_path):
    write_csv(pd.DataFrame({"gene": [text]}), tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file)) == [["gene"], [text]]


def test_numbers_keep_their_sign_and_every_digit_and_gaps_are_empty():
    table = pd.DataFrame([[-0.1 - 0.2, -3, -2.5], [np.nan, 4, None]], columns=["a", "a", -1])
    assert cells(table.astype({-1: object})) == [
        ["a", "a", "-1"],
        ["-0.30000000000000004", "-3", "-2.5"],
        ["", "4", ""],
    ]


def test_json_holds_plain_values_and_null_for_what_is_not_a_number(tmp_path):
    content = {
        np.int64(1): np.array([[1.5, np.nan]]),
        "mixed": (np.float32(0.5), np.True_, -np.inf, pd.NA, pd.Index(["β"])),
        "file": "caf\udce9.csv",
    }
    write_json(content, tmp_path / "s.json")
    expected = {
        "1": [[1.5, None]],
        "mixed": [0.5, True, None, None, ["β"]],
        "file": "caf\udce9.csv",
    }
    assert json.loads((tmp_path / "s.json").read_bytes()) == expected
