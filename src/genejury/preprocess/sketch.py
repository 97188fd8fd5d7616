"""A few hundred genes that stand for the whole matrix when samples are compared."""

from dataclasses import dataclass

import numpy as np

from genejury.arrays import Floats
from genejury.model.transforms import brightness, is_detected, rescale, spans
from genejury.preprocess.kind import guess_kind, sample_rows
from genejury.preprocess.reference import FEWEST_GENES, choose_knee
from genejury.resampling.threads import map_threads

_GENES = 512
_JUDGING_ROWS = 200


@dataclass(frozen=True, eq=False)
class Sketch:
    """The chosen genes as given (`raw`), and normalised and logged (`scaled`). Gaps stay NaN."""

    kind: str
    raw: Floats
    scaled: Floats


def draw_sketch(values: Floats, kind: str | None = None) -> Sketch:
    """Choose bright genes that vary, by their values alone: column order does not matter."""
    kind = kind or guess_kind(values)
    raw = values.take(_choose_genes(values, kind), axis=1)
    levels = np.full(len(raw), 0.0 if kind == "logs" else 1.0)
    if raw.shape[1] >= FEWEST_GENES:
        levels = _levels(raw, kind)
    few = sample_rows(values.shape[1], np.arange(len(raw)))
    knee = 1.0 if kind == "logs" else choose_knee(raw[few] / levels[few, None], kind)
    return Sketch(kind, raw, rescale(raw, levels, kind, knee))


def spaced_rows(values: Floats, most: int = _JUDGING_ROWS) -> Floats:
    """A view of at most `most` evenly spaced rows."""
    return values[:: -(-len(values) // most)]


def column_means(values: Floats) -> Floats:
    """Each column's mean without its gaps; 0 if it has nothing else."""
    means = values.mean(axis=0, dtype=np.float64)
    if np.isnan(means).any():
        seen = ~np.isnan(values)
        total = np.where(seen, values, 0).sum(axis=0, dtype=np.float64)
        means = total / np.maximum(seen.sum(axis=0), 1)
    return means


def _choose_genes(values: Floats, kind: str) -> np.ndarray:
    # Enough rows to judge a gene's level; all of them where every gene is kept anyway.
    rows = values if values.shape[1] <= _GENES else spaced_rows(values, 24)

    def summarise(genes: slice) -> Floats:
        block = rows[:, genes]
        least, most = np.fmin.reduce(block), np.fmax.reduce(block)
        total = block.sum(axis=0, dtype=np.float64)
        gaps = np.isnan(total)
        if gaps.any():  # a gap counts as the faintest value, so complete genes come first
            total = np.where(np.isnan(block), least, block).sum(axis=0, dtype=np.float64)
        return np.where(most > least, total, np.nan)

    level = np.concatenate(map_threads(summarise, spans(values.shape[1], len(rows) // 4)))
    genes = np.flatnonzero(np.isfinite(level))
    # Technical noise is least in bright genes. On a log scale, level says less about it.
    pool = max(_GENES, len(genes) // (2 if kind == "logs" else 8))
    if len(genes) > pool:
        genes = genes[level[genes] >= np.partition(level[genes], -pool)[-pool]]
    genes = genes[_lottery(rows.take(genes, axis=1))[:_GENES]]
    return genes[_lottery(spaced_rows(values).take(genes, axis=1))]


def _lottery(block: Floats) -> np.ndarray:
    """An order of the columns that looks random and follows from their values."""
    bits = np.ascontiguousarray(block).view(f"u{block.itemsize}")
    weights = np.random.default_rng(0).integers(2**63, size=len(bits), dtype=np.uint64) * 2 + 1
    return np.argsort(np.einsum("i,ij->j", weights, bits ^ (bits >> 29)))


def _levels(raw: Floats, kind: str) -> Floats:
    seen = np.where(is_detected(raw, kind), raw, np.nan)
    profile = column_means(seen) if kind == "logs" else np.exp(column_means(np.log(seen)))
    return brightness(raw, profile, kind, "quotient")
