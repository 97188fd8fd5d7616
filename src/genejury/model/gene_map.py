"""Translate another platform's gene ids into a model's."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from genejury import checks
from genejury.errors import InputError, listed
from genejury.io.cohort import Cohort
from genejury.io.text_tables import read_text_table
from genejury.model.matching import column_names

if TYPE_CHECKING:
    from genejury.model.model import Model

GeneMap: TypeAlias = str | Path | Mapping[Any, Any] | pd.DataFrame


def as_gene_map(source: GeneMap) -> pd.DataFrame:
    """A table of text. A header may stay in it as a row, since it names no gene."""
    if isinstance(source, Mapping):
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
    """`cohort` under the model's ids. Several ids for one gene are averaged; others stay as is."""
    table = cohort.X.set_axis(column_names(cohort.X), axis=1).select_dtypes("number")
    pairs = _pairs(model, table.columns, gene_map)
    values = pd.DataFrame(checks.as_values(table).T, index=table.columns, dtype=float)
    renamed = values.loc[pairs["theirs"]].groupby(pairs["ours"].to_numpy(), sort=False).mean()
    kept = values[~values.index.isin(pairs["theirs"]) & ~values.index.isin(renamed.index)]
    ids = pairs["ours"].value_counts().reindex(model.genes_, fill_value=0)
    note = f"The gene map gave {(ids > 0).sum():,} of the {len(ids):,} signature genes."
    if (ids > 1).any():
        note += f" Several ids were averaged for {listed(ids.index[ids > 1])}."
    X = pd.concat([renamed, kept]).T.set_axis(table.index)
    return replace(cohort, X=X, features=pd.DataFrame(index=X.columns), notes=[*cohort.notes, note])


def _pairs(model: Model, names: pd.Index, gene_map: pd.DataFrame) -> pd.DataFrame:
    """From the two columns that link most of the data's genes to the model's."""
    if model.columns is not None:
        raise InputError("The model was trained without gene names, so a gene map cannot apply.")
    columns = [column for _, column in gene_map.items()]
    in_data = [column.isin(names).to_numpy() for column in columns]
    in_model = [column.isin(model.required_genes_).to_numpy() for column in columns]
    links = {
        (theirs, ours): (in_data[theirs] & in_model[ours]).sum()
        for theirs, ours in permutations(range(len(columns)), 2)
    }
    theirs, ours = max(links, key=links.__getitem__)
    if not links[theirs, ours]:
        raise InputError(
            f"No row of the gene map links a gene of the new data (such as {listed(names[:2])}) "
            f"to one of the model (such as {listed(model.genes_[:2])}). Give a table with one "
            "column for each kind of id."
        )
    pairs = pd.DataFrame({"theirs": columns[theirs], "ours": columns[ours]})
    return pairs[in_data[theirs] & (pairs["ours"] != "")].drop_duplicates()
