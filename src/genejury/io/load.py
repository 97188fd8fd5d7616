"""Tell the format of what was given, and read it into a Matrix."""

import os
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from genejury.errors import InputError, check_type, listed, option
from genejury.io.formats import (
    arrays,
    assays,
    attributes,
    exports,
    gct,
    geo,
    long_files,
    per_sample,
    r_data,
)
from genejury.io.layout.parts import lay_out
from genejury.io.matrix import Matrix, layer_note
from genejury.io.names import find_name
from genejury.io.request import Request
from genejury.io.samples.sheet import Sheet, choose_sheet
from genejury.io.stored import stored_matrix
from genejury.io.tables.delimited import parse
from genejury.io.tables.grid import Grid
from genejury.io.tables.header import find_outline
from genejury.io.tables.lines import Lines
from genejury.io.tables.source import bare, container, existing, opening, read_text, reading
from genejury.io.tables.workbook import read_worksheets
from genejury.io.text_tables import worksheet_tables

_SEPARATED = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar", " ": "space"}
_FEATURECOUNTS = ["Geneid", "Chr", "Start", "End", "Strand", "Length"]
_UNREAD = (".pkl", ".pickle", ".npy", ".npz", ".mtx", ".gctx", ".loom")


@dataclass
class Loaded:
    """A matrix, the files behind it, and any sample sheet and other tables in its workbook."""

    matrix: Matrix
    sources: list[Path]
    sheet: Sheet | None = None
    other_tables: list[pd.DataFrame] = field(default_factory=list)


def load(source: Any, request: Request) -> Loaded:
    if isinstance(source, pd.DataFrame):
        matrix = _from_frame("the data frame", "data frame", source, request)
        return Loaded(matrix, [])
    # Whoever holds an AnnData has imported its module.
    if "anndata" in sys.modules and isinstance(source, sys.modules["anndata"].AnnData):
        return Loaded(arrays.from_anndata("the AnnData", source, request.layer), [])
    check_type(source, str | os.PathLike, "a path, a pandas DataFrame or an AnnData")
    path = existing(source, may_be_folder=True)
    if path.is_dir():
        matrix, files = per_sample.read_folder(
            path, request, lambda file, alone: _load_file(file, alone).matrix
        )
        return Loaded(matrix, files)
    return _load_file(path, request)


def _load_file(path: Path, request: Request) -> Loaded:
    start, form, suffix = opening(path), container(path), bare(path).suffix.lower()
    sources = [path]
    if suffix in r_data.SUFFIXES:
        return Loaded(_from_r(path, request), sources)
    if geo.is_soft(start):
        lines = Lines.of(path.name, read_text(path), "\t")
        matrix = geo.read_dataset(lines, request.spelling)
        return Loaded(_noting_unused_layer(matrix, request), sources)
    request = replace(request, lone_sample=per_sample.sample_name(path))
    if suffix in _UNREAD:
        raise InputError(f"{suffix} files are not read. Save {path.name} as CSV or Parquet.")
    if form == "Excel":
        return _load_workbook(path, request)
    if suffix == ".mat":
        matrix = arrays.read_matlab(path)
    elif form == "HDF5" or suffix == ".h5ad":
        return Loaded(arrays.read_anndata(path, request.layer), sources)
    elif form == "Parquet" or suffix == ".parquet":
        from genejury.io.tables.parquet import read_parquet  # which is slow to import

        matrix = long_files.read_parquet(path, request) or _from_wide(
            read_parquet(path, request.spelling), "Parquet", request
        )
    elif pair := attributes.c45_files(path):
        sources = list(pair)
        matrix = _from_declared(attributes.read_c45(*pair, request.spelling), request)
    elif attributes.is_arff(data := read_text(path)):
        declared = attributes.read_arff(path.name, data, request.spelling)
        matrix = _from_declared(declared, request)
    else:
        matrix = _from_text(Lines.opening(path.name, data), data, None, request)
    return Loaded(_noting_unused_layer(matrix, request), sources)


def _noting_unused_layer(matrix: Matrix, request: Request) -> Matrix:
    if request.layer and not matrix.quantity:
        matrix.notes.append(
            f"{option('layer')} does not apply to {matrix.format}, and was not used."
        )
    return matrix


