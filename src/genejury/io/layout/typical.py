"""What the columns that are surely genes look like, in their names and in their values."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.io.vocabulary import LOOKS_LIKE_GENE, matching, squeezed

_SAMPLED_ROWS, _SAMPLED_GENES = 100, 400
_FEW_LEVELS = 5
_FEWEST_FOR_A_RULE = 20  # genes that must all agree before a column is judged by their habit
_MOST_DECIMALS = 6
_TYPED_DECIMALS, _TYPED_DIGITS = 2, 5  # a clinical number has no more; a large float32 has
_LARGEST_LOG = 25


def levels_of(cells: Floats) -> Floats:
    return np.unique(cells[~np.isnan(cells)])


def is_whole(levels: Floats) -> bool:
    return len(levels) > 1 and bool((levels == np.rint(levels)).all())


def is_discrete(cells: Floats) -> bool:
    """Whether the cells take only a few values, as genotypes do."""
    return len(levels_of(cells)) <= _FEW_LEVELS


def sampled(values: Floats, rows: Ints, genes: Ints) -> Floats:
    """Some cells from all over the given rows and genes."""
    return values[np.ix_(_thinned(rows, _SAMPLED_ROWS), _thinned(genes, _SAMPLED_GENES))]


def _thinned(at: Ints, most: int) -> Ints:
    return at[:: 1 + len(at) // most]


def _precision(cells: Floats) -> tuple[Floats, Floats]:
    """The decimals and the significant digits of each cell; NaN for 0 and for a gap."""
    shown = np.isfinite(cells) & (cells != 0)
    cells = np.where(shown, cells, 1).clip(-1e15, 1e15)
    wide, decimals = cells.astype(np.float64), np.where(shown, 0, np.nan)
    for places in range(_MOST_DECIMALS):
        decimals += wide.round(places).astype(cells.dtype) != cells
    return decimals, decimals + np.floor(np.log10(np.abs(wide))) + 1


def _lower_medians(cells: Floats) -> Floats:
    middle = ((~np.isnan(cells)).sum(axis=0) - 1) // 2
    return np.sort(cells, axis=0)[middle, np.arange(cells.shape[1])]


class TypicalGenes:
    """A sample of the `genes` far from both ends of the table, where annotation seldom is."""

    def __init__(self, names: Sequence[str], values: Floats, rows: Ints, genes: Ints) -> None:
        inner = genes[len(genes) // 5 : len(genes) - len(genes) // 5]
        self.names = [names[j] for j in _thinned(inner, _SAMPLED_GENES)]
        self.many = len(self.names) >= 5
        cells = sampled(values, rows, inner)
        low = np.fmin.reduce(cells, axis=0, initial=np.inf)
        high = np.fmax.reduce(cells, axis=0, initial=-np.inf)
        self._low, self._high = low.min(initial=np.inf), high.max(initial=-np.inf)
        self._cells, self._varying = cells, cells[:, low < high]
        whole = ((self._varying == np.rint(self._varying)) | np.isnan(self._varying)).all(axis=0)
        self.fractional = len(whole) > 0 and whole.mean() < 0.01

    def share(self, test: Callable[[str], object]) -> float:
        return sum(map(bool, map(test, self.names))) / max(1, len(self.names))

    def hardly_any(self, test: Callable[[str], object]) -> bool:
        """In a small panel, one such name may be a clinical column that is not yet known."""
        return self.share(test) < 0.02 + self.many * 1.5 / max(10, len(self.names))

    @cached_property
    def are_accessions(self) -> bool:
        many = len(self.names) >= _FEWEST_FOR_A_RULE
        return many and matching(self.names, LOOKS_LIKE_GENE).mean() > 0.9

    @cached_property
    def are_sorted(self) -> bool:
        return in_alphabetical_order(self.names)

    def would_have_fractions(self, levels: Floats) -> bool:
        """Whether `levels` are whole numbers, as a gene of their size would not be."""
        if not (self.fractional and is_whole(levels)):
            return False
        decimals, digits = self._usual_precision
        keeps_digits = np.fmax.reduce(decimals) - np.fmin.reduce(decimals) >= 2
        return not (keeps_digits and np.abs(levels).min() >= 10 ** (np.fmax.reduce(digits) - 1))

    def differ_from(self, levels: Floats) -> bool:
        if len(levels) < 2:
            return False
        if self.would_have_fractions(levels):
            return True
        if is_whole(levels) and len(levels) == 2 and not is_discrete(self._cells):
            return True
        return self.many and not self._low <= np.median(levels) <= self._high

    def are_logs_far_below(self, levels: Floats) -> bool:
        """Only on a log scale is there a value that no gene could reach."""
        return len(levels) > 1 and bool(self._high < _LARGEST_LOG < np.median(levels) / 2)

    def are_finer_than(self, levels: Floats) -> bool:
        """Whether a column is rounded more coarsely than whatever wrote the genes would have.

        A program writes a fixed number of decimals or of significant digits, so a gene with
        several values cannot fall short in both.
        """
        enough = len(levels) >= _FEW_LEVELS and self._varying.shape[1] >= _FEWEST_FOR_A_RULE
        if not (enough and self.fractional):
            return False
        decimals, digits = (np.fmax.reduce(counts) for counts in _precision(levels))
        if decimals > _TYPED_DECIMALS or digits > _TYPED_DIGITS:
            return False
        usual_decimals, usual_digits = self._usual_precision
        fewest_decimals, most_digits = np.fmin.reduce(usual_decimals), np.fmax.reduce(usual_digits)
        beyond_ratios = self._low < 0 and self.are_logs_far_below(levels)
        return bool(decimals < fewest_decimals and (digits < most_digits or beyond_ratios))

    @cached_property
    def _usual_precision(self) -> tuple[Floats, Floats]:
        """By each gene's middle cell, since values that were filled in are not rounded."""
        decimals, digits = map(_lower_medians, _precision(self._varying))
        return decimals, digits


def in_alphabetical_order(names: Sequence[str]) -> bool:
    """Nearly so, since programs differ on case and punctuation."""
    rising = [a <= b for a, b in pairwise(map(squeezed, names))]
    return sum(rising) >= 0.9 * len(rising)
