"""Find the samples that two cohorts share, by their accessions and by their values."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, combinations, pairwise

import numpy as np
import pandas as pd

from genejury.arrays import Floats, Ints
from genejury.design.duplicates import find_duplicates, linked_sets
from genejury.io.cohort import Cohort
from genejury.io.vocabulary import squeezed
from genejury.model.missing import column_means, row_means
from genejury.parallel.blocks import evenly
from genejury.preprocess.sketch import FEWEST_SHARED, nearest, standardise, without_broad_trends

# Names that a registry gives to one sample or one patient, unlike S1 or patient_12.
_ACCESSION = re.compile(
    r"(?i)(?<![a-z])(GSM\d+|[SED]R[RSX]\d{6,}|SAM(N|EA?|D)\d{6,}|TCGA[-._]\w\w[-._][a-z\d]{4}|"
    r"TARGET[-._]\d\d[-._][a-z\d]{6}|GTEX[-._][a-z\d]{4,5}|C3[LN][-._]\d{5}|ACH[-._]\d{6})"
)
_ACCESSION_COLUMN = re.compile(r"(sample)?(geo)?(accession|gsm|barcode|run|biosample)(id)?")
_GENES = 512
_FEWEST_SAMPLES = 12
_NEARER = 0.65  # between public cohorts of one disease, no ratio was below 0.9
_BY_CHANCE = 1e-4
_GENES_A_DIMENSION = 5


def earlier_copies(cohorts: Sequence[Cohort]) -> list[Ints]:
    """For each sample of each cohort, the first earlier cohort that has it or its patient, or -1.

    The cohorts have the same columns, each on its own scale.
    """
    sizes = [len(cohort.X) for cohort in cohorts]
    starts, codes = np.cumsum([0, *sizes]), np.repeat(np.arange(len(sizes)), sizes)
    sets = chain(_by_name(cohorts, starts), _by_value(cohorts, codes))
    links = np.array([pair for rows in sets for pair in pairwise(rows)], np.intp).reshape(-1, 2)
    first = codes.copy()
    for rows in linked_sets(links.T, len(codes)):
        first[rows] = codes[rows].min()
    return np.split(np.where(first < codes, first, -1), starts[1:-1])


def _by_name(cohorts: Sequence[Cohort], starts: Ints) -> Iterator[Ints]:
    """The rows with one accession, and those of one group within a cohort."""
    rows: dict[object, list[int]] = {}
    for cohort, start in zip(cohorts, starts.tolist(), strict=False):
        groups = [] if cohort.groups is None else cohort.groups.tolist()
        for row, group in enumerate(groups, start):
            if not pd.isna(group):
                rows.setdefault((start, group), []).append(row)
        columns = [
            cells
            for title, cells in cohort.samples.items()
            if _ACCESSION_COLUMN.fullmatch(squeezed(str(title)))
        ]
        for names in (cohort.X.index, groups, *columns):
            for row, name in enumerate(names, start):
                if match := _ACCESSION.search(str(name)):
                    rows.setdefault(squeezed(match[0]), []).append(row)
    return map(np.array, rows.values())


def _by_value(cohorts: Sequence[Cohort], codes: Ints) -> Iterator[Ints]:
    """Ranks within a sample outlast a log or a size factor, and those within a gene z-scores."""
    tables = [cohort.X.to_numpy() for cohort in cohorts]
    level = sum(pd.Series(column_means(table)).rank().to_numpy() for table in tables)
    abundant = np.argsort(-level, kind="stable")[: max(_GENES, tables[0].shape[1] // 2)]
    tables = [table[:, evenly(abundant, _GENES)] for table in tables]
    in_sample, in_gene = (
        [pd.DataFrame(table).rank(axis=axis, pct=True).to_numpy() for table in tables]
        for axis in (1, 0)
    )
    values = np.concatenate(tables)
    sets = [rows for rows in find_duplicates(values, "logs", strict=True) if _same(*values[rows])]
    # A table that is given twice shows as a whole, however few its genes.
    for a, b in combinations(range(len(tables)), 2):
        if _same(tables[a], tables[b]):
            sets += list(np.column_stack([np.flatnonzero(codes == k) for k in (a, b)]))
    # In sparse data, samples with few genes above zero are alike by chance.
    n_detected = (values > np.fmin.reduce(values, axis=1, keepdims=True)).sum(axis=1)
    found = find_duplicates(np.concatenate(in_sample), "logs", strict=True)
    for ranks in in_sample, in_gene:
        scores = np.concatenate([standardise(own) for own in ranks])
        found += [*find_duplicates(scores, "logs"), *_lone_pairs(scores, n_detected)]
    sets += [rows for rows in found if n_detected[rows].min() >= FEWEST_SHARED]
    return (rows for rows in sets if np.ptp(codes[rows]))


def _same(first: Floats, *others: Floats) -> bool:
    return all(np.array_equal(first, other, equal_nan=True) for other in others)


def _lone_pairs(scores: Floats, n_detected: Ints) -> Ints:
    """(pairs, 2) rows that lie much nearer to each other than to any third.

    Within a study that could be a patient's two tissues, so `find_duplicates` asks for more.
    """
    if len(scores) < _FEWEST_SAMPLES or scores.shape[1] < FEWEST_SHARED:
        return np.empty((0, 2), np.intp)
    distances, others = nearest(without_broad_trends(scores - row_means(scores)[:, None]), 2)
    rows, partners = np.arange(len(scores)), others[:, 0]
    # Chance gives a ratio r with probability r ** dimensions, and genes are far from independent.
    limit = np.minimum(_NEARER, _BY_CHANCE ** (_GENES_A_DIMENSION / np.maximum(n_detected, 1)))
    third = np.minimum(distances[:, 1], distances[partners, 1])
    is_near = distances[:, 0] < limit * third
    return np.column_stack([rows, partners])[is_near & is_near[partners]]
