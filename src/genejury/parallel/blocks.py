"""Cut work into blocks that depend on its shape alone, and pick evenly from it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_CELLS_IN_CACHE = 1 << 17  # with their temporaries


def blocks(total: int, size: int) -> list[slice]:
    """Cut `range(total)` into slices of `size`."""
    size = max(1, size)
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def even_blocks(total: int, most: int) -> list[slice]:
    """Cut `range(total)` into the fewest slices of at most `most`, of about equal size."""
    n_blocks = max(1, -(-total // max(most, 1)))
    return blocks(total, -(-total // n_blocks))


def cached_blocks(length: int, breadth: int) -> list[slice]:
    """Cut one axis of a matrix into blocks that fit the cache; `breadth` is the other's length."""
    return blocks(length, max(_CELLS_IN_CACHE // max(breadth, 1), 128 if length > breadth else 1))


def evenly(items: NDArray[Any], most: int) -> NDArray[Any]:
    """All `items`, or `most` at even steps from the first to the last."""
    return items[np.linspace(0, len(items) - 1, min(len(items), most)).astype(np.intp)]
