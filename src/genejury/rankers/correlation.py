"""Pearson's and Spearman's correlation of each gene with a continuous or survival outcome.

A missing value leaves its sample out for that gene. If most of a resample lacks the gene, the
score is scaled down: a few values would often correlate by chance, and outscore any real gene.
"""

from typing import Any

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.metrics.ranks import counted_ranks
from genejury.parallel.blocks import blocks
from genejury.parallel.kernels import inline_kernel, kernel, multiply_add
from genejury.parallel.threads import map_threads
from genejury.rankers.moments import NEGLIGIBLE
from genejury.rankers.order import SortedBlock, sort_genes
from genejury.resampling.resamples import Resamples

_GENES_PER_BLOCK = 512
_MOST_LANES = 32  # resamples that advance together, one in each lane of a vector


def _contrast(resamples: Resamples) -> Floats:
    """(resamples, samples): normal scores of the values, or martingale residuals."""
    counts: Any = resamples.counts  # these two kinds count a sample as often as it is drawn
    return np.asarray(resamples.outcome.contrasts(resamples.labels, counts)[:, 0], float)


def _values(resamples: Resamples) -> Floats:
    return resamples.outcome.levels[resamples.labels]


_TARGETS = {"continuous": _values, "survival": _contrast}


def correlation(resamples: Resamples) -> Floats:
    """The absolute value of Pearson's r with the outcome, or with its martingale residuals."""
    return _pearson(resamples, _TARGETS[resamples.outcome.kind](resamples))


def explained_ratio(resamples: Resamples) -> Floats:
    """The variance of the outcome's contrast that a gene explains, over that which it leaves."""
    explained = _pearson(resamples, _contrast(resamples)) ** 2
    return explained / np.maximum(1 - explained, NEGLIGIBLE)


def unexplained_ratio(resamples: Resamples) -> Floats:
    """1 / `explained_ratio`, which stands in for 1 / Fisher's ratio; infinite for a constant."""
    with np.errstate(divide="ignore"):
        return 1 / resamples.shared(explained_ratio)


def _pearson(resamples: Resamples, targets: Floats) -> Floats:
    values, counts = resamples.matrix.values, resamples.counts
    scores, targets = np.empty((len(counts), values.shape[1])), np.ascontiguousarray(targets)

    def fill(genes: slice) -> None:
        scores[:, genes] = _pearson_block(values[:, genes].copy(), counts, targets)

    map_threads(fill, blocks(values.shape[1], _GENES_PER_BLOCK))
    return scores


@inline_kernel
def _strength(products: float, x_squares: float, y_squares: float, share_present: float) -> float:
    """The absolute correlation from centred sums; 0 if either side is constant."""
    r = abs(products) / (np.sqrt(x_squares) * np.sqrt(y_squares))
    r = min(r, 1.0) if (x_squares > 0) & (y_squares > 0) & (r * r > NEGLIGIBLE) else 0.0
    return r if share_present >= 0.5 else r * np.sqrt(share_present)


