"""The array types that the package passes around, and two small operations on them."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]
Labels: TypeAlias = NDArray[Any]


def take_cells(values: Floats, rows: Ints, genes: Ints) -> Floats:
    """(..., rows, genes) of float64 from (..., rows) and (..., genes) of a C-ordered matrix."""
    # One flat index is twice as fast as two.
    places = rows[..., None].astype(np.intp) * values.shape[1] + genes[..., None, :]
    return values.take(places).astype(np.float64, copy=False)


class Split(NamedTuple):
    """The rows of one fold."""

    train: Ints
    test: Ints


def mean_of_defined(values: Any, weights: Any = None) -> float:
    """The mean of the values that are not NaN; NaN if there is none."""
    values = np.asarray(values, dtype=float)
    if not (defined := ~np.isnan(values)).any():
        return np.nan
    return float(np.average(values[defined], weights=None if weights is None else weights[defined]))
