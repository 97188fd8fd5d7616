"""The check of a continuous outcome, for training and for validation."""

from typing import Any

import numpy as np
import pandas as pd

from genejury.arrays import Floats, Labels
from genejury.errors import InputError, listed

_LARGEST_VALUE = 1e100  # sums of squares must not overflow


def as_numbers(y: Labels, samples: Any = None) -> Floats:
    """A continuous outcome as float64, with NaN where it is missing."""
    if y.dtype.names:
        raise InputError("y holds events and times. Use a survival model, or give one number each.")
    numbers = pd.to_numeric(pd.Series(y), errors="coerce").to_numpy(float, na_value=np.nan)
    is_bad = (np.isnan(numbers) & ~pd.isna(y)) | (np.abs(numbers) > _LARGEST_VALUE)
    if is_bad.any() or y.dtype.kind in "mMc":
        row = int(is_bad.argmax())
        raise InputError(
            f"A continuous outcome must be finite numbers, but sample "
            f"{listed([row if samples is None else samples[row]])} has {str(y[row])!r}. Mend it, "
            "or treat the outcome as classes."
        )
    return numbers