@kernel
def _pearson_block(block: Floats, counts: Ints, targets: Floats) -> Floats:
    # Sums are taken about a counted row's own values, so that a constant gives exactly 0.
    n_samples, n_genes = block.shape
    scores = np.zeros((len(counts), n_genes))
    origin, sums = np.empty(n_genes), np.empty(n_genes)
    squares, products = np.empty(n_genes), np.empty(n_genes)
    rows = np.empty(n_samples + 3, np.int64)
    weights, ys = np.empty(len(rows)), np.empty(len(rows))
    for r in range(len(counts)):
        n_rows, total, y_sum, y_squares = 0, 0.0, 0.0, 0.0
        for row in range(n_samples):
            if counts[r, row] > 0:
                rows[n_rows], weights[n_rows] = row, counts[r, row]
                ys[n_rows] = targets[r, row] - targets[r, rows[0]]
                total, y_sum = total + weights[n_rows], y_sum + weights[n_rows] * ys[n_rows]
                n_rows += 1
        if n_rows == 0:
            continue
        for i in range(n_rows):
            ys[i] -= y_sum / total
            y_squares += weights[i] * ys[i] * ys[i]
        for i in range(n_rows, n_rows + 3):
            rows[i], weights[i], ys[i] = rows[0], 0.0, 0.0
        for g in range(n_genes):
            origin[g], sums[g], squares[g], products[g] = block[rows[0], g], 0.0, 0.0, 0.0
        for i in range(0, n_rows, 4):  # four rows a pass: the sums are loaded and stored less often
            four_rows = rows[i], rows[i + 1], rows[i + 2], rows[i + 3]
            four_weights = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
            four_ys = ys[i], ys[i + 1], ys[i + 2], ys[i + 3]
            for g in range(n_genes):
                summed, squared, product, about = sums[g], squares[g], products[g], origin[g]
                for k in range(4):
                    deviation = np.float64(block[four_rows[k], g]) - about
                    weighted = four_weights[k] * deviation
                    summed += weighted
                    squared = multiply_add(weighted, deviation, squared)
                    product = multiply_add(weighted, four_ys[k], product)
                sums[g], squares[g], products[g] = summed, squared, product
        n_spoilt = 0
        for g in range(n_genes):
            spread = squares[g] - sums[g] * sums[g] / total
            scores[r, g] = _strength(products[g], spread, y_squares, 1.0)
            n_spoilt += np.isnan(sums[g])
        if n_spoilt:  # a missing value shows itself by making a sum NaN
            others = _pearson_with_missing(block, rows[:n_rows], weights, ys, total)
            for g in range(n_genes):
                scores[r, g] = others[g] if np.isnan(sums[g]) else scores[r, g]
    return scores


@kernel
def _pearson_with_missing(
    block: Floats, rows: Ints, weights: Floats, ys: Floats, total: float
) -> Floats:
    """One resample's scores, with each gene's sums taken about its first present sample."""
    n_genes = block.shape[1]
    x_origin, y_origin = np.full(n_genes, np.nan), np.zeros(n_genes)
    for i in range(len(rows)):
        row, y, unanchored = block[rows[i]], ys[i], 0
        for g in range(n_genes):
            if np.isnan(x_origin[g]):
                x_origin[g], y_origin[g] = row[g], y
                unanchored += np.isnan(row[g])
        if not unanchored:
            break
    n, x_sum, y_sum = np.zeros(n_genes), np.zeros(n_genes), np.zeros(n_genes)
    xx, yy, xy = np.zeros(n_genes), np.zeros(n_genes), np.zeros(n_genes)
    for i in range(len(rows)):
        row, y, count = block[rows[i]], ys[i], weights[i]
        for g in range(n_genes):
            dx, dy = row[g] - x_origin[g], y - y_origin[g]
            weight, dx = (0.0, 0.0) if np.isnan(dx) else (count, dx)
            n[g], x_sum[g], y_sum[g] = n[g] + weight, x_sum[g] + weight * dx, y_sum[g] + weight * dy
            xx[g] += weight * dx * dx
            yy[g] += weight * dy * dy
            xy[g] += weight * dx * dy
    for g in range(n_genes):
        x_mean, y_mean = x_sum[g] / max(n[g], 1.0), y_sum[g] / max(n[g], 1.0)
        x_squares, y_squares = xx[g] - x_sum[g] * x_mean, yy[g] - y_sum[g] * y_mean
        xy[g] = _strength(xy[g] - x_sum[g] * y_mean, x_squares, y_squares, n[g] / total)
    return xy


