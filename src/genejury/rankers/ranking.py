"""What a ranker is, and the way from its scores to ranks and top genes, under one rule for ties."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.metrics.ranks import average_ranks
from genejury.parallel.blocks import blocks
from genejury.parallel.kernels import kernel
from genejury.parallel.threads import map_threads
from genejury.rankers.correlation import explained_ratio, unexplained_ratio
from genejury.rankers.moments import anova, inverse_fisher
from genejury.resampling.matrix import GeneMatrix, GeneNames
from genejury.resampling.resamples import Resamples

UNRANKED = -1e300
"""The score of a gene that a user's ranker gave no number to, or that a selector left out."""
CONSTANT = UNRANKED / 2  # after every gene that varies, whatever the sign of its score
_SPLITTER = 2.0**16 + 1
_SCORES_PER_CALL = 1 << 17


class EffectSize(NamedTuple):
    """How much of the outcome each gene explains: `ratio` breaks ties, `inverse` sets a size."""

    ratio: Callable[[Resamples], Floats]
    inverse: Callable[[Resamples], Floats]


EFFECT_SIZES = {
    "classes": EffectSize(anova, inverse_fisher),
    "continuous": EffectSize(explained_ratio, unexplained_ratio),
    "survival": EffectSize(explained_ratio, unexplained_ratio),
}


class Ranker:
    """Scores every gene in every resample; higher is better."""

    ties_by_effect: ClassVar[bool] = True
    """Whether genes with equal scores are then ordered by their `EffectSize`."""

    def score(self, resamples: Resamples, needed: int = 0) -> Floats:
        """Score the genes in each resample. Estimators and `score_genes` call this.

        Parameters
        ----------
        resamples : Resamples
            Training sets drawn from one matrix.
        needed : int, default=0
            At least this many top genes must be ranked exactly.

        Returns
        -------
        ndarray of shape (resamples, genes)
            Higher is better; never NaN.
        """
        raise NotImplementedError

    def for_top(self, size: int) -> "Ranker":
        """Spare the work on genes that will not be kept.

        Parameters
        ----------
        size : int
            How many genes are kept.

        Returns
        -------
        Ranker
            One with the same top `size` genes.
        """
        return self


@dataclass(frozen=True)
class Formula(Ranker):
    """A ranker with no options."""

    function: Callable[[Resamples], Floats]

    def score(self, resamples: Resamples, needed: int = 0) -> Floats:
        return resamples.shared(self.function)


def rounded(score: Floats) -> Floats:
    """Keep 37 bits, about 11 digits (Veltkamp's split): equal in theory then means equal."""
    scaled = score * _SPLITTER
    return scaled - (scaled - score)


def _just_below(score: Floats) -> Floats:
    """Under every score that rounds to the same."""
    return score - 1e-9 * np.abs(score)


rounded_value, _within_reach = kernel(rounded), kernel(_just_below)


class Ranking:
    """Orders genes by score, then by effect size; names settle what is still tied at a cut.

    A subclass can remember its answers, so that several models share them.
    """

    def ranks(self, rankers: Sequence[Ranker], resamples: Resamples, needed: int = 0) -> Floats:
        """(rankers, resamples, genes): 1 is best, and tied genes share their average rank."""
        ranks = np.empty((len(rankers), len(resamples), resamples.matrix.n_genes))
        start = 0
        for chunk in resamples.chunks():
            for ranker, of_ranker in zip(rankers, ranks, strict=True):
                pairs = zip(*sort_keys(ranker, chunk, ranker.score(chunk, needed)), strict=True)
                of_ranker[start : start + len(chunk)] = map_threads(lambda p: ranks_of(*p), pairs)
            start += len(chunk)
        return ranks

    def top_genes(self, ranker: Ranker, resamples: Resamples, size: int) -> list[Ints]:
        """Each resample's best genes, best first: `size` of them, if that many are ranked."""
        tops: list[Ints] = []
        for chunk in resamples.chunks():
            # Scores get no name here, so that one chunk's are gone before the next is scored.
            tops += top_of(*_for_top(ranker.for_top(size), chunk, size), chunk.matrix.genes, size)
        return tops


