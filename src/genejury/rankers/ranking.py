"""From scores to ranks and to the top genes, under one rule for ties."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.metrics.ranks import average_ranks
from genejury.rankers.moments import anova
from genejury.rankers.ranker import UNRANKED, Ranker
from genejury.resampling.kernels import kernel
from genejury.resampling.matrix import GeneNames
from genejury.resampling.resamples import Resamples
from genejury.resampling.threads import blocks, map_threads

_SPLITTER = 2.0**16 + 1
_ROWS_PER_CALL = 16


def rounded(score: Floats) -> Floats:
    """Keep 37 bits, about 11 digits (Veltkamp's split): equal in theory then means equal."""
    scaled = score * _SPLITTER
    return scaled - (scaled - score)


rounded_value = kernel(rounded)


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
                pairs = zip(*scores_and_ties(ranker, chunk, needed), strict=True)
                of_ranker[start : start + len(chunk)] = map_threads(lambda p: ranks_of(*p), pairs)
            start += len(chunk)
        return ranks

    def top_genes(self, ranker: Ranker, resamples: Resamples, size: int) -> list[Ints]:
        """Each resample's best genes, best first: `size` of them, if that many are ranked."""
        tops: list[Ints] = []
        for chunk in resamples.chunks():
            score, tie = scores_and_ties(ranker.for_top(size), chunk, size)
            tops += top_of(score, tie, chunk.matrix.genes, size)
        return tops


def scores_and_ties(ranker: Ranker, resamples: Resamples, needed: int = 0) -> tuple[Floats, Floats]:
    score = ranker.score(resamples, needed)
    return score, resamples.shared(anova) if ranker.ties_by_effect else score


def ranks_of(score: Floats, tie: Floats) -> Floats:
    """The ranks of one row of scores."""
    return average_ranks(-rounded(score), -rounded(tie))


def top_of(score: Floats, tie: Floats, genes: GeneNames, size: int) -> list[Ints]:
    """The `size` best columns, best first, of each row of float64 (resamples, genes) scores."""
    size, places = min(size, genes.count), genes.places

    def cut(some: slice) -> Ints:
        return _top(
            np.ascontiguousarray(score[some]), np.ascontiguousarray(tie[some]), places, size
        )

    tops = np.concatenate(map_threads(cut, blocks(len(score), _ROWS_PER_CALL)))
    ranked = np.take_along_axis(score, tops, axis=1) > UNRANKED
    return list(tops) if ranked.all() else [t[kept] for t, kept in zip(tops, ranked, strict=True)]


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
        bar = rounded_value(score[r, heaps[r, 0]])
        for gene in range(size, score.shape[1]):
            if rounded_value(score[r, gene]) >= bar and beats(r, gene, heaps[r, 0]):
                sink(r, gene, 0, size)
                bar = rounded_value(score[r, heaps[r, 0]])
        for end in range(size - 1, 0, -1):
            gene, heaps[r, end] = heaps[r, end], heaps[r, 0]
            sink(r, gene, 0, end)
    return heaps
