"""Weights under which knowing a sample's batch says nothing of its class."""

import numpy as np

from genejury.arrays import Floats, Ints


def batch_by_class(labels: Ints, batch: Ints) -> Ints:
    """(batches, classes) counts."""
    counts = np.zeros((batch.max() + 1, labels.max() + 1), dtype=int)
    np.add.at(counts, (batch, labels), 1)
    return counts


def balancing_weights(labels: Ints, batch: Ints) -> Floats:
    """Mantel and Haenszel's: the classes weigh alike in a batch, and each keeps its size in all.

    A class that meets no other in any batch gets none.
    """
    counts = batch_by_class(labels, batch)
    shares = (counts > 0) / np.maximum(counts, 1)
    is_mixed = np.count_nonzero(counts, axis=1) > 1
    weights = np.zeros(counts.shape)
    weights[is_mixed] = shares[is_mixed] / shares[is_mixed].sum(axis=1, keepdims=True)
    return keeping_class_sizes(weights[batch, labels], labels)


def keeping_class_sizes(weights: Floats, labels: Ints) -> Floats:
    """`weights` scaled so that each class's add up to its size, unless they are all 0."""
    totals = np.bincount(labels, weights)
    return weights * (np.bincount(labels) / np.where(totals > 0, totals, 1))[labels]
