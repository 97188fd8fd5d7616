"""A sample sheet, and the columns of it that name samples or patients."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from genejury.errors import InputError, option
from genejury.io.formats.gct import read_cls
from genejury.io.names import Match, find_name, match_names, match_stems
from genejury.io.samples.columns import names_patients, sample_column
from genejury.io.tables.source import bare, existing
from genejury.io.tables.text_frames import columns_of, text_frame, with_index
from genejury.io.text_tables import read_text_tables
from genejury.io.vocabulary import SAMPLE_ID, names_ids, squeezed

SheetSource: TypeAlias = str | Path | pd.DataFrame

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
        """The columns that could hold sample names, the likeliest first, with repeats blank."""
        if self.key is not None:
            column = sample_column(self.table, self.key, option("sample_column"), or_index=False)
            return {str(column.name): _without_repeats(column.tolist())}
        keys = {}
        for j, (name, cells) in enumerate(columns_of(self.table)):
            # Unnamed row numbers would join by position.
            positions = name.startswith("column ") and _counts_rows(cells)
            varied = 2 * len(set(cells)) > len(cells) - cells.count("") > 0
            if not positions and (j == 0 or names_ids(name) or varied):
                keys[name] = _without_repeats(cells)
        return dict(sorted(keys.items(), key=lambda key: not _names_samples(key[0])))

    @cached_property
    def ids(self) -> dict[str, list[str]]:
        """The `keys` that could name patients: an age of 45 must not claim the sample 45_T."""
        first = self.table.iloc[:, 0]
        return {
            name: cells
            for name, cells in self.keys.items()
            if self.key
            or _names_samples(name)
            or names_patients(name)
            or (name == first.name and first.is_unique)
        }

    def share(self, names: Sequence[str]) -> float:
        """About what share of `names` the sheet knows."""
        if self.by_position:
            return 0
        exact = max((len(set(key).intersection(names)) for key in self.keys.values()), default=0)
        if 2 * exact > min(len(names), len(self.table)):
            return exact / len(names)
        tried = names[:_TRIED_LOOSELY]
        loose = max((len(match_names(tried, key)) for key in self.keys.values()), default=0)
        if not loose:
            loose = max((len(match_stems(tried, key)) for key in self.ids.values()), default=0)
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
                    "different orders. Say which names each row's sample with "
                    f"{option('sample_column')}."
                )
        return key, matches[key]


def _names_samples(column: str) -> bool:
    return column == "column 1" or bool(SAMPLE_ID.fullmatch(squeezed(column)))


def _counts_rows(cells: list[str]) -> bool:
    return any(cells == [str(i + start) for i in range(len(cells))] for start in (0, 1))


def _without_repeats(cells: list[str]) -> list[str]:
    first = {cell: j for j, cell in reversed(list(enumerate(cells)))}
    return [cell if first[cell] == j else "" for j, cell in enumerate(cells)]


def read_sheets(
    sources: Sequence[SheetSource], wanted: Sequence[str], key: str | None
) -> list[Sheet]:
    """Sheets with the same columns become one, and `key` is for those that have it."""
    alike: dict[frozenset[str], list[Sheet]] = {}
    for source in sources:
        sheet = _read_sheet(source, wanted, key)
        alike.setdefault(frozenset(sheet.table.columns), []).append(sheet)
    sheets = list(map(stacked, alike.values()))
    if key is not None and any(sheet.has(key) for sheet in sheets):
        return [sheet if sheet.has(key) else replace(sheet, key=None) for sheet in sheets]
    return sheets


def stacked(sheets: Sequence[Sheet]) -> Sheet:
    """The rows of all the sheets, under the columns of all."""
    if len(sheets) == 1:
        return sheets[0]
    table = pd.concat([sheet.table for sheet in sheets]).fillna("")
    return replace(sheets[0], name=" and ".join(sheet.name for sheet in sheets), table=table)


def _read_sheet(source: SheetSource, wanted: Sequence[str], key: str | None) -> Sheet:
    """Of a workbook's sheets, the one with the `wanted` columns is taken."""
    if isinstance(source, pd.DataFrame):
        return choose_sheet("the sample table", [with_index(source)], (), key)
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
