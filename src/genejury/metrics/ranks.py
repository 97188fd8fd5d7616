"""Ranks in which ties share their average."""

import numpy as np

from genejury.arrays import Floats


def average_ranks(key: Floats, tie_key: Floats | None = None) -> Floats:
    """Rank 1 for the lowest `key`. Values equal in `key` are told apart by `tie_key`."""
    order = np.argsort(key)
    ordered = key[order]
    is_edge = np.ones(len(key) + 1, dtype=bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_edge[1:-1])
    edges = np.flatnonzero(is_edge)
    ranks = np.empty(len(key))
    ranks[order] = np.repeat((edges[:-1] + edges[1:] + 1) / 2, np.diff(edges))
    if tie_key is None or len(edges) > len(key):
        return ranks
    # Three quicksorts are several times faster than one lexsort.
    return average_ranks(ranks * (2 * len(key)) + average_ranks(tie_key))
