"""Small inputs: a table of text, and a list of names."""

import os
from collections.abc import Iterable
from pathlib import Path

import pandas as pd


def read_text_table(path: str | Path, *, header: bool = True) -> pd.DataFrame:
    """Read a small table of any format. Every cell is text, and an empty cell is ""."""
    separator = "\t" if "\t" in Path(path).read_text() else ","
    return pd.read_csv(
        path, sep=separator, dtype=str, keep_default_na=False, header=0 if header else None
    )


def read_names(source: str | Path | Iterable[str]) -> list[str]:
    """Names from a file (its first column), from text with commas, or from a list."""
    if isinstance(source, Path) or (isinstance(source, str) and os.path.isfile(source)):
        source = read_text_table(source, header=False).iloc[:, 0]
    names = source.split(",") if isinstance(source, str) else source
    return [str(name).strip() for name in names if str(name).strip()]
