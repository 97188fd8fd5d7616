"""Parse lines of text into a grid, quickly whichever way the table is long.

Readers that work column by column are slow on 60,000 columns. Here a block of lines is split into
one long Arrow array of cells and converted in one call, so the shape makes no difference.
"""

from dataclasses import replace
from functools import cache
from itertools import chain, filterfalse, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genejury.errors import InputError, counted
from genejury.io.tables.cells import NO_NUMBER, Spelling, decimal_mark, is_number, to_numbers
from genejury.io.tables.grid import Grid
from genejury.io.tables.header import Outline
from genejury.io.tables.limits import check_matrix
from genejury.io.tables.lines import HIDDEN, Lines, Span
from genejury.parallel.threads import map_threads

_BLOCK_BYTES = 2**20
_SAMPLED_COLUMNS = 200


def parse(lines: Lines, outline: Outline, spelling: Spelling) -> Grid:
    """Read every cell under a header. A line of another width is an error."""
    if not outline.body:
        raise InputError(f"{lines.name} has a header but no rows. It may be cut off.")
    parser = _Parser(replace(lines, spans=outline.above + outline.body), outline.header, spelling)
    parser.run()
    spans = parser.lines.spans
    return Grid(
        lines.name,
        outline.header,
        parser.values,
        parser.words,
        column=cache(parser.column),
        row=lambda i: fields_of_width(lines, spans[i], len(outline.header)),
        place=lambda i: lines.place(spans[i]),
        notes=outline.notes,
        upper_rows=outline.upper_rows,
    )


def fields_of_width(lines: Lines, span: Span, width: int, *, pad: bool = False) -> list[str]:
    """The fields of a line that must have `width` of them, bar trailing separators.

    `pad` fills up a short line, unless the file stops in the middle of it.
    """
    cells = lines.fields(span)
    if len(cells) < width and pad and span[1] < len(lines.data):
        return cells + [""] * (width - len(cells))
    if len(cells) >= width and not any(cells[width:]):
        return cells[:width]
    if len(cells) > width:
        remedy = "Put quotes around text that holds the separator, or remove the extra cells."
    elif span == lines.spans[-1]:
        remedy = "The file seems cut off: export or download it again. If it is a note, remove it."
    else:
        remedy = "Give every line all its cells, with NA for a missing value."
    raise InputError(
        f"{lines.name}, {lines.place(span)} (which begins {cells[0][:40]!r}) has "
        f"{counted(len(cells), 'field')}, but the table has {counted(width, 'column')}. {remedy}"
    )


