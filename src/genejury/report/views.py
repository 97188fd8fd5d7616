"""The numbers behind the figures of genes and samples. Large data are subsampled, for speed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.linalg import eigh

from genejury.arrays import Floats, Ints
from genejury.model.missing import column_means
from genejury.parallel.blocks import evenly
from genejury.parallel.threads import thread_limit
from genejury.rankers.names import RANKERS
from genejury.rankers.ranking import Ranking
from genejury.rankers.resolve import resolve_ranker
from genejury.report.kinds import report_of
from genejury.resampling.matrix import GeneMatrix
from genejury.resampling.resamples import Resamples
from genejury.resampling.study import Study

if TYPE_CHECKING:
    from genejury.workflows.discover.result import Discovery

MOST_SAMPLES = 500
MOST_RANKED = 25_000
PCA_GENES = 2000


def shown_samples(study: Study) -> Ints:
    """Rows by class, then batch. Many are subsampled by class, keeping small classes whole."""
    study = study.in_classes()
    order = np.lexsort((study.labels if study.batch is None else study.batch, study.labels))
    share, least = MOST_SAMPLES / len(order), MOST_SAMPLES // (5 * len(study.levels)) + 2
    classes = np.split(order, np.cumsum(np.bincount(study.labels))[:-1])
    return np.concatenate([evenly(rows, max(least, int(share * len(rows)))) for rows in classes])


def _transformed(found: Discovery, rows: Ints, genes: Ints, corrected: bool) -> Floats:
    preparation, study = found.preparation, found.study
    needed = preparation.required(genes)
    batch = study.batch[rows] if corrected and study.batch is not None else None
    values = study.matrix.cells(rows, needed)
    return preparation.take(needed).transformed(values, batch, np.searchsorted(needed, genes))


def signature_values(found: Discovery, most: int) -> tuple[Ints, Floats]:
    """The rows shown, and their normalised values of the best genes, NaN where missing."""
    rows, genes = shown_samples(found.study), found.study.genes.get_indexer(found.genes[:most])
    return rows, _transformed(found, rows, genes, corrected=True)


def centred(values: Floats) -> Floats:
    """Each column less its mean, with missing values as 0."""
    return np.where(np.isnan(values), 0.0, values - column_means(values))


@dataclass(frozen=True, eq=False)
class Components:
    """The first two `scores` of `rows`, and the `shares` of variance that they hold."""

    rows: Ints
    scores: Floats
    shares: Floats


def principal_components(found: Discovery) -> Components:
    """PCA of the most variable genes, chosen without labels, before any batch correction."""
    preparation, rows = found.preparation, shown_samples(found.study)
    genes = np.argsort(-preparation.spread * preparation.usable, kind="stable")[:PCA_GENES]
    values = centred(_transformed(found, rows, genes, corrected=False)) * preparation.usable[genes]
    with thread_limit(1):
        gram = values @ values.T
        variances, vectors = eigh(gram, subset_by_index=(len(rows) - 2, len(rows) - 1))
    variances, vectors = np.maximum(variances[::-1], 0), vectors[:, ::-1]
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), [0, 1]])
    shares = variances / max(np.trace(gram), 1e-300)
    return Components(rows, vectors * signs * np.sqrt(variances * (shares > 1e-12)), shares)


def list_length(found: Discovery) -> int:
    """How many top genes the rankers are compared on."""
    return min(max(len(found.genes), 10), 100, found.study.matrix.n_genes // 2)


def ranker_overlap(found: Discovery) -> tuple[list[str], Ints]:
    """The rankers' names, this run's method first, and how many top genes each two share."""
    study, size, rows = found.study, list_length(found), shown_samples(found.study)
    others = report_of(found).rankers
    ours = study.genes.get_indexer(found.ranking["gene"].iloc[:MOST_RANKED])
    values = found.training.resamples.matrix.values[np.ix_(rows, ours)]
    matrix = GeneMatrix.of(values, study.genes.to_numpy()[ours])
    one = Resamples(matrix, [np.arange(len(rows))], study.labels[rows], study.outcome)
    with thread_limit(1):
        tops = [Ranking().top_genes(resolve_ranker(name), one, size)[0] for name in others]
    tops = [np.arange(size), *tops]
    shared = np.array([[len(np.intersect1d(a, b)) for a in tops] for b in tops])
    return ["this method", *(RANKERS[name].summary for name in others)], shared
