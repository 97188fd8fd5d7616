"""A list of names, as it was typed or saved."""

import os
from collections.abc import Iterable
from numbers import Real
from pathlib import Path

import pandas as pd

from genejury.errors import check_type
from genejury.io.tables.cells import is_number
from genejury.io.tables.lines import Lines
from genejury.io.tables.source import container, existing, read_text
from genejury.io.text_tables import read_text_table, text_table
from genejury.io.vocabulary import GENE_ID, names_ids, squeezed


def read_names(source: str | Path | Iterable[str]) -> list[str]:
    """Names from text with commas, from a list, or from a file.

    A file has a name on each line, or all on one line, or is a table: then its column of genes is
    taken, or else its first column that is not just numbers. A heading such as "gene" is no name.
    """
    if isinstance(source, Path) or (isinstance(source, str) and os.path.isfile(source)):
        source = names_in_table(table_of_names(source))
    elif isinstance(source, str):
        if source.lower().endswith((".txt", ".csv", ".tsv", ".xlsx")) and "," not in source:
            existing(source)
        source = source.split(",")
    elif isinstance(source, Real):  # one Entrez id, or a code for no value
        source = [str(source)]
    check_type(source, Iterable, "a list of names, text with commas or a file")
    return [name for name in (str(name).strip() for name in source) if name]


def table_of_names(source: str | Path) -> pd.DataFrame:
    """Every cell as text, with any heading as the first row."""
    if container(path := existing(source)):
        return read_text_table(path, header=False)
    lines = Lines.of(path.name, read_text(path))
    if lines.separator in " |":  # both occur within names
        lines.separator = "\t"
    return text_table(lines, header=False)


def names_in_table(table: pd.DataFrame, has_heading: bool = False) -> list[str]:
    if table.empty:
        return []
    if len(table) == 1 and table.shape[1] > 1:
        return table.iloc[0].tolist()
    columns = [cells.tolist() for _, cells in table.items()]
    headed = [cells for cells in columns if GENE_ID.fullmatch(squeezed(cells[0]))]
    worded = [cells for cells in columns if not all(map(is_number, cells[1:]))]
    names = (headed or worded or columns)[0]
    over_numbers = any(c[0] and not is_number(c[0]) for c in columns if c not in worded and c[1:])
    # R heads a written vector with "x".
    has_heading |= names_ids(names[0]) or names[0] == "x" or over_numbers
    return names[has_heading:]
