"""Read a matrix, with what is known of its samples, into a Cohort."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genejury.errors import InputError
from genejury.io.cohort import Cohort
from genejury.io.columns import sample_column
from genejury.io.lists import read_names, read_text_table


def read(
    path: str | Path,
    *,
    samples: str | Path | None = None,
    label: str | None = None,
    group: str | None = None,
    batch: str | None = None,
    exclude_samples: Any = None,
    genes_in: str | None = None,
    known_genes: Any = None,
    **later: Any,
) -> Cohort:
    """Read Parquet, or a clean CSV or TSV file whose first column names the rows."""
    if asked := [name for name, value in later.items() if value is not None]:
        raise InputError(f"Not supported yet: {asked}.")
    path = Path(path)
    if path.suffix == ".parquet":
        table = pd.read_parquet(path)
        table = table.set_index(table.columns[0])
    else:
        table = pd.read_csv(path, sep="," if ".csv" in path.suffixes else "\t", index_col=0)
    table.index = table.index.astype(str)
    sheet = None
    if samples is not None:
        sheet = read_text_table(samples)
        sheet = sheet.set_index(sheet.columns[0])
    across = table.columns.isin([] if sheet is None else sheet.index).any()
    down = table.index.isin([] if known_genes is None else list(known_genes)).any()
    if genes_in == "rows" or across or down:
        table = table.select_dtypes("number").T
    table = table.drop(index=read_names(exclude_samples or []))
    data = table.select_dtypes("number")
    data = data.drop(columns=[label, group, batch, "split"], errors="ignore")
    about = table.drop(columns=data.columns)
    about = about if sheet is None else about.join(sheet)
    values = data.to_numpy()
    values = np.ascontiguousarray(values, "f4" if values.dtype == "f4" else "f8")
    X = pd.DataFrame(values, index=data.index, columns=data.columns, copy=False)
    y, groups, batches = (
        n if n is None else sample_column(about, n) for n in (label, group, batch)
    )
    return Cohort(X, y, about, pd.DataFrame(index=X.columns), groups, batches, sources=[path])
