"""Find a column by the name that a user typed."""

import pandas as pd

from genejury.errors import InputError, listed


def sample_column(samples: pd.DataFrame, name: str, option: str = "--label") -> pd.Series:
    """The column of `Cohort.samples` called `name`, whatever its case and spacing."""
    for column in samples.columns:
        if column.strip().casefold() == name.strip().casefold():
            return samples[column]
    raise InputError(f"{option}: no column {name!r}. The columns are {listed(samples.columns)}.")
