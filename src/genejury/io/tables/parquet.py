"""A Parquet file or a data frame as a grid."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from genejury.errors import InputError
from genejury.io.tables.cells import Spelling, as_text, to_numbers
from genejury.io.tables.grid import Grid
from genejury.io.tables.limits import check_matrix
from genejury.io.tables.source import reading
from genejury.io.tables.text_frames import as_texts, index_as_columns
from genejury.parallel.threads import allowed_threads

_INDEX = "__index_level_"


def read_parquet(path: Path, spelling: Spelling) -> Grid:
    """A pandas index comes first, as it would in text."""
    with reading(path, "Parquet"), pq.ParquetFile(path) as file:
        height = file.metadata.num_rows
        _check_size(path.name, height, file.schema_arrow.types)
        table = file.read(use_threads=height > 1000 and allowed_threads() >= pa.cpu_count())
        names, columns = table.column_names, table.columns
        for index in reversed((table.schema.pandas_metadata or {}).get("index_columns", [])):
            if isinstance(index, str) and index in names:
                j = names.index(index)
                names.insert(0, "" if names.pop(j).startswith(_INDEX) else index)
                columns.insert(0, columns.pop(j))
            elif isinstance(index, dict) and index["name"] is not None:
                # A RangeIndex is stored as its ends alone, which may have outlived a cut.
                ids = np.arange(index["start"], index["stop"], index["step"])
                if len(ids) == height:
                    names.insert(0, str(index["name"]))
                    columns.insert(0, pa.array(ids))
        return _grid(path.name, names, columns, spelling)


def frame_grid(name: str, frame: pd.DataFrame, spelling: Spelling) -> Grid:
    if frame.columns.nlevels > 1:
        raise InputError(
            f"The columns of {name} have several levels. Keep the one that names them, and give "
            "what the others say as `samples`."
        )
    frame = index_as_columns(frame)
    columns = [
        pa.array(np.asarray(column) if column.dtype.kind in "fiu" else as_texts(column))
        for _, column in frame.items()
    ]
    _check_size(name, len(frame), [column.type for column in columns])
    return _grid(name, list(map(as_text, frame.columns)), columns, spelling)


def _check_size(name: str, height: int, types: list[Any]) -> None:
    check_matrix(name, height, len(types), _precision(types).itemsize)
    if not height or not types:
        raise InputError(f"There are no rows of values in {name}.")


def _precision(types: list[Any]) -> np.dtype:
    """Numbers are float32 if most columns are."""
    single = 2 * types.count(pa.float32()) > len(types) - sum(map(_is_text, types))
    return np.dtype(np.float32 if single else np.float64)


def _grid(name: str, header: list[str], columns: list[Any], spelling: Spelling) -> Grid:
    types = [column.type for column in columns]
    values: Any = np.empty((len(columns[0]), len(columns)), _precision(types), order="F")
    words = np.zeros(values.shape, bool)

    @cache
    def column(j: int) -> list[str]:
        return [as_text(cell) for cell in columns[j].to_pylist()]

    for j, kind in enumerate(types):
        if _is_text(kind):
            values[:, j], words[:, j] = to_numbers(pa.array(column(j), pa.string()), spelling)
        else:
            values[:, j] = columns[j].to_numpy(zero_copy_only=False)
    if spelling.missing:
        values[np.isin(values, spelling.missing_numbers.astype(values.dtype))] = np.nan
    return Grid(
        name,
        [title.strip() for title in header],
        values,
        words,
        column=column,
        row=lambda i: [as_text(cells[int(i)].as_py()) for cells in columns],
        place=lambda i: f"row {i + 1}",
    )


def _is_text(kind: Any) -> bool:
    return not (pa.types.is_floating(kind) or pa.types.is_integer(kind))
