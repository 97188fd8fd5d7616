"""Read a small table, such as a sample sheet or a gene map, with every cell as text."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from genejury.errors import InputError
from genejury.io.formats import geo, r_data
from genejury.io.tables.cells import Spelling
from genejury.io.tables.delimited import fields_of_width
from genejury.io.tables.header import find_outline
from genejury.io.tables.lines import Lines
from genejury.io.tables.source import bare, container, existing, read_text, reading
from genejury.io.tables.text_frames import text_frame, with_index
from genejury.io.tables.workbook import read_worksheets


def read_text_table(path: str | Path, *, header: bool = True) -> pd.DataFrame:
    """Read a small table of any format. Every cell is text, and an empty cell is "".

    Titles, comments and empty rows are passed over. Without a `header`, the line that would have
    been the header is the first row, and the columns are numbered from 0.
    """
    return read_text_tables(path, header=header)[0]


def read_text_tables(source: str | Path, *, header: bool = True) -> list[pd.DataFrame]:
    """As `read_text_table`, with one table for each sheet of a workbook."""
    path = existing(source)
    form = container(path)
    if bare(path).suffix.lower() in r_data.SUFFIXES:
        with reading(path, "an R file"):
            tables = [with_index(t.sheet()) for t in r_data.read_r_tables(path).values()]
        return [_table(list(t.columns), t.to_numpy().tolist(), header) for t in tables]
    if form == "Parquet":
        from genejury.io.tables.parquet import read_parquet

        grid = read_parquet(path, Spelling())
        rows = zip(*map(grid.column, range(len(grid.header))), strict=True)
        return [_table(grid.header, list(map(list, rows)), header)]
    if form == "Excel":
        return worksheet_tables(read_worksheets(path, of_numbers=False).values(), header=header)
    return [text_table(Lines.of(path.name, read_text(path)), header=header)]


def worksheet_tables(sheets: Iterable[Lines], *, header: bool = True) -> list[pd.DataFrame]:
    """The sheets that hold tables, the largest first. Others may hold notes in any shape."""
    tables, faults = [], []
    for lines in sheets:
        try:
            tables.append(text_table(lines, header=header))
        except InputError as fault:
            faults.append(fault)
    if faults and not tables:
        raise faults[0]
    return sorted(tables, key=lambda table: -table.size)


def text_table(lines: Lines, *, header: bool = True) -> pd.DataFrame:
    if geo.is_series(lines):
        return geo.sample_table(lines).reset_index()
    outline = find_outline(geo.platform_table(lines))
    rows = [fields_of_width(lines, span, len(outline.header), pad=True) for span in outline.body]
    return _table(outline.header, rows, header)


def _table(names: list[str], rows: list[list[str]], header: bool) -> pd.DataFrame:
    if not header:
        rows = [names, *rows]
    columns = [(name, [row[j] for row in rows]) for j, name in enumerate(names)]
    table = text_frame([c for c in columns if c[0] or any(c[1])], [""] * len(rows))
    table = table.reset_index(drop=True)
    return table if header else table.set_axis(range(table.shape[1]), axis=1)
