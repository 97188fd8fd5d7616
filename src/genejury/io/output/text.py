"""Write tables and summaries so that a spreadsheet or a script reads them as they were meant."""

import json
import math
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genejury.arrays import Ints

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
_HARMLESS = re.compile(r"[+-]((\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?)?")  # a number, or a lone sign


def _defused(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(value, str) and _FORMULA_START.match(value) and not _HARMLESS.fullmatch(value):
        return "'" + value
    return value


def csv_text(table: pd.DataFrame) -> str:
    """`table` as CSV, without its index."""
    safe = table.rename(columns=_defused)
    for place, dtype in enumerate(safe.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            cells = safe.iloc[:, place].to_numpy(dtype=object)
            safe.isetitem(place, pd.array([_defused(cell) for cell in cells], dtype=object))
    # With this line end a lone carriage return inside a name is quoted too.
    return safe.to_csv(index=False, lineterminator="\r\n")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    path.write_text(csv_text(table), encoding="utf-8", newline="")


def plain(value: Any) -> Any:
    """`value` in JSON's own types. JSON has no NaN or infinity, so they become null."""
    if isinstance(value, np.ndarray | np.generic | pd.Index | pd.Series):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    return value if isinstance(value, int | str) else str(value)


def write_json(content: Any, path: Path) -> None:
    text = json.dumps(plain(content), indent=2, ensure_ascii=False)
    # A file name that is not UTF-8 holds lone surrogates, which this writes as JSON's own escapes.
    path.write_text(text + "\n", encoding="utf-8", errors="backslashreplace")


def annotated(table: pd.DataFrame, features: pd.DataFrame, columns: Ints) -> pd.DataFrame:
    """`table` with its genes' annotation after the column `gene`."""
    notes = features.iloc[columns].reset_index(drop=True)
    notes = notes.rename(columns=lambda name: f"{name}_annotation" if name in table else name)
    after = table.columns.tolist().index("gene") + 1
    return pd.concat([table.iloc[:, :after], notes, table.iloc[:, after:]], axis=1)
