"""One sort of each gene, and running counts along it for many resamples at once."""

from typing import Any, NamedTuple

import numpy as np

from genejury.arrays import Flags, Ints
from genejury.resampling.kernels import kernel
from genejury.resampling.matrix import GeneMatrix
from genejury.resampling.threads import blocks, map_threads

LANES = 16
"""Resamples that advance together, one in each lane of a vector register."""

_CELLS_PER_BLOCK = 1 << 16


class SortedBlock(NamedTuple):
    """Some genes, each sorted. A level is a run of equal values.

    Attributes
    ----------
    rows : (genes, samples), the rows by rising value, with the gaps last.
    ends_level : (genes, samples), whether the next value is greater or there is none.
    n_present : (genes,), the number of values that are not gaps.
    """

    genes: slice
    rows: Ints
    ends_level: Flags
    n_present: Ints


def sort_genes(matrix: GeneMatrix) -> list[SortedBlock]:
    """Use as ``matrix.shared(sort_genes)``."""
    n_samples = matrix.n_samples
    row_type: Any = np.uint16 if n_samples <= 2**16 else np.uint32

    def sort(genes: slice) -> SortedBlock:
        # NaN would push NumPy off its vectorised sort.
        block = np.fmin(matrix.values[:, genes].T, np.inf, order="C")
        rows = np.argsort(block, axis=1).astype(row_type)
        block.sort(axis=1)
        ends_level = np.ones(block.shape, dtype=bool)
        np.not_equal(block[:, 1:], block[:, :-1], out=ends_level[:, :-1])
        return SortedBlock(genes, rows, ends_level, np.count_nonzero(block < np.inf, axis=1))

    return map_threads(sort, blocks(matrix.n_genes, _CELLS_PER_BLOCK // n_samples))


def class_lanes(counts: Ints, labels: Ints, n_classes: int) -> Ints:
    """(samples, 1 + classes, resamples): each sample's count, then that count under its class."""
    lanes = np.empty((counts.shape[1], 1 + n_classes, len(counts)), dtype=np.uint32)
    lanes[:, 0] = counts.T
    lanes[:, 1:] = counts.T[:, None] * (labels.T[:, None] == np.arange(n_classes)[:, None])
    return lanes


@kernel
def accumulate(
    rows: Ints, ends_level: Flags, n_present: int, weights: Ints, total: Ints, running: Ints
) -> int:
    """Fill ``running[level]`` with the sum of `weights` over the first `level` levels.

    Returns the number of levels. `total` is scratch, and ``running[0]`` must be zero.
    """
    total[:] = 0
    level = 0
    for i in range(n_present):
        row = rows[i]
        for lane in range(len(total)):
            total[lane] += weights[row, lane]
            running[level + 1, lane] = total[lane]
        level += ends_level[i]
    return level
