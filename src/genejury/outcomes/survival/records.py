"""A caller's events and times as one checked array."""

from typing import Any

import numpy as np
import pandas as pd

from genejury.arrays import Labels
from genejury.errors import InputError, listed

RECORD = np.dtype([("event", bool), ("time", np.float64)])


def as_records(y: Labels, samples: Any = None) -> Labels:
    """Records of `event` and `time`, with a time of NaN where either is missing.

    Fields with those names may come in either order. Otherwise the event comes first, as in
    scikit-survival.
    """
    names = y.dtype.names or ()
    if len(names) != 2:
        raise InputError(
            "A survival outcome must be a structured array of (event, time), as scikit-survival "
            "takes it, or a data frame with the columns event and time."
        )
    if str(names[0]).casefold() == "time" or str(names[1]).casefold() == "event":
        names = names[::-1]
    event, time = (
        pd.to_numeric(pd.Series(y[name]), errors="coerce").to_numpy(float, na_value=np.nan)
        for name in names
    )
    faults = {
        names[0]: (
            (event != 0) & (event != 1),
            "The event must be true or 1 if it occurred, else false or 0",
        ),
        names[1]: ((time < 0) | ~np.isfinite(time), "A time must be a finite number, 0 or more"),
    }
    for name, (is_bad, rule) in faults.items():
        for row in np.flatnonzero(is_bad & ~pd.isna(y[name]))[:1]:
            raise InputError(
                f"{rule}, but sample {listed([row if samples is None else samples[row]])} has "
                f"{str(y[name][row])!r} in {name!r}. Mend it, and give the event before the time."
            )
    records = np.empty(len(y), RECORD)
    records["event"], records["time"] = event == 1, np.where(np.isnan(event), np.nan, time)
    return records
