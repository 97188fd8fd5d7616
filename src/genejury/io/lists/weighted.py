"""Published signatures: lists of genes, with their coefficients where those are given."""

import os
import re
from collections.abc import Iterable, Mapping
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from genejury.errors import InputError, listed
from genejury.io.lists.plain import names_in_table, read_names, table_of_names
from genejury.io.names import distinct
from genejury.io.vocabulary import squeezed

_COEFFICIENT = re.compile(
    r"(cox|lasso|regression|model)?(coef|coefs|coeff|coefficients?|betas?|\u03b2|weights?)"
    r"|(log|ln)(hr|hazardratio|or|oddsratio)"
)
_RATIO = re.compile(r"(hr|hazardratio|or|oddsratio|expcoef|expb(eta)?)(95ci)?")
_INTERVAL = re.compile(r"[(\[].*[)\]]$")  # as in 1.52 (1.10-2.10)
_INTERCEPT = {"intercept", "constant"}


class GeneList(NamedTuple):
    """`coefficients` has one for each of `genes`, or is None."""

    genes: list[str]
    coefficients: list[float] | None


def read_gene_lists(source: Any) -> dict[str, GeneList]:
    """One list or several, by name. A single list that is given without a name is called "".

    A list is names, a file, a table, or a mapping from genes to coefficients. Several are a
    mapping from names to lists, or a sequence of files or of lists.
    """
    if isinstance(source, Mapping) and not all(isinstance(own, Real) for own in source.values()):
        return {str(name): _read(own) for name, own in source.items()}
    if isinstance(source, list | tuple) and any(map(_is_whole_list, source)):
        names = [
            Path(own).name.partition(".")[0] if _is_file(own) else f"list {number}"
            for number, own in enumerate(source, 1)
        ]
        names = distinct(names) if len(source) > 1 else [""]
        return dict(zip(names, map(_read, source), strict=True))
    return {"": _read(source)}


def _is_file(source: Any) -> bool:
    return isinstance(source, Path) or (isinstance(source, str) and os.path.isfile(source))


def _is_whole_list(item: Any) -> bool:
    return _is_file(item) or (isinstance(item, Iterable) and not isinstance(item, str))


def _read(source: Any) -> GeneList:
    if isinstance(source, Mapping) or _holds_coefficients(source):
        return _weighted(source.items(), "the given list")
    if isinstance(source, pd.DataFrame):
        # Whole numbers in the index count the rows, unless nothing else could name the genes.
        is_counted = source.index.dtype.kind in "iu" and not _holds_coefficients(
            source.squeeze(axis=1)
        )
        frame = source if is_counted else source.reset_index(names="gene")
        cells = pd.DataFrame([frame.columns, *frame.to_numpy(object, na_value="")])
        return _from_table(cells.map(str), "the table")
    if _is_file(source):
        return _from_table(table_of_names(source), Path(source).name)
    return GeneList(read_names(source), None)


def _holds_coefficients(source: Any) -> bool:
    """Whole numbers under row numbers are Entrez ids; under names they are signs or points."""
    if not isinstance(source, pd.Series):
        return False
    return source.dtype.kind == "f" or (source.dtype.kind == "i" and source.index.dtype.kind == "O")


def _from_table(table: pd.DataFrame, place: str) -> GeneList:
    """`table` holds text, and its first row may be a heading. Coefficients go before ratios."""
    titles = {key: squeezed(cells.iloc[0]) for key, cells in table.items()}
    coefficients = [key for key, title in titles.items() if _COEFFICIENT.fullmatch(title)]
    ratios = [  # HR is also a gene
        key
        for key, title in titles.items()
        if _RATIO.fullmatch(title) and table[key].iloc[1:].str.match(r"\s*[\d.]").any()
    ]
    titled = coefficients or ratios
    if not titled or table.shape[1] < 2 or len(table) < 2:
        return GeneList(read_names(names_in_table(table)), None)
    if len(titled) > 1:
        raise InputError(
            f"{place} has several columns of coefficients: {listed(table.iloc[0][titled])}. "
            "Keep one, or give each as a list of its own."
        )
    genes = names_in_table(table.drop(columns=titled), has_heading=True)
    cells = table[titled[0]].iloc[1:]
    return _weighted(zip(genes, cells, strict=True), place, as_ratios=not coefficients)


def _weighted(rows: Iterable[tuple[Any, Any]], place: str, *, as_ratios: bool = False) -> GeneList:
    """A hazard or odds ratio is the exponential of a coefficient."""
    weights: dict[str, float] = {}
    for name, cell in rows:
        if not (gene := str(name).strip()) or squeezed(gene) in _INTERCEPT:
            continue
        text = re.sub("[\N{MINUS SIGN}\N{EN DASH}]", "-", _INTERVAL.sub("", str(cell)))
        number = float(pd.to_numeric(text.replace(",", ".").replace(" ", ""), errors="coerce"))
        if not np.isfinite(number) or (as_ratios and number <= 0):
            what, rule = ("ratio", " above 0") if as_ratios else ("coefficient", "")
            raise InputError(
                f"In {place}, the {what} of {gene!r} is {str(cell)!r}, which is not a number"
                f"{rule}. Mend it, or leave the gene out."
            )
        if gene in weights:
            raise InputError(f"In {place}, {gene!r} has two coefficients. Keep one.")
        weights[gene] = float(np.log(number)) if as_ratios else number
    return GeneList(list(weights), list(weights.values()))
