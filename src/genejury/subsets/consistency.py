"""Subsets on which samples in the same bins have the same class.

Consistency is by Liu and Setiono (1996), and INTERACT by Zhao and Liu (2007).
"""

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.resampling.kernels import kernel
from genejury.subsets.best_first import best_first
from genejury.subsets.bins import Bins


def _refine(cells: Ints, states: Ints) -> Ints:
    """Number the cells of samples that agree on both."""
    return np.unique(cells * (int(states.max()) + 1) + states, return_inverse=True)[1]


def _class_counts(bins: Bins, cells: Ints) -> Ints:
    size = (cells.max() + 1) * bins.n_classes
    counts = np.bincount(cells * bins.n_classes + bins.labels, minlength=size)
    return counts.reshape(-1, bins.n_classes)


def _n_consistent(bins: Bins, cells: Ints) -> int:
    """The samples that have the commonest class of their cell."""
    return int(_class_counts(bins, cells).max(axis=1).sum())


def _cells(bins: Bins, subset: list[int]) -> Ints:
    cells: Ints = np.zeros(len(bins.labels), dtype=np.intp)
    for gene in subset:
        cells = _refine(cells, bins.states[gene])
    return cells


@kernel
def _n_consistent_with(states: Ints, rows: Ints, cells: Ints, labels: Ints, shape: Ints) -> Ints:
    """`_n_consistent` among `rows`, with each gene in turn splitting their `cells`."""
    counts = np.zeros((shape[0], shape[1], shape[2]), np.int32)
    largest = np.zeros((shape[0], shape[1]), np.int32)
    consistent = np.zeros(len(states), np.int64)
    for gene in range(len(states)):
        for row in rows:
            cell, state = cells[row], states[gene, row]
            counts[cell, state, labels[row]] += 1
            leads = counts[cell, state, labels[row]] > largest[cell, state]
            largest[cell, state] += leads
            consistent[gene] += leads
        for row in rows:
            counts[cells[row], states[gene, row], labels[row]] = 0
            largest[cells[row], states[gene, row]] = 0
    return consistent


def consistency(bins: Bins) -> list[int]:
    """Search for few genes whose bins leave the fewest samples outvoted."""

    def merits_with(subset: list[int]) -> Floats:
        cells = _cells(bins, subset)
        is_mixed = np.count_nonzero(_class_counts(bins, cells), axis=1) > 1
        rows = np.flatnonzero(is_mixed[cells])
        shape = np.array([len(is_mixed), bins.n_states.max(), bins.n_classes])
        among_mixed = _n_consistent_with(bins.states, rows, cells, bins.labels, shape)
        return (among_mixed + len(cells) - len(rows)) / len(cells)

    return best_first(merits_with)


def interact(bins: Bins, threshold: float) -> list[int]:
    """From the least relevant gene up, drop each whose loss adds less than `threshold` to the
    share of inconsistent samples."""
    order = np.argsort(-bins.relevance, kind="stable").tolist()
    distinct_samples = np.unique(bins.states.T, axis=0, return_inverse=True)[1].ravel()
    current = _n_consistent(bins, distinct_samples)
    # Once the leading genes are as consistent as all genes, each later one is dropped for free.
    leading = [_cells(bins, [])]
    for gene in order:
        leading.append(_refine(leading[-1], bins.states[gene]))
        if _n_consistent(bins, leading[-1]) == current:
            break
    kept, kept_cells = [], leading[0]
    for position in reversed(range(len(leading) - 1)):
        without = _n_consistent(bins, _refine(kept_cells, leading[position]))
        if (current - without) / len(kept_cells) < threshold:
            current = without
        else:
            kept.append(order[position])
            kept_cells = _refine(kept_cells, bins.states[order[position]])
    return kept[::-1] or order[:1]
