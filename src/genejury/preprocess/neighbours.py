"""Distances between samples: one minus their correlation over standardised genes, as a length."""

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.model.missing import column_means
from genejury.parallel.blocks import blocks
from genejury.parallel.threads import map_threads

FEWEST_SHARED = 20  # genes, for a correlation between two samples to mean anything

_CLIP = 3.0
_ROUNDING = 1e-6  # of a correlation in single precision
_ROWS_AT_ONCE = 256
_FEWEST_CENTRED = 4  # centring fewer samples would make them look alike, or opposite
_TRENDS = 6
_TREND_SHARE = 0.1
_TREND_SAMPLES = 8


def standardise(scaled: Floats, batch: Ints | None = None) -> Floats:
    """Each gene with mean 0 and spread 1, clipped, in single precision. Gaps stay NaN."""
    centred = scaled - column_means(scaled).astype(scaled.dtype)
    # All that a gene seen only in one sample's copies can show is how they differ.
    centred[:, np.count_nonzero(~np.isnan(scaled), axis=0) < _FEWEST_CENTRED] = np.nan
    if batch is not None:
        for code in np.flatnonzero(np.bincount(batch) >= _FEWEST_CENTRED):
            centred[batch == code] -= column_means(centred[batch == code])
    spread = np.sqrt(column_means(np.square(centred, dtype=np.float64)))
    centred /= np.where(spread > 0, spread, 1).astype(scaled.dtype)
    return np.clip(centred, -_CLIP, _CLIP, out=centred).astype(np.float32, copy=False)


def without_broad_trends(view: Floats) -> Floats:
    """`view` without the strong components that many samples share; itself if it has none."""
    gaps = np.isnan(view)
    filled = np.where(gaps, 0, view) if gaps.any() else view
    scores = filled[:, :_TRENDS]
    for _ in range(3):
        scores = np.linalg.qr(filled @ (filled.T @ scores))[0]
    loadings = scores.T @ filled
    variances, turn = np.linalg.eigh(loadings @ loadings.T)
    scores, loadings = scores @ turn, turn.T @ loadings
    broad = (scores**4).sum(axis=0) < 1 / _TREND_SAMPLES
    trends = broad & (variances > _TREND_SHARE * np.vdot(filled, filled))
    return view - scores[:, trends] @ loadings[trends] if trends.any() else view


def nearest(view: Floats, count: int) -> tuple[Floats, Ints]:
    """The distances to each row's `count` nearest others, rising, and their rows.

    Two samples are compared on the genes that both have.
    """
    seen = ~np.isnan(view)
    complete = seen.all()
    filled = view if complete else np.where(seen, view, 0)
    squares, present = filled**2, seen.astype(np.float32)
    lengths = squares.sum(axis=1)

    def search(rows: slice) -> tuple[Floats, Ints]:
        products = filled[rows] @ filled.T
        if complete:
            norms = lengths[rows, None] * lengths
        else:
            norms = (squares[rows] @ present.T) * (present[rows] @ squares.T)
            products[present[rows] @ present.T < FEWEST_SHARED] = 0
        apart = 1 - products / np.sqrt(np.maximum(norms, 1e-12))
        np.fill_diagonal(apart[:, rows], np.inf)
        others = np.argpartition(apart, count - 1, axis=1)[:, :count]
        apart = np.take_along_axis(apart, others, axis=1)
        order = np.argsort(apart, axis=1)
        return np.take_along_axis(apart, order, axis=1), np.take_along_axis(others, order, axis=1)

    apart, others = zip(*map_threads(search, blocks(len(view), _ROWS_AT_ONCE)), strict=True)
    return np.sqrt(np.maximum(np.concatenate(apart), _ROUNDING)), np.concatenate(others)
