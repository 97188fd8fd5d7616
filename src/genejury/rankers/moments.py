"""Scores built on each class's mean and variance."""

from collections.abc import Callable
from typing import Any

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.parallel.blocks import blocks
from genejury.parallel.kernels import kernel, multiply_add
from genejury.parallel.threads import map_threads
from genejury.resampling.resamples import Resamples

# Classes that differ with no spread at all score about 1 / NEGLIGIBLE and not infinity, and a
# difference this small beside the spread is rounding error and scores 0. It is a ratio of squares.
NEGLIGIBLE = 1e-24

_GENES_READ_OFTEN, _GENES_READ_ONCE = 512, 2048
_CLASS_ROWS_PER_CALL = 64

Moments = tuple[Floats, Floats, Floats]
Statistic = Callable[[Floats, Floats, Floats], Floats]
"""Takes each class's size, mean and sum of squared deviations, as (resamples, classes, genes)."""


def map_moments(
    resamples: Resamples, statistic: Statistic, n_outputs: int = 1, *, fill_rare: bool = False
) -> Floats:
    """(outputs, resamples, genes) of `statistic`, block by block.

    With `fill_rare`, a gene that most of a resample lacks is filled with its mean. Its
    few values would otherwise often part the classes by chance, and outscore any real gene.
    """
    values, counts, labels = resamples.matrix.values, resamples.counts, resamples.labels
    results = np.empty((n_outputs, len(resamples), values.shape[1]))
    steps = blocks(len(resamples), _CLASS_ROWS_PER_CALL // resamples.n_classes)

    class_sizes = resamples.class_sizes.astype(np.float64)

    def fill(genes: slice) -> None:
        block, start, width = values, genes.start, genes.stop - genes.start
        if len(resamples) > 2:  # read many times, so it pays to have it together in the cache
            block, start = values[:, genes].copy(), 0
            block.flags.writeable = False
        for some in steps:
            moments = _moments(block, start, width, counts[some], labels[some], resamples.n_classes)
            if fill_rare:
                _fill_rare_genes(*moments, class_sizes[some])
            results[:, some, genes] = statistic(*moments)

    width = _GENES_READ_OFTEN if len(resamples) > 2 else _GENES_READ_ONCE
    map_threads(fill, blocks(values.shape[1], width))
    return results


@kernel
def _moments(
    block: Floats, start: int, n_genes: int, counts: Ints, labels: Ints, n_classes: int
) -> Moments:
    # Sums run over counted rows alone and are taken about a value of the class itself, so they
    # cannot cancel, and a constant has a spread of exactly 0. Means are given about one of those
    # values too: only their differences are meaningful.
    n_samples = len(block)
    has_missing: Any = np.bool_(False)  # typed, or Numba compiles `_add_rows` for literals too
    size = np.empty((len(counts), n_classes, n_genes))
    mean, squares = np.empty(size.shape), np.empty(size.shape)
    anchor, origin = np.empty(n_genes), np.empty(n_genes)
    rows, weights = np.empty(n_samples + 3, np.int64), np.empty(n_samples + 3)
    for r in range(len(counts)):
        origin[:] = np.nan
        for c in range(n_classes):
            n_rows: Any = np.int64(0)
            for row in range(n_samples):
                rows[n_rows], weights[n_rows] = row, counts[r, row]
                n_rows += (counts[r, row] > 0) & (labels[r, row] == c)
            n, first, second = size[r, c], mean[r, c], squares[r, c]
            if n_rows == 0:
                n[:], first[:], second[:] = 0.0, 0.0, 0.0
                continue
            # The quick way first: a missing value shows itself by making a sum NaN.
            while not _add_rows(
                block, start, has_missing, rows, weights, n_rows, anchor, n, first, second
            ):
                has_missing = np.bool_(True)
            for g in range(n_genes):
                origin[g] = anchor[g] if np.isnan(origin[g]) else origin[g]
                offset = first[g] / max(n[g], 1.0)
                second[g] = max(second[g] - first[g] * offset, 0.0)
                first[g] = anchor[g] - origin[g] + offset if n[g] > 0 else 0.0
    return size, mean, squares


@kernel
def _add_rows(
    block: Floats,
    start: int,
    has_missing: bool,
    rows: Ints,
    weights: Floats,
    n_rows: int,
    anchor: Floats,
    n: Floats,
    first: Floats,
    second: Floats,
) -> bool:
    """Fill the last four arrays, and say whether they hold: a NaN spoils them unless `has_missing`.

    A gene's sums are the same to the last bit, whatever its column and its neighbours' NaNs.
    """

    def value(row: int, g: int) -> float:
        return np.float64(block[row, np.uint64(start + g)])

    def add_four(i: int, skips_missing: bool) -> None:
        """Four rows a pass: the sums are loaded and stored less often."""
        four_rows = rows[i], rows[i + 1], rows[i + 2], rows[i + 3]
        four_weights = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
        for g in range(len(anchor)):
            size, summed, squares, about = n[g], 0.0, second[g], anchor[g]
            for k in range(4):
                deviation, weight = value(four_rows[k], g) - about, four_weights[k]
                if skips_missing:
                    size -= weight if np.isnan(deviation) else 0.0
                    deviation = 0.0 if np.isnan(deviation) else deviation
                summed = multiply_add(weight, deviation, summed)
                squares = multiply_add(weight * deviation, deviation, squares)
            first[g], second[g] = first[g] + summed, squares
            if skips_missing:
                n[g] = size

    total = 0.0
    for i in range(n_rows):
        total += weights[i]
    for i in range(n_rows, n_rows + 3):
        rows[i], weights[i] = rows[0], 0.0
    for g in range(len(anchor)):
        anchor[g], n[g], first[g], second[g] = value(rows[0], g), total, 0.0, 0.0
    for i in range(1, n_rows if has_missing else 0):
        row, unanchored = rows[i], 0
        for g in range(len(anchor)):
            about = value(row, g) if np.isnan(anchor[g]) else anchor[g]
            anchor[g], unanchored = about, unanchored + np.isnan(about)
        if not unanchored:
            break
    for i in range(0, n_rows, 4):
        if has_missing:  # a constant in each call, so that each loop is compiled without the test
            add_four(i, True)
        else:
            add_four(i, False)
    n_spoilt = 0
    for g in range(len(anchor)):
        n_spoilt += np.isnan(first[g])
    return has_missing or n_spoilt == 0


@kernel
def _fill_rare_genes(size: Floats, mean: Floats, squares: Floats, class_sizes: Floats) -> None:
    n_resamples, n_classes, n_genes = size.shape
    measured = np.empty(n_genes)
    for r in range(n_resamples):
        measured[:] = 0.0
        total = 0.0
        for c in range(n_classes):
            total += class_sizes[r, c]
            for g in range(n_genes):
                measured[g] += size[r, c, g]
        for g in range(n_genes):
            if 2 * measured[g] >= total or measured[g] == 0:
                continue
            centre = 0.0
            for c in range(n_classes):
                centre += size[r, c, g] * mean[r, c, g] / measured[g]
            for c in range(n_classes):
                share = size[r, c, g] / max(class_sizes[r, c], 1.0)
                step = (mean[r, c, g] - centre) * (share > 0)
                squares[r, c, g] += size[r, c, g] * (1 - share) * step * step
                mean[r, c, g], size[r, c, g] = share * step, class_sizes[r, c]


@kernel
def variance_parts(size: Floats, mean: Floats, squares: Floats) -> Floats:
    """The sums of squares between and within classes, then their degrees of freedom."""
    n_resamples, n_classes, n_genes = size.shape
    parts = np.zeros((4, n_resamples, n_genes))
    total, centre = np.empty(n_genes), np.empty(n_genes)
    for r in range(n_resamples):
        between, within, df_between, df_within = parts[0, r], parts[1, r], parts[2, r], parts[3, r]
        total[:] = 0.0
        centre[:] = 0.0
        for c in range(n_classes):
            for g in range(n_genes):
                total[g] += size[r, c, g]
                centre[g] += size[r, c, g] * mean[r, c, g]
        for g in range(n_genes):
            centre[g] /= max(total[g], 1.0)
        for c in range(n_classes):
            for g in range(n_genes):
                between[g] += size[r, c, g] * (mean[r, c, g] - centre[g]) ** 2
                within[g] += squares[r, c, g]
                df_between[g] += min(size[r, c, g], 1.0)
        for g in range(n_genes):
            df_within[g] = total[g] - df_between[g]
            df_between[g] -= 1
            differs = (between[g] > NEGLIGIBLE * within[g]) & (df_between[g] > 0)
            between[g] = between[g] if differs else 0.0
    return parts


@kernel
def _f_ratio(size: Floats, mean: Floats, squares: Floats) -> Floats:
    parts = variance_parts(size, mean, squares)
    for r in range(parts.shape[1]):
        between, within, df_between, df_within = parts[0, r], parts[1, r], parts[2, r], parts[3, r]
        for g in range(len(between)):
            spread = max(within[g], NEGLIGIBLE * between[g])
            ratio = between[g] * df_within[g] / (spread * df_between[g])
            between[g] = ratio if ratio > 0 else 0.0
    return parts[0]


def anova(resamples: Resamples) -> Floats:
    """The F statistic of a one-way analysis of variance."""
    return map_moments(resamples, _f_ratio, fill_rare=True)[0]


@kernel
def _two_class_signal_to_noise(size: Floats, mean: Floats, squares: Floats) -> Floats:
    scores = np.empty((size.shape[0], size.shape[2]))
    smallest = NEGLIGIBLE**0.5
    for r in range(size.shape[0]):
        for g in range(size.shape[2]):
            signal = abs(mean[r, 1, g] - mean[r, 0, g])
            noise = np.sqrt(squares[r, 0, g] / (size[r, 0, g] - 1))
            noise += np.sqrt(squares[r, 1, g] / (size[r, 1, g] - 1))
            defined = (min(size[r, 0, g], size[r, 1, g]) > 1) & (signal > smallest * noise)
            scores[r, g] = signal / max(noise, smallest * signal) if defined else 0.0
    return scores


def n_contrasts(n_classes: int) -> int:
    """Each class is set against the rest; with two classes those are one and the same."""
    return 1 if n_classes == 2 else n_classes


def against_rest(size: Floats, mean: Floats, squares: Floats) -> Moments:
    """The moments of each contrast's two sides, as (contrasts x resamples, 2, genes)."""
    return (size, mean, squares) if size.shape[1] == 2 else _pool_others(size, mean, squares)


@kernel
def _pool_others(size: Floats, mean: Floats, squares: Floats) -> Moments:
    # Classes are pooled one by one (Chan's update), so equal means leave no spread behind.
    n_resamples, n_classes, n_genes = size.shape
    shape = n_classes * n_resamples, 2, n_genes
    sizes, means, spreads = np.zeros(shape), np.zeros(shape), np.zeros(shape)
    for contrast in range(len(sizes)):
        case, r = divmod(contrast, n_resamples)
        for c in range(n_classes):
            side = contrast, int(c == case)
            n, centre, spread = sizes[side], means[side], spreads[side]
            for g in range(n_genes):
                step, share = (
                    mean[r, c, g] - centre[g],
                    size[r, c, g] / max(n[g] + size[r, c, g], 1.0),
                )
                spread[g] += squares[r, c, g] + n[g] * share * step * step
                centre[g] += share * step
                n[g] += size[r, c, g]
    return sizes, means, spreads


def signal_to_noise(resamples: Resamples) -> Floats:
    """Golub's |mean - mean| / (sd + sd), of the class that a gene best tells from the rest."""

    def best(size: Floats, mean: Floats, squares: Floats) -> Floats:
        scores = _two_class_signal_to_noise(*against_rest(size, mean, squares))
        return scores.reshape(-1, *size.shape[::2]).max(axis=0)

    return map_moments(resamples, best, fill_rare=True)[0]


def _inverse_fisher(size: Floats, mean: Floats, squares: Floats) -> Floats:
    between, _, _, df_within = variance_parts(size, mean, squares)
    spread = (size * squares / np.maximum(size - 1, 1)).sum(axis=1)
    defined = (between > 0) & (df_within > 0)
    return np.divide(spread, between, out=np.full_like(spread, np.inf), where=defined)


def inverse_fisher(resamples: Resamples) -> Floats:
    """1 / Fisher's discriminant ratio of each gene alone; infinite for a constant gene."""
    return map_moments(resamples, _inverse_fisher)[0]
