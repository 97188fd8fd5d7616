"""Merge several rankings of the same genes into one, as R's RobustRankAggreg scores them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from genejury.arrays import Floats
from genejury.consensus.rra import log_rra
from genejury.errors import InputError, check_choice, check_integer, check_switch, option
from genejury.metrics.ranks import average_ranks
from genejury.model.missing import row_medians


@dataclass(frozen=True)
class _Lists:
    """(lists, genes) `ranks` with NaN for absent, and how to make them relative."""

    ranks: Floats
    n_genes: int
    full: bool = False

    def relative(self) -> Floats:
        """(genes, lists) ranks in (0, 1], sorted along each row; NaN, last, is left out."""
        absent = np.isnan(self.ranks)
        if self.full:
            relative = self.ranks / np.maximum((~absent).sum(axis=1, keepdims=True), 1)
            relative[:, absent.all(axis=0)] = 1.0
        else:
            relative = np.where(absent, 1.0, self.ranks / self.n_genes)
        by_gene = np.ascontiguousarray(relative.T)
        by_gene.sort(axis=1)
        return by_gene


def _standardised_mean(lists: _Lists) -> Floats:
    relative = lists.relative()
    n_lists = np.count_nonzero(~np.isnan(relative), axis=1)
    return (np.nanmean(relative, axis=1) - 0.5) * np.sqrt(12 * n_lists)


def _normal_probability(z: Floats) -> Floats:
    from scipy.special import ndtr

    return ndtr(z)


def _log_geomean(lists: _Lists) -> Floats:
    return np.nanmean(np.log(lists.relative()), axis=1)


def _log_stuart(lists: _Lists) -> Floats:
    from genejury.consensus.stuart import log_stuart

    return log_stuart(lists.relative())


def _svm_rank(lists: _Lists) -> Floats:
    from genejury.consensus.svm_rank import svm_rank_weights

    ranks = lists.ranks if lists.full else np.nan_to_num(lists.ranks, nan=np.inf)
    # Weights that differ at all differ by far more than this nudge.
    return 1e-6 * (np.nanmean(lists.relative(), axis=1) - 0.5) - svm_rank_weights(ranks)


@dataclass(frozen=True)
class Aggregator:
    """`key` orders the genes, lower first; `probability` turns it into a score within [0, 1]."""

    key: Callable[[_Lists], Floats]
    probability: Callable[[Floats], Floats] | None = None


AGGREGATORS = {
    "min": Aggregator(lambda lists: lists.relative()[:, 0].copy()),
    "median": Aggregator(lambda lists: row_medians(lists.relative())),
    "mean": Aggregator(_standardised_mean, _normal_probability),
    "geomean": Aggregator(_log_geomean, np.exp),
    "stuart": Aggregator(_log_stuart, np.exp),
    "rra": Aggregator(lambda lists: log_rra(lists.relative()), np.exp),
    "svm_rank": Aggregator(_svm_rank),
}


def aggregate_ranks(
    R: ArrayLike, method: str = "geomean", n_genes: int | None = None, *, full: bool = False
) -> Floats:
    """Score each gene by its ranks in several lists; lower is better.

    Parameters
    ----------
    R : array-like of shape (lists, genes)
        Ranks, 1 being best. NaN marks a gene that a list lacks; ties may share an average rank.
    method : str, default="geomean"
        "min", "median" or "geomean" of rank / `n_genes`; "mean", the normal probability of so low a
        mean; "stuart"; "rra", Kolde's p-value min(1, lists x rho); or "svm_rank", the negated
        weight, with ties broken by the mean rank.
    n_genes : int, default=None
        How many genes the lists were drawn from; None takes the columns of `R`.
    full : bool, default=False
        Each list ranks all the genes that it measured. A gene that it lacks is then left out rather
        than put last, and ranks are divided by the list's own length.

    Returns
    -------
    ndarray of shape (genes,)
        Probabilities that would tie at 1 (RRA's cap) or underflow to 0 are set one floating-point
        step apart, so sorting by the score always gives the method's own order.

    Examples
    --------
    >>> aggregate_ranks([[1, 2, 3, 4], [2, 1, 4, 3], [1, 3, 2, 4]], "median")
    array([0.25, 0.5 , 0.75, 1.  ])
    """
    aggregator = AGGREGATORS[check_choice("aggregator", method, AGGREGATORS)]
    key = aggregator.key(_checked_lists(R, n_genes, full))
    if aggregator.probability is None:
        return key
    return _keep_order_at_ends(aggregator.probability(key), key)


def mean_key(R: ArrayLike, n_genes: int | None, full: bool) -> Floats:
    """The order of the "mean" aggregator, to part the ties of another."""
    return _rounded(_standardised_mean(_checked_lists(R, n_genes, full)))


def merged_ranks(lists: Floats, aggregator: str) -> Floats:
    """From complete (lists, genes) ranks to (genes,) ranks."""
    return average_ranks(*consensus_keys(lists, aggregator))


def consensus_keys(ranks: Floats, aggregator: str) -> tuple[Floats, Floats]:
    """What to sort genes by, lower first, given complete (lists, genes) `ranks`.

    The first key is rounded, so that values equal in theory tie; the second is the mean rank.
    """
    method = AGGREGATORS[check_choice("aggregator", aggregator, AGGREGATORS)]
    ranks = np.asarray(ranks, dtype=np.float64)
    return _rounded(method.key(_Lists(ranks, ranks.shape[1]))), ranks.mean(axis=0)


def _rounded(key: Floats) -> Floats:
    return np.round(key, 11)


def _keep_order_at_ends(scores: Floats, key: Floats) -> Floats:
    limits = np.finfo(np.float64)
    high = scores >= 1 - len(scores) * limits.epsneg
    low = scores < limits.smallest_normal
    scores[high] = 1 - np.unique(-_rounded(key[high]), return_inverse=True)[1] * limits.epsneg
    scores[low] = np.unique(_rounded(key[low]), return_inverse=True)[1] * limits.smallest_subnormal
    return scores


def _checked_lists(R: ArrayLike, n_genes: int | None, full: bool) -> _Lists:
    try:
        ranks = np.asarray(R, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(
            "The ranks must be a table of numbers with one row for each list and one column for "
            "each gene. Put NaN where a list lacks a gene."
        ) from error
    if ranks.ndim != 2 or ranks.size == 0:
        raise InputError(
            f"The ranks have shape {ranks.shape}. Give one row for each list and one column for "
            "each gene, with at least one of each."
        )
    if check_switch("full", full) and n_genes is not None:
        raise InputError(
            f"Full lists are divided by their own length. Leave out {option('n_genes')}."
        )
    total = ranks.shape[1] if n_genes is None else check_integer("n_genes", n_genes, 1)
    if total < ranks.shape[1]:
        raise InputError(
            f"The lists hold {ranks.shape[1]:,} genes, more than the {total:,} that they are said "
            "to be drawn from. Give the number of all genes that could have been listed."
        )
    most = (~np.isnan(ranks)).sum(axis=1) if full else np.full(len(ranks), total)
    outside = (ranks < 1) | (ranks > most[:, None])
    if outside.any():
        row, column = np.argwhere(outside)[0]
        raise InputError(
            f"List {row + 1} gives gene {column + 1} the rank {ranks[row, column]:g}, outside 1 to "
            f"{most[row]:,}. Ranks count from 1, with one row for each list; if the lists were "
            f"drawn from more genes, give that number as {option('n_genes')}."
        )
    return _Lists(ranks, total, full)
