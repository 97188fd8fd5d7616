"""How bright a sample is, and the log-like scale that its values are put on.

Every rule here reads one sample at a time: no row's result depends on another row.
"""

import numpy as np

from genejury.arrays import Flags, Floats
from genejury.model.missing import row_medians

_ROOT_IS_SIZE = 1e9  # above it, the root of x^2 + 1 is x, and the square might overflow


def is_detected(values: Floats, kind: str) -> Flags:
    """The cells that hold a measurement: not a gap and, unless on a log scale, above zero."""
    return ~np.isnan(values) if kind == "logs" else values > 0


def measure_brightness(reference: Floats, profile: Floats, kind: str, normalise: str) -> Floats:
    """Each sample against the typical `profile` of the same reference genes.

    A factor for counts and intensities, an offset for logs. A sample in which no reference gene
    was measured counts as typical.
    """
    seen = ~np.isnan(reference) if normalise == "total" else is_detected(reference, kind)
    own = np.where(seen, reference.astype(np.float64), np.nan)
    compare = np.subtract if kind == "logs" else np.divide
    with np.errstate(all="ignore"):
        if normalise == "quotient":
            measured = row_medians(compare(own, profile))
        elif normalise == "median":
            measured = compare(row_medians(own), np.median(profile))
        else:
            count = seen.sum(axis=1)
            measured = compare(np.nansum(own, axis=1) / count, (seen * profile).sum(axis=1) / count)
    if kind == "logs":
        return np.where(np.isfinite(measured), measured, 0.0)
    return np.where(np.isfinite(measured) & (measured > 0), measured, 1.0)


def rescale(values: Floats, brightness: Floats, kind: str, knee: float, base: float = 2) -> Floats:
    """Remove each sample's brightness and take a soft log, in the precision of `values`.

    The soft log is the log to `base` well above the knee and a straight line through zero below
    it, so that zeros and negative intensities keep their order and noise is not blown up.
    """
    precision = values.dtype.type
    if kind == "logs":
        return values - brightness.astype(precision)[:, None]
    scaled = _arcsinh(_finite_ratios(values, brightness[:, None], knee))
    scaled *= precision(1 / np.log(base))
    scaled += precision(np.log2(knee / 2) / np.log2(base))
    return scaled


def _arcsinh(values: Floats) -> Floats:
    """Several times faster than NumPy's, which few processors can run on vectors."""
    size = np.abs(values)
    root = np.minimum(size, _ROOT_IS_SIZE)
    root *= root
    root += 1
    np.maximum(np.sqrt(root, out=root), size, out=root)
    with np.errstate(over="ignore"):
        root += size
    np.minimum(root, np.finfo(values.dtype).max, out=root)
    return np.copysign(np.log(root, out=root), values, out=root)


def _finite_ratios(values: Floats, brightness: Floats, knee: float) -> Floats:
    """`values` / (`brightness` x `knee`), held within the range of their precision."""
    try:
        with np.errstate(over="raise", divide="raise", invalid="raise"):
            return values / (brightness * knee).astype(values.dtype)
    except FloatingPointError:  # so rare that the usual case is spared the clipping
        largest = np.finfo(values.dtype).max
        with np.errstate(over="ignore"):
            return np.clip(values / brightness / knee, -largest, largest).astype(values.dtype)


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
