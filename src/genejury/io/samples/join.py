"""Join sample sheets to the matrix: by each sample's name, or by its patient."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from genejury.errors import InputError, counted, listed, option
from genejury.io.matrix import Matrix, left_out
from genejury.io.names import Match, find_name, find_names, match_names, match_stems
from genejury.io.samples.columns import disagreements
from genejury.io.samples.sheet import Sheet
from genejury.io.tables.cells import NO_TEXT
from genejury.io.tables.text_frames import columns_of, text_frame

_CELLS_A_DONOR = 100


@dataclass
class _Link:
    """The row of `sheet` for each sample, as found `by` some means in its column `key`."""

    sheet: Sheet
    key: str
    match: Match
    by: str = "name"
    of_patients: bool = False


def join(matrix: Matrix, sheets: Sequence[Sheet], wanted: Sequence[str]) -> list[str]:
    """Add the sheets' columns to the samples, and drop the samples that any of them lacks.

    Returns the columns through which samples were joined to their patients.
    """
    own, waiting, patients = set(matrix.samples.columns), list(sheets), []
    while waiting:  # a sheet of samples goes first, since it may say who their patients are
        links = [_link(matrix, sheet) for sheet in waiting]
        link = max(links, key=lambda k: (bool(k.match), not k.of_patients, len(k.match)))
        waiting.remove(link.sheet)
        _add_columns(matrix, _rows(matrix, link, wanted), wanted, own)
        patients += [link.key] * link.of_patients
    return patients


def join_in_order(matrix: Matrix, sheet: Sheet) -> None:
    """Add the labels of a CLS file, which has no names."""
    if len(sheet.table) != len(matrix.samples):
        raise InputError(
            f"{sheet.name} has {counted(len(sheet.table), 'label')}, but the matrix has "
            f"{counted(len(matrix.samples), 'sample')}. A CLS file needs one label for each, "
            "in order."
        )
    matrix.label = "class"
    matrix.notes += sheet.notes
    matrix.notes.append(f"Took the {counted(len(sheet.table), 'label')} of {sheet.name} in order.")
    _add_columns(matrix, sheet.table, (), set(matrix.samples.columns))


def _add_columns(matrix: Matrix, table: pd.DataFrame, wanted: Sequence[str], own: set[str]) -> None:
    """A sheet overrules the matrix file's `own` columns, but not those of another sheet."""
    names, titles = matrix.samples.index.tolist(), list(table.columns)
    asked = {titles[j] for j in find_names(titles, wanted)}
    theirs = [(t, cells) for t, cells in columns_of(table) if t in asked or cells != names]
    ours = []
    for title, cells in columns_of(matrix.samples):
        if (title, cells) not in theirs:
            if same := find_name(titles, title):
                title = f"{title} (matrix)" if title in own else titles[same[0]]
            ours.append((title, cells))
    own.difference_update(titles)
    matrix.samples = text_frame(theirs + ours, names, matrix.samples.index.name)


def _link(matrix: Matrix, sheet: Sheet) -> _Link:
    names, columns = matrix.samples.index.tolist(), list(matrix.samples.columns)
    shared = {
        key: _Link(sheet, key, match, f"their {columns[j]!r}", of_patients=True)
        for key, cells in sheet.ids.items()
        for j in find_name(columns, key)
        if (match := _match_repeated(matrix.samples.iloc[:, j], cells))
    }
    links = list(shared.values())
    # Trying every spelling of every cell's barcode on a sheet of donors would take minutes.
    if not links or len(names) < _CELLS_A_DONOR * len(sheet.table):
        key, match = sheet.best_match(names)
        if not match and "title" in columns:  # GEO's samples are often known by their titles
            key, match = sheet.best_match(matrix.samples["title"].tolist())
        if match:  # a patient's first sample is often named as the patient is
            more = key in shared and len(shared[key].match) > len(match)
            return shared[key] if more else _Link(sheet, key, match)
        links += [
            _Link(sheet, key, match, "the start of their names", of_patients=True)
            for key, cells in sheet.ids.items()
            if (match := match_stems(names, cells))
        ]

    def detail(link: _Link) -> tuple[int, int]:
        """By its patient, a normal tissue would get the row of that patient's tumour."""
        cells = [cell for cell in sheet.keys[link.key] if cell]
        return len(cells), sum(map(len, cells))

    return max(links, key=detail, default=_Link(sheet, "", Match()))


def _match_repeated(ours: pd.Series, theirs: list[str]) -> Match:
    codes, values = pd.factorize(ours)
    match = match_names(["" if v.casefold() in NO_TEXT else v for v in values], theirs)
    pairs = {i: match.pairs[code] for i, code in enumerate(codes.tolist()) if code in match.pairs}
    return Match(pairs, match.clashes)


def _rows(matrix: Matrix, link: _Link, wanted: Sequence[str]) -> pd.DataFrame:
    """The sheet's row for each sample, once the samples that have none are dropped."""
    sheet, key, pairs, names = link.sheet, link.key, link.match.pairs, matrix.samples.index
    if not link.match:
        likeliest = next(iter(sheet.keys.values()), sheet.table.iloc[:, 0])
        raise InputError(
            f"No sample of the matrix is named in {sheet.name}. The matrix has "
            f"{listed(names, 3)}, and the sheet has {listed(filter(None, likeliest), 3)}. Samples "
            "are joined by name, never by position: use the same names in both, and check "
            f"{option('genes_in')} and {option('sample_column')}."
        )
    link.match.check(sheet.name)
    matrix.notes.append(
        f"Matched {len(pairs):,} of {counted(len(names), 'sample')} by {link.by} to column "
        f"{key!r} of {sheet.name}."
    )
    matrix.drop_samples(~np.isin(np.arange(len(names)), list(pairs)), f"not in {sheet.name}")
    used = set(pairs.values())
    if unused := [name for j, name in enumerate(sheet.keys[key]) if name and j not in used]:
        why = f"of {sheet.name} with no sample in the matrix"
        matrix.notes.append(left_out(unused, "row", why))
    ids = [sheet.keys[key][pairs[i]] for i in sorted(pairs)]
    table = sheet.table.set_axis(pd.Index(sheet.table[key].tolist(), dtype=object))
    table = table[table.index.isin(ids)]
    if not table.index.is_unique:
        table = _one_row_each(table, sheet.name, wanted, matrix.notes)
    return table.loc[ids]


def _one_row_each(
    table: pd.DataFrame, name: str, wanted: Sequence[str], notes: list[str]
) -> pd.DataFrame:
    """Rows that repeat a sample, such as one for each lane, give what they agree on."""
    agreed, differs = disagreements(table)
    for title in table.columns[find_names(list(table.columns), wanted)]:
        if differs[title].any():
            sample = differs[title].idxmax()
            raise InputError(
                f"In {name}, the rows for {sample!r} disagree on {title!r}: "
                f"{listed(table.loc[sample, title].unique())}. Correct them, or give each sample "
                "a name of its own, the same as in the matrix."
            )
    unsure = differs.columns[differs.any()]
    notes.append(
        f"Took the {len(table):,} rows of {name} as {len(agreed):,}, one for each name."
        + f" Where they differ, {listed(unsure)} is left blank." * bool(len(unsure))
    )
    return agreed.loc[:, ~differs.all()]
