"""The baselines of Seijo-Pardo et al. (2016): CFS, Consistency, INTERACT and the E2 ensemble."""

from typing import Any

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.ensembles.select import choose_genes
from genejury.ensembles.subsets import Bins, add_locally_predictive, cfs, consistency, interact
from genejury.errors import check_number
from genejury.estimators.base import BatchSelector
from genejury.estimators.interfaces import BatchClassifier
from genejury.estimators.predicting import find_mistakes
from genejury.learners.learner import fit_members
from genejury.learners.resolve import resolve_learner
from genejury.metrics.ranks import average_ranks
from genejury.model.ensemble import Ensemble, Member
from genejury.parallel.threads import map_threads
from genejury.rankers.ranking import Ranking
from genejury.rankers.resolve import resolve_ranker
from genejury.resampling.draws import RandomState
from genejury.resampling.resamples import Resamples


class _SubsetSelector(BatchSelector):
    """A subclass gives `_search`. Where no gene has a cut, the one with the best F is kept."""

    outcome_kind = "classes"

    def _search(self, bins: Bins) -> list[int]:
        raise NotImplementedError

    def select_resamples(self, resamples: Resamples, ranking: Ranking, seed: int) -> list[Ints]:
        self.check_outcome(resamples.outcome.kind)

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
    locally_predictive : bool, default=True
        Then add each gene that is closer to the class than to any chosen gene, as WEKA does.
    random_state : int, Generator or RandomState, default=None
        Unused: the search draws nothing at random.
    n_jobs : int, default=None
        The most threads to use; None takes all usable cores.

    Attributes
    ----------
    selected_, genes_ : ndarray
        The columns and the names of the chosen genes, in order of choice.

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
    """Few genes whose bins determine the class (Liu and Setiono 1996), by best-first search.

    Parameters
    ----------
    random_state : int, Generator or RandomState, default=None
        Unused: the search draws nothing at random.
    n_jobs : int, default=None
        The most threads to use; None takes all usable cores.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> ConsistencySelector().fit_transform(*load_wine(return_X_y=True)).shape
    (178, 5)
    """

    def __init__(self, random_state: RandomState = None, n_jobs: int | None = None) -> None:
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _search(self, bins: Bins) -> list[int]:
        return consistency(bins)


class InteractSelector(_SubsetSelector):
    """INTERACT (Zhao and Liu 2007): from the least relevant up, drop genes that are not needed.

    Parameters
    ----------
    threshold : float, default=1e-4
        A gene stays if its loss would make this share of the samples inconsistent.
    locally_predictive : bool, default=False
        End with the last pass of `CFSSelector`, which gives the sizes in Seijo-Pardo et al. (2016).
    random_state : int, Generator or RandomState, default=None
        Unused: the search draws nothing at random.
    n_jobs : int, default=None
        The most threads to use; None takes all usable cores.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> InteractSelector().fit_transform(*load_wine(return_X_y=True)).shape
    (178, 5)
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


class E2Classifier(BatchClassifier):
    """One classifier on a merged subset of genes.

    It starts from CFS's genes, and adds those of Consistency, INTERACT, information gain and
    ReliefF in turn, each only if training accuracy rises. This reading is inferred from the
    results in Seijo-Pardo et al. (2016), which does not describe the method.

    Parameters
    ----------
    estimator : str, learner or classifier, default="svm"
        As in `SelectClassifier`.
    size : int, str or size rule, default=25
        How many genes information gain and ReliefF each offer.
    random_state : int, Generator or RandomState, default=None
        Seeds an estimator that has no seed of its own.
    n_jobs : int, default=None
        The most threads to use; None takes all usable cores.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> E2Classifier(size=3).fit(X, y).score(X, y) > 0.9
    True
    """

    def __init__(
        self,
        estimator: Any = "svm",
        size: Any = 25,
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.size = size
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit_resamples(self, resamples: Resamples, ranking: Ranking, seed: int) -> list[Ensemble]:
        self.check_outcome(resamples.outcome.kind)
        learner = resolve_learner(self.estimator, seed)
        filters = [
            (CFSSelector(), None),
            (ConsistencySelector(), None),
            (InteractSelector(locally_predictive=True), None),
            ("info_gain", self.size),
            ("relieff", self.size),
        ]
        first, *later = (choose_genes(*method, resamples, ranking, seed) for method in filters)
        members = fit_members(learner, resamples, first)
        for offers in later:
            merged = [_extended(m.genes, offer) for m, offer in zip(members, offers, strict=True)]
            rivals = fit_members(learner, resamples, merged)
            for index in np.flatnonzero(_n_wrong(rivals, resamples) < _n_wrong(members, resamples)):
                members[index] = rivals[index]
        return [Ensemble.equal([member], resamples.n_classes) for member in members]

    def gene_ranks(self, resamples: Resamples, fitted: Ensemble, seed: int) -> Floats:
        genes = self.fit_resamples(resamples.take([0]), Ranking(), seed)[0].members[0].genes
        place = np.full(resamples.matrix.n_genes, np.inf)
        place[genes] = np.arange(len(genes))
        return average_ranks(place)


def _extended(genes: Ints, offer: Ints) -> Ints:
    return np.concatenate([genes, offer[~np.isin(offer, genes)]])


def _n_wrong(members: list[Member], resamples: Resamples) -> Ints:
    return np.array([wrong.sum() for wrong in find_mistakes(members, resamples)])
