"""The shuffles that a study allows, pairs that lie across batches included."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from genejury.arrays import Flags, Ints
from genejury.resampling.shuffles import Shuffles, Units
from genejury.resampling.study import Study


@dataclass(frozen=True, eq=False)
class _WithCrossedPairs(Shuffles):
    """A pair across batches is one unit, whose `opposite` samples take the other of two labels."""

    opposite: Flags

    def draw(self, rng: np.random.Generator) -> Ints:
        return super().draw(rng) ^ self.opposite

    def all_others(self) -> Iterator[Ints]:
        return (labels ^ self.opposite for labels in super().all_others())


def shuffles_of(study: Study, folds: Ints | None = None) -> Shuffles:
    """Every shuffle keeps each patient's classes, and the size of each class in each batch.

    A pair across two batches cannot swap its labels alone. It trades them with another pair
    across the same batches.
    """
    units = Units.of(study.labels, study.groups, study.batch)
    paired = np.flatnonzero(units.patient >= 0)
    if study.batch is None or len(study.classes) != 2 or not len(paired):
        return Shuffles.of(units, folds)
    pairs = paired[np.lexsort((units.batch[paired], units.patient[paired]))].reshape(-1, 2)
    first, second = pairs[units.batch[pairs[:, 0]] != units.batch[pairs[:, 1]]].T
    patient, batch, owner = units.patient.copy(), units.batch.copy(), np.arange(len(units.labels))
    patient[first], owner[second] = -1, first
    batch[first] += (batch.max() + 1) * (1 + batch[second])
    kept, of_sample = np.unique(owner[units.of_sample], return_inverse=True)
    joined = Units(of_sample, units.labels[kept], patient[kept], batch[kept])
    blocks = Shuffles.of(joined, folds).blocks
    return _WithCrossedPairs(joined, blocks, np.isin(units.of_sample, second))
