"""A sample sheet, and its join to the matrix by name."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from genejury.errors import InputError, counted, listed
from genejury.io.formats.gct import read_cls
from genejury.io.matrix import Matrix, left_out
from genejury.io.names import Match, find_name, match_names
from genejury.io.samples.columns import sample_column
from genejury.io.tables.source import bare, existing
from genejury.io.tables.text_frames import as_text_frame, columns_of, text_frame
from genejury.io.text_tables import read_text_tables
from genejury.io.vocabulary import SAMPLE_ID, names_ids, squeezed

_TRIED_LOOSELY = 300


@dataclass(eq=False)
class Sheet:
    """Text about samples. `key` is its column of names, if the user said; CLS files have none."""

    name: str
    table: pd.DataFrame
    key: str | None = None
    by_position: bool = False
    notes: tuple[str, ...] = ()

    def has(self, column: str) -> bool:
        return bool(find_name(list(self.table.columns), column))

    @cached_property
    def keys(self) -> dict[str, list[str]]:
        """The columns that could hold sample names, the likeliest first."""
        if self.key is not None:
            column = sample_column(self.table, self.key, "--sample-column")
            return {str(column.name): column.tolist()}
        keys = {}
        for name, cells in columns_of(self.table):
            # Unnamed row numbers would join by position.
            positions = name.startswith("column ") and _counts_rows(cells)
            if not positions and (names_ids(name) or 2 * len(set(cells)) > len(cells)):
                keys[name] = cells
        return dict(sorted(keys.items(), key=lambda key: not _names_samples(key[0])))

    def share(self, names: Sequence[str]) -> float:
        """About what share of `names` the sheet knows."""
        if self.by_position:
            return 0
        exact = max((len(set(key).intersection(names)) for key in self.keys.values()), default=0)
        if 2 * exact > min(len(names), len(self.table)):
            return exact / len(names)
        tried = names[:_TRIED_LOOSELY]
        loose = max((len(match_names(tried, key)) for key in self.keys.values()), default=0)
        return max(exact / len(names), loose / len(tried))

    def best_match(self, names: Sequence[str]) -> tuple[str, Match]:
        """The column that knows the most of `names`. Row numbers are the last resort."""
        matches = {key: match_names(names, cells) for key, cells in self.keys.items()}
        matches = {key: match for key, match in matches.items() if match}
        matches = {k: m for k, m in matches.items() if not _counts_rows(self.keys[k])} or matches
        if not matches:
            return "", Match()
        key = max(matches, key=lambda key: len(matches[key]))
        for rival, match in matches.items():
            differs = len(match) == len(matches[key]) and match.pairs != matches[key].pairs
            if differs and _names_samples(rival) == _names_samples(key):
                raise InputError(
                    f"In {self.name}, both {key!r} and {rival!r} hold the samples' names, in "
                    "different orders. Say which names each row's sample with --sample-column."
                )
        return key, matches[key]


def _names_samples(column: str) -> bool:
    return column == "column 1" or bool(SAMPLE_ID.fullmatch(squeezed(column)))


def _counts_rows(cells: list[str]) -> bool:
    return any(cells == [str(i + start) for i in range(len(cells))] for start in (0, 1))


def read_sheet(source: str | Path | pd.DataFrame, wanted: Sequence[str], key: str | None) -> Sheet:
    """Read a sheet. Of a workbook's sheets, the one with the `wanted` columns is taken."""
    if isinstance(source, pd.DataFrame):
        table = source if isinstance(source.index, pd.RangeIndex) else source.reset_index(names="")
        return choose_sheet("the sample table", [as_text_frame(table, [""] * len(table))], (), key)
    path = existing(source)
    if bare(path).suffix.lower() == ".cls":
        labels, notes = read_cls(path)
        table = text_frame([("class", labels)], [""] * len(labels))
        return Sheet(path.name, table, by_position=True, notes=notes)
    return choose_sheet(path.name, read_text_tables(path), wanted, key)


def choose_sheet(
    name: str, tables: list[pd.DataFrame], wanted: Sequence[str], key: str | None
) -> Sheet:
    def found(names: Sequence[str]) -> int:
        return sum(bool(find_name(list(names), column)) for column in wanted)

    # A sheet may run across, with a sample in each column.
    tables = tables + [_turned(t) for t in tables if t.shape[1] > 1 and found(t.iloc[:, 0])]
    table = max(tables, key=lambda t: (found(t.columns), any(map(_names_samples, t.columns))))
    if table.empty:
        raise InputError(f"{name} has a header but no samples. It may be cut off.")
    return Sheet(name, table.drop_duplicates(), key)


def _turned(table: pd.DataFrame) -> pd.DataFrame:
    rows = [list(table.columns), *table.to_numpy().tolist()]
    return text_frame([(row[0], row[1:]) for row in rows], [""] * (table.shape[1] - 1))


def join(matrix: Matrix, sheet: Sheet, wanted: Sequence[str]) -> None:
    """Add the sheet's columns to the matrix's samples, and drop the samples that it lacks."""
    matrix.notes += sheet.notes
    table = _in_order(matrix, sheet) if sheet.by_position else _by_name(matrix, sheet)
    names = matrix.samples.index
    asked = {table.columns[j] for name in wanted for j in find_name(list(table.columns), name)}
    theirs = columns_of(table)
    theirs = [(title, cells) for title, cells in theirs if title in asked or cells != list(names)]
    ours = [
        (f"{title} (matrix)" if sheet.has(title) else title, cells)
        for title, cells in columns_of(matrix.samples)
        if (title, cells) not in theirs
    ]
    matrix.samples = text_frame(theirs + ours, names, names.name)


def _in_order(matrix: Matrix, sheet: Sheet) -> pd.DataFrame:
    if len(sheet.table) != len(matrix.samples):
        raise InputError(
            f"{sheet.name} has {counted(len(sheet.table), 'label')}, but the matrix has "
            f"{counted(len(matrix.samples), 'sample')}. A CLS file needs one label for each, "
            "in order."
        )
    matrix.label = "class"
    matrix.notes.append(f"Took the {counted(len(sheet.table), 'label')} of {sheet.name} in order.")
    return sheet.table


def _by_name(matrix: Matrix, sheet: Sheet) -> pd.DataFrame:
    names = list(matrix.samples.index)
    key, match = sheet.best_match(names)
    if not match and "title" in matrix.samples:  # GEO's samples are often known by their titles
        key, match = sheet.best_match(matrix.samples["title"].tolist())
    if not match:
        likeliest = next(iter(sheet.keys.values()), sheet.table.iloc[:, 0])
        raise InputError(
            f"No sample of the matrix is named in {sheet.name}. The matrix has "
            f"{listed(names, 3)}, and the sheet has {listed(likeliest, 3)}. Samples are joined by "
            "name, never by position: use the same names in both, and check --genes-in and "
            "--sample-column."
        )
    match.check(sheet.name)
    matrix.notes.append(
        f"Matched {len(match):,} of {counted(len(names), 'sample')} by name to column {key!r} "
        f"of {sheet.name}."
    )
    matrix.drop_samples(~np.isin(range(len(names)), list(match.pairs)), f"not in {sheet.name}")
    used = set(match.pairs.values())
    if unused := [name for j, name in enumerate(sheet.keys[key]) if name and j not in used]:
        matrix.notes.append(
            left_out(unused, "row", f"of {sheet.name} with no sample in the matrix")
        )
    return sheet.table.iloc[[match.pairs[i] for i in sorted(match.pairs)]]
