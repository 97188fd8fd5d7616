"""How bright a sample is, and the log-like scale that its values are put on.

Every rule here reads one sample at a time: no row's result depends on another row.
"""

import numpy as np

from genejury.arrays import Flags, Floats

BLOCK_CELLS = 1 << 17  # a block and its temporaries stay in the processor's cache


def spans(length: int, breadth: int) -> list[slice]:
    """Cut one axis of a matrix into blocks; `breadth` is the length of the other."""
    step = max(BLOCK_CELLS // max(breadth, 1), 64 if length > breadth else 1, 1)
    return [slice(start, start + step) for start in range(0, length, step)]


def is_detected(values: Floats, kind: str) -> Flags:
    """The cells that hold a measurement: not a gap and, unless on a log scale, above zero."""
    return ~np.isnan(values) if kind == "logs" else values > 0


def row_medians(values: Floats) -> Floats:
    """The median of each row without its gaps; NaN for a row of gaps."""
    ordered = np.sort(values, axis=1)  # gaps go last
    present = np.count_nonzero(~np.isnan(ordered), axis=1)
    rows = np.arange(len(values))
    return (ordered[rows, (present - 1) // 2] + ordered[rows, present // 2]) / 2


def brightness(reference: Floats, profile: Floats, kind: str, normalise: str) -> Floats:
    """Each sample against the typical `profile` of the same reference genes.

    A factor for counts and intensities, an offset for logs. A sample in which no reference gene
    was measured counts as typical.
    """
    seen = ~np.isnan(reference) if normalise == "total" else is_detected(reference, kind)
    own = np.where(seen, reference.astype(np.float64), np.nan)
    compare = np.subtract if kind == "logs" else np.divide
    with np.errstate(all="ignore"):
        if normalise == "quotient":
            level = row_medians(compare(own, profile))
        elif normalise == "median":
            level = compare(row_medians(own), np.median(profile))
        else:
            count = seen.sum(axis=1)
            level = compare(np.nansum(own, axis=1) / count, (seen * profile).sum(axis=1) / count)
    if kind == "logs":
        return np.where(np.isfinite(level), level, 0.0)
    return np.where(np.isfinite(level) & (level > 0), level, 1.0)


def rescale(values: Floats, levels: Floats, kind: str, knee: float) -> Floats:
    """Remove each sample's brightness and take a soft log, in the precision of `values`.

    The soft log is log2 well above the knee and a straight line through zero below it, so that
    zeros and negative intensities keep their order and noise near them is not blown up.
    """
    precision = values.dtype.type
    if kind == "logs":
        return values - levels.astype(precision)[:, None]
    scaled = _finite_ratios(values, levels[:, None], knee)
    np.arcsinh(scaled, out=scaled)
    scaled *= precision(1 / np.log(2))
    scaled += precision(np.log2(knee / 2))
    return scaled


def _finite_ratios(values: Floats, levels: Floats, knee: float) -> Floats:
    """`values` / (`levels` x `knee`), held within the range of their precision."""
    try:
        with np.errstate(over="raise", divide="raise", invalid="raise"):
            return values / (levels * knee).astype(values.dtype)
    except FloatingPointError:  # so rare that the usual case is spared the clipping
        largest = np.finfo(values.dtype).max
        with np.errstate(over="ignore"):
            return np.clip(values / levels / knee, -largest, largest).astype(values.dtype)


def complete(scaled: Floats, fill: Floats, shifts: Floats | None, impute: str) -> Floats:
    """Fill the gaps of `scaled` and subtract each cell's batch shift, in place.

    A value below detection is a measurement that its batch moves too; a mean is not.
    """
    if shifts is not None and impute == "mean":
        scaled -= shifts
    np.copyto(scaled, fill.astype(scaled.dtype), where=np.isnan(scaled))
    if shifts is not None and impute == "low":
        scaled -= shifts
    return scaled
