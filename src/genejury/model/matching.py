"""Find a model's genes in new data, by name."""

from __future__ import annotations

import math
import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genejury import checks
from genejury.arrays import Flags, Floats, Ints
from genejury.errors import InputError, counted, listed, option, option_of
from genejury.io.cohort import ONE_AT_A_TIME, Cohort, refuse_pooled, with_spelling
from genejury.io.gene_ids import find_genes, find_regrouped, plain_id
from genejury.io.names import distinct, folded, unnumbered
from genejury.io.probes import collapse_probes
from genejury.io.vocabulary import squeezed
from genejury.model.absent import absence_cost, bearable_loss, lost_weight
from genejury.model.namesakes import check_namesakes
from genejury.model.probes import from_probes
from genejury.model.ranks import rankable

if TYPE_CHECKING:
    from genejury.model.model import Model

LEAST_PRESENT = 0.9  # of the reference genes; so a panel needs all of its few

_MOST_NAMED = 30


@dataclass(frozen=True, eq=False)
class NewSamples:
    """`values` is samples x required genes, NaN where `absent`; `table` is all that was given."""

    values: Floats
    table: pd.DataFrame
    absent: Flags
    notes: list[str]

    @property
    def names(self) -> pd.Index:
        return self.table.index


def as_cohort(X: Any, known: Collection[str]) -> Cohort:
    """Any accepted input as samples x genes, turned so that the `known` genes are columns."""
    if isinstance(X, str | os.PathLike):
        from genejury.io.read import read

        X = read(os.fspath(X), known_genes=known, keep_unlabelled=True)
    if isinstance(X, Cohort):
        refuse_pooled(X, ONE_AT_A_TIME)
        return X
    if isinstance(X, pd.Series):
        X = X.to_frame().T
    elif not isinstance(X, pd.DataFrame):
        X = X.to_pandas() if hasattr(X, "columns") else pd.DataFrame(checks.as_values(X))
    return Cohort(_turned(X, set(known)), None, pd.DataFrame(), pd.DataFrame())


def _turned(table: pd.DataFrame, known: set[str]) -> pd.DataFrame:
    def found(names: Any) -> int:
        return len(plain.intersection(plain_id(str(name)) for name in names.tolist()))

    if known.issubset(table.columns.tolist()):
        return table
    plain = set(map(plain_id, known))
    across = found(table.columns)
    if table.shape[1] and table.dtypes.iloc[0].kind == "O" and found(table.iloc[:, 0]) > across:
        return table.set_index(table.columns[0]).select_dtypes("number").T
    numbered = isinstance(table.index, pd.RangeIndex)
    return table.T if not numbered and found(table.index) > across else table


def as_model_genes(model: Model, cohort: Cohort) -> Cohort:
    """`cohort` under the model's names: from its probes, their other forms, or the annotation."""
    cohort = from_probes(model, cohort)
    if model.columns is not None or (find_columns(model, cohort.X) >= 0).all():
        return cohort
    wanted = list(dict.fromkeys([*model.required_genes_, *model.namesakes]))
    names = list(map(str, cohort.X.columns.tolist()))
    if places := find_regrouped(wanted, names) | find_genes(wanted, names):
        return with_spelling(cohort, places)
    if len(cohort.features.columns):
        collapsed = collapse_probes(cohort, frozenset(wanted))
        if collapsed.X.columns.isin(wanted).any():
            return collapsed
    return cohort


def column_names(table: pd.DataFrame) -> list[str]:
    """Each column's name as text, with repeats numbered as the readers number them."""
    return distinct([str(name) for name in table.columns.tolist()])


