"""The sheets of an Excel or OpenDocument workbook, as lines of text."""

import unicodedata
import zipfile
from pathlib import Path

from genejury.errors import InputError
from genejury.io.tables.cells import as_text
from genejury.io.tables.limits import check_memory
from genejury.io.tables.lines import Lines
from genejury.io.tables.source import reading

_BYTES_PER_XML_BYTE = 4


def read_worksheets(path: Path) -> dict[str, Lines]:
    """The visible sheets that hold anything, those with the most numbers first."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    found = []
    with reading(path, "a workbook"), path.open("rb") as stream:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
            check_memory(f"{path.name}, once decompressed,", _BYTES_PER_XML_BYTE * size)
        book = CalamineWorkbook.from_filelike(stream)
        for sheet in book.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
                cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                rows = cells.to_python(preserve_errors=True)
                text = "".join("\t".join(map(_cell, row)) + "\n" for row in rows)
                text = "\n" * (cells.start or (0, 0))[0] + unicodedata.normalize("NFC", text)
                lines = Lines.of(f"{path.name} (sheet {sheet.name!r})", text.encode(), "\t")
                lines.unit = "row"
                numbers = sum(type(cell) in (float, int) for row in rows for cell in row)
                if lines.spans:
                    found.append((numbers, len(text), sheet.name, lines))
    if not found:
        raise InputError(f"{path.name} has no visible sheet with anything on it.")
    # Numbers may be stored as text, and then the sheet's size has to speak for it.
    found.sort(key=lambda sheet: -(sheet[0] + sheet[1] / 50))
    return {name: lines for _, _, name, lines in found}


def _cell(value: object) -> str:
    if type(value) is float:
        return repr(value).removesuffix(".0")
    text = " ".join(as_text(getattr(value, "value", value)).split())  # an error has a .value
    return '"' + text.replace('"', '""') + '"' if '"' in text else text
