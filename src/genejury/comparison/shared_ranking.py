"""Rank each resample once, however many models of a comparison ask for it."""

import hashlib
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.options import Options
from genejury.rankers.ranking import Formula, Ranker, Ranking
from genejury.rankers.resolve import ForeignRanker
from genejury.resampling.resamples import Resamples

_MOST_BYTES = 1 << 28


class SharedRanking(Ranking):
    """Caches the rankings of one matrix and its labels, up to a limit of memory.

    A longer list of top genes serves a shorter one, so ask for the longest first.
    """

    def __init__(self) -> None:
        self._cache: dict[Hashable, tuple[int, Any]] = {}
        self._bytes = 0

    def top_genes(self, ranker: Ranker, resamples: Resamples, size: int) -> list[Ints]:
        keys = _keys(ranker, "top", resamples)
        depths, tops = map(
            list, zip(*(self._cache.get(key, (0, None)) for key in keys), strict=True)
        )
        new = [index for index, depth in enumerate(depths) if depth < size]
        if new:
            for index, top in zip(
                new, super().top_genes(ranker, resamples.take(new), size), strict=True
            ):
                tops[index] = top
                self._keep(keys[index], size, top)
        return [top[:size] for top in tops]

    def ranks(self, rankers: Sequence[Ranker], resamples: Resamples, needed: int = 0) -> Floats:
        keys = [_keys(ranker, needed, resamples) for ranker in rankers]
        known = [i for i, of_one in enumerate(keys) if all(key in self._cache for key in of_one)]
        new = [index for index in range(len(rankers)) if index not in known]
        ranks = np.empty((len(rankers), len(resamples), resamples.matrix.n_genes))
        # In one call, so that rankers on the same bins or moments share them.
        ranks[new] = super().ranks([rankers[index] for index in new], resamples, needed)
        for index in known:
            ranks[index] = [self._cache[key][1] for key in keys[index]]
        for index in new:
            for key, row in zip(keys[index], ranks[index], strict=True):
                self._keep(key, 0, row)
        return ranks

    def _keep(self, key: Hashable, size: int, ranking: Floats | Ints) -> None:
        if key is not None and self._bytes < _MOST_BYTES:
            self._cache[key] = size, ranking.copy()
            self._bytes += ranking.nbytes


def _keys(ranker: Ranker, request: Hashable, resamples: Resamples) -> list[Hashable]:
    """Cache keys. A selector gets None, as its top genes may depend on how many are asked for."""
    is_function = isinstance(ranker, ForeignRanker) and not hasattr(ranker.method, "get_support")
    is_plain = isinstance(ranker, Formula | Options) or is_function
    if not is_plain or not isinstance(getattr(ranker, "method", ranker), Hashable):
        return [None] * len(resamples)
    return [(ranker, request, hashlib.blake2b(rows.tobytes()).digest()) for rows in resamples.rows]
