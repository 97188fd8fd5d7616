"""Put cohorts from different platforms on the genes that all of them measure."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from genejury.errors import InputError, counted, listed, option, option_of
from genejury.io.cohort import Cohort, with_spelling
from genejury.io.gene_ids import NAMINGS, annotated_genes, find_regrouped, gene_keys
from genejury.io.probes import Columns, assign_probes, genes_in_ids, with_genes

# Of the smallest cohort's genes. Unrelated chips share their control probes, about 1%.
_LEAST_SHARED = 0.02

# People read symbols, and new data comes with them, so other ids must match clearly more genes.
_MERIT = {"Entrez id": 0.8, "Ensembl id": 0.8}

Platform = dict[str, Columns]


class _Matching(NamedTuple):
    naming: str
    platforms: list[Platform]
    keys: list[list[str]]
    shared: list[Platform]


class SharedGenes(NamedTuple):
    """Cohorts with the same columns. `sizes` counts each one's own genes, and `costs` those that
    it alone lacks. `naming` is what they were matched by."""

    cohorts: dict[str, Cohort]
    sizes: dict[str, int]
    costs: dict[str, int]
    naming: str

    @property
    def n_genes(self) -> int:
        return int(next(iter(self.cohorts.values())).X.shape[1])

    @property
    def note(self) -> str:
        each = (f"{name} has {n:,} and cost {self.costs[name]:,}" for name, n in self.sizes.items())
        return (
            f"Kept the {counted(self.n_genes, 'gene')} that every cohort measures, matched by "
            f"{self.naming}. A cohort costs the genes that it alone lacks: {'; '.join(each)}."
        )


def on_shared_genes(cohorts: Mapping[str, Cohort], *, for_test: bool = False) -> SharedGenes:
    """Give two or more cohorts the same columns, or refuse them for sharing too few.

    Of ids, symbols, Entrez and Ensembl ids, the one that matches most genes is used. A cohort
    without such annotation stands in with its ids. Genes are spelt as in the first cohort. A test
    set may lack some of the training rows, so there ids that only number them count too. So do
    genes with no value, lest a test set's values decide what the model may use.
    """
    ids = {name: list(map(str, cohort.X.columns.tolist())) for name, cohort in cohorts.items()}
    first = next(iter(ids.values()))
    cohorts = {k: with_spelling(c, find_regrouped(first, ids[k])) for k, c in cohorts.items()}
    naming, platforms, keys, matched = _best_naming(list(cohorts.values()), for_test)
    n_shared = len(matched[0])
    sizes = {name: len(set(p.values())) for name, p in zip(cohorts, platforms, strict=True)}
    if n_shared <= _LEAST_SHARED * min(sizes.values()):
        other = f" Or pair the ids with {option('gene_map')}." * for_test
        raise InputError(_too_few(cohorts, n_shared) + other)
    shared, costs = {}, {}
    sets = list(map(set, keys))
    for k, (name, cohort) in enumerate(cohorts.items()):
        genes = matched[k]
        costs[name] = len(set.intersection(*sets[:k], *sets[k + 1 :]) - sets[k])
        shared[name] = with_genes(cohort, genes)
        if merged := sum(len(places) > 1 for places in genes.values()):
            note = f"For {counted(merged, 'gene')} with several probes, took each sample's highest."
            shared[name] = replace(shared[name], notes=[*cohort.notes, note])
    return SharedGenes(shared, sizes, costs, naming)


def _best_naming(cohorts: list[Cohort], for_test: bool) -> _Matching:
    """Unless `for_test`, a column with no value at all names no gene."""
    measured = [~np.isnan(np.fmax.reduce(c.X.to_numpy(), axis=0)) | for_test for c in cohorts]
    matchings = []
    for naming, columns in _namings(cohorts, trust_ids=for_test):
        platforms = [
            assign_probes([genes if has else [] for genes, has in zip(named, flags, strict=True)])
            for named, flags in zip(columns, measured, strict=True)
        ]
        keys = gene_keys(*platforms)
        matchings.append(_Matching(naming, platforms, keys, shared := _shared(platforms, keys)))
        if len(shared[0]) == min(flags.sum() for flags in measured):
            break
    return max(matchings, key=lambda own: len(own.shared[0]) * _MERIT.get(own.naming, 1))


def _namings(cohorts: list[Cohort], trust_ids: bool) -> Iterator[tuple[str, list[list[list[str]]]]]:
    """Each way to name the genes, with those of each cohort's columns."""
    for naming in NAMINGS:
        columns = [annotated_genes(c.features.reindex(c.X.columns), naming) for c in cohorts]
        is_symbol = naming == "symbol"
        if is_symbol and (trust_ids or not _numbered_apart(cohorts)) and _agree(cohorts, columns):
            yield "name", [[[str(name)] for name in c.X.columns.tolist()] for c in cohorts]
        if is_symbol or any(columns):
            yield naming, [own or _own_names(c) for own, c in zip(columns, cohorts, strict=True)]


def _own_names(cohort: Cohort) -> list[list[str]]:
    """Row numbers would pass for Entrez ids."""
    return [[]] * cohort.X.shape[1] if _are_row_numbers(cohort) else genes_in_ids(cohort)


def _are_row_numbers(cohort: Cohort) -> bool:
    ids = set(map(str, cohort.X.columns.tolist()))
    return len(ids.intersection(map(str, range(len(ids) + 1)))) > 0.9 * len(ids)


def _numbered_apart(cohorts: list[Cohort]) -> bool:
    """Many chips number their probes, and repeated names are numbered in each file's own order."""
    first = cohorts[0].X.columns
    is_numbered = any(c.repeated_genes or _are_row_numbers(c) for c in cohorts)
    return is_numbered and not all(c.X.columns.equals(first) for c in cohorts)


def _agree(cohorts: list[Cohort], symbols: list[list[list[str]] | None]) -> bool:
    """Whether an id mostly has the same symbol wherever it has one."""
    seen: dict[str, set[str]] = {}
    for cohort, named in zip(cohorts, symbols, strict=True):
        own = {
            str(name): set(map(str.casefold, genes))
            for name, genes in zip(cohort.X.columns, named or (), strict=False)
            if genes
        }
        agree = [bool(genes & seen[name]) for name, genes in own.items() if name in seen]
        if 2 * sum(agree) < len(agree):
            return False
        seen |= own
    return True


def _shared(platforms: list[Platform], keys: list[list[str]]) -> list[Platform]:
    """The genes that all have, under the first one's names. No column serves two genes."""
    keyed = [dict(zip(k, p.values(), strict=True)) for k, p in zip(keys, platforms, strict=True)]
    shared: list[Platform] = [{} for _ in platforms]
    taken = set[tuple[int, Columns]]()
    for gene, key in zip(platforms[0], keys[0], strict=True):
        places = [(k, platform[key]) for k, platform in enumerate(keyed) if key in platform]
        if len(places) == len(platforms) and taken.isdisjoint(places):
            taken.update(places)
            for k, columns in places:
                shared[k][gene] = columns
    return shared


def _too_few(cohorts: Mapping[str, Cohort], n_shared: int) -> str:
    examples = "; ".join(f"{name} has {listed(c.X.columns, 3)}" for name, c in cohorts.items())
    return (
        f"The cohorts share only {counted(n_shared, 'gene')}: {examples}. Where a cohort's ids are "
        f"of another kind, give it its own {option_of('read', 'annotation')}, such as its GEO "
        "platform file or a BioMart table. A study file holds such options for each cohort."
    )
