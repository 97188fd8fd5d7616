"""Learn each gene's fill value, batch shifts, clipping limits, mean and spread."""

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.model.missing import column_means, count_and_mean
from genejury.model.preparation import cell_shifts
from genejury.model.transforms import complete

SMALLEST_BATCH = 3  # centring fewer samples would erase them


def learn_per_gene(
    scaled: Floats, batch: Ints | None, impute: str, clip: float | None, limit: float | None = None
) -> dict[str, Floats]:
    """The per-gene fields of a `Preparation` for one block of training values, which it spoils.

    `limit` is the value of a non-detect, where all genes have the same.
    """
    if impute == "low":
        fill = np.nan_to_num(np.fmin.reduce(scaled, axis=0).astype(np.float64))
        fill = fill if limit is None else np.full_like(fill, limit)
        censored = np.isnan(scaled).any(axis=0)
        complete(scaled, fill, None, impute)
    else:
        fill = column_means(scaled)
    shifts = np.zeros((0, len(fill))) if batch is None else _batch_shifts(scaled, batch)
    complete(scaled, fill, cell_shifts(shifts, batch), impute)

    centre, spread = _mean_and_spread(scaled)
    largest = float(np.finfo(np.float32).max)
    low, high = np.full_like(centre, -largest), np.full_like(centre, largest)
    if impute == "low":  # no measured value may come out below a non-detect
        low[censored] = scaled.min(axis=0)[censored]
    # Outliers widen the first limits, so they are drawn again from the clipped values.
    for reach in () if clip is None else (clip, clip):
        low = np.maximum(low, centre - reach * spread)
        high = np.minimum(high, centre + reach * spread)
        np.maximum(scaled, low.astype(scaled.dtype), out=scaled)
        np.minimum(scaled, high.astype(scaled.dtype), out=scaled)
        centre, spread = _mean_and_spread(scaled)
    return {
        "fill": fill,
        "shifts": shifts,
        "low": low,
        "high": high,
        "centre": centre,
        "spread": spread,
    }


def _batch_shifts(scaled: Floats, batch: Ints) -> Floats:
    """Each batch's distance from the overall mean."""
    overall = column_means(scaled)
    shifts = np.zeros((batch.max() + 1, scaled.shape[1]))
    for code in np.unique(batch[batch >= 0]):
        count, mean = count_and_mean(scaled[batch == code])
        shifts[code] = np.where(count >= SMALLEST_BATCH, mean - overall, 0)
    return shifts


def _mean_and_spread(block: Floats) -> tuple[Floats, Floats]:
    deviations = block.astype(np.float64)
    mean = deviations.mean(axis=0)
    deviations -= mean
    return mean, np.sqrt(np.einsum("ij,ij->j", deviations, deviations) / len(block))
