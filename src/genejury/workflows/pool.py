"""Join several cohorts into one, on the genes that all of them measure."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from genejury.design.shared_samples import earlier_copies
from genejury.errors import InputError, check_type, counted, listed, option_of
from genejury.io.cohort import ONE_AT_A_TIME, Cohort, refuse_pooled, take_samples
from genejury.io.names import cohort_names, distinct
from genejury.io.read import FIRST_GENE
from genejury.io.samples.agreement import RULES, Cohorts, unit_of_time
from genejury.io.shared_genes import SharedGenes, on_shared_genes
from genejury.model.gene_map import GeneMap, as_gene_map, rename_genes
from genejury.outcomes.suitability import KIND_WORDS

_FEWEST_GENES, _SAMPLES_RANKED = 20, 20
_OPPOSITE = -0.3  # the rank correlation of two cohorts' samples; about 0 for log ratios


def pool(cohorts: Sequence[Cohort] | Mapping[str, Cohort]) -> Cohort:
    """Join several studies into one Cohort, which `discover` judges one study at a time.

    Genes are matched by id or by symbol, and only those that every study measures are kept. The
    values stay as they are. A sample that two studies share is kept in the first. A study of one
    class, with no events or with a constant outcome is left out. `Cohort.notes` tells of all this.

    Parameters
    ----------
    cohorts : list or dict of Cohort
        The studies, from `read`. Those in a list are named after their files.

    Returns
    -------
    Cohort
        With each sample's study in `cohorts`, and the figures of each study in `cohort_facts`.

    Examples
    --------
    >>> import genejury as gj
    >>> a = pd.DataFrame({"gene": ["TP53", "MYC", "FOS"], "ill_1": [5, 9, 1], "well_1": [7, 2, 3]})
    >>> b = pd.DataFrame({"gene": ["Myc", "Tp53"], "ill_2": [0.8, 0.1], "well_2": [0.3, 0.6]})
    >>> both = pool([gj.read(table, label_pattern="^([a-z]+)_") for table in (a, b)])
    >>> both.X.columns.tolist(), both.cohorts.unique().tolist()
    (['TP53', 'MYC'], ['cohort 1', 'cohort 2'])
    """
    given = _named(cohorts)
    _check_outcomes(given)
    kept, flaws = _informative(given)
    if _has_outcome(kept):
        rules = RULES[next(iter(kept.values())).outcome]
        kept = rules.same_scale(rules.same_names(kept), True)
    shared = on_shared_genes(kept)
    kept, copies = _without_copies(kept, shared.cohorts)
    if copies:  # what is left of a cohort may lack a class, or a gene
        kept, flaws = _informative(kept, flaws)
        shared = on_shared_genes(kept)
    facts = [
        _facts(name, shared.cohorts.get(name, cohort), shared)
        | {"duplicates": copies.get(name, []), "left_out": flaws.get(name)}
        for name, cohort in given.items()
    ]
    notes = [
        shared.note,
        *(f"Left out the cohort {name}, which {flaw}." for name, flaw in flaws.items()),
        *_reading_notes(shared.cohorts),
    ]
    sources = list(dict.fromkeys(path for cohort in given.values() for path in cohort.sources))
    doubts = [*_opposite_orders(shared.cohorts), *_recurring_groups(kept)]
    pooled = _stacked(shared.cohorts)
    return replace(pooled, notes=notes, warnings=doubts, sources=sources, cohort_facts=facts)


def match_test_set(
    training: Cohort, test: Cohort, gene_map: GeneMap | None = None, portable: bool = False
) -> tuple[Cohort, Cohort]:
    """Both cohorts on the genes that both measure, under the names that they have in training."""
    refuse_pooled(test, ONE_AT_A_TIME)
    n_read = len(test.notes)
    if gene_map is not None:
        genes, table = list(map(str, training.X.columns)), as_gene_map(gene_map)
        test = rename_genes(test, genes, table, highest=portable or bool(training.probes))[0]
    cohorts = {"the training set": training, "the test set": test}
    if training.outcome == test.outcome and test.y is not None:
        cohorts = RULES[training.outcome].same_scale(cohorts, False)
    shared = on_shared_genes(cohorts, for_test=True)
    matched, test = shared.cohorts.values()
    notes = [*matched.notes, *(f"The test set: {note}" for note in test.notes[n_read:])]
    if matched.X.columns.equals(training.X.columns):
        return replace(training, notes=notes), test
    kept = (
        f"Kept the {counted(shared.n_genes, 'gene')} that the test set measures too, matched by "
        f"{shared.naming}. It lacks {shared.costs['the test set']:,} of the genes in training."
    )
    return replace(matched, notes=[*notes, kept]), test


def _named(cohorts: Any) -> Cohorts:
    check_type(cohorts, list | tuple | Mapping, "a list or a dict of Cohorts")
    studies = list(cohorts.values() if isinstance(cohorts, Mapping) else cohorts)
    for cohort in studies:
        check_type(cohort, Cohort, "each study as a Cohort, from genejury.read(matrix, label=...),")
        if cohort.cohorts is not None:
            raise InputError("One of the cohorts is pooled already. Give all studies in one list.")
    if len(studies) < 2:
        raise InputError(f"Pooling needs at least two cohorts, not {len(studies)}. Give more.")
    if isinstance(cohorts, Mapping):
        names = list(map(str, cohorts))
    elif all(cohort.sources for cohort in studies):
        names = cohort_names([cohort.sources[0] for cohort in studies])
    else:
        names = [f"cohort {k + 1}" for k in range(len(studies))]
    return dict(zip(distinct(names), studies, strict=True))


def _has_outcome(cohorts: Cohorts) -> bool:
    return any(cohort.y is not None for cohort in cohorts.values())


def _check_outcomes(cohorts: Cohorts) -> None:
    kinds = {
        name: "no outcome" if cohort.y is None else KIND_WORDS[cohort.outcome].name
        for name, cohort in cohorts.items()
    }
    if len(set(kinds.values())) > 1:
        found = "; ".join(f"{name} for {kind}" for name, kind in kinds.items())
        raise InputError(
            f"The cohorts were read for different outcomes: {found}. Give each the same kind, with "
            f"{option_of('read', 'label')}, with {option_of('read', 'outcome')}, or with "
            f"{option_of('read', 'time')} and {option_of('read', 'event')}."
        )


def _informative(
    cohorts: Cohorts, earlier: dict[str, str] | None = None
) -> tuple[Cohorts, dict[str, str]]:
    """The cohorts whose outcome varies, and what is wrong with each of the others."""
    flaws = dict(earlier or {})
    for name, cohort in cohorts.items():
        if cohort.y is not None and (flaw := RULES[cohort.outcome].flaw(cohort.y)):
            flaws[name] = flaw + (" once its duplicates are gone" if earlier is not None else "")
    kept = {name: cohort for name, cohort in cohorts.items() if name not in flaws}
    if len(kept) < 2:
        found = "; ".join(f"{name} {flaw}" for name, flaw in flaws.items())
        raise InputError(
            f"Fewer than two cohorts can be used: {found}. In such a cohort, the outcome cannot be "
            "told from the laboratory. Add a cohort whose outcome varies"
            + (f", or give {next(iter(kept))} alone." if kept else ".")
        )
    return kept, flaws


def _without_copies(cohorts: Cohorts, shared: Cohorts) -> tuple[Cohorts, dict[str, list[str]]]:
    """The cohorts without the samples that an earlier one has, and the names of those."""
    names, kept, copies = list(cohorts), dict(cohorts), {}
    for name, earlier in zip(names, earlier_copies(list(shared.values())), strict=True):
        if not (seen := earlier >= 0).any():
            continue
        others = " or ".join(names[k] for k in np.unique(earlier[seen]))
        if seen.all():
            raise InputError(
                f"Every sample of {name}, or its patient, is also in {others}, so it is no "
                "independent cohort. Give each study once."
            )
        cohort = cohorts[name]
        copies[name] = list(map(str, cohort.X.index[seen]))
        note = (
            f"Left out {counted(int(seen.sum()), 'sample')} that {others} has too, or whose "
            f"patient it has: {listed(copies[name], 10)}."
        )
        kept[name] = replace(take_samples(cohort, ~seen), notes=[note, *cohort.notes])
    return kept, copies


def _facts(name: str, cohort: Cohort, shared: SharedGenes) -> dict[str, Any]:
    return {
        "cohort": name,
        "n_samples": len(cohort.X),
        "outcome": None if cohort.y is None else RULES[cohort.outcome].describe(cohort.y),
        "n_genes": shared.sizes.get(name, cohort.X.shape[1]),
        "genes_lost": shared.sizes[name] - shared.n_genes if name in shared.sizes else None,
        "genes_cost": shared.costs.get(name),
    }


def _reading_notes(cohorts: Cohorts) -> list[str]:
    """A note that all have is given once, unless it counts something. Genes that were matched
    need no check of the first one's name."""
    own = {
        name: [note for note in cohort.notes if not note.startswith(FIRST_GENE)]
        for name, cohort in cohorts.items()
    }
    common = [
        note
        for note in next(iter(own.values()))
        if all(note in notes for notes in own.values()) and not any(map(str.isdigit, note))
    ]
    return [f"{name}: {note}" for name in own for note in own[name] if note not in common] + common


