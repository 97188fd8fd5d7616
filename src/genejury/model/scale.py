"""How a file writes its values, and the steps from there to normalised logs.

Every rule here reads one sample at a time: no row's result depends on another row.
"""

import math
from dataclasses import dataclass

import numpy as np

from genejury.arrays import Flags, Floats
from genejury.model.missing import row_medians

KINDS = ("counts", "intensities", "logs", "ct")

LARGEST_LOG = 40.0  # log2 of 10^12, more than any instrument reports
LAST_CYCLE = 40.0
_ROOT_IS_SIZE = 1e9  # above it, the root of x^2 + 1 is x, and the square might overflow


@dataclass(frozen=True)
class Scale:
    """A sample's size factor multiplies abundances, and so adds to their plain logs.

    Neither holds for values that were raised by a pseudocount or to a floor, so these are turned
    back into abundances that start from 0.

    Attributes
    ----------
    kind : what the file holds: "counts", "intensities", "logs" or "ct".
    base : of logs that are undone; 0 for values that are not undone.
    floor : the lowest value once any log is undone, which stands for nothing detected; or 0.
    pseudocount : what is subtracted from the values above it.
    """

    kind: str
    base: float = 0.0
    floor: float = 0.0
    pseudocount: float = 0.0

    @property
    def decoded_kind(self) -> str:
        """The kind of the `decoded` values."""
        return "intensities" if self.base else "logs" if self.kind == "ct" else self.kind

    @property
    def is_plain(self) -> bool:
        """Whether `decoded` changes nothing."""
        return self.kind != "ct" and not self.floor

    @property
    def log_base(self) -> float:
        """Of the prepared values: logs that are undone come back in their own base."""
        return self.base or 2.0

    def decoded(self, values: Floats) -> Floats:
        """Abundances or their logs, in the precision of `values`. More is always higher."""
        if self.is_plain:
            return values
        if self.kind == "ct":  # a non-detect is often written as 0, 40 or 999
            return np.where((values != 0) & (values < LAST_CYCLE), LAST_CYCLE - values, np.nan)
        if self.base:
            largest = 0.9 * math.log(np.finfo(values.dtype).max)
            values = np.exp(np.minimum(values * math.log(self.base), largest))
        # A floor that was rounded in the file must still come out as exactly 0.
        return np.where(values < 1.0001 * self.floor, 0, values - self.pseudocount)

    def encoded(self, values: Floats) -> Floats:
        """The inverse of `decoded`."""
        if self.kind == "ct":
            return LAST_CYCLE - values
        if self.floor:
            values = np.maximum(values + self.pseudocount, self.floor)
        return np.log(values) / math.log(self.base) if self.base else values

    def detected(self, values: Floats) -> Flags:
        """Which of the file's cells hold a measurement."""
        return is_detected(self.decoded(values), self.decoded_kind)


def is_detected(values: Floats, kind: str) -> Flags:
    """The cells that hold a measurement: not missing and, unless on a log scale, above zero."""
    return ~np.isnan(values) if kind == "logs" else values > 0


def measure_size_factors(reference: Floats, profile: Floats, kind: str, normalise: str) -> Floats:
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


def rescale(values: Floats, factors: Floats, kind: str, knee: float, base: float = 2) -> Floats:
    """Remove each sample's size factor and take a soft log, in the precision of `values`.

    The soft log is the log to `base` well above the knee and a straight line through zero below
    it, so that zeros and negative intensities keep their order and noise is not blown up.
    """
    precision = values.dtype.type
    if kind == "logs":
        return values - factors.astype(precision)[:, None]
    scaled = _arcsinh(_finite_ratios(values, factors[:, None], knee))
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


def _finite_ratios(values: Floats, factors: Floats, knee: float) -> Floats:
    """`values` / (`factors` x `knee`), held within the range of their precision."""
    try:
        with np.errstate(over="raise", divide="raise", invalid="raise"):
            return values / (factors * knee).astype(values.dtype)
    except FloatingPointError:  # so rare that the usual case is spared the clipping
        largest = np.finfo(values.dtype).max
        with np.errstate(over="ignore"):
            return np.clip(values / factors / knee, -largest, largest).astype(values.dtype)


def complete(scaled: Floats, fill: Floats, shifts: Floats | None, impute: str) -> Floats:
    """Fill the missing values of `scaled` and subtract each cell's batch shift, in place.

    A value below detection is a measurement that its batch moves too; a mean is not.
    """
    if shifts is not None and impute == "mean":
        scaled -= shifts
    np.copyto(scaled, fill.astype(scaled.dtype), where=np.isnan(scaled))
    if shifts is not None and impute == "low":
        scaled -= shifts
    return scaled