def _from_text(head: Lines, data: bytes, form: str | None, request: Request) -> Matrix:
    """The format is told from the first lines, `head`: listing all of a long table's is slow."""

    def whole() -> Lines:
        return head if head.data is data else Lines.of(head.name, data)

    def form_of(lines: Lines) -> str:
        return form or f"{_SEPARATED[lines.separator]}-separated text"

    if geo.is_series(head):
        return geo.read_series(whole(), request.spelling)
    if gct.is_gct(head):
        return gct.read_gct(whole(), request.spelling)
    if per_sample.is_rcc(head):
        return per_sample.read_rcc(whole(), request.lone_sample)
    if read := assays.reader_of(data):
        return read(whole(), request)
    if matrix := long_files.read_text(head, data, form_of(head), request):
        return matrix
    lines = whole()
    outline = find_outline(lines)
    if fewest := exports.fewest_cells(outline.header):
        lines = lines.padded(len(outline.header), fewest)
        outline = find_outline(lines)
    outline = per_sample.with_header(lines, outline, request.lone_sample)
    return _from_wide(parse(lines, outline, request.spelling), form_of(lines), request)


def _from_frame(name: str, form: str, frame: pd.DataFrame, request: Request) -> Matrix:
    from genejury.io.tables.parquet import frame_grid

    grid = frame_grid(name, frame, request.spelling)
    matrix = long_files.read_grid(grid, form, request)
    return _noting_unused_layer(matrix or _from_wide(grid, form, request), request)


def _from_r(path: Path, request: Request) -> Matrix:
    """The layer chooses among several tables or, if there is only one, among its quantities."""
    tables = r_data.read_r_tables(path)
    names = list(tables)
    chosen = find_name(names, request.layer) if request.layer else []
    if chosen:
        request = replace(request, layer=None)
    elif request.layer and any(names) and (len(names) > 1 or tables[names[0]].is_assay):
        raise InputError(
            f"{path.name} has no {request.layer!r}. Give {option('layer')} one of {listed(names)}."
        )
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
    matrix = _from_frame(path.name, table.format, frame, request)
    if names:
        matrix.notes.insert(0, layer_note(name, names))
    return matrix


def _from_wide(grid: Grid, form: str, request: Request) -> Matrix:
    undeclared = request.data_columns or request.genes_in == "columns"
    matrix = None if undeclared else exports.read_export(grid, form, request)
    matrix = matrix or lay_out(grid, form, request)
    if grid.header[:6] == _FEATURECOUNTS:
        matrix.format, matrix.kind = "featureCounts", "counts"
    return matrix


def _from_declared(declared: attributes.Declared, request: Request) -> Matrix:
    wanted = (*request.wanted, *declared.ignored, *filter(None, [declared.label]))
    request = replace(request, wanted=wanted)
    matrix = lay_out(declared.grid, declared.format, request, genes_in="columns")
    # These formats declare their classes, of which NA may be one.
    matrix.label, matrix.no_label = declared.label, frozenset({"", "?"})
    return matrix


def _load_workbook(path: Path, request: Request) -> Loaded:
    worksheets = read_worksheets(path)
    # An instrument's table of results goes before its curves, which have more numbers.
    names = sorted(worksheets, key=lambda name: not long_files.tool_outline(worksheets[name]))
    wanted, _, quantity = (request.layer or "").partition(":")  # no sheet's name has a colon
    found = find_name(names, wanted)
    chosen = names[found[0] if found else 0]
    request = replace(request, layer=quantity or None) if found else request
    lines = worksheets.pop(chosen)
    try:
        others = worksheet_tables(worksheets.values())
    except InputError:
        others = []
    if request.sheet is None and others and request.wanted:
        sheet = _sheet_beside(lines, f"another sheet of {path.name}", others, request)
        request = replace(request, sheet=sheet)
    unknown = (
        f"For {option('layer')}, {path.name} has no sheet {request.layer!r}, but {listed(names)}."
    )
    try:
        matrix = _from_text(lines, lines.data, "Excel", request)
    except InputError as fault:
        if request.layer and not found:
            raise InputError(f"{unknown} {fault}") from None
        raise
    if request.layer and not matrix.quantity:
        raise InputError(unknown)
    if worksheets:
        matrix.notes.insert(0, layer_note(chosen, worksheets, "sheet "))
    return Loaded(matrix, [path], request.sheet, [t for t in others if not _is_like(t, lines)])


def _is_like(table: pd.DataFrame, lines: Lines) -> bool:
    """Whether another sheet is a second matrix of the same samples, and so no annotation."""
    shared = set(table.columns).intersection(find_outline(lines).header)
    return len(shared) > max(3, table.shape[1] / 2)


def _sheet_beside(
    lines: Lines, name: str, others: list[pd.DataFrame], request: Request
) -> Sheet | None:
    """The workbook's own sample sheet, if the label is there and not beside the values."""
    label = request.wanted[0]
    first_cells = [lines.fields(span)[0] for span in lines.spans[:50] + lines.spans[-50:]]
    if find_name(find_outline(lines).header + first_cells, label):
        return None
    holding = [table for table in others if len(table) and find_name(list(table.columns), label)]
    return choose_sheet(name, holding, request.wanted, None) if holding else None
