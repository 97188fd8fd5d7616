"""How alike the gene sets of different folds are."""

from collections.abc import Sequence

import numpy as np

from genejury.arrays import Floats, Ints


def selection_frequencies(gene_sets: Sequence[Ints], n_genes: int) -> Floats:
    """The share of the sets that hold each gene."""
    return np.bincount(np.concatenate(gene_sets).astype(int), minlength=n_genes) / len(gene_sets)


def nogueira(gene_sets: Sequence[Ints], n_genes: int) -> float:
    """Stability (Nogueira, Sechidis and Brown 2018): 1 for identical sets, 0 for random ones.

    NaN for a single set, and where the sets are all empty or all full.
    """
    n_sets = len(gene_sets)
    frequency = selection_frequencies(gene_sets, n_genes)
    share = frequency.mean()
    if n_sets < 2 or share in (0, 1):
        return np.nan
    variance = np.mean(frequency * (1 - frequency)) * n_sets / (n_sets - 1)
    return float(1 - variance / (share * (1 - share)))
