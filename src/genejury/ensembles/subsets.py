"""Searches for a subset of discretised genes: CFS, Consistency and INTERACT."""

import math
from collections.abc import Callable

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.parallel.kernels import inline_kernel, kernel
from genejury.rankers.cuts import discretise
from genejury.resampling.resamples import Resamples

_PATIENCE = 5  # expansions in a row without a gain, and so the open subsets worth keeping
_LEAST_GAIN = 1e-5


class Bins:
    """The genes of one resample that have a cut or a missing value, in tie-breaking order.

    Attributes
    ----------
    genes : their columns in the matrix. Searches work with positions in this array.
    states : (genes, samples); 0 is missing, and bins count from 1.
    relevance : each gene's symmetric uncertainty with the class.
    """

    def __init__(self, resamples: Resamples, index: int) -> None:
        numbers = discretise(resamples, index)
        by_name = resamples.matrix.genes.order
        self.genes = by_name[np.count_nonzero(numbers, axis=1)[by_name] > 0]
        self.states = numbers[self.genes] + 1
        self.n_states = self.states.max(axis=1, initial=0) + 1
        self.labels = resamples.labels[index, resamples.rows[index]]
        self.n_classes = resamples.n_classes
        self.relevance = self._uncertainty((self.labels + 1).astype(self.states.dtype))
        self._redundancy: dict[int, Floats] = {}

    def __len__(self) -> int:
        return len(self.genes)

    def redundancy(self, gene: int) -> Floats:
        """One gene's symmetric uncertainty with every gene. As in WEKA, 0 counts as 1."""
        if gene not in self._redundancy:
            shared = self._uncertainty(self.states[gene])
            self._redundancy[gene] = np.where(shared < 1e-6, 1, shared)
        return self._redundancy[gene]

    def _uncertainty(self, other: Ints) -> Floats:
        # Single precision, as in WEKA, also makes values that are equal in theory tie.
        return _uncertainties(self.states, self.n_states, other).astype(np.float32)


@inline_kernel
def _xlogx(count: float) -> float:
    return count * math.log(count) if count > 0 else 0.0


@kernel
def _uncertainties(states: Ints, n_states: Ints, other: Ints) -> Floats:
    """Missing values (state 0) are spread over the bins in proportion to the known counts."""
    size, width = len(other), other.max() + 1
    share = np.zeros(width)
    for state in other:
        share[state] += 1
    share /= size - share[0]
    table, columns = np.empty((size + 2, width)), np.empty(width)
    uncertainty = np.zeros(len(states))
    for gene in range(len(states)):
        height = n_states[gene]
        if height <= 2:  # one bin tells nothing, with or without missing values
            continue
        table[:height] = 0.0
        for sample in range(size):
            table[states[gene, sample], other[sample]] += 1
        known = both_known = 0.0
        for i in range(1, height):
            known += table[i, 0]
            for j in range(1, width):
                both_known += table[i, j]
        known += both_known
        growth = 1 + table[0, 0] / both_known if both_known else 1.0
        total = of_rows = of_columns = of_cells = 0.0
        columns[:] = 0.0
        for i in range(1, height):
            own = row = 0.0
            for j in range(width):
                own += table[i, j]
            for j in range(1, width):
                cell = table[i, j] * growth + table[0, j] * own / known + table[i, 0] * share[j]
                of_cells += _xlogx(cell)
                columns[j] += cell
                row += cell
            of_rows += _xlogx(row)
            total += row
        for j in range(1, width):
            of_columns += _xlogx(columns[j])
        entropies = 2 * _xlogx(total) - of_rows - of_columns
        if entropies > 0:
            uncertainty[gene] = 2 * (entropies - _xlogx(total) + of_cells) / entropies
    return uncertainty


def best_first(merits_with: Callable[[list[int]], Floats]) -> list[int]:
    """The best subset found. `merits_with(subset)` scores it with each gene added in turn."""
    best: list[int] = []
    best_merit, stale = 0.0, 0
    waiting = [(best_merit, best)]
    while waiting and stale < _PATIENCE:
        subset = waiting.pop(0)[1]
        merits = merits_with(subset)
        merits[subset] = -np.inf
        stale += 1
        for gene in np.flatnonzero(merits >= np.maximum.accumulate(merits)):
            if merits[gene] - best_merit > _LEAST_GAIN:
                best, best_merit, stale = [*subset, int(gene)], merits[gene], 0
        leaders = np.argsort(-merits, kind="stable")[: min(_PATIENCE, len(merits) - len(subset))]
        waiting += [(merits[gene], [*subset, int(gene)]) for gene in leaders]
        waiting = sorted(waiting, key=lambda entry: -entry[0])[:_PATIENCE]
    return best


def cfs(bins: Bins) -> list[int]:
    """Search for genes that tell much of the class and little of each other."""
    relevance = bins.relevance.astype(np.float64)

    def merits_with(subset: list[int]) -> Floats:
        with_subset, within = np.zeros(len(bins)), 0.0
        for gene in subset:
            within += with_subset[gene]
            with_subset += bins.redundancy(gene)
        pairs = 2 * (within + with_subset)
        return (relevance[subset].sum() + relevance) / np.sqrt(len(subset) + 1 + pairs)

    return best_first(merits_with)


def add_locally_predictive(bins: Bins, subset: list[int]) -> list[int]:
    """By falling relevance, add each gene that is no closer to a chosen one than to the class."""
    chosen, is_open = list(subset), np.ones(len(bins), dtype=bool)
    for gene in chosen:  # the list grows as it is walked
        is_open &= bins.redundancy(gene) <= bins.relevance
        is_open[gene] = False
        if gene == chosen[-1] and is_open.any():
            chosen.append(int(np.where(is_open, bins.relevance, -1).argmax()))
    return chosen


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
