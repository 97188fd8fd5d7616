"""Tell a file's format, and read it into a Matrix.

Readers of binary formats are imported where they are needed, so that text is read without them.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from genejury.errors import InputError, listed
from genejury.io.formats import attributes, gct, geo, maxquant
from genejury.io.layout.parts import lay_out
from genejury.io.matrix import Matrix
from genejury.io.names import find_name
from genejury.io.request import Request
from genejury.io.samples.sheet import Sheet, choose_sheet
from genejury.io.tables.cells import is_number
from genejury.io.tables.delimited import parse
from genejury.io.tables.grid import Grid
from genejury.io.tables.header import Outline, find_outline
from genejury.io.tables.lines import Lines
from genejury.io.tables.source import bare, container, read_text
from genejury.io.tables.workbook import read_worksheets
from genejury.io.text_tables import worksheet_tables
from genejury.io.vocabulary import names_ids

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

        matrix = from_grid(read_parquet(path, request.spelling), "Parquet", request, sheet)
    elif pair := attributes.c45_files(path):
        sources = list(pair)
        matrix = _from_declared(attributes.read_c45(*pair, request.spelling), request, sheet)
    elif attributes.is_arff(data := read_text(path)):
        declared = attributes.read_arff(path.name, data, request.spelling)
        matrix = _from_declared(declared, request, sheet)
    else:
        lines = Lines.of(path.name, data)
        matrix = _from_lines(lines, f"{_SEPARATED[lines.separator]}-separated text", request, sheet)
    if request.layer and not matrix.format.startswith(("AnnData", "MaxQuant")):
        matrix.notes.append(f"--layer does not apply to {matrix.format}, and was not used.")
    return Loaded(matrix, sheet, sources)


def _from_lines(lines: Lines, form: str, request: Request, sheet: Sheet | None) -> Matrix:
    if geo.is_series(lines):
        return geo.read_series(lines, request.spelling)
    if gct.is_gct(lines):
        return gct.read_gct(lines, request.spelling)
    outline = find_outline(lines)
    if maxquant.is_protein_groups(outline.header):
        lines = maxquant.padded(lines, outline.header)
        outline = find_outline(lines)
    name, value = outline.header[0], outline.header[-1]
    if len(outline.header) == 2 and is_number(value) and name and not names_ids(name):
        # One sample's counts, as HTSeq writes them: no header, and named by the file.
        body = (
            lines.spans[lines.spans.index(outline.body[0]) - 1 :] if outline.body else lines.spans
        )
        outline = Outline(["gene", bare(Path(lines.name)).stem], body)
    return from_grid(parse(lines, outline, request.spelling), form, request, sheet)


def from_grid(grid: Grid, form: str, request: Request, sheet: Sheet | None) -> Matrix:
    """The matrix in any table of cells; `form` names its format for the user."""
    if maxquant.is_protein_groups(grid.header) and not request.data_columns:
        return maxquant.read_protein_groups(grid, request.layer)
    matrix = lay_out(grid, form, request, sheet)
    if grid.header[:6] == _FEATURECOUNTS:
        matrix.format, matrix.kind = "featureCounts", "counts"
    return matrix


_from_grid = from_grid


def _from_declared(declared: attributes.Declared, request: Request, sheet: Sheet | None) -> Matrix:
    wanted = (*request.wanted, *declared.ignored, *filter(None, [declared.label]))
    request = replace(request, wanted=wanted, genes_in="columns")
    matrix = lay_out(declared.grid, declared.format, request, sheet)
    matrix.label = declared.label
    matrix.notes = [note for note in matrix.notes if not note.startswith("Genes are in")]
    return matrix


def _load_workbook(path: Path, request: Request, sheet: Sheet | None) -> Loaded:
    worksheets = read_worksheets(path)
    names = list(worksheets)
    chosen = [names[j] for j in find_name(names, request.layer)] if request.layer else names
    if not chosen:
        raise InputError(
            f"--layer: {path.name} has no sheet {request.layer!r}, but {listed(names)}."
        )
    lines = worksheets.pop(chosen[0])
    try:
        others = worksheet_tables(worksheets.values())
    except InputError:
        others = []
    if sheet is None and others and request.wanted:
        sheet = _sheet_beside(lines, f"another sheet of {path.name}", others, request)
    matrix = _from_lines(lines, "Excel", replace(request, layer=None), sheet)
    if worksheets:
        note = f"Read sheet {chosen[0]!r}; --layer can choose {listed(worksheets)}."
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
