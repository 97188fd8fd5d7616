"""Point out samples that deserve a second look. Nothing is dropped here."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from genejury.arrays import Flags, Floats
from genejury.model.missing import column_means
from genejury.model.scale import is_detected
from genejury.parallel.blocks import cached_blocks
from genejury.parallel.threads import map_threads, thread_limit
from genejury.preprocess.kind import sample_rows
from genejury.preprocess.sketch import FEWEST_SHARED, Sketch, draw_sketch, nearest

_FEWEST_SAMPLES = 5
_SPREADS = 4.0  # robust standard deviations from the median
_UNLIKE = 2.0  # times the typical shortfall of the correlation from 1
_DEPTH = 3.0  # times more or less than the typical total
_DETECTED = 0.8  # of the typical number

_Flag: TypeAlias = tuple[int | np.integer[Any], str]


def flag_samples(values: Floats, kind: str | None = None) -> pd.DataFrame:
    """One line for each flag: the sample's `row` in `values`, and the `reason` with its figures."""
    flags: list[_Flag] = []
    if len(values) >= _FEWEST_SAMPLES and values.shape[1] >= FEWEST_SHARED:
        with thread_limit(None):
            sketch = draw_sketch(values, kind)
            totals, detected = _row_summaries(values, sketch.kind)
            if sketch.kind == "logs":
                depth = _level(values, totals, detected)
            else:
                depth = _depth(totals, sketch.kind)
            flags = [*_unlike(sketch), *depth, *_sparse(detected)]
    flags.sort(key=lambda flag: int(flag[0]))
    return pd.DataFrame(flags, columns=["row", "reason"]).astype({"row": int})


def _row_summaries(values: Floats, kind: str) -> tuple[Floats, Floats]:
    def summarise(rows: slice) -> Floats:
        detected = is_detected(values[rows], kind)
        totals = np.where(detected, values[rows], 0).sum(axis=1, dtype=np.float64)
        return np.stack([totals, np.count_nonzero(detected, axis=1)])

    totals, detected = np.concatenate(map_threads(summarise, cached_blocks(*values.shape)), axis=1)
    return totals, detected


def _stand_out(measure: Floats, least: float) -> Flags:
    """Far above the median, by `least` and by the spread, and with too few peers to be a batch."""
    excess = measure - np.median(measure)
    far = excess > max(least, _SPREADS * 1.4826 * np.median(np.abs(excess)))
    most_peers = max(2, min(5, len(measure) // 6), len(measure) // 20)
    for row in np.flatnonzero(far):
        peers = np.count_nonzero(np.abs(excess - excess[row]) < excess[row] / 3)
        far[row] = peers <= most_peers
    return far


def _unlike(sketch: Sketch) -> Iterator[_Flag]:
    """Judged by a sample's closest few, so that another class or batch does not count."""
    if sketch.scaled.shape[1] < FEWEST_SHARED:
        return
    centred = sketch.scaled - column_means(sketch.scaled.T)[:, None]
    shortfall = nearest(centred.astype(np.float32), 2)[0][:, -1].astype(float) ** 2
    typical = np.median(shortfall)
    digits = int(np.clip(1 - np.floor(np.log10(typical)), 2, 6))
    for row in np.flatnonzero(_stand_out(np.log(shortfall), np.log(_UNLIKE))):
        yield (
            row,
            f"correlates at {1 - shortfall[row]:.{digits}f} with its closest samples over "
            f"abundant genes, where {1 - typical:.{digits}f} is typical",
        )


def _depth(totals: Floats, kind: str) -> Iterator[_Flag]:
    typical = float(np.median(totals))
    if typical <= 0:
        return
    logs = np.log(np.maximum(totals / typical, 1e-6))
    what = "total count" if kind == "counts" else "total intensity"
    for row in np.flatnonzero(_stand_out(logs, np.log(_DEPTH)) | _stand_out(-logs, np.log(_DEPTH))):
        yield row, f"has a {what} of {_figure(totals[row])}, where {_figure(typical)} is typical"


def _level(values: Floats, totals: Floats, detected: Floats) -> Iterator[_Flag]:
    """Depth on a log scale. Its base is unknown, so the spread of a sample's values is the unit."""
    rows = np.flatnonzero(detected)
    if not len(rows):
        return
    means = totals[rows] / detected[rows]
    with np.errstate(over="ignore"):  # a vast sample's spread is infinite, and no median
        spread = np.median(
            np.nanstd(values[sample_rows(values.shape[1], rows)], axis=1, dtype=float)
        )
    if not spread > 0:  # most samples are flat, as where few genes have another copy number
        return
    typical = np.median(means)
    for place in np.flatnonzero(_stand_out(means, spread) | _stand_out(-means, spread)):
        yield rows[place], f"has a mean value of {means[place]:.3g}, where {typical:.3g} is typical"


def _sparse(detected: Floats) -> Iterator[_Flag]:
    typical = float(np.median(detected))
    for row in np.flatnonzero(_stand_out(-detected, (1 - _DETECTED) * typical)):
        yield row, f"has {detected[row]:,.0f} genes detected, where {typical:,.0f} is typical"


def _figure(number: float) -> str:
    return f"{number:,.0f}" if 100 <= number < 1e10 else f"{number:.3g}"
