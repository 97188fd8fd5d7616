"""Benjamini and Hochberg's q-values, without the second that loading scipy.stats takes."""

import numpy as np

from genejury.arrays import Floats


def q_values(p: Floats) -> Floats:
    """The lowest false-discovery rate at which each p-value would be called."""
    order = np.argsort(p)[::-1]
    q = np.empty(len(p))
    q[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return q