def sort_keys(ranker: Ranker, resamples: Resamples, score: Floats) -> tuple[Floats, Floats]:
    """What genes are ordered by, given the `ranker`'s `score`, and what parts their ties."""
    if not ranker.ties_by_effect:
        return score, score
    effect = resamples.shared(EFFECT_SIZES[resamples.outcome.kind].ratio)
    # The formulas give a constant gene their lowest score. ReliefF and a user's ranker need not.
    if not isinstance(ranker, Formula) and not effect.all():
        score = np.where(varying_genes(resamples), score, np.minimum(score, CONSTANT))
    return score, effect


def varying_genes(resamples: Resamples) -> Flags:
    """(resamples, genes): whether a gene has at least two different values."""
    each = (resamples.matrix.values[rows] for rows in resamples.rows)
    return np.array([np.fmax.reduce(own) > np.fmin.reduce(own) for own in each])


def _for_top(ranker: Ranker, resamples: Resamples, size: int) -> tuple[Floats, Floats]:
    """The `sort_keys`, but ties are settled only among genes that can reach the top."""
    n_genes, score = resamples.matrix.n_genes, ranker.score(resamples, size)
    effect = EFFECT_SIZES[resamples.outcome.kind].ratio
    if not isinstance(ranker, Formula) or ranker.function is effect or not 0 < size < n_genes:
        return sort_keys(ranker, resamples, score)
    last = _tops(score, score, resamples.matrix.genes, size)[:, -1:]
    bar = np.take_along_axis(score, last, axis=1)
    rivals = np.flatnonzero((score >= _just_below(bar)).any(axis=0))
    if len(rivals) > n_genes // 4:
        return score, resamples.shared(effect)
    tie = np.zeros(score.shape)
    tie[:, rivals] = effect(
        replace(resamples, matrix=GeneMatrix.of(resamples.matrix.values[:, rivals]))
    )
    return score, tie


def ranks_of(score: Floats, tie: Floats) -> Floats:
    """The ranks of one row of scores."""
    return average_ranks(-rounded(score), -rounded(tie))


def top_of(score: Floats, tie: Floats, genes: GeneNames, size: int) -> list[Ints]:
    """The `size` best columns, best first, of each row of float64 (resamples, genes) scores."""
    tops = _tops(score, tie, genes, min(size, genes.count))
    ranked = np.take_along_axis(score, tops, axis=1) > UNRANKED
    return list(tops) if ranked.all() else [t[kept] for t, kept in zip(tops, ranked, strict=True)]


def _tops(score: Floats, tie: Floats, genes: GeneNames, size: int) -> Ints:
    score, tie, places = np.ascontiguousarray(score), np.ascontiguousarray(tie), genes.places
    parts = blocks(len(score), _SCORES_PER_CALL // score.shape[1])
    return np.concatenate(map_threads(lambda s: _top(score[s], tie[s], places, size), parts))


@kernel
def _top(score: Floats, tie: Floats, places: Ints, size: int) -> Ints:
    # Each row of `heaps` keeps its worst gene at the root until the final sort.
    heaps = np.empty((len(score), size), np.int64)

    def beats(r: int, a: int, b: int) -> Any:
        ours, theirs = rounded_value(score[r, a]), rounded_value(score[r, b])
        if ours == theirs:
            ours, theirs = rounded_value(tie[r, a]), rounded_value(tie[r, b])
        return ours > theirs or (ours == theirs and places[a] < places[b])

    def sink(r: int, gene: int, slot: int, end: int) -> None:
        while 2 * slot + 1 < end:
            child = 2 * slot + 1
            child += child + 1 < end and beats(r, heaps[r, child], heaps[r, child + 1])
            if beats(r, heaps[r, child], gene):
                break
            heaps[r, slot] = heaps[r, child]
            slot = child
        heaps[r, slot] = gene

    for r in range(len(score) if size else 0):
        for gene in range(size - 1, -1, -1):
            sink(r, gene, gene, size)
        bar = _within_reach(score[r, heaps[r, 0]])
        for gene in range(size, score.shape[1]):
            if score[r, np.uint64(gene)] >= bar and beats(r, gene, heaps[r, 0]):
                sink(r, gene, 0, size)
                bar = _within_reach(score[r, heaps[r, 0]])
        for end in range(size - 1, 0, -1):
            gene, heaps[r, end] = heaps[r, end], heaps[r, 0]
            sink(r, gene, 0, end)
    return heaps


def in_rank_order(ranks: Floats, genes: GeneNames) -> Ints:
    """The columns in order of `ranks`, along its last axis; names settle ties."""
    return genes.order[np.argsort(ranks[..., genes.order], axis=-1, kind="stable")]