def match_genes(model: Model, cohort: Cohort, fill_absent: bool = False) -> NewSamples:
    """Take the model's genes from `cohort`, or say what it lacks."""
    table = cohort.X
    if not len(table):
        raise InputError("The new data holds no sample. Give at least one.")
    notes: list[str] = []
    columns = find_columns(model, table)
    if model.columns is None:
        names = column_names(table)
        notes += check_signature(model, columns < 0, names, fill_absent)
        notes += _check_reference(model, columns < 0, names)
        if model.is_portable and not model.adapted_to:
            notes += absence_cost(model, columns < 0)
        notes += check_namesakes(model, cohort, names, columns)
    absent = columns < 0
    values = np.full((len(table), len(columns)), np.nan)
    if not absent.all():
        taken = table.iloc[:, columns[~absent]]
        found = checks.as_values(taken)
        values[:, ~absent] = found = rankable(found) if model.is_portable else found
        checks.refuse_infinite(found, taken)
    empty = (np.isnan(values).all(axis=0) & ~absent)[model.signature]
    if empty.any():
        notes.append(
            f"No sample has a value for {empty.sum():,} of the signature's {len(empty):,} genes: "
            f"{listed(model.genes_[empty], 10)}. They count as missing values did in training."
        )
    return NewSamples(values, table, absent, notes)


def find_columns(model: Model, table: pd.DataFrame) -> Ints:
    """Where each required gene is in `table`, or -1."""
    if model.columns is None:
        return pd.Index(column_names(table)).get_indexer(model.required_genes_)
    if table.shape[1] != model.n_columns:
        raise InputError(
            f"The model was trained on {model.n_columns:,} genes without names, but the new data "
            f"has {counted(table.shape[1], 'column')}. Give the same genes in the same order, "
            "with a row for each sample."
        )
    return model.columns


def check_signature(model: Model, absent: Flags, names: list[str], fill: bool) -> list[str]:
    """Refuse data that lacks too much of the signature, or say what it lacks."""
    lacking = model.genes_[absent[model.signature]]
    if not len(lacking):
        return []
    n_genes = len(model.signature)
    problem = (
        f"The new data lacks {len(lacking):,} of the model's {counted(n_genes, 'signature gene')}: "
        f"{listed(lacking, _MOST_NAMED)}.{_near_matches(lacking, names)}"
    )
    if len(lacking) == n_genes:
        raise InputError(
            f"{problem} Its own genes are named like {listed(names[len(names) // 2 :][:3])}. "
            f"Rename them, or give {option_of('predict', 'gene_map')} a table of both kinds of id: "
            "a GEO platform file, a BioMart export, or the ranking.csv beside the model."
        )
    if (bearable := bearable_loss(model)) is not None:
        lost = lost_weight(model, absent)
        if not model.adapted_to:  # which leaves no weight on the genes that its cohort lacked
            problem += f" They carry {lost:.0%} of its weight."
        fill = fill or lost <= bearable
    if not fill:
        raise InputError(
            f"{problem} Rename them, translate them with {option_of('predict', 'gene_map')}, or "
            f"add {option('fill_absent', True)} to give them their training average."
        )
    return [f"{problem} They were given their training average, which weakens every prediction."]


def _check_reference(model: Model, absent: Flags, names: list[str]) -> list[str]:
    preparation = model.predictor.preparation
    if preparation is None or not absent[preparation.reference].any():
        return []
    lacking = model.required_genes_[preparation.reference[absent[preparation.reference]]]
    total = len(preparation.reference)
    use, least = "normalises each sample on", LEAST_PRESENT
    panel = f", or train with {option_of('discover', 'panel', True)} for a targeted assay"
    if model.is_portable:
        use, least, panel = "ranks each gene among", model.training.least_measured, ""
    needed = max(math.ceil(least * total), 1)
    problem = (
        f"The model {use} {counted(total, 'gene')}, and the new data has "
        f"{total - len(lacking):,} of them"
    )
    if total - len(lacking) < needed:
        raise InputError(
            f"{problem}; it needs {needed:,}. Absent are "
            f"{listed(lacking)}.{_near_matches(lacking[:5], names)} Give the whole profile, or use "
            f"{option_of('predict', 'adapt', True)} for a cohort from another platform{panel}."
        )
    return [f"{problem}, which is enough."]


def _near_matches(lacking: Iterable[str], names: list[str]) -> str:
    """Names that differ only in letter case, spaces, punctuation or a closing number."""

    def loose(name: str) -> str:
        return squeezed(folded(unnumbered(name.strip())))

    alike = defaultdict(list)
    for name in names:
        alike[loose(name)].append(name)
    pairs = [f"{listed(alike[loose(g)], 2)} for {g!r}" for g in lacking if loose(g) in alike]
    return f" Near matches: {'; '.join(pairs[:_MOST_NAMED])}." if pairs else ""
