"""From a ranker and a size to each resample's genes."""

from typing import Any

from genejury.arrays import Floats, Ints
from genejury.consensus.size import SizeRule, resolve_size
from genejury.errors import InputError
from genejury.estimators.base import BatchSelector
from genejury.rankers.moments import inverse_fisher
from genejury.rankers.ranking import Ranking, in_rank_order
from genejury.rankers.resolve import ForeignRanker, resolve_ranker
from genejury.resampling.draws import as_seed, seeded_clone
from genejury.resampling.resamples import Resamples


def choose_genes(
    ranker: Any, size: Any, resamples: Resamples, ranking: Ranking, seed: int
) -> list[Ints]:
    """Each resample's genes, best first. A `size` of None leaves the choice to a selector."""
    if size is None:
        return _own_choice(ranker, resamples, ranking, seed)
    method, rule = resolve_ranker(ranker, seed), resolve_size(size)
    if isinstance(rule, int):
        return ranking.top_genes(method, resamples, rule)
    return [
        genes
        for chunk in resamples.chunks()
        for genes in cut_ranks(ranking.ranks([method], chunk)[0], rule, chunk)
    ]


def cut_ranks(ranks: Floats, size: int | SizeRule, resamples: Resamples) -> list[Ints]:
    """The top of each row of (resamples, genes) `ranks`."""
    orders = in_rank_order(ranks, resamples.matrix.genes)
    if isinstance(size, int):
        return [order[:size].copy() for order in orders]
    pairs = zip(orders, inverse_fisher(resamples), strict=True)
    return [order[: size.choose(inverse[order])].copy() for order, inverse in pairs]


def _own_choice(selector: Any, resamples: Resamples, ranking: Ranking, seed: int) -> list[Ints]:
    if isinstance(selector, BatchSelector):
        own_seed = as_seed(seeded_clone(selector, seed).random_state)
        return selector._select_batch(resamples, ranking, own_seed)
    method = resolve_ranker(selector, seed)
    if isinstance(method, ForeignRanker) and hasattr(selector, "get_support"):
        return [method.support(resamples, index) for index in range(len(resamples))]
    raise InputError(
        f"size=None leaves the choice of genes to a selector, but the ranker is {selector!r}. "
        "Give a number of genes, or 'fisher'."
    )