def spearman(resamples: Resamples) -> Floats:
    """The absolute value of Spearman's rho with the outcome, or with its martingale residuals."""
    counts, targets = resamples.counts, _TARGETS[resamples.outcome.kind](resamples)
    # Twice a rank's distance from the middle rank is a whole number, so all the sums are exact.
    ranks = (2 * counted_ranks(targets, counts) - counts.sum(axis=1, keepdims=True)) * (counts > 0)
    by_rank = np.argsort(ranks, axis=1)
    scores = np.empty((len(counts), resamples.matrix.n_genes))
    steps = [
        (some, np.array(counts[some].T, float, order="C"), np.array(ranks[some].T, order="C"))
        for some in blocks(len(counts), _MOST_LANES)
    ]

    def fill(block: SortedBlock) -> None:
        own, partial = scores[:, block.genes], np.flatnonzero(block.n_present < counts.shape[1])
        for some, *lanes in steps:
            own[some] = _spearman_complete(block.rows, block.ends_level, *lanes)
        if len(partial):
            genes = block.rows[partial], block.ends_level[partial], block.n_present[partial]
            own[:, partial] = _spearman_with_missing(*genes, counts, ranks, by_rank)

    map_threads(fill, resamples.matrix.shared(sort_genes))
    return scores


@kernel
def _spearman_complete(rows: Ints, ends_level: Flags, counts: Floats, ranks: Floats) -> Floats:
    """(resamples, genes), from the (samples, resamples) `counts` and the outcome's `ranks`."""
    n_samples, n_lanes = counts.shape
    weighted = counts * ranks
    totals, y_squares = counts.sum(axis=0), (weighted * ranks).sum(axis=0)
    below, squares, products = np.empty(n_lanes), np.empty(n_lanes), np.empty(n_lanes)
    tied, tied_ranks = np.zeros(n_lanes), np.zeros(n_lanes)
    scores = np.empty((n_lanes, len(rows)))
    for g in range(len(rows)):
        for lane in range(n_lanes):
            below[lane], squares[lane], products[lane] = -totals[lane], 0.0, 0.0
        for i in range(n_samples):
            row = rows[g, i]
            if not ends_level[g, i] and i < n_samples - 1:
                for lane in range(n_lanes):
                    tied[lane] += counts[row, lane]
                    tied_ranks[lane] += weighted[row, lane]
                continue
            for lane in range(n_lanes):
                arrivals = tied[lane] + counts[row, lane]
                rank = below[lane] + arrivals
                squares[lane] += arrivals * rank * rank
                products[lane] += (tied_ranks[lane] + weighted[row, lane]) * rank
                below[lane], tied[lane], tied_ranks[lane] = rank + arrivals, 0.0, 0.0
        for lane in range(n_lanes):
            scores[lane, g] = _strength(products[lane], squares[lane], y_squares[lane], 1.0)
    return scores


@kernel
def _spearman_with_missing(
    rows: Ints, ends_level: Flags, n_present: Ints, counts: Ints, ranks: Floats, by_rank: Ints
) -> Floats:
    """(resamples, genes), with the outcome ranked anew among the samples that have each gene."""
    n_samples = counts.shape[1]
    scores = np.empty((len(counts), len(rows)))
    weights, x_ranks = np.empty(n_samples), np.empty(n_samples)
    for r in range(len(counts)):
        total = counts[r].sum()
        for g in range(len(rows)):
            n = 0.0
            for i in range(n_samples):
                weights[rows[g, i]] = counts[r, rows[g, i]] * (i < n_present[g])
                x_ranks[rows[g, i]] = 0.0
                n += weights[rows[g, i]]
            below, tied, start, x_squares = -n, 0.0, 0, 0.0
            for i in range(n_present[g]):
                tied += weights[rows[g, i]]
                if ends_level[g, i]:
                    for j in range(start, i + 1):
                        x_ranks[rows[g, j]] = below + tied
                    x_squares += tied * (below + tied) ** 2
                    below, tied, start = below + 2 * tied, 0.0, i + 1
            below, tied, tied_ranks, y_squares, products = -n, 0.0, 0.0, 0.0, 0.0
            for i in range(n_samples):
                row = by_rank[r, i]
                tied, tied_ranks = tied + weights[row], tied_ranks + weights[row] * x_ranks[row]
                if i == n_samples - 1 or ranks[r, by_rank[r, i + 1]] > ranks[r, row]:
                    y_squares += tied * (below + tied) ** 2
                    products += tied_ranks * (below + tied)
                    below, tied, tied_ranks = below + 2 * tied, 0.0, 0.0
            scores[r, g] = _strength(products, x_squares, y_squares, n / max(total, 1))
    return scores
