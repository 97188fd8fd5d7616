"""Find the header of a text table, below any title, and the lines that belong under it."""

from dataclasses import dataclass, field
from statistics import median_high
from typing import TypeAlias

from genejury.errors import InputError, counted
from genejury.io.tables.cells import is_number
from genejury.io.tables.lines import Lines, Span
from genejury.io.vocabulary import names_ids

Rows: TypeAlias = list[list[str]]


@dataclass
class Outline:
    """A header, the lines of its table, and lines of full width that stood just above it.

    `upper_rows` are the cells of other lines that say something of several columns.
    """

    header: list[str]
    body: list[Span]
    above: list[Span] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    upper_rows: Rows = field(default_factory=list)


def find_outline(lines: Lines) -> Outline:
    """Pass over titles and comments, and mend the header that R writes one field short."""
    spans = lines.spans
    remarks = next((i for i, (at, _) in enumerate(spans) if not _is_remark(lines, at)), len(spans))
    first = max(0, remarks - 1)
    opening = spans[first : first + 200]
    opening = [s for i, s in enumerate(opening) if i < 3 or s[1] - opening[0][0] < 2**17]
    rows = [lines.fields(span) for span in opening]
    at = _header_row(rows)
    if at is None:
        raise InputError(f"{lines.name} holds no table: it is blank, or has only comments.")
    above = []
    if _groups_columns(rows, at):
        above, at = [opening[at]] * (len(rows[at]) == len(rows[at + 1])), at + 1
    header = _mend(rows[at], [row for row in rows[at + 1 :] if not row[0].startswith("#")])
    outline = Outline(header, without_remarks(lines, spans[first + at + 1 :], len(header)), above)
    tagged = [row for row in rows[at + 1 :] if row[0].startswith("#!{")]  # by Perseus
    upper = [row for row in rows[max(0, at - 8) : at] if any(row[1:])]
    outline.upper_rows = [(row + [""] * len(header))[: len(header)] for row in upper + tagged]
    if titles := first + at - len(above):
        passed = counted(titles, "title or comment line")
        outline.notes.append(f"Passed over {passed} above the header.")
    if remarks := len(spans) - first - at - 1 - len(outline.body):
        outline.notes.append(f"Passed over {counted(remarks, 'comment line')} below the header.")
    return outline


def without_remarks(lines: Lines, spans: list[Span], width: int) -> list[Span]:
    """Drop comment lines. A full row whose name begins with # is no comment."""

    def is_row(span: Span) -> bool:
        cells = lines.fields(span)
        from_perseus = cells[0].startswith("#!{")
        return len(cells) >= width and _filled(cells) > 1 and not from_perseus

    if b"#" not in lines.data:
        return spans
    return [span for span in spans if lines.data[span[0]] != ord("#") or is_row(span)]


def _is_remark(lines: Lines, at: int) -> bool:
    return lines.data.startswith((b"#", b'"#'), at)


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _is_data(rows: Rows, i: int) -> bool:
    """Whether a row holds a number, or a value that comes again below it."""
    if i >= len(rows):
        return False
    below = rows[i + 1 : i + 30]
    return any(
        is_number(cell) or (cell and any(row[j : j + 1] == [cell] for row in below))
        for j, cell in enumerate(rows[i][1:200], start=1)
    )


def _header_row(rows: Rows) -> int | None:
    if not rows:
        return None
    filled = [_filled(row) for row in rows]
    full = median_high(filled[len(rows) // 2 :])
    for i, row in enumerate(rows):
        over_data = _is_data(rows, i + 1)
        if row[0].startswith("#"):
            # Of several comment lines, only the last can be the header.
            is_last = over_data and not rows[i + 1][0].startswith("#")
            if filled[i] >= max(2, full) and is_last and not names_ids(rows[i + 1][0]):
                return i
        elif (filled[i] <= 2 and full > 1 and _is_detail(rows, i)) or _is_indented(rows, i, full):
            continue
        elif filled[i] >= min(full, max(3, 0.7 * full)) or (filled[i] == full - 1 and over_data):
            return i
    return None


def _is_indented(rows: Rows, i: int, full: int) -> bool:
    """Whether a row describes only the samples, above a header that begins with annotation."""
    headers = (row for row in rows[i + 1 : i + 9] if _filled(row) >= full)
    return not any(rows[i][:3]) and any(names_ids(row[0]) for row in headers)


def _is_detail(rows: Rows, i: int) -> bool:
    """Whether a short row is a title or a line like "Exported: today", above the real header."""
    if rows[i][0].endswith(":"):
        return True
    if any(map(names_ids, rows[i])):
        return False
    below = range(i + 1, min(i + 12, len(rows) - 1))
    return any(
        names_ids(rows[k][0]) and _filled(rows[k]) > 1 and not _is_data(rows, k) for k in below
    )


def _groups_columns(rows: Rows, i: int) -> bool:
    """Whether a row names groups of columns (Tumor, Tumor, Normal) over their own names."""
    if i + 2 >= len(rows) or _is_data(rows, i + 1):
        return False
    upper, lower = (set(row) - {""} for row in rows[i : i + 2])
    return len(upper) < len(lower) - (len(upper) == len(rows[i]) or rows[i][0] == "")


def _mend(header: list[str], body: Rows) -> list[str]:
    """Line the header up with the rows, without the empty fields of trailing separators."""
    header[0] = header[0].removeprefix("#").strip() if header[0] != "#" else header[0]
    if body:
        extra = median_high(map(len, body)) - len(header)
        trailing = header[-1] and not any(row[-1] for row in body)
        if extra == 1 + bool(trailing):
            header = ["", *header]
    width = max(_extent(row) for row in [header, *body])
    return header[:width]


def _extent(row: list[str]) -> int:
    return next((j for j in range(len(row), 0, -1) if row[j - 1]), 0)
