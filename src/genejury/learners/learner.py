"""What a learner is, what all learners share, and the simplest one: nearest neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.errors import check_integer
from genejury.model.ensemble import Member
from genejury.model.rules import Neighbours, Rule, linear_rule
from genejury.options import Options
from genejury.outcomes.outcome import Outcome
from genejury.parallel.threads import map_stacks
from genejury.resampling.resamples import Resamples

_ROW_STEP = 16
_CELLS_PER_STACK = 1 << 17


@dataclass(frozen=True, eq=False)
class TrainingBatch:
    """A stack of training sets of one shape, each with at least one gene and two labels.

    Attributes
    ----------
    resamples, genes : where each training set comes from; `genes` is (sets, genes).
    classes : those that are present.
    n_rows : each set's distinct rows. The rest are padding: its first row, with no count.
    values : (sets, rows, genes) of float64, with NaN for a missing value.
    labels, counts : (sets, rows), each row's label and how often it was drawn.
    """

    resamples: Resamples
    genes: Ints
    classes: Ints
    n_rows: Ints
    values: Floats
    labels: Ints
    counts: Floats

    @classmethod
    def of(cls, resamples: Resamples, genes: Ints, classes: Ints, height: int) -> "TrainingBatch":
        n_rows = np.count_nonzero(resamples.counts, axis=1)
        is_real = np.arange(height) < n_rows[:, None]
        sets = np.arange(len(resamples))[:, None]
        rows = resamples.row_order[sets, np.arange(height) * is_real]
        counts = resamples.counts[sets, rows] * is_real.astype(float)
        values, labels = resamples.matrix.cells(rows, genes), resamples.labels[sets, rows]
        return cls(resamples, genes, classes, n_rows, values, labels, counts)

    @cached_property
    def targets(self) -> Floats:
        """(sets, rows, classes), each row's count under its class."""
        return (self.labels[:, :, None] == self.classes) * self.counts[:, :, None]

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

    def standardised(self) -> tuple[Floats, Floats]:
        """The values in standard deviations from `means`, 0 if missing; and each gene's scale."""
        design = self.values - self.means[:, None]
        design[np.isnan(design)] = 0.0
        squares = np.einsum("pr,prg,prg->pg", self.counts, design, design)
        scales = reciprocal(np.sqrt(squares / (self.counts.sum(axis=1, keepdims=True) - 1)))
        design *= scales[:, None]
        return design, scales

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
    """Fits a model on a few genes."""

    outcome_kind: ClassVar[str] = "classes"
    is_thread_safe: ClassVar[bool] = True

    def fit(self, training: TrainingBatch) -> Sequence[Rule]:
        """Fit each of a stack of training sets. Estimators call this.

        Parameters
        ----------
        training : TrainingBatch
            The values and labels of each set.

        Returns
        -------
        sequence of Rule
            One fitted rule for each set.
        """
        raise NotImplementedError


def fit_members(learner: Learner, resamples: Resamples, gene_sets: Sequence[Ints]) -> list[Member]:
    """One member for each resample, on that resample's genes.

    With one label or no genes there is nothing to learn, and the member is a `null_member`.
    """
    outcome, own = resamples.outcome, [*map(np.take, resamples.labels, resamples.rows)]
    is_constant = [labels.min() == labels.max() for labels in own]
    # A bag may lack a class, and its member then has no output for it.
    known = resamples.class_sizes > 0 if outcome.n_outputs > 1 else np.ones((len(own), 1), bool)
    # Padding depends on a training set's own shape alone, so the others cannot change its fit.
    heights = -(-np.count_nonzero(resamples.counts, axis=1) // _ROW_STEP) * _ROW_STEP
    shapes = [
        (height, len(genes) * (not constant), present.tobytes())
        for height, genes, present, constant in zip(
            heights.tolist(), gene_sets, known, is_constant, strict=True
        )
    ]

    def most(shape: tuple[int, int, bytes]) -> int:
        height, n_genes, _ = shape
        return _CELLS_PER_STACK // (height * max(n_genes, 1))

    def fit_stack(indices: list[int]) -> list[Member]:
        first = indices[0]
        if not shapes[first][1]:
            return [null_member(outcome, own[index]) for index in indices]
        classes, genes = np.flatnonzero(known[first]), np.array([gene_sets[i] for i in indices])
        rules = learner.fit(
            TrainingBatch.of(resamples.take(indices), genes, classes, heights[first])
        )
        return [Member(gene_sets[i], classes, r) for i, r in zip(indices, rules, strict=True)]

    return map_stacks(fit_stack, shapes, most, in_parallel=learner.is_thread_safe)


def null_member(outcome: Outcome, labels: Ints) -> Member:
    """A member that reads no gene: it gives the class shares, the mean, or a risk of 0."""
    classes, intercepts = outcome.null_scores(labels)
    rule = linear_rule(outcome.n_outputs)(np.empty(0), np.empty((len(classes), 0)), intercepts)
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
