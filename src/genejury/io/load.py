"""Tell a file's format, and read it into a Matrix.

Readers of binary formats are imported where they are needed, so that text is read without them.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from genejury.errors import InputError, listed
from genejury.io.formats import assays, attributes, exports, gct, geo, long_files, per_sample
from genejury.io.layout.parts import lay_out
from genejury.io.matrix import Matrix
from genejury.io.names import find_name
from genejury.io.request import Request
from genejury.io.samples.sheet import Sheet, choose_sheet
from genejury.io.tables.delimited import parse
from genejury.io.tables.grid import Grid
from genejury.io.tables.header import find_outline
from genejury.io.tables.lines import Lines
from genejury.io.tables.source import bare, container, read_text
from genejury.io.tables.workbook import read_worksheets
from genejury.io.text_tables import worksheet_tables

_SEPARATED = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar", " ": "space"}
_FEATURECOUNTS = ["Geneid", "Chr", "Start", "End", "Strand", "Length"]
_UNREAD = (".rds", ".rda", ".rdata", ".pkl", ".pickle", ".npy", ".npz", ".mtx", ".gctx", ".loom")


@dataclass
class Loaded:
    """A matrix, its sample sheet, the other tables of its workbook, and the files behind it."""

    matrix: Matrix
    sheet: Sheet | None
    sources: list[Path]
    other_tables: list[pd.DataFrame] = field(default_factory=list)


def load(path: Path, request: Request, sheet: Sheet | None) -> Loaded:
    if path.is_dir():
        matrix, files = per_sample.read_folder(
            path, request, sheet, lambda file, alone: load(file, alone, None).matrix
        )
        return Loaded(matrix, sheet, files)
    request = replace(request, lone_sample=per_sample.sample_name(path))
    form, suffix = container(path), bare(path).suffix.lower()
    if suffix in _UNREAD:
        raise InputError(f"{suffix} files are not read. Save {path.name} as CSV or Parquet.")
    if form == "Excel":
        return _load_workbook(path, request, sheet)
    sources = [path]
    if suffix == ".mat":
        from genejury.io.formats.arrays import read_matlab

        matrix = read_matlab(path)
    elif form == "HDF5" or suffix == ".h5ad":
        from genejury.io.formats.arrays import read_anndata

        matrix = read_anndata(path, request.layer)
    elif form == "Parquet" or suffix == ".parquet":
        from genejury.io.tables.parquet import read_parquet

        matrix = long_files.read_parquet(path, request, sheet) or _from_wide(
            read_parquet(path, request.spelling), "Parquet", request, sheet
        )
    elif pair := attributes.c45_files(path):
        sources = list(pair)
        matrix = _from_declared(attributes.read_c45(*pair, request.spelling), request, sheet)
    elif attributes.is_arff(data := read_text(path)):
        declared = attributes.read_arff(path.name, data, request.spelling)
        matrix = _from_declared(declared, request, sheet)
    else:
        matrix = _from_text(Lines.opening(path.name, data), data, None, request, sheet)
    if request.layer and not (matrix.quantity or matrix.format.startswith("AnnData")):
        matrix.notes.append(f"--layer does not apply to {matrix.format}, and was not used.")
    return Loaded(matrix, sheet, sources)


def _from_text(
    head: Lines, data: bytes, form: str | None, request: Request, sheet: Sheet | None
) -> Matrix:
    """The first lines, `head`, show the format: a long table has too many to list them all."""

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
    if read := assays.reader_of(head):
        return read(whole(), request)
    if matrix := long_files.read_text(head, data, form_of(head), request, sheet):
        return matrix
    lines = whole()
    outline = find_outline(lines)
    if fewest := exports.fewest_cells(outline.header):
        lines = lines.padded(len(outline.header), fewest)
        outline = find_outline(lines)
    outline = per_sample.with_header(lines, outline, request.lone_sample)
    return _from_wide(parse(lines, outline, request.spelling), form_of(lines), request, sheet)


def from_grid(grid: Grid, form: str, request: Request, sheet: Sheet | None) -> Matrix:
    """The matrix in any table of cells; `form` names its format for the user."""
    return long_files.read_grid(grid, form, request, sheet) or _from_wide(
        grid, form, request, sheet
    )


def _from_wide(grid: Grid, form: str, request: Request, sheet: Sheet | None) -> Matrix:
    undeclared = request.data_columns or request.genes_in == "columns"
    matrix = None if undeclared else exports.read_export(grid, form, request, sheet)
    matrix = matrix or lay_out(grid, form, request, sheet)
    if grid.header[:6] == _FEATURECOUNTS:
        matrix.format, matrix.kind = "featureCounts", "counts"
    return matrix


def _from_declared(declared: attributes.Declared, request: Request, sheet: Sheet | None) -> Matrix:
    wanted = (*request.wanted, *declared.ignored, *filter(None, [declared.label]))
    request = replace(request, wanted=wanted, genes_in="columns")
    matrix = lay_out(declared.grid, declared.format, request, sheet)
    matrix.label = declared.label
    matrix.notes = [note for note in matrix.notes if not note.startswith("Genes are in")]
    return matrix


def _load_workbook(path: Path, request: Request, sheet: Sheet | None) -> Loaded:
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
    if sheet is None and others and request.wanted:
        sheet = _sheet_beside(lines, f"another sheet of {path.name}", others, request)
    unknown = f"--layer: {path.name} has no sheet {request.layer!r}, but {listed(names)}."
    try:
        matrix = _from_text(lines, lines.data, "Excel", request, sheet)
    except InputError as fault:
        if request.layer and not found:
            raise InputError(f"{unknown} {fault}") from None
        raise
    if request.layer and not matrix.quantity:
        raise InputError(unknown)
    if worksheets:
        note = f"Read sheet {chosen!r}; --layer can choose {listed(worksheets)}."
        matrix.notes.insert(0, note)
    return Loaded(matrix, sheet, [path], [t for t in others if not _is_like(t, lines)])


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
