"""What is learnt for each gene: its counts and level, then its fill, shifts, limits and spread."""

from dataclasses import dataclass

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.model.missing import column_means, count_and_mean
from genejury.model.preparation import cell_shifts
from genejury.model.scale import complete, is_detected
from genejury.parallel.blocks import cached_blocks
from genejury.parallel.threads import map_threads
from genejury.preprocess.columns import clip_columns, for_size, tally_columns

SMALLEST_BATCH = 3  # centring fewer samples would erase them


@dataclass(frozen=True)
class Census:
    """For each gene: its missing and detected values, its mean log level, and whether it varies."""

    n_samples: int
    missing: Ints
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

    def missing_when_low(self) -> bool:
        """Whether low-abundance genes are missing far more often, as under a detection limit."""
        missing, level = self.missing[self.usable], self.level[self.usable]
        if len(missing) < 8 or not missing.any():
            return False
        lower, upper = np.quantile(level, [1 / 3, 2 / 3])
        weak, strong = missing[level <= lower], missing[level >= upper]
        error = np.sqrt(weak.var() / len(weak) + strong.var() / len(strong))
        return bool(weak.mean() > max(3 * strong.mean(), strong.mean() + 2 * error))


def take_census(values: Floats, rows: Ints, kind: str) -> Census:
    """Count and average each gene over `rows`."""
    tally = for_size(tally_columns, values.size)

    def count(genes: slice) -> tuple[Ints, Ints, Floats, Flags]:
        block = values[rows, genes]
        detected = is_detected(block, kind)
        logs = block if kind == "logs" else np.log(np.where(detected, block, 1))
        return tally(block, detected, logs)

    parts = map_threads(count, cached_blocks(values.shape[1], len(rows)))
    return Census(len(rows), *(np.concatenate(part) for part in zip(*parts, strict=True)))


def learn_per_gene(
    scaled: Floats,
    batch: Ints | None,
    impute: str,
    clip: float | None,
    limit: float | None,
    n_cells: int,
) -> dict[str, Floats]:
    """The per-gene fields of a `Preparation` for one block of training values, which it alters.

    `limit` is the value of a non-detect, where all genes have the same. `n_cells` is the size of
    the whole matrix.
    """
    clip_to = for_size(clip_columns, n_cells)
    unlimited = np.full(scaled.shape[1], np.inf, scaled.dtype)
    centre, spread = clip_to(scaled, -unlimited, unlimited)
    has_gaps = np.isnan(centre)
    if impute == "low":
        fill = np.nan_to_num(np.fmin.reduce(scaled, axis=0).astype(np.float64))
        fill = fill if limit is None else np.full_like(fill, limit)
        complete(scaled, fill, None, impute)
    else:
        fill = column_means(scaled) if has_gaps.any() else centre
    shifts = np.zeros((0, len(fill))) if batch is None else _batch_shifts(scaled, batch)
    if batch is not None or has_gaps.any():
        complete(scaled, fill, cell_shifts(shifts, batch), impute)
        centre, spread = clip_to(scaled, -unlimited, unlimited)

    largest = float(np.finfo(np.float32).max)
    low, high = np.full_like(centre, -largest), np.full_like(centre, largest)
    if impute == "low":  # no measured value may come out below a non-detect
        low[has_gaps] = scaled.min(axis=0)[has_gaps]
    # Outliers widen the first limits, so they are drawn again from the clipped values.
    for reach in () if clip is None else (clip, clip):
        low = np.maximum(low, centre - reach * spread)
        high = np.minimum(high, centre + reach * spread)
        centre, spread = clip_to(scaled, low.astype(scaled.dtype), high.astype(scaled.dtype))
    fields = ("fill", "shifts", "low", "high", "centre", "spread")
    return dict(zip(fields, (fill, shifts, low, high, centre, spread), strict=True))


def _batch_shifts(scaled: Floats, batch: Ints) -> Floats:
    """Each batch's distance from the overall mean."""
    overall = column_means(scaled)
    shifts = np.zeros((batch.max() + 1, scaled.shape[1]))
    for code in np.unique(batch[batch >= 0]):
        count, mean = count_and_mean(scaled[batch == code])
        shifts[code] = np.where(count >= SMALLEST_BATCH, mean - overall, 0)
    return shifts
