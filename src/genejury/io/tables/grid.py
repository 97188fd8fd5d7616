"""A table whose cells have been read, before it is known which of them are the matrix."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.errors import InputError, counted, option
from genejury.io.tables.cells import Spelling
from genejury.io.vocabulary import NON_DETECT


@dataclass(eq=False)
class Grid:
    """The cells below a header.

    Attributes
    ----------
    name : the file, for messages.
    values : rows x columns; NaN where a cell holds no number.
    words : rows x columns; True where a cell is neither a number nor a missing value.
    column, row : the cells of one column or row, as they were written.
    place : where a row stands in the file, such as "line 12".
    upper_rows : further lines of the header, such as sample classes above the samples' names.
    """

    name: str
    header: list[str]
    values: Floats
    words: Flags
    column: Callable[[int], list[str]]
    row: Callable[[int], list[str]]
    place: Callable[[int], str]
    notes: list[str] = field(default_factory=list)
    upper_rows: list[list[str]] = field(default_factory=list)

    @cached_property
    def has_words(self) -> Flags:
        """Which columns hold any word."""
        return np.asarray(self.words.any(axis=0))

    @cached_property
    def is_text(self) -> Flags:
        """Which columns have no fewer words than numbers, in a sample of 300 rows."""
        text = self.has_words.copy()
        rows = slice(None, None, 1 + len(self.values) // 300)
        numbers = (~np.isnan(self.values[rows][:, text])).sum(axis=0)
        words = self.words[rows][:, text].sum(axis=0)
        text[text] = (words >= numbers) & ((numbers == 0) | (words > 1))
        return text

    def table(self, columns: Iterable[int], rows: Ints) -> list[tuple[str, list[str]]]:
        """The name and the text of some columns, in some rows."""
        whole = ((self.header[j], self.column(j)) for j in columns)
        return [(name, [cells[i] for i in rows.tolist()]) for name, cells in whole]

    def clear_non_detects(self, rows: Ints, columns: Ints, spelling: Spelling) -> Counter[str]:
        """Make qPCR's non-detects among these cells missing, and count each spelling."""
        found = Counter[str]()
        if any(map(NON_DETECT.fullmatch, spelling.missing)):  # they are no longer marked as words
            suspects = np.isnan(self.values[np.ix_(rows, columns)])
        else:
            columns = columns[self.has_words[columns]]
            suspects = self.words[np.ix_(rows, columns)]
        for k in np.flatnonzero(suspects.any(axis=1)):
            cells = self.row(rows[k])
            for j in columns[suspects[k]]:
                if NON_DETECT.fullmatch(cells[j]):
                    self.words[rows[k], j] = False
                    found[cells[j]] += 1
            if self.words[rows[k], columns].any() and not found:  # the file will be refused
                break
        return found

    def check_numbers(self, rows: Ints, columns: Ints, names: list[str], remedy: str = "") -> None:
        """Refuse any word in the cells that are to be the matrix; `names` are those of `rows`."""
        columns = columns[self.has_words[columns]]
        if not len(columns):
            return
        wordy = np.flatnonzero(np.asarray(self.words.any(axis=1))[rows])
        wrong = self.words[np.ix_(rows[wordy], columns)]
        if not wrong.any():
            return
        down, across = divmod(int(wrong.argmax()), wrong.shape[1])
        i, j, more = int(rows[wordy[down]]), int(columns[across]), int(wrong.sum()) - 1
        text = self.row(i)[j][:60]
        raise InputError(
            f"{self.name}, {self.place(i)}: {text!r} in row {names[wordy[down]]!r}, column "
            f"{self.header[j]!r} is not a finite number"
            + (f" (as in {counted(more, 'more cell')})" if more else "")
            + f". Correct it, or give {option('missing', text)} if it stands for no value.{remedy}"
        )
