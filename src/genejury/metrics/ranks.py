"""Ranks in which ties share their average."""

import numpy as np

from genejury.arrays import Flags, Floats, Ints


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


def counted_ranks(values: Floats | Ints, counts: Ints | Flags) -> Floats:
    """Each sample's average rank among the counted ones, from 0.5; a count of 2 takes two ranks."""
    values = np.where(counts > 0, values, np.inf)
    order = np.argsort(values, axis=-1)
    ordered, weights = (np.take_along_axis(own, order, -1) for own in (values, 1.0 * counts))
    reached = np.cumsum(weights, axis=-1, dtype=np.float64)
    differs = ordered[..., 1:] != ordered[..., :-1]
    first, last = reached - weights, reached.copy()
    first[..., 1:] *= differs
    last[..., :-1][~differs] = np.inf
    ties_end = np.minimum.accumulate(last[..., ::-1], axis=-1)[..., ::-1]
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, (np.maximum.accumulate(first, axis=-1) + ties_end) / 2, -1)
    return ranks


def normal_scores(values: Floats | Ints, counts: Ints | Flags) -> Floats:
    """The normal quantile of each counted sample's rank; 0 for the others."""
    from scipy.special import ndtri  # `predict` starts faster without SciPy

    shares = counted_ranks(values, counts) / counts.sum(axis=-1, keepdims=True)
    return ndtri(np.where(counts > 0, shares, 0.5))
