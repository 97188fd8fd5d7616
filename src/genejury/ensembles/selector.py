"""The ensemble of rankers of Seijo-Pardo, Bolón-Canedo and Alonso-Betanzos (2016)."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from genejury.arrays import Floats, Ints, Labels
from genejury.consensus.aggregate import AGGREGATORS, consensus_keys, merged_ranks
from genejury.consensus.size import resolve_size
from genejury.ensembles.select import cut_ranks
from genejury.errors import InputError, check_choice, check_integer
from genejury.estimators.base import BatchSelector
from genejury.metrics.ranks import average_ranks
from genejury.parallel.threads import map_threads
from genejury.rankers.names import DEFAULT_JURY
from genejury.rankers.ranking import Ranking
from genejury.rankers.resolve import check_ranker, kind_for, resolve_ranker
from genejury.resampling.draws import RandomState, bootstrap
from genejury.resampling.resamples import Resamples
from genejury.resampling.study import Study


def _merge_parts(parts: Iterable[Floats], aggregator: str) -> Floats:
    """`merged_ranks` of all the parts' lists, without keeping them where the aggregator allows."""
    if aggregator not in ("min", "mean", "geomean"):
        return merged_ranks(np.concatenate(list(parts)), aggregator)
    n_lists, least, total, log_total = 0, np.array(np.inf), np.array(0.0), np.array(0.0)
    for lists in parts:
        n_lists += len(lists)
        least, total = np.minimum(least, lists.min(axis=0)), total + lists.sum(axis=0)
        log_total = log_total + np.log(lists).sum(axis=0)
    summary = {"min": least, "mean": total / n_lists, "geomean": np.exp(log_total / n_lists)}
    return average_ranks(consensus_keys(summary[aggregator][None], aggregator)[0], total)


def _useful_bags(one: Resamples, n_bags: int, seed: int) -> Resamples:
    """Bootstrap samples, without those of one outcome value, whose ranking would be arbitrary."""
    bags = bootstrap(one, n_bags, seed)
    mixed = [index for index, rows in enumerate(bags.rows) if np.ptp(one.labels[0, rows])]
    return bags.take(mixed) if mixed else one


class EnsembleSelector(BatchSelector):
    """Rank the genes in several ways, merge the rankings, and keep the top.

    Parameters
    ----------
    rankers : list, default=None
        Names, objects such as ``MRMR(depth=None)``, functions or selectors. By default "chi2",
        "info_gain", "mrmr" and "relieff" for classes; "correlation" and "spearman" for a continuous
        outcome; and those two with "cox" for survival.
    aggregator : str, default="geomean"
        "min", "median", "mean", "geomean", "stuart", "rra" or "svm_rank".
    size : int, str or size rule, default="fisher"
        A number of genes, "fisher", "fisher_blocks", or ``FisherSize(alpha, step)``.
    n_resamples : int, default=0
        If above 0, every ranker ranks this many bootstrap samples in place of the whole data.
    random_state : int, Generator or RandomState, default=None
        Seeds the resamples, and any part that has no seed of its own.
    n_jobs : int, default=None
        The most threads to use; None takes all usable cores.

    Attributes
    ----------
    ranking_ : ndarray of shape (genes,)
        The merged ranks; 1 is best.
    selected_, genes_ : ndarray
        The columns and the names of the chosen genes, best first.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> EnsembleSelector(size=2).fit(X, y).genes_.tolist()
    ['flavanoids', 'proline']
    """

    def __init__(
        self,
        rankers: Any = None,
        aggregator: str = "geomean",
        size: Any = "fisher",
        n_resamples: int = 0,
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        self.rankers = rankers
        self.aggregator = aggregator
        self.size = size
        self.n_resamples = n_resamples
        self.random_state = random_state
        self.n_jobs = n_jobs

    def rankers_for(self, kind: str) -> list[Any]:
        """List the rankers that are merged.

        Parameters
        ----------
        kind : {"classes", "continuous", "survival"}
            The kind of outcome, which decides the default.

        Returns
        -------
        list
            `rankers`, or that default.
        """
        rankers = DEFAULT_JURY[kind] if self.rankers is None else self.rankers
        return list(rankers) if isinstance(rankers, list | tuple | np.ndarray) else [rankers]

    def _kind_of(self, y: Labels) -> str:
        return kind_for(y, self.rankers_for(super()._kind_of(y)))

    def check_outcome(self, kind: str) -> None:
        for ranker in self.rankers_for(kind):
            check_ranker(ranker, kind)

    def _merged_ranks(
        self, resamples: Resamples, ranking: Ranking, seed: int, needed: int
    ) -> Iterator[tuple[Resamples, Floats]]:
        """A few resamples at a time, with their (resamples, genes) merged ranks."""
        kind = resamples.outcome.kind
        rankers = [resolve_ranker(ranker, seed, kind) for ranker in self.rankers_for(kind)]
        if not rankers:
            raise InputError("rankers is empty. Give at least one, or None for the default.")
        n_bags = check_integer("n_resamples", self.n_resamples, 0, 100_000)
        aggregator = check_choice("aggregator", self.aggregator, AGGREGATORS)
        if n_bags:
            for index in range(len(resamples)):
                one = resamples.take([index])
                chunks = _useful_bags(one, n_bags, seed).chunks()
                ranks = (ranking.ranks(rankers, chunk, needed) for chunk in chunks)
                parts = (lists for of_chunk in ranks for lists in of_chunk)
                yield one, _merge_parts(parts, aggregator)[None]
        else:
            for chunk in resamples.chunks():
                lists = ranking.ranks(rankers, chunk, needed).swapaxes(0, 1)
                merged = map_threads(partial(merged_ranks, aggregator=aggregator), lists)
                yield chunk, np.array(merged)

    def _ranks_and_genes(
        self, resamples: Resamples, ranking: Ranking, seed: int
    ) -> Iterator[tuple[Floats, Ints]]:
        size = resolve_size(self.size)
        needed = size if isinstance(size, int) else 0
        for chunk, ranks in self._merged_ranks(resamples, ranking, seed, needed):
            yield from zip(ranks, cut_ranks(ranks, size, chunk), strict=True)

    def select_resamples(self, resamples: Resamples, ranking: Ranking, seed: int) -> list[Ints]:
        return [genes for _, genes in self._ranks_and_genes(resamples, ranking, seed)]

    def score_resamples(self, resamples: Resamples, seed: int, needed: int) -> Floats:
        merged = self._merged_ranks(resamples, Ranking(), seed, needed)
        return -np.concatenate([ranks for _, ranks in merged])

    def _fit_study(self, study: Study, seed: int) -> Ints:
        self.ranking_, genes = next(self._ranks_and_genes(study.resamples(), Ranking(), seed))
        return genes
