"""Compare samples by their correlation over a few hundred genes that stand for the matrix."""

from dataclasses import dataclass

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.model.missing import column_means
from genejury.model.scale import is_detected, measure_size_factors, rescale
from genejury.parallel.blocks import blocks, cached_blocks, evenly
from genejury.parallel.threads import map_threads
from genejury.preprocess.kind import guess_kind, sample_rows
from genejury.preprocess.reference import FEWEST_GENES, choose_knee

_GENES = 512
_FARTHEST = 1e7  # fourth powers are taken in single precision
FEWEST_SHARED = 20  # genes, for a correlation between two samples to mean anything

_CLIP = 3.0
_ROUNDING = 1e-6  # of a correlation in single precision
_ROWS_AT_ONCE = 256
_FEWEST_CENTRED = 4  # centring fewer samples would make them look alike, or opposite
_TRENDS = 6
_TREND_SHARE = 0.1
_TREND_SAMPLES = 8


@dataclass(frozen=True, eq=False)
class Sketch:
    """The chosen genes as given (`raw`), and normalised and logged (`scaled`). NaN stays."""

    kind: str
    raw: Floats
    scaled: Floats


def draw_sketch(values: Floats, kind: str | None = None) -> Sketch:
    """Choose abundant genes that vary, by their values alone: column order does not matter."""
    kind = "logs" if kind == "ct" else kind or guess_kind(values)
    raw = values.take(_choose_genes(values, kind), axis=1)
    factors = np.full(len(raw), 0.0 if kind == "logs" else 1.0)
    if raw.shape[1] >= FEWEST_GENES:
        factors = _size_factors(raw, kind)
    few = sample_rows(values.shape[1], np.arange(len(raw)))
    knee = 1.0 if kind == "logs" else choose_knee(raw[few] / factors[few, None], kind)
    return Sketch(kind, raw, rescale(raw, factors, kind, knee).clip(-_FARTHEST, _FARTHEST))


def _choose_genes(values: Floats, kind: str) -> Ints:
    """Genes at evenly spaced levels among the abundant ones, where technical noise is least."""

    def add_up(genes: slice) -> Floats:
        block = values[:, genes]
        least, most = block.min(axis=0), block.max(axis=0)
        if np.isnan(least).any():  # a missing value counts as the gene's lowest
            least, most = np.fmin.reduce(block), np.fmax.reduce(block)
            block = np.fmax(block, least)
        return np.where(most > least, block.sum(axis=0, dtype=np.float64), np.nan)

    level = np.concatenate(map_threads(add_up, cached_blocks(values.shape[1], len(values) // 8)))
    ordered = np.sort(level[np.isfinite(level)])
    # Counting noise fades only in the highest genes, but an array's highest probes saturate.
    abundant = ordered[-max(_GENES, len(ordered) // (8 if kind == "counts" else 2)) :]
    genes = np.flatnonzero(np.isin(level, evenly(abundant, _GENES)))
    return evenly(genes[np.lexsort((_fingerprints(values, genes), level[genes]))], _GENES)


def _fingerprints(values: Floats, genes: Ints) -> Floats:
    """A number for each gene that settles ties of level by the gene's values, not its place."""
    weights = np.sin(np.arange(1, len(values) + 1))[:, None]
    marks = np.empty(len(genes))
    for span in cached_blocks(len(genes), len(values)):
        block = values.take(genes[span], axis=1)
        marks[span] = (np.where(np.isnan(block), -np.pi, block) * weights).sum(axis=0)
    return marks


def _size_factors(raw: Floats, kind: str) -> Floats:
    seen = np.where(is_detected(raw, kind), raw, np.nan)
    profile = column_means(seen) if kind == "logs" else np.exp(column_means(np.log(seen)))
    return measure_size_factors(raw, profile, kind, "quotient")


def standardise(scaled: Floats, batch: Ints | None = None) -> Floats:
    """Each gene with mean 0 and spread 1, clipped, in single precision. NaN stays."""
    centred = scaled - column_means(scaled).astype(scaled.dtype)
    # All that a gene seen only in one sample's duplicates can show is how they differ.
    centred[:, np.count_nonzero(~np.isnan(scaled), axis=0) < _FEWEST_CENTRED] = np.nan
    if batch is not None:
        for code in np.flatnonzero(np.bincount(batch) >= _FEWEST_CENTRED):
            centred[batch == code] -= column_means(centred[batch == code])
    spread = np.sqrt(column_means(np.square(centred, dtype=np.float64)))
    centred /= np.where(spread > 0, spread, 1).astype(scaled.dtype)
    return np.clip(centred, -_CLIP, _CLIP, out=centred).astype(np.float32, copy=False)


def without_broad_trends(view: Floats) -> Floats:
    """`view` without the strong components that many samples share; itself if it has none."""
    missing = np.isnan(view)
    filled = np.where(missing, 0, view) if missing.any() else view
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
