"""A training set on supervised bins, and the symmetric uncertainty between its genes."""

import math

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.rankers.cuts import discretise
from genejury.resampling.kernels import inline_kernel, kernel
from genejury.resampling.resamples import Resamples


class Bins:
    """The genes of one resample that have a cut or a gap, in the order that settles ties.

    Attributes
    ----------
    genes : their columns in the matrix. Searches work with positions in this array.
    states : (genes, samples); 0 is a gap, and bins count from 1.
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
    """Gaps (state 0) are spread over the bins in proportion to the counts that are known."""
    size, width = len(other), other.max() + 1
    share = np.zeros(width)
    for state in other:
        share[state] += 1
    share /= size - share[0]
    table, columns = np.empty((size + 2, width)), np.empty(width)
    uncertainty = np.zeros(len(states))
    for gene in range(len(states)):
        height = n_states[gene]
        if height <= 2:  # one bin tells nothing, whatever its gaps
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
