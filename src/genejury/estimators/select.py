"""Select genes and fit a classifier: once, or on each of several bootstrap samples."""

from numbers import Integral
from typing import Any

from genejury.arrays import Floats
from genejury.blocks import blocks
from genejury.errors import check_integer
from genejury.estimators.base import BatchClassifier
from genejury.estimators.choosing import choose_genes
from genejury.learners.learner import fit_members
from genejury.learners.resolve import resolve_learner
from genejury.model.committee import Committee, Member
from genejury.rankers.ranking import Ranking
from genejury.rankers.resolve import resolve_ranker
from genejury.resampling.draws import RandomState, bootstrap
from genejury.resampling.resamples import Resamples


class SelectClassifier(BatchClassifier):
    """Rank the genes, keep the top, and fit one classifier: "No-Ensemble" in Dittman et al. (2015).

    Parameters
    ----------
    ranker : a name, an object such as ``MRMR(form="miq")``, a function (X, y) -> scores, or a
        selector.
    size : a number of genes, "fisher", ``FisherSize(alpha, step)``, or None for the genes that
        the selector given as `ranker` chooses itself.
    estimator : "knn", "logistic", "svm", an object such as ``Logistic(ridge=1e-8)``, or any
        scikit-learn classifier.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> SelectClassifier("anova", size=2).fit(X, y).genes_.tolist()
    ['flavanoids', 'proline']
    """

    def __init__(
        self,
        ranker: Any = "info_gain",
        size: Any = 25,
        estimator: Any = "knn",
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        self.ranker = ranker
        self.size = size
        self.estimator = estimator
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit_members(self, resamples: Resamples, ranking: Ranking, seed: int) -> list[Member]:
        learner = resolve_learner(self.estimator, seed)
        gene_sets = choose_genes(self.ranker, self.size, resamples, ranking, seed)
        return fit_members(learner, resamples, gene_sets)

    def _fit_batch(self, resamples: Resamples, ranking: Ranking, seed: int) -> list[Committee]:
        members = self._fit_members(resamples, ranking, seed)
        return [Committee.equal([member], resamples.n_classes) for member in members]

    def _rank(self, resamples: Resamples, seed: int) -> Floats:
        needed = int(self.size) if isinstance(self.size, Integral) else 0
        return Ranking().ranks([resolve_ranker(self.ranker, seed)], resamples, needed)[0, 0]


class SelectBaggingClassifier(SelectClassifier):
    """Select-Bagging: each of `n_estimators` members selects and fits on its own bootstrap sample.

    The members' probabilities are averaged, so the model needs the union of their genes. The
    other parameters are those of `SelectClassifier`.
    """

    def __init__(
        self,
        ranker: Any = "info_gain",
        size: Any = 25,
        estimator: Any = "knn",
        n_estimators: int = 10,
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(ranker, size, estimator, random_state, n_jobs)
        self.n_estimators = n_estimators

    def _fit_batch(self, resamples: Resamples, ranking: Ranking, seed: int) -> list[Committee]:
        n_members = check_integer("n_estimators", self.n_estimators, 1)
        members = self._fit_members(bootstrap(resamples, n_members, seed), ranking, seed)
        return [
            Committee.equal(members[bag], resamples.n_classes)
            for bag in blocks(len(members), n_members)
        ]
