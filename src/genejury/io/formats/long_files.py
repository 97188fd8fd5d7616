"""Tell a long table by its first rows, and read its columns whole through Arrow."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from genejury.errors import InputError
from genejury.io.layout.long import MOST_COLUMNS, LongTable, find_roles, tool_roles
from genejury.io.matrix import Matrix
from genejury.io.request import Request
from genejury.io.tables.cells import as_text, decimal_mark
from genejury.io.tables.delimited import fields_of_width
from genejury.io.tables.grid import Grid
from genejury.io.tables.header import Outline, find_outline, without_remarks
from genejury.io.tables.limits import check_memory
from genejury.io.tables.lines import Lines
from genejury.io.tables.source import reading
from genejury.parallel.threads import allowed_threads

_HEAD_ROWS = 100
_RESULTS = re.compile(rb"(?m)^\[Results\].*\n")


def tool_outline(lines: Lines) -> Outline | None:
    """The header of a known program's long table, below however long a preamble."""
    for i, span in enumerate(lines.spans[:_HEAD_ROWS]):
        if span[1] < 2**16 and tool_roles(header := lines.fields(span)):
            return Outline(header, lines.spans[i + 1 :])
    return None


def read_text(head: Lines, data: bytes, form: str, request: Request) -> Matrix | None:
    """The matrix, if the text that begins with `head` is a long table."""
    name = head.name
    if data.startswith(b"* ") and (results := _RESULTS.search(data)):  # one of QuantStudio's parts
        data = data[results.end() :].partition(b"\n[")[0]
        head = Lines.opening(name, data)
    last = head.fields(head.spans[-1]) if len(head.spans) > 2 else ["#"]
    if last[0].startswith("#") and len(last) < 3 and len(head.data) < len(data):
        return None  # the table has not begun
    if len(head.spans) <= 2 or len(last) > 2 * MOST_COLUMNS:
        return None
    outline = find_outline(head)
    outline = outline if tool_roles(outline.header) else tool_outline(head) or outline
    rows = [head.fields(span) for span in replace(head, spans=outline.body).some_spans()]
    if not rows or not (roles := find_roles(outline.header, rows, request)):
        return None
    values = [[row[0], *(row[j] for j in roles.quantities if j < len(row))] for row in rows]
    decimal = request.spelling.decimal or decimal_mark(values, head.separator, name)
    request = replace(request, spelling=replace(request.spelling, decimal=decimal))
    check_memory(f"{name}, a long table,", 3 * len(data))
    width, start = len(outline.header), outline.body[0][0]
    columns = _split_at_once(data, start, head.separator, width)
    try:
        columns = columns or _split_each(head, data, start, width, pad=bool(roles.tool))
    except InputError:
        if roles.named:
            raise
        return None  # it may be a wide table, whose reader judges its lines
    table = pa.table(columns, names=outline.header)
    return LongTable(table, name, roles, request).matrix(form)


def _split_at_once(data: bytes, start: int, separator: str, width: int) -> list[Any] | None:
    """The columns as text; None unless every line has all its fields and no more."""
    from pyarrow import csv

    if separator == " " or (b"#" in data and data.find(b"\n#", start) >= 0):
        return None
    names = list(map(str, range(width)))
    threads = allowed_threads() >= pa.cpu_count()
    try:
        table = csv.read_csv(
            pa.BufferReader(pa.py_buffer(data).slice(start)),
            csv.ReadOptions(column_names=names, use_threads=threads, block_size=2**22),
            csv.ParseOptions(delimiter=separator, newlines_in_values=b'"' in data),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    return list(table.columns)


def _split_each(head: Lines, data: bytes, start: int, width: int, *, pad: bool) -> list[Any]:
    """Instruments leave out a line's last empty cells; in other files a short line is a fault."""
    lines = Lines.of(head.name, data, head.separator)
    spans = without_remarks(lines, [span for span in lines.spans if span[0] >= start], width)
    rows = (fields_of_width(lines, span, width, pad=pad) for span in spans)
    return [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]


def read_parquet(path: Path, request: Request) -> Matrix | None:
    import pyarrow.parquet as pq

    with reading(path, "Parquet"), pq.ParquetFile(path) as file:
        if file.metadata.num_columns > MOST_COLUMNS or not file.metadata.num_rows:
            return None
        head = next(file.iter_batches(_HEAD_ROWS))
        cells = (map(as_text, column.to_pylist()) for column in head.columns)
        roles = find_roles(head.column_names, list(map(list, zip(*cells, strict=True))), request)
        if not roles:
            return None
        check_memory(f"{path.name}, a long table,", 16 * file.metadata.num_rows * head.num_columns)
        table = file.read()
        table = pa.table(list(map(_plain, table.columns)), table.column_names)
    return LongTable(table, path.name, roles, request).matrix("Parquet")


def _plain(column: Any) -> Any:
    """Categories as their values. Lists name nothing, and cannot be compared."""
    if pa.types.is_nested(column.type):
        return pa.nulls(len(column), pa.string())
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column


def read_grid(grid: Grid, form: str, request: Request) -> Matrix | None:
    if len(grid.header) > MOST_COLUMNS:
        return None
    rows = [grid.row(i) for i in range(min(len(grid.values), _HEAD_ROWS))]
    if not (roles := find_roles(grid.header, rows, request)):
        return None
    columns = [
        grid.values[:, j] if j in roles.quantities and not grid.has_words[j] else grid.column(j)
        for j in range(len(grid.header))
    ]
    return LongTable(pa.table(columns, grid.header), grid.name, roles, request).matrix(form)
