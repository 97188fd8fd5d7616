"""A Parquet file as a grid."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from genejury.errors import InputError
from genejury.io.tables.cells import Spelling, as_text, to_numbers
from genejury.io.tables.grid import Grid
from genejury.io.tables.limits import check_matrix
from genejury.io.tables.source import reading
from genejury.threads import allowed_threads

_INDEX = "__index_level_"


def read_parquet(path: Path, spelling: Spelling) -> Grid:
    """Numbers are float32 if most columns are. A pandas index comes first, as it would in text."""
    with reading(path, "Parquet"), pq.ParquetFile(path) as file:
        height, types = file.metadata.num_rows, file.schema_arrow.types
        single = 2 * types.count(pa.float32()) > len(types) - sum(map(_is_text, types))
        check_matrix(path.name, height, len(types), 4 if single else 8)
        if not height or not types:
            raise InputError(f"{path.name} holds a table with no rows.")
        table = file.read(use_threads=height > 1000 and allowed_threads() >= pa.cpu_count())
        names, columns = table.column_names, table.columns
        first = _index_columns(table, names)
        order = first + sorted(set(range(len(names))) - set(first))
        values: Any = np.empty(
            (height, len(order)), np.float32 if single else np.float64, order="F"
        )
        words = np.zeros(values.shape, bool)

        @cache
        def column(j: int) -> list[str]:
            return [as_text(cell) for cell in columns[order[j]].to_pylist()]

        for j, source in enumerate(order):
            if _is_text(types[source]):
                values[:, j], words[:, j] = to_numbers(pa.array(column(j), pa.string()), spelling)
            else:
                values[:, j] = columns[source].to_numpy()
    return Grid(
        path.name,
        ["" if names[j].startswith(_INDEX) else names[j].strip() for j in order],
        values,
        words,
        column=column,
        row=lambda i: [as_text(columns[j][int(i)].as_py()) for j in order],
        place=lambda i: f"row {i + 1}",
    )


def _is_text(kind: Any) -> bool:
    return not (pa.types.is_floating(kind) or pa.types.is_integer(kind))


def _index_columns(table: Any, names: list[str]) -> list[int]:
    described = (table.schema.pandas_metadata or {}).get("index_columns", [])
    return [names.index(name) for name in described if name in names]
