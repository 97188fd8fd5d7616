"""A few hundred genes that stand for the whole matrix when samples are compared."""

from dataclasses import dataclass

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.model.missing import column_means
from genejury.model.transforms import is_detected, measure_brightness, rescale
from genejury.parallel.blocks import cached_blocks, evenly
from genejury.parallel.threads import map_threads
from genejury.preprocess.kind import guess_kind, sample_rows
from genejury.preprocess.reference import FEWEST_GENES, choose_knee

_GENES = 512
_FARTHEST = 1e7  # fourth powers are taken in single precision


@dataclass(frozen=True, eq=False)
class Sketch:
    """The chosen genes as given (`raw`), and normalised and logged (`scaled`). Gaps stay NaN."""

    kind: str
    raw: Floats
    scaled: Floats


def draw_sketch(values: Floats, kind: str | None = None) -> Sketch:
    """Choose bright genes that vary, by their values alone: column order does not matter."""
    kind = "logs" if kind == "ct" else kind or guess_kind(values)
    raw = values.take(_choose_genes(values, kind), axis=1)
    brightness = np.full(len(raw), 0.0 if kind == "logs" else 1.0)
    if raw.shape[1] >= FEWEST_GENES:
        brightness = _brightness(raw, kind)
    few = sample_rows(values.shape[1], np.arange(len(raw)))
    knee = 1.0 if kind == "logs" else choose_knee(raw[few] / brightness[few, None], kind)
    return Sketch(kind, raw, rescale(raw, brightness, kind, knee).clip(-_FARTHEST, _FARTHEST))


def _choose_genes(values: Floats, kind: str) -> Ints:
    """Genes at evenly spaced levels among the bright ones, where technical noise is least."""

    def add_up(genes: slice) -> Floats:
        block = values[:, genes]
        least, most = block.min(axis=0), block.max(axis=0)
        if np.isnan(least).any():  # a gap counts as the gene's faintest value
            least, most = np.fmin.reduce(block), np.fmax.reduce(block)
            block = np.fmax(block, least)
        return np.where(most > least, block.sum(axis=0, dtype=np.float64), np.nan)

    level = np.concatenate(map_threads(add_up, cached_blocks(values.shape[1], len(values) // 8)))
    ordered = np.sort(level[np.isfinite(level)])
    # Counting noise fades only in the brightest genes, but an array's brightest probes saturate.
    bright = ordered[-max(_GENES, len(ordered) // (8 if kind == "counts" else 2)) :]
    genes = np.flatnonzero(np.isin(level, evenly(bright, _GENES)))
    return evenly(genes[np.lexsort((_fingerprints(values, genes), level[genes]))], _GENES)


def _fingerprints(values: Floats, genes: Ints) -> Floats:
    """A number for each gene that settles ties of level by the gene's values, not its place."""
    weights = np.sin(np.arange(1, len(values) + 1))[:, None]
    marks = np.empty(len(genes))
    for span in cached_blocks(len(genes), len(values)):
        block = values.take(genes[span], axis=1)
        marks[span] = (np.where(np.isnan(block), -np.pi, block) * weights).sum(axis=0)
    return marks


def _brightness(raw: Floats, kind: str) -> Floats:
    seen = np.where(is_detected(raw, kind), raw, np.nan)
    profile = column_means(seen) if kind == "logs" else np.exp(column_means(np.log(seen)))
    return measure_brightness(raw, profile, kind, "quotient")
