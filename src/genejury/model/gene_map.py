"""Translate another platform's gene ids into a model's."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from itertools import permutations
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from genejury import checks
from genejury.errors import InputError, check_type, listed
from genejury.io.cohort import Cohort
from genejury.io.gene_ids import find_genes, genes_in_cell, ids_in_cell
from genejury.io.text_tables import read_text_table
from genejury.model.matching import column_names

if TYPE_CHECKING:
    from genejury.model.model import Model

GeneMap: TypeAlias = str | Path | Mapping[Any, Any] | pd.Series | pd.DataFrame

_FORMS = "the gene map as a path, a data frame, a Series or a dict"


def as_gene_map(source: GeneMap) -> pd.DataFrame:
    """A table of text. A header may stay in it as a row, since it names no gene."""
    check_type(source, str | PathLike | Mapping | pd.Series | pd.DataFrame, _FORMS)
    if isinstance(source, Mapping | pd.Series):
        table = pd.DataFrame(list(source.items()), dtype=object)
    elif isinstance(source, pd.DataFrame):
        table = source
    else:
        table = read_text_table(source, header=False)
    if table.shape[1] < 2:
        raise InputError(
            "A gene map needs two columns: the ids in the new data, and the model's ids for the "
            "same genes. Give one pair to a row."
        )
    return table.map(lambda cell: "" if pd.isna(cell) else str(cell).strip())


def translate(model: Model, cohort: Cohort, gene_map: pd.DataFrame) -> Cohort:
    """`cohort` under the model's ids, for its signature and its reference genes alike."""
    if model.columns is not None:
        raise InputError("The model was trained without gene names, so a gene map cannot apply.")
    highest = bool(model.probes) or model.is_portable
    cohort, n_ids = rename_genes(cohort, list(model.required_genes_), gene_map, highest)
    ids = n_ids.reindex(model.genes_, fill_value=0)
    note = f"The gene map gave {(ids > 0).sum():,} of the {len(ids):,} signature genes."
    if (ids > 1).any():
        merged = "The highest of several ids was taken" if highest else "Several ids were averaged"
        note += f" {merged} for {listed(ids.index[ids > 1])}."
    return replace(cohort, notes=[*cohort.notes, note])


def rename_genes(
    cohort: Cohort, genes: list[str], gene_map: pd.DataFrame, highest: bool
) -> tuple[Cohort, pd.Series]:
    """`cohort` under the names of `genes`, and how many of its ids each gene was made from.

    Several ids are averaged. The `highest` is for genes that were collapsed so in training, and for
    a portable model, since a mean depends on the scale. Ids that the map lacks stay as they are.
    """
    table = cohort.X.set_axis(column_names(cohort.X), axis=1).select_dtypes("number")
    pairs = _pairs(table.columns.tolist(), genes, gene_map)
    values = pd.DataFrame(checks.as_values(table).T, index=table.columns, dtype=float)
    by_gene = values.loc[pairs["theirs"]].groupby(pairs["ours"].to_numpy(), sort=False)
    renamed = by_gene.max() if highest else by_gene.mean()
    kept = values[~values.index.isin(pairs["theirs"]) & ~values.index.isin(renamed.index)]
    X = pd.concat([renamed, kept]).T.set_axis(table.index)
    cohort = replace(cohort, X=X, features=pd.DataFrame(index=X.columns), probes=())
    return cohort, pairs["ours"].value_counts()


def _pairs(theirs: list[str], ours: list[str], gene_map: pd.DataFrame) -> pd.DataFrame:
    """From the two columns that link most of the data's genes to ours."""
    columns = [_ids(cells) for _, cells in gene_map.reset_index(drop=True).items()]
    in_data, in_model = ([_found(ids, names) for ids in columns] for names in (theirs, ours))
    links = {
        (a, b): len(in_data[a].index.intersection(in_model[b].index))
        for a, b in permutations(range(len(columns)), 2)
    }
    a, b = max(links, key=links.__getitem__)
    if not links[a, b]:
        raise InputError(
            f"No row of the gene map links a gene of the new data (such as {listed(theirs[:2])}) "
            f"to one of the model (such as {listed(ours[:2])}). Give a table with one "
            "column for each kind of id."
        )
    # A gene that the model does not read is renamed too, lest its old id pass for one of ours.
    unread = columns[b][~columns[b].index.isin(in_model[b].index)].groupby(level=0).first()
    targets = pd.concat([in_model[b], unread]).rename("ours")
    pairs = in_data[a].to_frame("theirs").join(targets, how="inner")
    # An id that stands for several genes serves only those that have none of their own.
    several = np.array([len(genes_in_cell(cell)) > 1 for cell in gene_map.iloc[pairs.index, b]])
    return pairs[~several | ~pairs["ours"].isin(pairs["ours"][~several])].drop_duplicates()


def _ids(cells: Iterable[str]) -> pd.Series:
    """Every id in a column, under the number of its row."""
    return pd.Series(map(cache(ids_in_cell), cells), dtype=object).explode().dropna()


def _found(ids: pd.Series, names: list[str]) -> pd.Series:
    """Those of `ids` that are among `names`, as `names` spells them."""
    places = find_genes(ids.unique().tolist(), names)
    return ids.map({gene: names[j] for gene, j in places.items()}).dropna()
