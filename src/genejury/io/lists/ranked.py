"""Read the ranked gene lists that other tools and studies give."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from genejury.errors import InputError, check_choice, listed, option
from genejury.io.names import by_name, distinct, folded
from genejury.io.tables.cells import is_row_number
from genejury.io.text_tables import read_text_table
from genejury.io.vocabulary import ANY_ID, GENE_ID, ROW_NUMBER, SUMMARY, squeezed, tokens

_MOST_TITLE_ROWS = 10
_LOW_IS_BEST = re.compile(r"(adj)?[pq](val|value)?(adj)?|fdr|ranks?").fullmatch
_WHOLE = r"[1-9]\d{0,2}([.,]\d{3})*"
_MISSING = ["", "NA", "NaN", "nan", "#N/A"]


@dataclass(frozen=True)
class ListRequest:
    """How to read a table: its column of genes, and the column that orders them, lowest first
    unless `descending`. `as_listed` takes the rows in the order in which they stand."""

    gene_column: str | None = None
    by: str | None = None
    descending: bool = False
    as_listed: bool = False

    def __post_init__(self) -> None:
        if self.by is not None and self.as_listed:
            raise InputError(
                f"Give either {option('by')} or {option('as_listed', True)}: each sets the order "
                "of the genes."
            )
        if self.by is None and self.descending:
            raise InputError(
                f"{option('descending', True)} reverses the order of a column. Name it with "
                f"{option('by')}."
            )


def read_ranked_lists(
    paths: Sequence[Path], request: ListRequest
) -> tuple[dict[str, pd.Series], list[str]]:
    """Each list's ranks by gene name, with notes on how they were read.

    Several files hold one list each. A single file holds one list in each column.
    """
    notes: list[str] = []
    if len(paths) == 1:
        lists = _side_by_side(paths[0], request)
    else:
        lists = {name: _one_list(path, request, notes) for name, path in by_name(paths).items()}
    for name, ranks in lists.items():
        if ranks.empty:
            raise InputError(f"The list {name!r} ranks no genes. Fill it in, or leave it out.")
    return lists, notes


def _numbers(cells: pd.Series) -> pd.Series:
    grouped = cells.str.fullmatch(_WHOLE) | cells.isin(_MISSING)
    if grouped.all() and cells.str.fullmatch(r"\d{3}").any():  # after 999, 1,000 is no fraction
        cells = cells.str.replace(r"[.,]", "", regex=True)
    return pd.to_numeric(cells.str.replace(",", "."), errors="coerce").astype(float)


def _is_numeric(cells: pd.Series) -> bool:
    filled = cells[~cells.isin(_MISSING)]
    is_name = not len(filled) or pd.isna(
        pd.to_numeric(re.sub("[.,]", "", filled.iloc[0]), "coerce")
    )
    return not is_name and bool(_numbers(filled).notna().all())  # the first cell spares most lists


def _counts_rows(cells: pd.Series) -> bool:
    return is_row_number(_numbers(cells).to_numpy())


def _names_genes(heading: str) -> bool:
    key = squeezed(heading)
    return bool(GENE_ID.fullmatch(key) or ANY_ID.fullmatch(key)) and key != "index"


def _below_titles(cells: pd.DataFrame) -> pd.DataFrame:
    """Drop empty rows and columns, and what stands above the header or the first gene."""
    filled = cells != ""
    cells = cells.loc[filled.any(axis=1), filled.any(axis=0)]
    top = cells.iloc[:_MOST_TITLE_ROWS].to_numpy().tolist()
    for number, row in enumerate(top):
        if any(GENE_ID.fullmatch(squeezed(text)) for text in row):
            return cells.iloc[number:]
    # A sentence alone in its row is a title, unless the genes have such names too.
    is_sentence = [" " in row[0] and not any(row[1:]) for row in top]
    titles = [*is_sentence, False].index(False)
    if titles and not cells.iloc[titles:, 0].str.contains(" ").iloc[1:].any():
        return cells.iloc[titles:]
    return cells


def _has_header(cells: pd.DataFrame, request: ListRequest, several: bool) -> bool:
    first, rest = cells.iloc[0].tolist(), cells.iloc[1:]
    asked = [name for name in (request.gene_column, request.by) if name and not name.isdecimal()]
    return (
        first[0] in ("", "x")  # as R writes a vector
        or any(_names_genes(text) or folded(text) in map(folded, asked) for text in first)
        or any(_is_numeric(rest[column]) and not _is_numeric(cells[column]) for column in cells)
        # A first row that holds no gene of any list names the lists.
        or (several and len(set(first)) == len(first) and not rest.isin(first).any(axis=None))
    )


def _table(path: Path, request: ListRequest, *, several: bool = False) -> pd.DataFrame:
    """The file's cells under its header, or under 1, 2, 3 if it has none."""
    cells = read_text_table(path, header=False).fillna("")
    cells = _below_titles(cells.apply(lambda column: column.str.strip()))
    names = [str(number + 1) for number in range(cells.shape[1])]
    if len(cells) and _has_header(cells, request, several):
        names, cells = distinct(cells.iloc[0].tolist()), cells.iloc[1:]
    if len(cells) and SUMMARY.fullmatch(squeezed(cells.iloc[-1, 0])):
        cells = cells.iloc[:-1]
    if cells.empty:
        raise InputError(f"{path.name} lists no genes. Give one gene a line, best first.")
    return cells.set_axis(names, axis=1)


