"""Robust rank aggregation (Kolde et al. 2012). In NumPy alone, so that it starts quickly."""

import math

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.parallel.blocks import blocks

_CELLS_PER_BLOCK = 1 << 14


def log_factorials(largest: int) -> Floats:
    return np.array([math.lgamma(n + 1) for n in range(largest + 1)])


def log_rra(ranks: Floats) -> Floats:
    """log(m rho): Kolde's bound on the p-value, before it is capped at 1.

    `ranks` is (genes, lists) in (0, 1], sorted along each row with NaN last.
    """
    log_factorial = log_factorials(ranks.shape[1])
    parts = blocks(len(ranks), max(_CELLS_PER_BLOCK // ranks.shape[1], 256))
    return np.concatenate([_log_rra(ranks[some].T.copy(), log_factorial) for some in parts])


def _log_rra(ranks: Floats, log_factorial: Floats) -> Floats:
    """Rho is the least, over the k-th ranks r of (lists, genes), of P(Binomial(m, r) >= k)."""
    m = np.count_nonzero(~np.isnan(ranks), axis=0)
    k = np.arange(1, len(ranks) + 1)[:, None]
    is_open = ranks < 1
    r = np.where(is_open, ranks, 0.5)
    log_terms = log_factorial[m] - log_factorial[k] - log_factorial[m - k]
    log_terms += k * np.log(r) + (m - k) * np.log(1 - r)
    # Few tails need summing. Beyond the mean, one lies between its first term and a geometric
    # series from it; any other is at least a half.
    is_upper = is_open & (k > m * r)
    shrinkage = np.where(is_upper, r / (1 - r) * (m - k) / (k + 1), 0.0)
    ceiling = np.where(is_upper, log_terms - np.log(1 - shrinkage), 0.0).min(axis=0)
    place, gene = np.nonzero(is_open & (np.where(is_upper, log_terms, np.log(0.5)) <= ceiling))
    log_rho = np.zeros(len(m))
    np.minimum.at(
        log_rho, gene, _log_tails(place + 1, m[gene], r[place, gene], log_terms[place, gene])
    )
    return log_rho + np.log(np.maximum(m, 1))


def _log_tails(k: Ints, m: Ints, r: Floats, log_terms: Floats) -> Floats:
    """log P(Binomial(m, r) >= k), given log P(Binomial(m, r) = k). The smaller tail is summed."""
    is_upper = k > m * r
    left = np.where(is_upper, m - k, k).astype(float)
    odds = np.where(is_upper, r / (1 - r), (1 - r) / r)
    term, later = np.ones(len(k)), np.zeros(len(k))
    while (term > 1e-17).any():
        term *= odds * left / (m + 1 - left)
        later += term
        left -= left > 0
    with np.errstate(all="ignore"):  # of the branch that is not taken
        return np.where(is_upper, log_terms + np.log1p(later), np.log1p(-np.exp(log_terms) * later))
