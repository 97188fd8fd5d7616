"""What a learner is, and what all learners do alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from genejury.arrays import Floats, Ints, Labels
from genejury.model.committee import Member
from genejury.model.rules import Linear, Rule
from genejury.resampling.resamples import Resamples
from genejury.resampling.study import class_targets


@dataclass(frozen=True, eq=False)
class Lesson:
    """One member's training data, with at least one gene and two classes.

    `values` is (distinct rows, genes) of float64 with NaN for a gap, `labels` number the classes
    that are present, and `listed` gives the rows as the resample lists them, copies included.
    `targets` holds the caller's own label for each class that is present.
    """

    values: Floats
    labels: Ints
    counts: Ints
    n_classes: int
    listed: Ints
    targets: Labels

    def means(self) -> Floats:
        """Each gene's mean over the values present; 0 if there is none."""
        present = ~np.isnan(self.values)
        low = self.range()[0]
        above = self.counts @ np.where(present, self.values - low, 0.0)
        return low + above / np.maximum(self.counts @ present, 1)

    def range(self) -> tuple[Floats, Floats]:
        """Each gene's least value and its range; both 0 if no value is present."""
        low, high = np.fmin.reduce(self.values), np.fmax.reduce(self.values)
        absent = np.isnan(low)
        low[absent] = high[absent] = 0.0
        return low, high - low


def reciprocal(spread: Floats) -> Floats:
    """1 / `spread`, or 0 for a constant gene."""
    return np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)


class Learner:
    """Fits a classifier on a few genes."""

    def fit(self, lessons: Sequence[Lesson]) -> Sequence[Rule]:
        raise NotImplementedError


def fit_members(learner: Learner, resamples: Resamples, gene_sets: Sequence[Ints]) -> list[Member]:
    """One member for each resample, on that resample's genes.

    With one class or no genes there is nothing to learn, and the member gives the class shares.
    """
    members: dict[int, Member] = {}
    lessons: dict[int, Lesson] = {}
    known: dict[int, Ints] = {}
    targets = class_targets(resamples)
    for index, genes in enumerate(gene_sets):
        rows, counts = resamples.distinct_rows(index)
        labels = resamples.labels[index, rows]
        sizes = np.bincount(labels, counts)
        classes = known[index] = np.flatnonzero(sizes)
        if len(classes) > 1 and len(genes):
            place = np.empty(resamples.matrix.n_samples, dtype=int)
            place[rows] = np.arange(len(rows))
            values, labels = resamples.matrix.cells(rows, genes), np.searchsorted(classes, labels)
            listed = place[resamples.rows[index]]
            lessons[index] = Lesson(values, labels, counts, len(classes), listed, targets[classes])
        else:
            shares = Linear(np.empty(0), np.empty((len(classes), 0)), np.log(sizes[classes]))
            members[index] = Member(np.empty(0, dtype=int), classes, shares)
    for index, rule in zip(lessons, learner.fit(list(lessons.values())), strict=True):
        members[index] = Member(gene_sets[index], known[index], rule)
    return [members[index] for index in range(len(gene_sets))]
