"""Names and tables as the page shows them. A cell has its text, and a number to sort by."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

MOST_ROWS = 1000
_MOST_CELLS, _MOST_COLUMNS, _LONGEST_CELL = 14_000, 26, 140
_MOST_BYTES = 700_000


class Cell(NamedTuple):
    text: str
    value: str = ""


@dataclass(frozen=True)
class Table:
    """`marked` rows stand out, and `note` says what was left off."""

    headings: list[str]
    numeric: list[bool]
    rows: list[list[Cell]]
    marked: list[bool]
    note: str


def shortened(name: object, most: int = 200) -> str:
    """One line of at most `most` characters. Names often differ at the end, so that is kept."""
    text = str(name)
    if len(text) > most:
        tail = most // 3
        text = f"{text[: most - tail - 1]}…{text[-tail:]}"
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def make_table(
    frame: pd.DataFrame,
    formats: Mapping[str, str] | None = None,
    whole: str = "",
    most: int = MOST_ROWS,
    marked: Any = None,
    total: int | None = None,
) -> Table:
    """The first rows of `frame`; the file `whole` holds all `total`. `formats` go by heading."""
    total, n_columns = total or len(frame), frame.shape[1]
    frame = frame.iloc[: min(most, _MOST_CELLS // min(n_columns, _MOST_COLUMNS)), :_MOST_COLUMNS]
    numeric = [dtype.kind in "iuf" for dtype in frame.dtypes]
    columns = [
        _numbers(column, (formats or {}).get(str(name))) if is_number else _texts(column)
        for (name, column), is_number in zip(frame.items(), numeric, strict=True)
    ]
    rows = [list(row) for row in zip(*columns, strict=True)]
    sizes = np.cumsum([_bytes_at_most("".join(cell.text for cell in row)) for row in rows])
    rows = rows[: np.searchsorted(sizes, _MOST_BYTES)]
    cuts = [f"{len(rows):,} of {total:,} rows"] * (len(rows) < total)
    cuts += [f"{_MOST_COLUMNS} of {n_columns:,} columns"] * (n_columns > _MOST_COLUMNS)
    note = f"The first {' and '.join(cuts)}; {whole} has them all." if cuts else ""
    flags = [False] * len(rows) if marked is None else list(marked)[: len(rows)]
    return Table([shortened(name, 60) for name in frame.columns], numeric, rows, flags, note)


def _bytes_at_most(text: str) -> int:
    return len(text.encode()) + 4 * sum(map(text.count, "<>&'\""))


def _texts(column: pd.Series) -> list[Cell]:
    pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
    return [
        Cell("" if is_missing else shortened(text, _LONGEST_CELL)) for text, is_missing in pairs
    ]


def _numbers(column: pd.Series, form: str | None) -> list[Cell]:
    form = form or (".3f" if column.dtype.kind == "f" else ",.0f")
    values = column.to_numpy(dtype=float, na_value=np.nan).tolist()
    return [Cell(format(x, form), f"{x:.6g}") if x == x else Cell("") for x in values]
