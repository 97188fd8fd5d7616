"""Selectors that judge whole subsets of genes: the baselines of Seijo-Pardo et al. (2016).

They choose their own size. As a classifier, use ``SelectClassifier(CFSSelector(), size=None)``.
"""

from genejury.arrays import Ints
from genejury.errors import check_number
from genejury.estimators.base import BatchSelector
from genejury.rankers.ranking import Ranking
from genejury.rankers.resolve import resolve_ranker
from genejury.resampling.draws import RandomState
from genejury.resampling.resamples import Resamples
from genejury.subsets.bins import Bins
from genejury.subsets.cfs import add_locally_predictive, cfs
from genejury.subsets.consistency import consistency, interact
from genejury.threads import map_threads


class _SubsetSelector(BatchSelector):
    """A subclass gives `_search`. Where no gene has a cut, the one with the best F is kept."""

    def _search(self, bins: Bins) -> list[int]:
        raise NotImplementedError

    def _select_batch(self, resamples: Resamples, ranking: Ranking, seed: int) -> list[Ints]:
        def select(index: int) -> Ints:
            bins = Bins(resamples, index)
            if bins.relevance.any() and (subset := self._search(bins)):
                return bins.genes[subset]
            return ranking.top_genes(resolve_ranker("anova"), resamples.take([index]), 1)[0]

        return map_threads(select, range(len(resamples)))


class CFSSelector(_SubsetSelector):
    """Correlation-based feature selection (Hall 1999), with best-first search.

    Parameters
    ----------
    locally_predictive : then add each gene that is closer to the class than to any chosen gene,
        as WEKA does by default.

    Attributes
    ----------
    selected_, genes_ : the columns and the names of the chosen genes, in order of choice.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> CFSSelector().fit_transform(*load_wine(return_X_y=True)).shape
    (178, 11)
    """

    def __init__(
        self,
        locally_predictive: bool = True,
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        self.locally_predictive = locally_predictive
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _search(self, bins: Bins) -> list[int]:
        subset = cfs(bins)
        return add_locally_predictive(bins, subset) if self.locally_predictive else subset


class ConsistencySelector(_SubsetSelector):
    """Few genes whose bins settle the class (Liu and Setiono 1996), by best-first search."""

    def __init__(self, random_state: RandomState = None, n_jobs: int | None = None) -> None:
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _search(self, bins: Bins) -> list[int]:
        return consistency(bins)


class InteractSelector(_SubsetSelector):
    """INTERACT (Zhao and Liu 2007): from the least relevant up, drop genes that are not needed.

    Parameters
    ----------
    threshold : a gene stays if its loss would make this share of the samples inconsistent.
    locally_predictive : follow with the last pass of `CFSSelector`, which gives the sizes that
        Seijo-Pardo et al. (2016) print for INTERACT.
    """

    def __init__(
        self,
        threshold: float = 1e-4,
        locally_predictive: bool = False,
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        self.threshold = threshold
        self.locally_predictive = locally_predictive
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _search(self, bins: Bins) -> list[int]:
        subset = interact(bins, check_number("threshold", self.threshold, 0, 1, strict=True))
        return add_locally_predictive(bins, subset) if self.locally_predictive else subset
