"""From probabilities to calls, and the rates of those calls."""

from dataclasses import dataclass

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.design.folds import inner_folds, splits_of
from genejury.errors import InputError
from genejury.estimators.base import BatchClassifier
from genejury.estimators.fold import PreparedFold
from genejury.metrics import scores
from genejury.model.labels import call_classes
from genejury.rankers.ranking import Ranking

_INNER_FOLDS = 5


def inner_proba(model: BatchClassifier, training: PreparedFold, seed: int) -> Floats:
    """Probabilities of the training rows, each from a model that was fitted without it."""
    one = training.resamples
    rows = one.rows[0]
    groups = None if one.groups is None else one.groups[rows]
    folds = inner_folds(one.labels[0, rows], _INNER_FOLDS, np.random.default_rng(seed), groups)
    if folds is None:
        raise InputError(
            "A class has too few samples for the inner folds that --sensitivity, --specificity "
            "and --covariates need: each training set must hold two of it. Leave those out."
        )
    splits = splits_of(folds)
    inner = one.take([0] * len(splits), [rows[split.train] for split in splits])
    proba = np.empty((len(rows), one.n_classes))
    for split, ensemble in zip(splits, model.fit_resamples(inner, Ranking(), seed), strict=True):
        proba[split.test] = ensemble.proba(one.matrix.values, rows[split.test])
    return proba


@dataclass(frozen=True)
class CutoffRule:
    """A sample is called the class whose probability is highest for its share of the samples.

    Of two classes, that is `positive` from its own share up, unless a rate is asked for. Taking
    the most probable class instead would seldom call a small one.
    """

    positive: int | None
    sensitivity: float | None = None
    specificity: float | None = None

    def choose(self, model: BatchClassifier, training: PreparedFold, seed: int) -> float | None:
        """The cut-off, from the training rows alone; None for more than two classes."""
        if self.positive is None:
            return None
        is_case = training.study.labels[training.rows] == self.positive
        if self.sensitivity is None and self.specificity is None:
            return float(is_case.mean())
        return self.meeting(is_case, inner_proba(model, training, seed)[:, self.positive])

    def shares(self, training: PreparedFold) -> Floats | None:
        """Of each class among the training rows; None where a cut-off decides."""
        sizes = training.resamples.class_sizes[0]
        return sizes / sizes.sum() if self.positive is None else None

    def meeting(self, is_case: Flags, proba: Floats) -> float:
        """The cut-off at which new samples are expected to have the wanted rate."""
        if self.sensitivity is not None:
            return _quantile_of_new(proba[is_case], self.sensitivity)
        limit = -_quantile_of_new(-proba[~is_case], float(self.specificity or 0))
        return min(limit + 1e-12, 1.0)

    def call(
        self, proba: Floats, model: BatchClassifier, training: PreparedFold, seed: int
    ) -> Ints:
        cutoff = self.choose(model, training, seed)
        return call_classes(proba, self.positive, cutoff, self.shares(training))


def _quantile_of_new(values: Floats, share: float) -> float:
    # A new value falls under the k-th lowest of n with probability k / (n + 1).
    k = int((1 - share) * (len(values) + 1) + 1e-9)
    return float(np.sort(values)[min(max(k, 1), len(values)) - 1])


def predictive_values(
    table: scores.Confusion, positive: int, prevalence: float
) -> dict[str, float]:
    """Rates from a two-class confusion table, and what a call means at `prevalence`."""
    recalls = scores.recalls(table)
    sensitivity, specificity = float(recalls[positive]), float(recalls[1 - positive])
    hits, false_alarms = prevalence * sensitivity, (1 - prevalence) * (1 - specificity)
    cleared, missed = (1 - prevalence) * specificity, prevalence * (1 - sensitivity)
    return {
        "sensitivity": sensitivity,
        "specificity": specificity,
        "prevalence": prevalence,
        "ppv": hits / (hits + false_alarms) if hits + false_alarms else np.nan,
        "npv": cleared / (cleared + missed) if cleared + missed else np.nan,
    }
