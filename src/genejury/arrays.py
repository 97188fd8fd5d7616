"""The array types that the package passes around, and small copies out of a matrix."""

from typing import Any, TypeAlias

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
