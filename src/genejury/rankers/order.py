"""One sort of each gene, and running counts along it for many resamples at once."""

from typing import Any, NamedTuple

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.parallel.blocks import blocks
from genejury.parallel.kernels import kernel
from genejury.parallel.threads import map_threads
from genejury.resampling.matrix import GeneMatrix

_CELLS_PER_BLOCK = 1 << 16


class SortedBlock(NamedTuple):
    """Some genes, each sorted. A level is a run of equal values.

    Attributes
    ----------
    rows : (genes, samples), the rows by rising value, with missing values last.
    ends_level : (genes, samples), whether the next value is greater or there is none.
    n_present : (genes,), the number of values that are not missing.
    """

    genes: slice
    rows: Ints
    ends_level: Flags
    n_present: Ints


def sort_genes(matrix: GeneMatrix) -> list[SortedBlock]:
    """Use as ``matrix.shared(sort_genes)``."""
    n_samples = matrix.n_samples
    row_type: Any = np.uint16 if n_samples <= 2**16 else np.uint32
    row_mask = 2 ** n_samples.bit_length() - 1

    def sort(genes: slice) -> SortedBlock:
        block = np.fmin(matrix.values[:, genes].T, np.inf, order="C", dtype=np.float64)
        rows, ends_level = np.empty(block.shape, row_type), np.empty(block.shape, bool)
        # NumPy sorts plain numbers several times faster than it finds an order, so each value
        # gives up its last bits to its row. Values that differ only there need the slow way.
        keys = _keys_with_rows(block.view(np.int64), row_mask)
        keys.sort(axis=1)
        if not _read_order(keys, row_mask, block, rows, ends_level):
            _read_order(np.argsort(block, axis=1), row_mask, block, rows, ends_level)
        return SortedBlock(genes, rows, ends_level, np.count_nonzero(block < np.inf, axis=1))

    return map_threads(sort, blocks(matrix.n_genes, max(_CELLS_PER_BLOCK // n_samples, 32)))


@kernel
def _keys_with_rows(bits: Ints, row_mask: int) -> Ints:
    """Whole numbers in the order of the floats that have these `bits`, each ending in its row."""
    keys = np.empty(bits.shape, np.int64)
    for g in range(len(bits)):
        for row in range(bits.shape[1]):
            rising = bits[g, row] ^ (bits[g, row] >> 63 & (2**63 - 1))
            keys[g, row] = rising & ~row_mask | row
    return keys


@kernel
def _read_order(keys: Ints, row_mask: int, block: Floats, rows: Ints, ends_level: Flags) -> bool:
    """Fill `rows` and `ends_level` from sorted `keys`, and tell whether the values are in order."""
    in_order = True
    for g in range(len(keys)):
        following = np.inf
        for i in range(keys.shape[1] - 1, -1, -1):
            row = np.uint64(keys[g, np.uint64(i)] & row_mask)
            value = block[g, row]
            rows[g, np.uint64(i)], ends_level[g, np.uint64(i)] = row, value < following
            in_order &= value <= following
            following = value
    return in_order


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
