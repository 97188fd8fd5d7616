"""E2, the ensemble of five filters of Bolón-Canedo et al. (2014)."""

from typing import Any

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.estimators.base import BatchClassifier
from genejury.estimators.choosing import choose_genes
from genejury.estimators.predicting import find_mistakes
from genejury.estimators.subset_selectors import CFSSelector, ConsistencySelector, InteractSelector
from genejury.learners.learner import fit_members
from genejury.learners.resolve import resolve_learner
from genejury.metrics.ranks import average_ranks
from genejury.model.committee import Committee, Member
from genejury.rankers.ranking import Ranking
from genejury.resampling.draws import RandomState
from genejury.resampling.resamples import Resamples


class E2Classifier(BatchClassifier):
    """One classifier on a merged subset of genes.

    It starts from CFS's genes, and adds those of Consistency, INTERACT, information gain and
    ReliefF in turn, each only if training accuracy rises. This reading is inferred from the
    results in Seijo-Pardo et al. (2016), which does not describe the method.

    Parameters
    ----------
    estimator : as for `SelectClassifier`.
    size : the number of genes that information gain and ReliefF offer.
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

    def _fit_batch(self, resamples: Resamples, ranking: Ranking, seed: int) -> list[Committee]:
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
        return [Committee.equal([member], resamples.n_classes) for member in members]

    def _rank(self, resamples: Resamples, seed: int) -> Floats:
        genes = self._fit_batch(resamples.take([0]), Ranking(), seed)[0].members[0].genes
        place = np.full(resamples.matrix.n_genes, np.inf)
        place[genes] = np.arange(len(genes))
        return average_ranks(place)


def _extended(genes: Ints, offer: Ints) -> Ints:
    return np.concatenate([genes, offer[~np.isin(offer, genes)]])


def _n_wrong(members: list[Member], resamples: Resamples) -> Ints:
    return np.array([wrong.sum() for wrong in find_mistakes(members, resamples)])
