"""The public class data sets, as the quality benchmarks read them."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from pyarrow.parquet import ParquetFile

FOLDERS = ("papers", "more", "classes", "cohorts/*")


def set_paths(data: Path) -> Iterator[tuple[str, Path]]:
    """Each data set's name and file. A cohort is named with its collection."""
    for folder in FOLDERS:
        for path in sorted(data.glob(f"{folder}/*.parquet")):
            yield f"{path.parent.name}/" * ("*" in folder) + path.stem, path


@cache
def load_set(data: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The samples x genes matrix and the labels."""
    table = ParquetFile(dict(set_paths(data))[name]).read(use_threads=False)
    first = 3 if table.column_names[2] == "split" else 2
    values = np.array([column.to_numpy() for column in table.columns[first:]])
    return np.ascontiguousarray(values.T), np.array(table["label"].to_pylist())
