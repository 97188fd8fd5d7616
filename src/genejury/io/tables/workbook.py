"""The sheets of an Excel or OpenDocument workbook, as lines of text."""

import datetime
import io
import re
import unicodedata
import zipfile
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from string import digits
from typing import Any
from xml.etree import ElementTree

import numpy as np

from genejury.errors import InputError, listed
from genejury.io.tables.cells import as_text
from genejury.io.tables.limits import check_memory
from genejury.io.tables.lines import Lines
from genejury.io.tables.source import reading

_BYTES_PER_XML_BYTE = 4
_UNCALCULATED = "#FORMULA_NOT_CALCULATED!"
_TIMES = {datetime.date, datetime.datetime, datetime.time, datetime.timedelta}
_FIRST_TYPED_YEAR = 1930  # Excel makes no earlier date of a typed 1.5 or 1.45


def read_worksheets(path: Path, *, of_numbers: bool = True) -> dict[str, Lines]:
    """The visible sheets that hold anything, those with the most numbers first.

    If the first is to be a table `of_numbers`, a cell of it whose number is not known is refused.
    """
    from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

    found = []
    with reading(path, "a workbook"), path.open("rb") as stream:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
                parts = archive.namelist()
            if not any(part.startswith(("xl", "content.xml")) for part in parts):
                raise InputError(f"{path.name} is a zip archive of {listed(parts)}. Unpack it.")
            check_memory(f"{path.name}, once decompressed,", _BYTES_PER_XML_BYTE * size)
        try:
            book = CalamineWorkbook.from_filelike(stream)
        except PasswordError:
            raise InputError(f"{path.name} has a password. Save a copy without one.") from None
        for sheet in book.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
                cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                rows, start = cells.to_python(preserve_errors=True), cells.start or (0, 0)
                faults = _mend(path, sheet.name, rows, start)
                text = "".join("\t".join(map(_cell, row)) + "\n" for row in rows)
                text = "\n" * start[0] + unicodedata.normalize("NFC", text)
                lines = Lines.of(f"{path.name} (sheet {sheet.name!r})", text.encode(), "\t")
                lines.unit = "row"
                numbers = sum(type(cell) in (float, int) for row in rows for cell in row)
                if lines.spans:
                    # Numbers may be stored as text, and then the sheet's size has to speak for it.
                    found.append((numbers + len(text) / 50, sheet.name, lines, faults))
    if not found:
        raise InputError(f"{path.name} has no visible sheet with anything on it.")
    found.sort(key=lambda sheet: -sheet[0])
    _, _, lines, faults = found[0]
    if of_numbers and faults:
        raise InputError(f"{lines.name}, {faults[0]}")
    return {name: lines for _, name, lines, _ in found}


def _mend(path: Path, sheet: str, rows: list[list[Any]], start: tuple[int, int]) -> list[str]:
    """Restore numbers that are shown as dates, and mark formulas that have no result.

    Returns what is wrong with each cell whose number is not known.
    """
    dates, faults = _dates_among_numbers(rows), []
    for i, j, stored in _stored_cells(path, sheet, start, dates):
        if stored is None:
            faults.append(
                f"{_place(i, j, start)} holds a formula that was never calculated. Open the "
                "workbook in Excel or LibreOffice, recalculate it, and save it again."
            )
            if 0 <= i < len(rows) and 0 <= j < len(rows[i]):
                rows[i][j] = _UNCALCULATED
        elif getattr(rows[i][j], "year", 0) < _FIRST_TYPED_YEAR:
            rows[i][j] = float(stored)
            dates.remove((i, j))
    return faults + [
        f"{_place(i, j, start)} holds the date {as_text(rows[i][j])} among numbers. It may be a "
        "number shown as a date, or what Excel made of a typed 1.5. Format the cell as General, "
        "and check its value."
        for i, j in sorted(dates)[:1]
    ]


def _place(i: int, j: int, start: tuple[int, int]) -> str:
    return f"row {start[0] + i + 1}, column {start[1] + j + 1}:"


def _dates_among_numbers(rows: list[list[Any]]) -> set[tuple[int, int]]:
    """Where a date stands in a row and a column that are both mostly numbers."""
    if all(_TIMES.isdisjoint(map(type, row)) for row in rows):
        return set()
    dates = np.array([[type(cell) in _TIMES for cell in row] for row in rows])
    filled = np.array([[cell != "" for cell in row] for row in rows])
    # Nobody's birthday is so early, so a whole column of such dates is numbers too.
    numbers = np.array(
        [[type(c) in (float, int) or getattr(c, "year", 9999) < 1905 for c in row] for row in rows]
    )
    for axis in 0, 1:
        dates &= 2 * numbers.sum(axis, keepdims=True) > filled.sum(axis, keepdims=True)
    return {(i, j) for i, j in np.argwhere(dates).tolist()}


def _stored_cells(
    path: Path, sheet: str, start: tuple[int, int], wanted: set[tuple[int, int]]
) -> Iterator[tuple[int, int, str | None]]:
    """What calamine does not tell of an .xlsx sheet.

    That is the number behind each `wanted` cell, and None for each formula without a result.
    """
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return
        book, links = (
            ElementTree.fromstring(archive.read(f"xl/{part}"))
            for part in ("workbook.xml", "_rels/workbook.xml.rels")
        )
        entry = next(e for e in book.iterfind(".//{*}sheet") if e.get("name") == sheet)
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        target = next(e.attrib["Target"] for e in links if e.get("Id") == link)
        xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    if not wanted and not re.search(rb"</(\w+:)?f>", xml):
        return
    # XlsxWriter stores 0 for every result, and asks Excel to calculate on opening.
    no_result = {"", "0"} if book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None else {""}
    for _, row in ElementTree.iterparse(io.BytesIO(xml)):
        if row.tag.endswith("}row"):
            for cell in row.iterfind("{*}c[@r]"):
                stored, letters = cell.findtext("{*}v") or "", cell.attrib["r"].rstrip(digits)
                i = int(cell.attrib["r"].removeprefix(letters)) - 1 - start[0]
                j = reduce(lambda n, letter: 26 * n + ord(letter) - 64, letters, 0) - 1 - start[1]
                empty_text = cell.get("t") == "str" and cell.findtext("{*}v") == ""
                if (i, j) in wanted and cell.get("t") != "d":
                    yield i, j, stored
                elif stored in no_result and not empty_text and cell.find("{*}f") is not None:
                    yield i, j, None
            row.clear()


def _cell(value: object) -> str:
    if type(value) is float:
        return repr(value).removesuffix(".0")
    text = " ".join(as_text(getattr(value, "value", value)).split())  # an error has a .value
    return '"' + text.replace('"', '""') + '"' if '"' in text else text
