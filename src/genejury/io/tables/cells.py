"""What a cell holds: a number, a missing value or a word."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genejury.arrays import Flags, Floats, Ints
from genejury.errors import InputError, option

# "None" and "-" mean missing among numbers, but can be classes (no treatment; ER-negative).
NO_TEXT = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "-nan", "null", "?", ".", "--", "#n/a", "#na", "<na>"}
    | {"'--", "not available", "not reported"}  # the GDC's; TCGA's own stand in brackets
    | {f"[not {word}]" for word in ("available", "applicable", "evaluated", "reported")}
    | {"[unknown]", "[discrepancy]", "[pending]", "[completed]"}
)
NO_NUMBER = NO_TEXT | {"none", "-", "\N{EN DASH}", "\N{EM DASH}", "missing", "filtered", "\\n"}

_NUMBER = r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"
_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
_GROUPED = r"^[-+]?[1-9][0-9]{0,2}(%s[0-9]{3})+(\.[0-9]*)?$"
_SWAP_MARKS = bytes.maketrans(b".,", b",.")
_MISSING = pa.array(NO_NUMBER), pa.array(word.replace(".", ",") for word in NO_NUMBER)
_MARKED = re.compile(r"[-+]?[\d.,' \xa0\u202f]*([.,])\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*")

is_number = re.compile(r"[-+\N{MINUS SIGN}]?[.,]?\d[\d.,]*([eE][-+]?\d+)?").fullmatch


@dataclass(frozen=True)
class Spelling:
    """How numbers are written: the decimal mark, if known, and further words for missing."""

    decimal: str | None = None
    missing: tuple[str, ...] = ()

    @property
    def missing_numbers(self) -> Floats:
        """Those of the `missing` words that are numbers, such as -999."""
        return to_numbers(pa.array(self.missing, pa.string()), Spelling())[0]


def to_numbers(
    cells: Any, spelling: Spelling, skip: Ints | None = None, step: int = 1
) -> tuple[Floats, Flags]:
    """The numbers in an Arrow array of text (NaN for the rest), and which cells hold words.

    With a `step` of 2, every second string is a separator and no cell. `skip` lists cells that are
    likely words, so that they do not spoil the quick conversion.
    """
    _, offset_buffer, data = cells.buffers()
    words = np.zeros(len(range(0, len(cells), step)), bool)
    if not len(cells) or data is None or not data.size:
        return np.full(len(words), np.nan), words
    offsets = np.frombuffer(offset_buffer, np.int32, len(cells) + 1, 4 * cells.offset)
    if spelling.decimal == "comma":
        data = pa.py_buffer(data.to_pybytes().translate(_SWAP_MARKS))

    def view(valid: Flags | None) -> Any:
        bits = None
        if valid is not None:  # as wider numbers, the flags get a zero for each separator
            spaced = valid.astype(f"<u{step}").view(bool)
            bits = pa.py_buffer(np.packbits(spaced, bitorder="little"))
        return pa.Array.from_buffers(pa.string(), len(cells), [bits, pa.py_buffer(offsets), data])

    last = np.subtract(offsets[1::step], 1, dtype=np.intp)
    plain = np.frombuffer(data, np.uint8).take(last, mode="clip") - np.uint8(ord("0")) < 10
    if step == 1:  # otherwise an empty cell seems to end in the separator before it
        plain &= offsets[1::step] > offsets[:-1:step]
    if skip is not None:
        plain[skip] = False
    try:
        parsed = view(plain).cast(pa.float64())
        values = np.frombuffer(parsed.buffers()[1], np.float64, len(cells))[::step]
        rest = np.flatnonzero(~plain)
    except pa.ArrowInvalid:
        values, rest = np.empty(len(words)), np.arange(len(words))
    if not values.flags.writeable:
        values = values.copy()
    if len(rest):
        values[rest], words[rest] = _convert_each(view(None).take(step * rest), spelling)
    if spelling.missing:
        named = pa.array([word.casefold() for word in spelling.missing])
        blank = _flags(pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(cells)), named))[::step]
        values[blank], words[blank] = np.nan, False
    return values, words


def _convert_each(cells: Any, spelling: Spelling) -> tuple[Floats, Flags]:
    cells = pc.replace_substring(pc.utf8_trim_whitespace(cells), "\N{MINUS SIGN}", "-")
    number = pc.match_substring_regex(cells, _NUMBER)
    if not pc.all(number).as_py():
        between = f"[,'{_SPACES}]" if spelling.decimal else f"['{_SPACES}]"
        grouped = pc.match_substring_regex(cells, _GROUPED % between)
        if pc.any(grouped).as_py():
            bare = pc.replace_substring_regex(cells, between, "")
            cells, number = pc.if_else(grouped, bare, cells), pc.or_(number, grouped)
    values = pc.if_else(number, cells, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
    blank = pc.is_in(pc.utf8_lower(cells), _MISSING[spelling.decimal == "comma"])
    return values, ~_flags(pc.or_(number, blank))


def _flags(array: Any) -> Flags:
    return array.to_numpy(zero_copy_only=False)


def decimal_mark(rows: Sequence[Sequence[str]], separator: str, name: str) -> str | None:
    """The mark, "point" or "comma", as some rows of a table show it; None if they do not."""
    votes = {".": 0, ",": 0}
    ambiguous: dict[str, list[tuple[int, int]]] = {".": [], ",": []}
    for i, row in enumerate(rows):
        for j, cell in enumerate(row):
            if "." not in cell and "," not in cell:
                continue
            if match := _THOUSANDS.fullmatch(cell):
                if match[2]:
                    votes["." if match[1] == "," else ","] += 1
                else:
                    ambiguous[match[1]].append((i, j))
            elif (match := _MARKED.fullmatch(cell)) and cell.count(match[1]) == 1:
                votes[match[1]] += 1
    leader = max(votes, key=votes.__getitem__)
    # A stray "1,5" among a thousand numbers like 8.123 is a fault, not the convention.
    against = len(ambiguous["," if leader == "." else "."])
    if votes[leader] and 20 * (votes[leader] + len(ambiguous[leader])) >= against:
        return "point" if leader == "." else "comma"
    mark = max(ambiguous, key=lambda mark: len(ambiguous[mark]))
    if not ambiguous[mark]:
        return None
    if (mark, separator) == (".", ","):
        return "point"
    if not _among_small_whole_numbers(rows, ambiguous[mark]) and (mark == "." or separator == ";"):
        return "point" if mark == "." else "comma"
    i, j = ambiguous[mark][0]
    raise InputError(
        f"In {name}, numbers such as {rows[i][j]!r} (row {rows[i][0]!r}) could have a decimal mark "
        "or a thousands separator. Say which mark is the decimal one with "
        f"{option('decimal', 'point')} or {option('decimal', 'comma')}."
    )


def _among_small_whole_numbers(rows: Sequence[Sequence[str]], at: list[tuple[int, int]]) -> bool:
    """Whether 1.234 stands among numbers like 523, as it would in a table of counts.

    A few of them in rows or columns of their own, such as ids or days, show nothing.
    """
    hundreds = sum(len(cell) == 3 and cell.isdecimal() for row in rows for cell in row[1:])
    if 2 * hundreds > len(at):
        return True
    columns = {j for _, j in at}
    cells = (cell for i in {i for i, _ in at} for j, cell in enumerate(rows[i]) if j in columns)
    return any(cell.isdecimal() and 2 <= len(cell) <= 3 for cell in cells)


def is_row_number(values: Floats) -> bool:
    return len(values) > 0 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def as_text(value: object) -> str:
    """A typed cell as a user would have written it: 7 for 7.0, a date without midnight."""
    if isinstance(value, float | np.floating):
        return "" if value != value else str(value).removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None else str(value).strip().removesuffix(" 00:00:00")