def _opposite_orders(cohorts: Cohorts) -> list[str]:
    """No shape tells Ct values from logs, but their genes rank against those of other cohorts."""
    if next(iter(cohorts.values())).X.shape[1] < _FEWEST_GENES:
        return []
    usual = {}
    for name, cohort in cohorts.items():
        ranks = cohort.X[:_SAMPLES_RANKED].rank(axis=1, pct=True, ascending=cohort.kind != "ct")
        usual[name] = ranks.sub(ranks.mean(axis=1), axis=0).mean() * np.sqrt(12)
    pairs = [(a, b) for a, b in combinations(usual, 2) if (usual[a] * usual[b]).mean() < _OPPOSITE]
    if not pairs:
        return []
    return [
        f"Abundance runs the opposite way in {'; '.join(f'{a} and {b}' for a, b in pairs)}, as "
        "when only one holds Ct values. That would reverse the predictions: give such a cohort "
        'kind = "ct" in a study file.'
    ]


def _recurring_groups(cohorts: Cohorts) -> list[str]:
    own = [c.groups.dropna().astype(str).unique() for c in cohorts.values() if c.groups is not None]
    groups = pd.Index([group for groups in own for group in groups])
    if groups.is_unique:
        return []
    return [
        f"The groups {listed(groups[groups.duplicated()].unique())} occur in several cohorts, and "
        "were taken to be different patients. If they are the same, the scores are too good: leave "
        f"them out of all cohorts but one with {option_of('read', 'exclude_samples')}."
    ]