def _column(table: pd.DataFrame, name: str, path: Path) -> str:
    alike = [column for column in table.columns if folded(column) == folded(name)]
    if name not in table.columns and len(alike) == 1:
        return alike[0]
    return check_choice(f"column of {path.name}", name, list(table.columns))


def _gene_column(table: pd.DataFrame, request: ListRequest, path: Path) -> str:
    if request.gene_column is not None:
        return _column(table, request.gene_column, path)
    numbering = [c for c in table.columns if len(table) > 1 and _counts_rows(table[c])]
    others = [c for c in table.columns if c not in numbering]
    if not others:
        raise InputError(
            f"{path.name} has no column of gene names. Name it with {option('gene_column')}."
        )
    return next((c for c in others if _names_genes(c) or not _is_numeric(table[c])), others[0])


def _ranks(genes: pd.Series, values: pd.Series) -> pd.Series:
    """Ranks from values, lower first. A row that lacks either is left out."""
    known = ~genes.isin(_MISSING) & values.notna()
    return pd.Series(values[known].to_numpy(float), index=genes[known].tolist()).rank()


def _positions(table: pd.DataFrame) -> pd.Series:
    return pd.Series(np.arange(len(table)), index=table.index)


def _one_list(path: Path, request: ListRequest, notes: list[str]) -> pd.Series:
    table = _table(path, request)
    if table.shape[1] == 1:
        return _ranks(table.iloc[:, 0], _positions(table))
    genes = table.pop(_gene_column(table, request, path))
    by = request.by or next((c for c in table.columns if squeezed(c) == "rank"), None)
    if request.as_listed or by is None:
        notes += [] if request.as_listed else _check_order(table, path)
        return _ranks(genes, _positions(table))
    by = _column(table, by, path)
    if not _is_numeric(table[by]):
        raise InputError(f"Column {by!r} of {path.name} is not all numbers. Check {option('by')}.")
    return _ranks(genes, _numbers(table[by]) * (-1 if request.descending else 1))


def _check_order(table: pd.DataFrame, path: Path) -> list[str]:
    """Tools such as DESeq2 write their results unsorted, and that order is no ranking."""
    scores = [
        column
        for column in table.columns
        if _is_numeric(table[column]) and not _counts_rows(table[column])
    ]
    for column in scores:
        if _is_best_first(_numbers(table[column]).dropna(), column):
            return [f"{path.name} is sorted by column {column!r}; its top row counts as best."]
    if scores:
        raise InputError(
            f"The rows of {path.name} are not sorted best first by any of its columns "
            f"({listed(scores)}), so their order may be no ranking. Name the column to rank by "
            f"with {option('by')} (and {option('descending', True)} if high is good), or pass "
            f"{option('as_listed', True)}."
        )
    return []


def _is_best_first(values: pd.Series, heading: str) -> bool:
    """P-values and ranks rise; any other score falls, by its value or its size."""
    if len(values) > 1 and values.nunique() == 1:
        return False
    if any(map(_LOW_IS_BEST, [squeezed(heading), *tokens(heading)])):
        return values.is_monotonic_increasing
    return values.is_monotonic_decreasing or values.abs().is_monotonic_decreasing


def _side_by_side(path: Path, request: ListRequest) -> dict[str, pd.Series]:
    """Columns of gene names, or a column of genes with a column of ranks for each list."""
    table = _table(path, request, several=True)
    genes = _gene_column(table, request, path)
    numeric = [column for column in table.columns if column != genes and _is_numeric(table[column])]
    ranks = {c: _numbers(table[c]) for c in numeric if not ROW_NUMBER.fullmatch(squeezed(c))}
    whole = [
        (r.dropna().between(1, len(table)) & (r.dropna() % 0.5 == 0)).all() for r in ranks.values()
    ]
    has_genes = _names_genes(genes) or not _is_numeric(table[genes])
    if request.by is None and len(ranks) > 1 and all(whole) and has_genes:
        return {name: _ranks(table[genes], values) for name, values in ranks.items()}
    columns = [column for column in table.columns if not _counts_rows(table[column])]
    shared = table[columns].mask(table.isin(_MISSING)).melt().drop_duplicates()["value"].dropna()
    numbers_too = any(column in ranks for column in columns) and not _is_numeric(table[genes])
    if request.by is not None or numbers_too or not shared.duplicated().any():
        raise InputError(
            f"{path.name} seems to hold only one list, and two or more are needed. Give a file for "
            "each list; or one file with a column of gene names for each list; or one with a "
            "column 'gene' and a column of ranks for each list."
        )
    return {column: _ranks(table[column], _positions(table)) for column in columns}
