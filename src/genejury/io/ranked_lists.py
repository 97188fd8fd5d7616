"""Read the ranked gene lists that other tools and studies give."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from genejury.errors import InputError, check_choice, listed
from genejury.io.lists import read_text_table
from genejury.io.names import distinct, folded
from genejury.io.vocabulary import ANY_ID, GENE_ID, ROW_NUMBER, squeezed

_GAPS = ["", "NA", "NaN", "nan", "#N/A"]


@dataclass(frozen=True)
class Layout:
    """How to read a table: its column of genes, and the column that orders them, lowest first
    unless `descending`. `as_listed` takes the rows in the order in which they stand."""

    gene_column: str | None = None
    by: str | None = None
    descending: bool = False
    as_listed: bool = False

    def __post_init__(self) -> None:
        if self.by is not None and self.as_listed:
            raise InputError("Give either --by or --as-listed: each sets the order of the genes.")
        if self.by is None and self.descending:
            raise InputError("--descending reverses the order of a column. Name it with --by.")


def read_ranked_lists(
    paths: Sequence[Path], layout: Layout
) -> tuple[dict[str, pd.Series], list[str]]:
    """Each list's ranks by gene name, with notes on how they were read.

    Several files hold one list each. A single file holds one list in each column.
    """
    notes: list[str] = []
    if len(paths) == 1:
        lists = _side_by_side(paths[0], layout)
    else:
        names = [path.stem for path in paths]
        if len(set(names)) < len(names):
            names = distinct([f"{path.resolve().parent.name}/{path.name}" for path in paths])
        lists = {n: _one_list(path, layout, notes) for n, path in zip(names, paths, strict=True)}
    for name, ranks in lists.items():
        if ranks.empty:
            raise InputError(f"The list {name!r} ranks no genes. Fill it in, or leave it out.")
    return lists, notes


def _numbers(cells: pd.Series) -> pd.Series:
    return pd.to_numeric(cells.str.replace(",", "."), errors="coerce").astype(float)


def _is_numeric(cells: pd.Series) -> bool:
    filled = cells[~cells.isin(_GAPS)]
    return len(filled) > 0 and bool(_numbers(filled).notna().all())


def _counts_rows(cells: pd.Series) -> bool:
    numbers = _numbers(cells)
    return numbers.iloc[0] in (0, 1) and bool((numbers.diff().iloc[1:] == 1).all())


def _names_genes(heading: str) -> bool:
    key = squeezed(heading)
    return bool(GENE_ID.fullmatch(key) or ANY_ID.fullmatch(key)) and key != "index"


def _table(path: Path, layout: Layout, *, several: bool = False) -> pd.DataFrame:
    """The file's cells under its header, or under 1, 2, 3 if it has none."""
    cells = read_text_table(path, header=False).fillna("").apply(lambda column: column.str.strip())
    cells = cells.loc[(cells != "").any(axis=1), (cells != "").any(axis=0)]
    first, rest = cells.iloc[:1].to_numpy().ravel().tolist(), cells.iloc[1:]
    numeric = [i for i in range(cells.shape[1]) if _is_numeric(rest.iloc[:, i])]
    has_header = (
        any(_names_genes(text) or text in (layout.gene_column, layout.by) for text in first)
        or any(not _is_numeric(cells.iloc[:, i]) for i in numeric)
        or first[:1] in ([""], ["x"])
    ) and not _is_numeric(pd.Series([t for t in first if t in (layout.gene_column, layout.by)]))
    if several and not has_header:  # a first row that names no gene of any list names the lists
        has_header = len(set(first)) == len(first) and not rest.isin(first).any(axis=None)
    if cells.empty or (has_header and rest.empty):
        raise InputError(f"{path.name} lists no genes. Give one gene a line, best first.")
    if has_header:
        return rest.set_axis(distinct(first), axis=1)
    return cells.set_axis([str(i + 1) for i in range(cells.shape[1])], axis=1)


