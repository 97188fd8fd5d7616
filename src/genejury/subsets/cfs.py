"""Correlation-based feature selection (Hall 1999)."""

import numpy as np

from genejury.arrays import Floats
from genejury.subsets.best_first import best_first
from genejury.subsets.bins import Bins


def cfs(bins: Bins) -> list[int]:
    """Search for genes that tell much of the class and little of each other."""
    relevance = bins.relevance.astype(np.float64)

    def merits_with(subset: list[int]) -> Floats:
        with_subset, within = np.zeros(len(bins)), 0.0
        for gene in subset:
            within += with_subset[gene]
            with_subset += bins.redundancy(gene)
        pairs = 2 * (within + with_subset)
        return (relevance[subset].sum() + relevance) / np.sqrt(len(subset) + 1 + pairs)

    return best_first(merits_with)


def add_locally_predictive(bins: Bins, subset: list[int]) -> list[int]:
    """By falling relevance, add each gene that is no closer to a chosen one than to the class."""
    chosen, is_open = list(subset), np.ones(len(bins), dtype=bool)
    for gene in chosen:  # the list grows as it is walked
        is_open &= bins.redundancy(gene) <= bins.relevance
        is_open[gene] = False
        if gene == chosen[-1] and is_open.any():
            chosen.append(int(np.where(is_open, bins.relevance, -1).argmax()))
    return chosen