class _Parser:
    def __init__(self, lines: Lines, header: list[str], spelling: Spelling) -> None:
        self.lines, self.width = lines, len(header)
        height = len(lines.spans)
        sample = [lines.fields(span) for span in lines.some_spans()]
        if self.width > _SAMPLED_COLUMNS:
            half = _SAMPLED_COLUMNS // 2
            looked_at = [*range(half), *range(self.width - half, self.width)]
        else:
            looked_at = list(range(self.width))
        sample = [[row[j] for j in looked_at] for row in sample if len(row) >= self.width]
        decimal = spelling.decimal or decimal_mark(sample, lines.separator, lines.name)
        self.spelling = replace(spelling, decimal=decimal)
        # Columns of names are kept as text on the way, which saves a second pass.
        columns = zip(looked_at, zip(*sample, strict=True), strict=False)
        named = (j for j, cells in columns if _are_names(cells))
        self.kept = np.array(sorted({0, *named}))
        self.texts: list[Any] = []
        for span in lines.spans[:1]:  # so that one odd line is not taken for a huge table
            fields_of_width(lines, span, self.width)
        check_matrix(lines.name, height, self.width)
        # The long side is usually the genes; laid out so, the matrix needs no turning.
        order: Any = "F" if height > self.width else "C"
        self.values = np.empty((height, self.width), order=order)
        self.words = np.zeros((height, self.width), bool)

    def run(self) -> None:
        spans = self.lines.spans
        bounds = np.fromiter(chain.from_iterable(spans), np.int64, 2 * len(spans)).reshape(-1, 2)
        cuts = np.flatnonzero(np.diff(bounds[:, 0] // _BLOCK_BYTES)) + 1
        blocks = [(a, bounds[a:b]) for a, b in pairwise([0, *cuts.tolist(), len(spans)])]
        self.texts = map_threads(lambda block: self._convert(*block), blocks)
        self._check_ending()

    def column(self, j: int) -> list[str]:
        if j in self.kept:
            cells = pa.concat_arrays(self.texts)
            cells = cells.take(np.arange(np.searchsorted(self.kept, j), len(cells), len(self.kept)))
            return pc.utf8_trim_whitespace(cells).to_numpy(zero_copy_only=False).tolist()
        separator = self.lines.separator
        rows = (self.lines.plain(span) for span in self.lines.spans)
        cut = (row.split(separator.encode(), j + 1)[j].decode() for row in rows)
        return [cell.replace(HIDDEN, separator).strip() for cell in cut]

    def _convert(self, first: int, bounds: Any) -> Any:
        rows = slice(first, first + len(bounds))
        at = (np.arange(len(bounds))[:, None] * self.width + self.kept).ravel()
        split = self._split_at_once(bounds, at)
        cells, texts = split or self._split_each(rows, at)
        step = 2 if split else 1
        values, words = to_numbers(cells, self.spelling, at, step)
        if texts.nbytes != cells.take(step * at).nbytes:  # they were in quotes
            values[at], words[at] = to_numbers(texts, self.spelling)
        self.values[rows] = values.reshape(-1, self.width)
        if words[at].sum() == np.count_nonzero(words):
            self.words[rows, self.kept] = words[at].reshape(len(bounds), -1)
        else:
            self.words[rows] = words.reshape(-1, self.width)
        return texts

    def _split_at_once(self, bounds: Any, at: Any) -> tuple[Any, Any] | None:
        """Split regular lines, in which only names are quoted, without moving a byte.

        Every second string of the result is what lies between two cells.
        """
        start, end = int(bounds[0, 0]), int(bounds[-1, 1])
        data = pa.py_buffer(self.lines.data).slice(start, end - start)
        offsets = _cell_offsets(data, bounds - start, self.lines.separator, self.width)
        if offsets is None:
            return None
        cells = pa.Array.from_buffers(
            pa.string(), len(offsets) - 1, [None, pa.py_buffer(offsets), data]
        )
        texts = cells.take(2 * at)
        if self.lines.data.find(b'"', start, end) >= 0:
            quoted = pc.match_substring_regex(texts, '^"[^"]*"$')
            if 2 * quoted.true_count != np.count_nonzero(np.frombuffer(data, np.uint8) == ord('"')):
                return None
            texts = pc.utf8_trim(texts, '"')
        return cells, texts

    def _split_each(self, rows: slice, at: Any) -> tuple[Any, Any]:
        separator, plain = self.lines.separator.encode(), []
        for span in self.lines.spans[rows]:
            line = self.lines.plain(span)
            if extra := line.count(separator) + 1 - self.width:
                line, *rest = line.rsplit(separator, max(extra, 0))
                if extra < 0 or b"".join(rest).strip():
                    fields_of_width(self.lines, span, self.width)
            plain.append(line)
        cells = pc.split_pattern(pa.array(plain, pa.string()), separator).values
        if any(HIDDEN.encode() in line for line in plain):
            cells = pc.replace_substring(cells, HIDDEN, separator)
        return cells, cells.take(at)

    def _check_ending(self) -> None:
        """A file cut off right after a separator would seem only to lack its last value."""
        data = self.lines.data
        stops = data.endswith(self.lines.separator.encode())
        if stops and self.lines.spans[-1][1] == len(data) and len(self.values) > 1:
            cells = self.column(self.width - 1)
            if not cells[-1] and all(cells[:-1]):
                raise InputError(
                    f"{self.lines.name} stops before the last cell of its last line, so it seems "
                    "cut off. Export or download it again; if that value is missing, write NA."
                )


def _cell_offsets(data: Any, lines: Any, separator: str, width: int) -> Any:
    """Each cell's start and end in turn; None unless each of the `lines` has `width` cells."""
    is_end = np.empty(len(data) + 1, bool)
    np.equal(np.frombuffer(data, np.uint8), ord(separator), out=is_end[:-1])
    is_end[lines[:, 1]] = True
    ends = np.flatnonzero(is_end)
    if len(ends) != len(lines) * width:
        return None
    if (ends[width - 1 :: width] != lines[:, 1]).any() or (ends[::width] < lines[:, 0]).any():
        return None
    offsets = np.empty(2 * len(ends), np.int32)
    offsets[1::2] = ends
    np.add(offsets[1:-1:2], 1, out=offsets[2::2])
    offsets[:: 2 * width] = lines[:, 0]
    return offsets


def _are_names(cells: tuple[str, ...]) -> bool:
    words = sum(cell.lower() not in NO_NUMBER for cell in filterfalse(is_number, cells))
    return 4 * words > len(cells)
