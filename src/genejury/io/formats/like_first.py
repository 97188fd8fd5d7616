"""A quick way through a folder, whose files mostly differ from the first in their numbers alone."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from genejury.arrays import Floats
from genejury.io.matrix import Matrix
from genejury.io.tables.cells import Spelling, to_numbers
from genejury.io.tables.source import container, read_bytes

_COMMENTS = re.compile(rb"(?:#.*\n)+")


def reader_like(path: Path, first: Matrix, spelling: Spelling) -> Callable[[Path], Floats | None]:
    """A function that gives a file's values, if it is laid out as `path`, which gave `first`.

    It gives None for any other header, order of genes or odd cell: those need the full reader.
    """
    if container(path) or first.samples.shape[1] or not isinstance(first.values, np.ndarray):
        return lambda _: None
    (width, height), column = first.values.shape, int(first.sample_at[0])
    separator = "\t" if b"\t" in read_bytes(path) else ","
    template = _cells(path, separator, width)
    top = len(template) - height
    rows, genes = top + first.gene_at, first.features.index.tolist()
    ids = [j for j in range(width) if top >= 0 and template[j].take(rows).to_pylist() == genes]

    def read(other: Path) -> Floats | None:
        table = _cells(other, separator, width)
        if not (table[:top].equals(template[:top]) and table[ids[0]].equals(template[ids[0]])):
            return None
        values = to_numbers(table[column].take(rows).combine_chunks(), spelling)[0]
        return None if np.isnan(values).any() else values

    own = read(path) if ids else None
    return read if own is not None and (own == first.block()).all() else lambda _: None


def _cells(path: Path, separator: str, width: int) -> Any:
    """A table of text, which is empty unless all lines but comments have `width` fields."""
    from pyarrow import csv

    schema = pa.schema((str(j), pa.string()) for j in range(width))
    comments = _COMMENTS.match(data := read_bytes(path))
    try:
        return csv.read_csv(
            pa.BufferReader(data[comments.end() if comments else 0 :]),
            csv.ReadOptions(column_names=schema.names, use_threads=False),
            csv.ParseOptions(delimiter=separator),
            csv.ConvertOptions(column_types=schema),
        )
    except pa.ArrowInvalid:
        return schema.empty_table()
