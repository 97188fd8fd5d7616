"""What the scikit-learn classes share: input checks, and fitting as a batch of one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from genejury import checks
from genejury.arrays import Flags, Floats, Ints, Labels
from genejury.consensus.size import SizeRule, resolve_size
from genejury.errors import InputError, check_choice, listed
from genejury.estimators.fold import PreparedFold, prepare_fold
from genejury.io.cohort import Cohort
from genejury.learners.resolve import resolve_learner
from genejury.model.ensemble import Ensemble
from genejury.model.predictor import Predictor
from genejury.parallel.threads import thread_limit
from genejury.preprocess.learn import Preparer
from genejury.rankers.ranking import UNRANKED, Formula, Ranker, Ranking
from genejury.rankers.resolve import resolve_ranker
from genejury.resampling.draws import RandomState, as_seed
from genejury.resampling.resamples import Resamples
from genejury.resampling.study import Study, as_study

_NAMED_OBJECTS: dict[str, Callable[[Any], Any]] = {
    "ranker": resolve_ranker,
    "size": resolve_size,
    "estimator": lambda name: resolve_learner(name, 0),
}


def _with_option(parameter: str, holder: Any, option: str, value: Any) -> Any:
    """A copy of the object that `holder` is or names, with one option changed."""
    options = _NAMED_OBJECTS[parameter](holder)
    if isinstance(options, Formula):
        raise InputError(f"The ranker {holder!r} has no options. Leave out ranker__{option}.")
    return replace(options, **{check_choice("option", option, vars(options)): value})


class BatchEstimator(BaseEstimator):
    """An estimator that can fit many resamples of one matrix at once."""

    random_state: RandomState
    n_jobs: int | None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags

    def set_params(self, **params: Any) -> Self:
        """Also reaches the options behind a name: ``estimator__ridge`` of "logistic"."""
        for key in list(params):
            parameter, _, option = key.partition("__")
            holder = params.get(parameter, getattr(self, parameter, None))
            if option and parameter in _NAMED_OBJECTS and isinstance(holder, str | SizeRule):
                params[parameter] = _with_option(parameter, holder, option, params.pop(key))
        return super().set_params(**params)

    def _values(self, X: Any, *, reset: bool) -> Floats:
        # scikit-learn's checks outlast a small fit, so it sees only what may need its errors.
        is_plain = type(X) is np.ndarray and X.dtype.kind == "f" and X.ndim == 2 and X.size > 0
        if not is_plain and not hasattr(X, "columns"):
            X = check_array(
                checks.unmasked(X), dtype=[np.float64, np.float32], ensure_all_finite=False
            )
        values, names = checks.as_values(X), checks.gene_names(X)
        if names is not None:
            # scikit-learn ignores some frames' names, such as numbers, and so a change of order.
            X = pd.DataFrame(values, columns=pd.Index(names, dtype=object), copy=False)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return values

    def _new_values(self, X: Any) -> Floats:
        check_is_fitted(self, ["predictor_", "selected_"], all_or_any=any)
        values = self._values(X, reset=False)
        checks.refuse_infinite(values, X if hasattr(X, "columns") else values)
        return values

    def _study(self, X: Any, y: Any, groups: Any, batch: Any = None) -> Study:
        if isinstance(X, Cohort):
            raise InputError("X is a whole Cohort. Give its parts: fit(cohort.X, cohort.y).")
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        values = self._values(X, reset=True)
        table = X if hasattr(X, "columns") else values
        checks.check_same_samples(table, y, "y")
        y = checks.as_labels(y)
        if y.shape[1:] == (1,):
            y = column_or_1d(y, warn=True)
        return as_study(table, y, groups, batch, values=values)

    def _gene_names(self, columns: Ints) -> Labels:
        if hasattr(self, "feature_names_in_"):
            return self.feature_names_in_[columns]
        return np.array([f"x{column}" for column in columns.tolist()], dtype=object)

    def _flags(self, genes: Ints) -> Flags:
        flags = np.zeros(self.n_features_in_, dtype=bool)
        flags[genes] = True
        return flags


class BatchSelector(SelectorMixin, BatchEstimator):
    """A subclass gives `select_resamples`, and `score_resamples` too if it ranks all genes."""

    __metadata_request__fit: ClassVar = {"groups": True}

    def select_resamples(self, resamples: Resamples, ranking: Ranking, seed: int) -> list[Ints]:
        """Each resample's chosen genes, best first."""
        raise NotImplementedError

    def score_resamples(self, resamples: Resamples, seed: int, needed: int) -> Floats:
        """(resamples, genes), for use as a ranker."""
        scores = np.full((len(resamples), resamples.matrix.n_genes), UNRANKED)
        for row, genes in zip(
            scores, self.select_resamples(resamples, Ranking(), seed), strict=True
        ):
            row[genes] = -np.arange(len(genes))
        return scores

    def _fit_study(self, study: Study, seed: int) -> Ints:
        return self.select_resamples(study.resamples(), Ranking(), seed)[0]

    def as_ranker(self) -> Ranker:
        return _SelectorRanker(self, as_seed(self.random_state))

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Choose genes from (samples, genes) `X`. Samples in one group are resampled together."""
        study = self._study(X, y, groups)
        with thread_limit(self.n_jobs):
            self.selected_ = self._fit_study(study, as_seed(self.random_state))
        self.genes_ = self._gene_names(self.selected_)
        return self

    def transform(self, X: Any) -> Floats:
        """The chosen genes, in the order of the columns."""
        return self._new_values(X)[:, self.get_support()]

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self, "selected_")
        return self._flags(self.selected_)


@dataclass(frozen=True)
class _SelectorRanker(Ranker):
    selector: BatchSelector
    seed: int
    ties_by_effect = False

    def score(self, resamples: Resamples, needed: int = 0) -> Floats:
        return self.selector.score_resamples(resamples, self.seed, needed)


class BatchClassifier(ClassifierMixin, BatchEstimator):
    """A subclass gives `fit_resamples` and `_rank`, and `_preparer` if it prepares the data.

    Attributes
    ----------
    classes_ : the sorted labels.
    genes_ : the names of the genes that the model weighs, in the order of the columns.
    required_genes_ : the names of all that it reads, normalisation included.
    predictor_ : the fitted model as plain arrays.
    """

    # Under metadata routing, groups and batches that are given arrive without set_fit_request.
    __metadata_request__fit: ClassVar = {"groups": True, "batch": True}
    __metadata_request__predict: ClassVar = {"batch": True}
    __metadata_request__predict_proba: ClassVar = {"batch": True}
    __metadata_request__score: ClassVar = {"batch": True}

    def preparer(self) -> Preparer | None:
        """The preprocessing to learn on each training set, before `fit_resamples` sees it."""
        return None

    def fit_resamples(self, resamples: Resamples, ranking: Ranking, seed: int) -> list[Ensemble]:
        """One model for each resample, each as if it were fitted alone with `seed`."""
        raise NotImplementedError

    def held_out_scores(
        self, training: PreparedFold, labels: Ints, test: Ints, seed: int
    ) -> Floats:
        """(labellings, test rows, classes), from a fit under each row of the study's `labels`.

        They need not be calibrated: only the order of the samples must be that of a whole fit.
        """
        ensembles = self.fit_resamples(training.relabelled(labels), Ranking(), seed)
        return np.array(training.predict(ensembles, test))

    def gene_ranks(self, resamples: Resamples, seed: int) -> Floats:
        """(genes,) ranks for the first resample, 1 is best: the order behind the model's choice."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, groups: Any = None, batch: Any = None) -> Self:
        """Fit on (samples, genes) `X`.

        Samples in one group stay together in any inner resample. `batch` names each sample's
        batch, for a model that prepares its data.
        """
        study = self._study(X, y, groups, batch)
        with thread_limit(self.n_jobs):
            training = prepare_fold(self.preparer(), study, np.arange(len(study.labels)))
            seed = as_seed(self.random_state)
            (ensemble,) = self.fit_resamples(training.resamples, Ranking(), seed)
        self.classes_, self.batch_names_ = study.classes, study.batch_names
        self.predictor_ = Predictor.of(training.preparation, ensemble)
        self.required_genes_ = self._gene_names(self.predictor_.required)
        self.genes_ = self.required_genes_[self.predictor_.ensemble.genes]
        return self

    def predict_proba(self, X: Any, batch: Any = None) -> Floats:
        """(samples, classes). A sample of an unnamed or unseen batch is left uncorrected."""
        values = self._new_values(X)
        table = X if hasattr(X, "columns") else values
        codes = None
        if batch is not None and self.batch_names_ is not None:
            codes = pd.Index(self.batch_names_).get_indexer(checks.as_column(batch, table, "batch"))
        with thread_limit(self.n_jobs):
            return self.predictor_.proba(values, codes)

    def predict(self, X: Any, batch: Any = None) -> Labels:
        """The most probable class of each sample."""
        most_probable = self.predict_proba(X, batch).argmax(axis=1)
        return self.classes_[most_probable]

    def score(self, X: Any, y: Any, sample_weight: Any = None, batch: Any = None) -> float:
        """The share of samples that are called right."""
        predicted = self.predict(X, batch)
        labels = checks.as_column(y, X if hasattr(X, "columns") else predicted, "y")
        if not np.isin(checks.encode(labels, "The label y")[0], self.classes_).any():
            raise InputError(
                f"y holds none of the model's classes, {listed(self.classes_)}. "
                "Write the labels as they were written for fit."
            )
        return float(np.average(predicted == labels, weights=sample_weight))

    def get_support(self, indices: bool = False) -> Flags | Ints:
        """Flags, or with `indices` the columns, of all the genes that the model weighs."""
        check_is_fitted(self, "predictor_")
        return self.predictor_.genes if indices else self._flags(self.predictor_.genes)
