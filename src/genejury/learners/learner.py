"""What a learner is, what all learners share, and the simplest one: nearest neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.errors import check_integer
from genejury.model.ensemble import Member
from genejury.model.rules import Linear, Neighbours, Rule
from genejury.options import Options
from genejury.parallel.threads import map_stacks
from genejury.resampling.resamples import Resamples

_ROW_STEP = 16
_CELLS_PER_STACK = 1 << 17


@dataclass(frozen=True, eq=False)
class TrainingBatch:
    """A stack of training sets of one shape, each with at least one gene and two classes.

    Attributes
    ----------
    resamples, genes : where each training set comes from; `genes` is (sets, genes).
    classes : those that are present.
    n_rows : each set's distinct rows. The rest are padding: its first row, with no count.
    values : (sets, rows, genes) of float64, with NaN for a missing value.
    targets : (sets, rows, classes), each row's count under its class.
    """

    resamples: Resamples
    genes: Ints
    classes: Ints
    n_rows: Ints
    values: Floats
    targets: Floats

    @classmethod
    def of(cls, resamples: Resamples, genes: Ints, classes: Ints, height: int) -> "TrainingBatch":
        n_rows = np.count_nonzero(resamples.counts, axis=1)
        is_real = np.arange(height) < n_rows[:, None]
        sets = np.arange(len(resamples))[:, None]
        rows = resamples.row_order[sets, np.arange(height) * is_real]
        counts = resamples.counts[sets, rows] * is_real.astype(float)
        targets = (resamples.labels[sets, rows, None] == classes) * counts[:, :, None]
        return cls(resamples, genes, classes, n_rows, resamples.matrix.cells(rows, genes), targets)

    @cached_property
    def counts(self) -> Floats:
        """(sets, rows)."""
        return self.targets.sum(axis=2)

    @cached_property
    def range(self) -> tuple[Floats, Floats]:
        """(sets, genes): the least value and the range; both 0 if no value is present."""
        by_row = np.ascontiguousarray(self.values.swapaxes(0, 1))  # long rows reduce far faster
        low, high = np.fmin.reduce(by_row), np.fmax.reduce(by_row)
        absent = np.isnan(low)
        low[absent] = high[absent] = 0.0
        return low, high - low

    @cached_property
    def means(self) -> Floats:
        """(sets, genes): the mean over the values present; 0 if there is none."""
        present, counts, low = ~np.isnan(self.values), self.counts[:, None], self.range[0]
        above = counts @ np.where(present, self.values - low[:, None], 0.0)
        return low + (above / np.maximum(counts @ present, 1))[:, 0]

    def unit_scaled(self) -> tuple[Floats, Floats, Floats]:
        """The `low` and `scale` that map each gene's range onto 0 to 1, and the mapped values."""
        low, span = self.range
        scale = reciprocal(span)
        points = self.values - low[:, None]
        points *= scale[:, None]
        return low, scale, points


def reciprocal(spread: Floats) -> Floats:
    """1 / `spread`, or 0 for a constant gene."""
    return np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)


class Learner:
    """Fits a classifier on a few genes."""

    is_thread_safe: ClassVar[bool] = True

    def fit(self, training: TrainingBatch) -> Sequence[Rule]:
        """Fit each of a stack of training sets. Estimators call this.

        Parameters
        ----------
        training : TrainingBatch
            The values and classes of each set.

        Returns
        -------
        sequence of Rule
            One fitted classifier for each set.
        """
        raise NotImplementedError


def fit_members(learner: Learner, resamples: Resamples, gene_sets: Sequence[Ints]) -> list[Member]:
    """One member for each resample, on that resample's genes.

    With one class or no genes there is nothing to learn, and the member gives the class shares.
    """
    sizes = resamples.class_sizes
    # Padding depends on a training set's own shape alone, so the others cannot change its fit.
    heights = -(-np.count_nonzero(resamples.counts, axis=1) // _ROW_STEP) * _ROW_STEP
    shapes = [
        (height, len(genes), present.tobytes())
        for height, genes, present in zip(heights.tolist(), gene_sets, sizes > 0, strict=True)
    ]

    def most(shape: tuple[int, int, bytes]) -> int:
        height, n_genes, _ = shape
        return _CELLS_PER_STACK // (height * max(n_genes, 1))

    def fit_stack(indices: list[int]) -> list[Member]:
        first = indices[0]
        classes, genes = np.flatnonzero(sizes[first]), np.array([gene_sets[i] for i in indices])
        if len(classes) < 2 or not genes.size:
            return [class_shares(sizes[index]) for index in indices]
        rules = learner.fit(
            TrainingBatch.of(resamples.take(indices), genes, classes, heights[first])
        )
        return [Member(gene_sets[i], classes, r) for i, r in zip(indices, rules, strict=True)]

    return map_stacks(fit_stack, shapes, most, in_parallel=learner.is_thread_safe)


def class_shares(sizes: Ints) -> Member:
    """A member that reads no gene."""
    classes = np.flatnonzero(sizes)
    rule = Linear(np.empty(0), np.empty((len(classes), 0)), np.log(sizes[classes]))
    return Member(np.empty(0, dtype=int), classes, rule)


@dataclass(unsafe_hash=True)
class KNN(Options, Learner):
    """Nearest neighbours, as WEKA's IBk: genes are scaled by their training range.

    Parameters
    ----------
    neighbours : int, default=5
        How many of the nearest samples vote, each weighted by 1 / distance.

    Examples
    --------
    >>> from genejury import SelectClassifier
    >>> model = SelectClassifier(estimator=KNN(neighbours=1))
    >>> model.fit([[1], [2], [8], [9]], [0, 0, 1, 1]).predict([[3], [7]])
    array([0, 1])
    """

    neighbours: int = 5

    def fit(self, training: TrainingBatch) -> list[Neighbours]:
        neighbours = check_integer("neighbours", self.neighbours, 1)
        parts = zip(
            *training.unit_scaled(), training.targets, training.n_rows.tolist(), strict=True
        )
        return [
            Neighbours(low, scale, points[:n_rows], votes[:n_rows], neighbours)
            for low, scale, points, votes, n_rows in parts
        ]
