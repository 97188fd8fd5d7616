"""How a file writes its values, and the way from there to the values that are prepared."""

import math
from dataclasses import dataclass

import numpy as np

from genejury.arrays import Flags, Floats
from genejury.model.transforms import is_detected

KINDS = ("counts", "intensities", "logs", "ct")

LARGEST_LOG = 40.0  # log2 of 10^12, more than any instrument reports
LAST_CYCLE = 40.0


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
