"""The one level of all tests and intervals, and q-values."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from genejury.arrays import Floats

LEVEL = 0.05
BORDERLINE = 0.02, 0.1  # p-values that other folds might carry across the level
Z = NormalDist().inv_cdf(1 - LEVEL / 2)


def last_plausible(is_plausible: Callable[[float], bool], inside: float, outside: float) -> float:
    """The limit of an interval on the way from `inside` to `outside`, by bisection."""
    while abs(outside - inside) > 1e-13:
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if is_plausible(middle) else (inside, middle)
    return inside


def q_values(p: Floats) -> Floats:
    """Benjamini-Hochberg: the lowest false-discovery rate at which each p-value is called."""
    # SciPy has this too, but scipy.stats takes a second to load.
    order = np.argsort(p)[::-1]
    q = np.empty(len(p))
    q[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return q