def _column(table: pd.DataFrame, name: str, path: Path) -> str:
    alike = [column for column in table.columns if folded(column) == folded(name)]
    if name not in table.columns and len(alike) == 1:
        return alike[0]
    return check_choice(f"column of {path.name}", name, list(table.columns))


def _gene_column(table: pd.DataFrame, layout: Layout, path: Path) -> str:
    if layout.gene_column is not None:
        return _column(table, layout.gene_column, path)
    numbering = [c for c in table.columns if len(table) > 1 and _counts_rows(table[c])]
    others = [column for column in table.columns if column not in numbering]
    if not others:
        raise InputError(f"{path.name} has no column of gene names. Name it with --gene-column.")
    return next((c for c in others if _names_genes(c) or not _is_numeric(table[c])), others[0])


def _ranks(genes: pd.Series, values: pd.Series) -> pd.Series:
    """Ranks from values, lower first. A row that lacks either is left out."""
    known = ~genes.isin(_GAPS) & values.notna()
    return pd.Series(values[known].to_numpy(float), index=genes[known].tolist()).rank()


def _positions(table: pd.DataFrame) -> pd.Series:
    return pd.Series(np.arange(len(table)), index=table.index)


def _one_list(path: Path, layout: Layout, notes: list[str]) -> pd.Series:
    table = _table(path, layout)
    genes = table.pop(_gene_column(table, layout, path))
    if layout.as_listed or table.columns.empty:
        return _ranks(genes, _positions(table))
    by = layout.by or next((c for c in table.columns if squeezed(c) == "rank"), None)
    if by is not None:
        by = _column(table, by, path)
        if not _is_numeric(table[by]):
            raise InputError(f"Column {by!r} of {path.name} is not all numbers. Check --by.")
        return _ranks(genes, _numbers(table[by]) * (-1 if layout.descending else 1))
    scores = [
        column
        for column in table.columns
        if _is_numeric(table[column])
        and not (ROW_NUMBER.fullmatch(squeezed(column)) and _counts_rows(table[column]))
    ]
    in_order = [column for column in scores if _is_sorted(_numbers(table[column]).dropna())]
    if scores and not in_order:
        raise InputError(
            f"The rows of {path.name} are not sorted by any of its columns ({listed(scores)}), so "
            "their order may be no ranking. Name the column to rank by with --by (and "
            "--descending if high is good), or pass --as-listed."
        )
    if in_order:
        notes.append(
            f"{path.name} is sorted by column {in_order[0]!r}; its top row counts as best."
        )
    return _ranks(genes, _positions(table))


def _is_sorted(values: pd.Series) -> bool:
    steps = values.is_monotonic_increasing or values.is_monotonic_decreasing
    return values.nunique() > 1 and (steps or values.abs().is_monotonic_decreasing)


def _side_by_side(path: Path, layout: Layout) -> dict[str, pd.Series]:
    """Columns of gene names, or a column of genes with a column of ranks for each list."""
    table = _table(path, layout, several=True)
    genes = _gene_column(table, layout, path)
    numeric = [column for column in table.columns if column != genes and _is_numeric(table[column])]
    ranks = {c: _numbers(table[c]) for c in numeric if not ROW_NUMBER.fullmatch(squeezed(c))}
    whole = [(r.min() >= 1 and (r.dropna() % 0.5 == 0).all()) for r in ranks.values()]
    if layout.by is None and len(ranks) > 1 and all(whole) and _names_genes(genes or "gene"):
        return {name: _ranks(table[genes], values) for name, values in ranks.items()}
    columns = [column for column in table.columns if not _counts_rows(table[column])]
    shared = table[columns].mask(table.isin(_GAPS)).melt().drop_duplicates()["value"].dropna()
    numbers_too = any(column in ranks for column in columns) and not _is_numeric(table[genes])
    if layout.by is not None or numbers_too or not shared.duplicated().any():
        raise InputError(
            f"{path.name} seems to hold only one list, and two or more are needed. Give a file for "
            "each list; or one file with a column of gene names for each list; or one with a "
            "column 'gene' and a column of ranks for each list."
        )
    return {column: _ranks(table[column], _positions(table)) for column in columns}
