"""Load what was given as the matrix: an object in memory, an R or GDS file, or any other path."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from genejury.errors import InputError, check_type, listed
from genejury.io.formats import arrays, geo, r_data
from genejury.io.load import Loaded, from_grid, load
from genejury.io.matrix import Matrix
from genejury.io.names import find_name
from genejury.io.request import Request
from genejury.io.samples.sheet import Sheet
from genejury.io.stored import stored_matrix
from genejury.io.tables.lines import Lines
from genejury.io.tables.source import bare, existing, opening, read_text, reading


def load_source(source: Any, request: Request, sheet: Sheet | None) -> Loaded:
    if isinstance(source, pd.DataFrame):
        return Loaded(
            _from_frame("the data frame", "data frame", source, request, sheet), sheet, []
        )
    # Whoever holds an AnnData has imported its module.
    if "anndata" in sys.modules and isinstance(source, sys.modules["anndata"].AnnData):
        return Loaded(arrays.from_anndata("the AnnData", source, request.layer), sheet, [])
    check_type(source, str | os.PathLike, "a path, a pandas DataFrame or an AnnData")
    path = existing(source, may_be_folder=True)
    if path.is_file():
        start = opening(path)
        if bare(path).suffix.lower() in r_data.SUFFIXES:
            return Loaded(_from_r(path, request, sheet), sheet, [path])
        if geo.is_soft(start):
            lines = Lines.of(path.name, read_text(path), "\t")
            return Loaded(geo.read_dataset(lines, request.spelling), sheet, [path])
    return load(path, request, sheet)


def _from_frame(
    name: str, form: str, frame: pd.DataFrame, request: Request, sheet: Sheet | None
) -> Matrix:
    from genejury.io.tables.parquet import frame_grid

    return from_grid(frame_grid(name, frame, request.spelling), form, request, sheet)


def _from_r(path: Path, request: Request, sheet: Sheet | None) -> Matrix:
    """--layer chooses among several tables; with one, it is left to choose a quantity."""
    tables = r_data.read_r_tables(path)
    names = list(tables)
    chosen = find_name(names, request.layer) if request.layer else []
    if chosen:
        request = replace(request, layer=None)
    elif request.layer and any(names) and (len(names) > 1 or tables[names[0]].is_assay):
        raise InputError(f"{path.name} has no {request.layer!r}. Give --layer: {listed(names)}.")
    name = names.pop(chosen[0] if chosen else 0)
    table = tables[name]
    with reading(path, "an R file"):
        if table.is_assay:
            values, (samples, genes) = table.array().T, table.axes()
            if request.genes_in == "columns" and table.samples is None:
                values, samples, genes = values.T, genes, samples
            matrix = stored_matrix(table.format, path.name, values, samples, genes, name, names)
            matrix.genes_in = "rows" if table.samples else request.genes_in or "rows"
            return matrix
        frame = table.frame()
    matrix = _from_frame(path.name, table.format, frame, request, sheet)
    if names:
        matrix.notes.insert(0, f"Read {name!r}; --layer can choose {listed(names)} instead.")
    return matrix
