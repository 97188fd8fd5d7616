"""Select genes and fit a model: once, or on each of several bootstrap samples."""

from numbers import Integral
from typing import Any

from genejury.arrays import Floats, Ints
from genejury.consensus.size import SizeRule, resolve_size
from genejury.errors import InputError, check_integer
from genejury.estimators.base import BatchModel, BatchSelector
from genejury.estimators.interfaces import BatchClassifier
from genejury.learners.learner import fit_members
from genejury.learners.resolve import resolve_learner
from genejury.model.ensemble import Ensemble, Member
from genejury.outcomes.kinds import OUTCOMES
from genejury.parallel.blocks import blocks
from genejury.rankers.names import DEFAULT_RANKER
from genejury.rankers.ranking import EFFECT_SIZES, Ranking, in_rank_order
from genejury.rankers.resolve import ForeignRanker, check_ranker, resolve_ranker
from genejury.resampling.draws import RandomState, as_seed, bootstrap, seeded_clone
from genejury.resampling.resamples import Resamples


class SelectModel(BatchModel):
    """`SelectClassifier` for any kind of outcome. Make one with `select_model`."""

    def __init__(
        self,
        outcome_kind: str,
        ranker: Any,
        estimator: Any,
        size: Any = 25,
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        self.outcome_kind = outcome_kind
        self.ranker = ranker
        self.size = size
        self.estimator = estimator
        self.random_state = random_state
        self.n_jobs = n_jobs

    def predict(self, X: Any, batch: Any = None) -> Any:
        """Each sample's predicted value, or its risk."""
        return self._outputs(X, batch)[:, 0]

    def check_outcome(self, kind: str) -> None:
        super().check_outcome(kind)
        check_ranker(self.ranker, kind)
        resolve_learner(self.estimator, 0, kind)

    def _fit_members(self, resamples: Resamples, ranking: Ranking, seed: int) -> list[Member]:
        self.check_outcome(resamples.outcome.kind)
        learner = resolve_learner(self.estimator, seed)
        gene_sets = choose_genes(self.ranker, self.size, resamples, ranking, seed)
        return fit_members(learner, resamples, gene_sets)

    def fit_resamples(self, resamples: Resamples, ranking: Ranking, seed: int) -> list[Ensemble]:
        members = self._fit_members(resamples, ranking, seed)
        return [Ensemble.equal([member], resamples.outcome.n_outputs) for member in members]

    def gene_ranks(self, resamples: Resamples, fitted: Ensemble, seed: int) -> Floats:
        needed = int(self.size) if isinstance(self.size, Integral) else 0
        return Ranking().ranks([resolve_ranker(self.ranker, seed)], resamples, needed)[0, 0]


class SelectBaggingModel(SelectModel):
    """`SelectBaggingClassifier` for any kind of outcome: the members' outputs are averaged."""

    def __init__(
        self,
        outcome_kind: str,
        ranker: Any,
        estimator: Any,
        size: Any = 25,
        n_estimators: int = 10,
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(outcome_kind, ranker, estimator, size, random_state, n_jobs)
        self.n_estimators = n_estimators

    def fit_resamples(self, resamples: Resamples, ranking: Ranking, seed: int) -> list[Ensemble]:
        n_members = check_integer("n_estimators", self.n_estimators, 1)
        members = self._fit_members(bootstrap(resamples, n_members, seed), ranking, seed)
        return [
            Ensemble.equal(members[bag], resamples.outcome.n_outputs)
            for bag in blocks(len(members), n_members)
        ]


class SelectClassifier(BatchClassifier, SelectModel):
    """Rank the genes, keep the top, and fit one classifier: "No-Ensemble" in Dittman et al. (2015).

    Parameters
    ----------
    ranker : str, ranker, callable or selector, default="info_gain"
        A name, an object such as ``MRMR(form="miq")``, a function (X, y) -> scores, or a selector.
    size : int, str, size rule or None, default=25
        A number of genes, "fisher", "fisher_blocks" or ``FisherSize(alpha, step)``. None keeps the
        genes that a selector given as `ranker` chooses itself.
    estimator : str, learner or classifier, default="knn"
        "knn", "logistic", "svm", an object such as ``SVM(C=10)``, or a scikit-learn classifier.
    random_state : int, Generator or RandomState, default=None
        Seeds a ranker or estimator that has no seed of its own.
    n_jobs : int, default=None
        The most threads to use; None takes all usable cores.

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


class SelectBaggingClassifier(SelectClassifier, SelectBaggingModel):
    """Select-Bagging: each member selects genes and fits on its own bootstrap sample.

    The members' probabilities are averaged, so the model needs the union of their genes.

    Parameters
    ----------
    ranker : str, ranker, callable or selector, default="info_gain"
        Ranks the genes for each member, as in `SelectClassifier`.
    size : int, str, size rule or None, default=25
        How many genes each member keeps.
    estimator : str, learner or classifier, default="knn"
        The classifier of each member.
    n_estimators : int, default=10
        The number of members.
    random_state : int, Generator or RandomState, default=None
        Seeds the resamples, and any part that has no seed of its own.
    n_jobs : int, default=None
        The most threads to use; None takes all usable cores.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> SelectBaggingClassifier("anova", 2, random_state=0).fit(X, y).genes_.tolist()
    ['alcohol', 'flavanoids', 'od280/od315_of_diluted_wines', 'proline']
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


def select_model(kind: str, *, bagging: bool = False, **parameters: Any) -> SelectModel:
    """The unfitted select or select-bagging model for a `kind` of outcome.

    `parameters` are those of the classifiers. The default ranker and estimator suit the `kind`.
    """
    if kind == SelectClassifier.outcome_kind:
        return (SelectBaggingClassifier if bagging else SelectClassifier)(**parameters)
    defaults: dict[str, Any] = {"ranker": DEFAULT_RANKER[kind], "estimator": OUTCOMES[kind].learner}
    return (SelectBaggingModel if bagging else SelectModel)(kind, **(defaults | parameters))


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
    pairs = zip(orders, EFFECT_SIZES[resamples.outcome.kind].inverse(resamples), strict=True)
    return [order[: size.choose(inverse[order])].copy() for order, inverse in pairs]


def _own_choice(selector: Any, resamples: Resamples, ranking: Ranking, seed: int) -> list[Ints]:
    if isinstance(selector, BatchSelector):
        own_seed = as_seed(seeded_clone(selector, seed).random_state)
        return selector.select_resamples(resamples, ranking, own_seed)
    method = resolve_ranker(selector, seed)
    if isinstance(method, ForeignRanker) and hasattr(selector, "get_support"):
        return [method.support(resamples, index) for index in range(len(resamples))]
    raise InputError(
        f"size=None leaves the choice of genes to a selector, but the ranker is {selector!r}. "
        "Give a number of genes, or 'fisher'."
    )
