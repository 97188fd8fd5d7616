"""Merge named gene lists into one table, with RRA's p-values."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from genejury.consensus.aggregate import aggregate_ranks, mean_key
from genejury.errors import listed, option
from genejury.io.names import folded
from genejury.metrics.confidence import q_values

_DIGITS = 12


@dataclass(frozen=True, eq=False)
class MergedLists:
    """`table` has a row for each gene, best first; `notes` say what was assumed."""

    table: pd.DataFrame
    notes: list[str]


def merge_lists(
    lists: Mapping[str, pd.Series], method: str, n_genes: int | None = None, full: bool = False
) -> MergedLists:
    """Aggregate lists given as ranks by gene name. The options are `aggregate_ranks`'s."""
    notes: list[str] = []
    ranks = _comparable(lists, notes).sort_index()
    R = ranks.to_numpy().T
    score = aggregate_ranks(R, method, n_genes, full=full)
    p = score if method == "rra" else aggregate_ranks(R, "rra", n_genes, full=full)
    p = np.where(p > 0.5, p.round(9), p)  # p-values capped at 1 differ only to keep their order
    unlisted = np.ones((n_genes or len(p)) - len(p))
    table = pd.DataFrame(
        {
            "gene": ranks.index,
            "score": p if method == "rra" else score,
            "rra_p": p,
            "rra_q": q_values(np.r_[p, unlisted])[: len(p)],
            "lists": ranks.notna().sum(axis=1).to_numpy(),
            **{f"rank_in_{name}": ranks[name].to_numpy() for name in ranks},
        }
    )
    order = np.lexsort((mean_key(R, n_genes, full), _for_ties(score)))
    table = table.iloc[order].reset_index(drop=True)
    table.insert(0, "rank", np.arange(1, len(table) + 1))
    return MergedLists(table, notes + _coverage_notes(ranks, n_genes, full))


def _for_ties(score: np.ndarray) -> np.ndarray:
    """Rounded, so that scores equal in theory tie. Those just below 1 keep their order."""
    mantissa, exponent = np.frexp(score)
    rounded = np.ldexp(mantissa.round(_DIGITS), exponent)
    return np.where(np.abs(1 - score) < 1e-9, score, rounded)


def _comparable(lists: Mapping[str, pd.Series], notes: list[str]) -> pd.DataFrame:
    """Genes x lists: one spelling for each gene, and each once in a list, at its best place."""
    entries = pd.concat(lists.values())
    owner = np.repeat(np.arange(len(lists)), [len(ranks) for ranks in lists.values()])
    written, spellings = pd.factorize(entries.index)
    keys = pd.factorize(np.array([folded(gene) for gene in spellings.tolist()], dtype=object))[0]
    # Where one list has two spellings of a name, they are two genes.
    used = pd.DataFrame({"list": owner, "written": written, "key": keys[written]})
    is_repeat = used.duplicated(["list", "written"]).to_numpy()
    case_matters = np.isin(keys, used["key"][used.duplicated(["list", "key"]) & ~is_repeat])
    first_spelling = np.unique(keys, return_index=True)[1][keys]
    genes = np.where(case_matters, np.arange(len(keys)), first_spelling)
    for number, name in enumerate(lists):
        if len(repeats := entries.index[is_repeat & (owner == number)].unique()):
            notes.append(f"The list {name!r} repeats {listed(repeats)}; each keeps its best place.")
    if len(respelt := spellings[genes != np.arange(len(genes))]):
        notes.append(f"Matched to other lists in spite of letter case: {listed(sorted(respelt))}.")
    best = np.full((len(genes), len(lists)), np.nan)
    np.fmin.at(best, (genes[written], owner), entries.to_numpy(float))
    return pd.DataFrame(best, spellings, list(lists)).dropna(how="all").rank()


def _coverage_notes(ranks: pd.DataFrame, n_genes: int | None, full: bool) -> list[str]:
    notes, present = [], ranks.notna()
    alone = present.columns[~present[present.sum(axis=1) > 1].any()]
    if len(alone):
        notes.append(
            f"No other list has any gene of {listed(alone)}. Check that all lists use the same "
            "kind of gene name."
        )
    for name, column in ranks.items():
        own = column.index[column.notna() & (present.sum(axis=1) == 1)]
        if own.tolist() == [column.idxmin()]:
            notes.append(
                f"{own[0]!r} tops the list {name!r} and is in no other. If it is a heading, "
                "change it to 'gene'."
            )
    if n_genes is None and not full and not present.all(axis=None):
        notes.append(
            "The lists hold different genes, and are taken to be the tops of rankings of the "
            f"{len(ranks):,} genes seen. For right p-values, give the number of genes measured "
            f"with {option('n_genes')}, or pass {option('full', True)} if each list ranks all that "
            "its study measured."
        )
    return notes
