"""What is known of samples and genes is kept as text, and gets its types last of all."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from genejury.errors import InputError
from genejury.io.names import distinct
from genejury.io.tables.cells import NO_TEXT, Spelling, as_text, decimal_mark, to_numbers
from genejury.io.vocabulary import matching


def text_frame(
    columns: Iterable[tuple[str, Sequence[str]]], index: Sequence[str], name: str | None = None
) -> pd.DataFrame:
    """A table of text whose columns have distinct names."""
    columns = list(columns)
    titles = distinct([title or f"column {j + 1}" for j, (title, _) in enumerate(columns)])
    cells = np.empty((len(index), len(columns)), object)
    for j, (_, column) in enumerate(columns):
        cells[:, j] = column
    return pd.DataFrame(cells, pd.Index(index, dtype=object, name=name), titles, dtype=object)


def as_text_frame(table: pd.DataFrame, index: Sequence[str]) -> pd.DataFrame:
    """A table of any types as text."""
    return text_frame(((str(name), as_texts(column)) for name, column in table.items()), index)


def as_texts(column: pd.Series) -> list[str]:
    if column.dtype == object:  # which may hold lists, or both 1 and True
        return ["" if na else as_text(c) for c, na in zip(column, column.isna(), strict=True)]
    codes, values = pd.factorize(column)
    return np.array([*map(as_text, values), ""], object)[codes].tolist()


def index_as_columns(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its index in front, unless that only counts the rows."""
    index = table.index
    if index.name is None and isinstance(index, pd.RangeIndex):
        return table
    names = [name if name is not None and name not in table else "" for name in index.names]
    front = index.to_frame(index=False).set_axis(names, axis=1)
    return pd.concat([front, table.reset_index(drop=True)], axis=1)


def with_index(table: pd.DataFrame) -> pd.DataFrame:
    """A user's table as text, as it would be read from a file."""
    return as_text_frame(index_as_columns(table), [""] * len(table))


def columns_of(table: pd.DataFrame) -> list[tuple[str, list[str]]]:
    """The reverse of `text_frame`."""
    return [(str(title), cells.tolist()) for title, cells in table.items()]


def typed(table: pd.DataFrame, spelling: Spelling) -> pd.DataFrame:
    """A table of text with NaN for missing values, and numbers where a column has only numbers."""
    columns = {name: _typed(cells.tolist(), spelling) for name, cells in table.items()}
    return pd.DataFrame(columns, index=table.index)


def _typed(cells: list[str], spelling: Spelling) -> np.ndarray:
    try:
        decimal = decimal_mark([[cell] for cell in cells[:200]], "\t", "")
    except InputError:
        decimal = spelling.decimal
    text = pa.array(cells, pa.string())
    if not to_numbers(text[:20], Spelling(decimal, spelling.missing))[1].any():
        values, words = to_numbers(text, Spelling(decimal, spelling.missing))
        # Ids are not numbers: 007 would lose its zeros, and a long one its last digits.
        ids = matching(cells, r"^(0\d|\d{16})")
        if not (words.any() or ids.any() or np.isnan(values).all()):
            whole = (values == np.rint(values)).all() and np.abs(values).max() < 2**53
            return values.astype(np.int64) if whole else values
    kept = np.array(cells, object)
    kept[matching(cells, f"(?i)^({'|'.join(map(re.escape, NO_TEXT))})$")] = np.nan
    return kept
