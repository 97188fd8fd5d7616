"""A first look at each gene on the training rows, and the choices that follow from it."""

from dataclasses import dataclass

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.model.transforms import is_detected
from genejury.parallel.blocks import cached_blocks
from genejury.parallel.threads import map_threads


@dataclass(frozen=True)
class Census:
    """For each gene: its gaps and detections, its mean log level where detected, if it varies."""

    n_samples: int
    gaps: Ints
    detections: Ints
    level: Floats
    varies: Flags

    @property
    def least_detections(self) -> int:
        """A tenth of the samples, but 10 are enough: a rare class may have a marker of its own."""
        return int(np.clip(np.ceil(self.n_samples / 10), 2, 10))

    @property
    def usable(self) -> Flags:
        return self.varies & (self.detections >= self.least_detections)

    def gaps_go_with_faintness(self) -> bool:
        """Whether faint genes have clearly the most gaps, as under a detection limit."""
        gaps, level = self.gaps[self.usable], self.level[self.usable]
        if len(gaps) < 8 or not gaps.any():
            return False
        dim, bright = np.quantile(level, [1 / 3, 2 / 3])
        faint, strong = gaps[level <= dim], gaps[level >= bright]
        error = np.sqrt(faint.var() / len(faint) + strong.var() / len(strong))
        return bool(faint.mean() > max(3 * strong.mean(), strong.mean() + 2 * error))


def take_census(values: Floats, rows: Ints, kind: str) -> Census:
    """Count and average each gene over `rows`."""

    def count(genes: slice) -> tuple[Ints, Ints, Floats, Flags]:
        block = values[rows, genes]
        detected = is_detected(block, kind)
        detections = _column_counts(detected)
        gaps = _column_counts(np.isnan(block))
        varies = np.fmax.reduce(block, axis=0) > np.fmin.reduce(block, axis=0)
        logs = (
            np.where(detected, block, 0) if kind == "logs" else np.log(np.where(detected, block, 1))
        )
        level = logs.sum(axis=0, dtype=np.float64) / np.maximum(detections, 1)
        return gaps, detections, level, varies

    parts = map_threads(count, cached_blocks(values.shape[1], len(rows)))
    return Census(len(rows), *(np.concatenate(part) for part in zip(*parts, strict=True)))


def _column_counts(flags: Flags) -> Ints:
    return flags.sum(axis=0, dtype=np.int32)
