"""Means and quantiles that pass over missing values: faster than NumPy's, and with no warning."""

import numpy as np

from genejury.arrays import Floats, Ints


def count_and_mean(values: Floats) -> tuple[Ints, Floats]:
    """Each column's number of values, and their float64 mean; 0 if it has none."""
    count, total = np.full(values.shape[1], len(values)), values.sum(axis=0, dtype=np.float64)
    if np.isnan(total).any():
        missing = np.isnan(values)
        total = np.where(missing, 0, values).sum(axis=0, dtype=np.float64)
        count -= missing.sum(axis=0)
    return count, total / np.maximum(count, 1)


def column_means(values: Floats) -> Floats:
    """0 for a column with no values."""
    return count_and_mean(values)[1]


def row_means(values: Floats) -> Floats:
    """NaN for a row with no values."""
    count, mean = count_and_mean(values.T)
    return np.where(count > 0, mean, np.nan)


def row_medians(values: Floats) -> Floats:
    """NaN for a row with no values."""
    ordered = np.sort(values, axis=1)  # NaN goes last
    present = np.count_nonzero(~np.isnan(ordered), axis=1)
    rows = np.arange(len(values))
    return (ordered[rows, (present - 1) // 2] + ordered[rows, present // 2]) / 2


def row_quantiles(values: Floats, share: float) -> Floats:
    """The nearest value; NaN for a row with no values."""
    last = np.count_nonzero(~np.isnan(values), axis=1) - 1
    return np.sort(values, axis=1)[np.arange(len(values)), np.rint(share * last).astype(np.intp)]
