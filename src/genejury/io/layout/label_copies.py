"""Find the label again among the genes, coded as numbers under any name."""

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.errors import listed
from genejury.io.layout.doubtful import Genes, are_whole, sampled
from genejury.io.matrix import Matrix
from genejury.io.request import Request
from genejury.io.vocabulary import LOOKS_LIKE_GENE, matching

_SURE_COPY = 12  # with fewer samples, one of many genes can follow the classes by chance


def set_aside_copies(matrix: Matrix, request: Request, known: Flags, classes: Ints) -> None:
    """`classes` are those of the `known` samples.

    A rare gene's counts can equal the label by chance. So an accession stays, and so does a count
    that stands among the genes and is named like them.
    """
    rows = matrix.sample_at[known]
    copies = _copies(matrix.values, rows, matrix.gene_at, classes)
    if not copies.any():
        return
    names = matrix.features.index.tolist()
    copies &= ~matrix.features.index.isin(request.known_genes)
    copies &= ~request.chosen("include_columns", names, strict=False)
    real = copies & matching(names, LOOKS_LIKE_GENE)
    genes = Genes(names, matrix.values, rows, np.flatnonzero(~copies))
    counts = are_whole(sampled(matrix.values, rows, matrix.gene_at)).all()
    for j in np.flatnonzero(copies & ~_at_ends(copies)).tolist():
        real[j] |= genes.surely_include(j) or (counts and not genes.are_named_unlike(j))
    note = (
        f"Kept as genes, though they have one value for each class: "
        f"{listed(matrix.features.index[real])}. If one is the label, name it in --exclude-columns."
    )
    if real.any() and note not in matrix.notes:
        matrix.notes.append(note)
    matrix.set_aside(copies & ~real, "numeric variable", "with one value for each class")


def _at_ends(flags: Flags) -> Flags:
    run = np.logical_and.accumulate
    return np.asarray(run(flags) | run(flags[::-1])[::-1])


def _copies(values: Floats, rows: Ints, genes: Ints, classes: Ints) -> Flags:
    """Which `genes` have one value for each class, and are not constant.

    A real gene varies within a class, however well it separates them. Among genotypes or other
    few-valued data, and in a handful of samples, only a column at either end is taken for a copy.
    """
    members = [rows[classes == k] for k in np.unique(classes)]
    copies = np.zeros(len(genes), bool)
    if len(members) < 2 or len(rows) < 2 * len(members):
        return copies
    alive = np.arange(len(genes))
    for group in members:
        level = values[group[0], genes[alive]]
        for row in group[1:]:
            cells = values[row, genes[alive]]
            same = ~(np.abs(cells - level) > 0)
            alive, level = alive[same], np.fmax(level, cells)[same]
    for at in np.array_split(alive, 1 + len(alive) // 4096):
        cells = values[np.ix_(rows, genes[at])]
        varied = np.fmax.reduce(cells, axis=0) > np.fmin.reduce(cells, axis=0)
        copies[at] = varied & (np.isnan(cells).mean(axis=0) <= 0.2)
    if copies.any() and (
        len(rows) < _SURE_COPY or _is_discrete(sampled(values, rows, genes[~copies]))
    ):
        copies = _at_ends(copies)
    return copies


def _is_discrete(cells: Floats) -> bool:
    """Whether the cells take only a few values, as genotypes do."""
    return len(np.unique(cells[~np.isnan(cells)])) <= 5