def _stacked(cohorts: Cohorts) -> Cohort:
    studies, first = list(cohorts.values()), next(iter(cohorts.values()))
    study = [name for name, cohort in cohorts.items() for _ in range(len(cohort.X))]
    own = pd.Index([str(name) for cohort in studies for name in cohort.X.index])
    prefixed = [f"{cohort}:{name}" for cohort, name in zip(study, own, strict=True)]
    names = pd.Index(own if own.is_unique else distinct(prefixed), name="sample")

    def column(role: str, otherwise: list[str]) -> pd.Series | None:
        parts = [getattr(cohort, role) for cohort in studies]
        if all(part is None for part in parts):
            return None
        cells = [
            cell
            for part, cohort in zip(parts, studies, strict=True)
            for cell in ([None] * len(cohort.X) if part is None else part)
        ]
        values = [
            alone if pd.isna(cell) else f"{name}:{cell}"
            for name, cell, alone in zip(study, cells, otherwise, strict=True)
        ]
        return pd.Series(values, names, name=next(p.name for p in parts if p is not None))

    y: Any = None if first.y is None else np.concatenate([np.asarray(c.y) for c in studies])
    if y is not None and not y.dtype.names:
        y = pd.Series(y.tolist(), names, name=getattr(first.y, "name", None))
    samples = pd.concat([_sample_table(cohort, first.outcome_columns) for cohort in studies])
    features = pd.concat([cohort.features for cohort in studies], axis=1)
    values = np.concatenate([cohort.X.to_numpy() for cohort in studies])
    return Cohort(
        X=pd.DataFrame(values, names, first.X.columns, copy=False),
        y=y,
        samples=samples.set_axis(names),
        features=features.loc[:, ~features.columns.duplicated()],
        groups=column("groups", [f"{name} alone" for name in prefixed]),
        batch=column("batch", study),
        format=", ".join(dict.fromkeys(filter(None, (c.format for c in studies)))) or None,
        declined=frozenset.intersection(*(cohort.declined for cohort in studies)),
        outcome=first.outcome,
        outcome_columns=first.outcome_columns,
        cohorts=pd.Series(study, names, name="cohort"),
        cohort_kinds={name: cohort.kind for name, cohort in cohorts.items()},
        time_unit=next(filter(None, map(unit_of_time, studies)), None),
        probes=tuple(chip for cohort in studies for chip in cohort.probes),
    )


def _sample_table(cohort: Cohort, titles: tuple[str, ...]) -> pd.DataFrame:
    """With the outcome under the first cohort's `titles`, so that none is taken for a covariate."""
    renamed = dict(zip(cohort.outcome_columns, titles, strict=False))
    in_the_way = [title for title in titles if title not in renamed]
    table = cohort.samples.drop(columns=in_the_way, errors="ignore").rename(columns=renamed)
    return table if len(table) else pd.DataFrame(index=cohort.X.index)
