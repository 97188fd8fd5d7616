"""The permutations of the outcome that a design allows, and a quick test that uses them."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.metrics.adjustment import batch_by_class
from genejury.parallel.blocks import cached_blocks
from genejury.resampling.study import Study

CLEARLY = 0.01  # a p-value, for a step that would do harm if it were taken by chance

_SHUFFLES = 999


def patterns(owner: Ints, batch: Ints | None) -> Ints:
    """For each owner, a number that it shares with those whose samples lie in the same batches."""
    if batch is None:
        return np.zeros(owner.max() + 1, dtype=int)
    found: dict[int, set[int]] = {}
    for one, its_batch in zip(owner.tolist(), batch.tolist(), strict=True):
        found.setdefault(one, set()).add(its_batch)
    numbers: dict[frozenset[int], int] = {}
    return np.array([numbers.setdefault(frozenset(found[i]), len(numbers)) for i in sorted(found)])


@dataclass(frozen=True, eq=False)
class Units:
    """A unit is one group's samples with one label. Replicates thus count as evidence once.

    Attributes
    ----------
    of_sample : each sample's unit.
    labels : each unit's label.
    patient : the unit's group if that holds several labels, else -1.
    batch : shared by units that lie in the same batches.
    """

    of_sample: Ints
    labels: Ints
    patient: Ints
    batch: Ints

    @classmethod
    def of(cls, labels: Ints, groups: Ints | None, batch: Ints | None) -> "Units":
        groups = np.arange(len(labels)) if groups is None else groups
        # Numbered by their first sample, so that the names of classes and groups play no part.
        key = groups.astype(np.int64) * (labels.max() + 1) + labels
        _, first, unit = np.unique(key, return_index=True, return_inverse=True)
        unit, first = np.argsort(np.argsort(first))[unit], np.sort(first)
        is_paired = np.bincount(groups[first])[groups[first]] > 1
        return cls(
            unit, labels[first], np.where(is_paired, groups[first], -1), patterns(unit, batch)
        )


@dataclass(frozen=True, eq=False)
class Shuffles:
    """Labels move between the units of one block, and nowhere else."""

    units: Units
    blocks: Ints
    levels_are_names: bool

    @classmethod
    def of(cls, units: Units, levels_are_names: bool = True) -> "Shuffles":
        """Within paired patients, between all others, and always within batches."""
        keys = np.column_stack([units.patient, units.batch])
        return cls(units, np.unique(keys, axis=0, return_inverse=True)[1].ravel(), levels_are_names)

    def count(self) -> int:
        """The number of different arrangements, the real one among them."""
        return _n_arrangements(self.blocks, self.units.labels)

    def smallest_p(self) -> float:
        """One over `count`, raised where some arrangements only rename the classes and so tie."""
        if not self.levels_are_names:
            return 1 / self.count()
        alike = np.unique(
            batch_by_class(self.units.labels, self.blocks), axis=1, return_counts=True
        )
        return math.prod(map(math.factorial, alike[1].tolist())) / self.count()

    def draw(self, rng: np.random.Generator) -> Ints:
        """One shuffled label for each sample."""
        return self._draw_units(rng)[self.units.of_sample]

    def _draw_units(self, rng: np.random.Generator) -> Ints:
        labels = np.empty_like(self.units.labels)
        shuffled = np.lexsort((rng.random(len(labels)), self.blocks))
        labels[np.argsort(self.blocks, kind="stable")] = self.units.labels[shuffled]
        return labels

    def all_others(self) -> Iterator[Ints]:
        """Every arrangement but the real one."""
        members = [np.flatnonzero(self.blocks == block) for block in range(self.blocks.max() + 1)]
        orders = [list(_orderings(self.units.labels[units].tolist())) for units in members]
        for choice in itertools.product(*orders):
            labels = np.empty_like(self.units.labels)
            labels[np.concatenate(members)] = np.concatenate(choice)
            if not np.array_equal(labels, self.units.labels):
                yield labels[self.units.of_sample]


def _n_arrangements(blocks: Ints, labels: Ints) -> int:
    """The number of distinct ways to reorder `labels` within each block."""
    orders = math.prod(map(math.factorial, np.bincount(blocks).tolist()))
    ties = np.unique([blocks, labels], axis=1, return_counts=True)[1]
    return orders // math.prod(map(math.factorial, ties.tolist()))


def _orderings(labels: list[int]) -> Iterator[list[int]]:
    """The distinct orders of `labels`."""
    first = min(labels)
    rest = [label for label in labels if label != first]
    for tail in _orderings(rest) if rest else [[]]:
        for places in itertools.combinations(range(len(labels)), len(rest)):
            order = [first] * len(labels)
            for place, label in zip(places, tail, strict=True):
                order[place] = label
            yield order


@dataclass(frozen=True, eq=False)
class _WithCrossedPairs(Shuffles):
    """A pair across batches is one unit, whose `opposite` samples take the other of two labels."""

    opposite: Flags

    def draw(self, rng: np.random.Generator) -> Ints:
        return super().draw(rng) ^ self.opposite

    def all_others(self) -> Iterator[Ints]:
        return (labels ^ self.opposite for labels in super().all_others())


@dataclass(frozen=True, eq=False)
class _WithExchangedPatients(Shuffles):
    """Values move within each patient, and alike patients also exchange all of theirs.

    A measured outcome may differ mostly between patients, which shuffles within them would keep.
    Each table in `alike` has a row of units for each patient that lies alike across the batches.
    """

    alike: list[Ints]

    def count(self) -> int:
        count = super().count()
        for table in self.alike:
            # Sorted within each batch, since the order there is counted already.
            keys = (
                self.units.batch[table] * (self.units.labels.max() + 1) + self.units.labels[table]
            )
            kinds = np.unique(np.sort(keys, axis=1), axis=0, return_inverse=True)[1].ravel()
            count *= _n_arrangements(np.zeros_like(kinds), kinds)
        return count

    def draw(self, rng: np.random.Generator) -> Ints:
        labels = self._draw_units(rng)
        for table in self.alike:
            labels[table] = labels[rng.permutation(table)]
        return labels[self.units.of_sample]

    def all_others(self) -> Iterator[Ints]:
        rng, count = np.random.default_rng(0), self.count()
        seen = {self.units.labels[self.units.of_sample].tobytes()}
        while len(seen) < count:
            if (labels := self.draw(rng)).tobytes() not in seen:
                seen.add(labels.tobytes())
                yield labels


def _alike_patients(units: Units) -> list[Ints]:
    paired = np.flatnonzero(units.patient >= 0)
    paired = paired[np.lexsort((units.batch[paired], units.patient[paired]))]
    tables = defaultdict(list)
    for own in np.split(paired, np.flatnonzero(np.diff(units.patient[paired])) + 1):
        tables[units.batch[own].tobytes()].append(own)
    return [np.array(table) for table in tables.values()]


def shuffles_of(study: Study) -> Shuffles:
    """Every shuffle keeps each patient's classes, and the size of each class in each batch.

    A pair across two batches cannot swap its labels alone. It trades them with another pair
    across the same batches.
    """
    units = Units.of(study.labels, study.groups, study.batch)
    paired = np.flatnonzero(units.patient >= 0)
    plain = Shuffles.of(units, study.outcome.levels_are_names)
    if len(paired) and not plain.levels_are_names:
        return _WithExchangedPatients(units, plain.blocks, False, _alike_patients(units))
    if study.batch is None or len(study.levels) != 2 or not len(paired):
        return plain
    pairs = paired[np.lexsort((units.batch[paired], units.patient[paired]))].reshape(-1, 2)
    first, second = pairs[units.batch[pairs[:, 0]] != units.batch[pairs[:, 1]]].T
    patient, batch, owner = units.patient.copy(), units.batch.copy(), np.arange(len(units.labels))
    patient[first], owner[second] = -1, first
    batch[first] += (batch.max() + 1) * (1 + batch[second])
    kept, of_sample = np.unique(owner[units.of_sample], return_inverse=True)
    joined = Units(of_sample, units.labels[kept], patient[kept], batch[kept])
    blocks = Shuffles.of(joined).blocks
    return _WithCrossedPairs(joined, blocks, True, np.isin(units.of_sample, second))


class Association:
    """A permutation test. Its shuffles are fixed, so that no seed decides what is found."""

    def __init__(self, study: Study) -> None:
        shuffles, rng = shuffles_of(study), np.random.default_rng(0)
        drawn = [shuffles.draw(rng) for _ in range(_SHUFFLES)]
        labels, outcome = np.array([study.labels, *drawn], dtype=np.int32), study.outcome
        # For each class, or for a measured outcome's contrast: (shuffles, samples) weights.
        self._weights: list[Floats | Flags]
        if outcome.levels_are_names:
            self._weights = [labels == number for number in range(len(study.levels))]
        else:
            parts = (labels[some] for some in cached_blocks(*labels.shape))
            contrasts = [outcome.contrasts(own, np.ones(own.shape, dtype=bool)) for own in parts]
            self._weights = [np.concatenate(contrasts, dtype=np.float64)[:, 0]]

    def p_value(self, columns: Floats) -> float:
        """The statistic is the share of variance that the outcome explains, over (samples, k)."""
        centred = columns - columns.mean(axis=0)
        centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-12)
        explained = np.zeros(_SHUFFLES + 1)
        for weights in self._weights:
            squares = np.maximum((weights * weights).sum(axis=1), 1e-12)
            explained += ((weights @ centred) ** 2).sum(axis=1) / squares
        return float(np.mean(explained >= explained[0] - 1e-9))
