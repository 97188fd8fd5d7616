"""From a name or a scikit-learn classifier to a `Learner`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils import get_tags

from genejury.arrays import Floats
from genejury.errors import InputError, check_choice
from genejury.learners.learner import KNN, Learner, TrainingBatch
from genejury.learners.logistic import Logistic
from genejury.learners.ridge import Ridge, RidgeCox
from genejury.learners.svm import SVM
from genejury.model.rules import sigmoid_proba
from genejury.resampling.draws import seeded_clone
from genejury.resampling.study import class_targets

LEARNERS: dict[str, type[Learner]] = {
    "knn": KNN,
    "logistic": Logistic,
    "svm": SVM,
    "ridge": Ridge,
    "cox": RidgeCox,
}


def resolve_learner(estimator: Any, seed: int) -> Learner:
    """`seed` goes to a classifier that has none of its own."""
    if isinstance(estimator, str):
        return LEARNERS[check_choice("estimator", estimator, LEARNERS)]()
    if isinstance(estimator, Learner):
        return estimator
    if is_sklearn_classifier(estimator):
        return ForeignLearner(estimator, seed)
    raise InputError(
        f"{estimator!r} is not a classifier. Give a name ({', '.join(LEARNERS)}), an object such "
        "as Logistic(ridge=1), or an instance of a scikit-learn classifier."
    )


def is_sklearn_classifier(model: Any) -> bool:
    return (
        not isinstance(model, type) and hasattr(model, "__sklearn_tags__") and is_classifier(model)
    )


def foreign_proba(fitted: Any, X: Any) -> Floats:
    """Probabilities of any fitted classifier, in the order of its `classes_`."""
    proba: Floats
    if hasattr(fitted, "predict_proba"):
        proba = np.asarray(fitted.predict_proba(X), dtype=np.float64)
    elif hasattr(fitted, "decision_function") and not _decides_by_pairs(fitted):
        decision = np.asarray(fitted.decision_function(X), dtype=np.float64)
        proba = sigmoid_proba(decision.reshape(len(X), -1))
    else:
        proba = (np.asarray(fitted.predict(X))[:, None] == fitted.classes_).astype(np.float64)
    if not np.isfinite(proba).all():
        raise InputError(
            f"{type(fitted).__name__} gave probabilities that are not numbers, as some classifiers "
            "do when a gene is constant within a class. Regularise it, or choose another."
        )
    return proba


def _decides_by_pairs(fitted: Any) -> bool:
    """Whether its decision values are for pairs of classes, and not one for each class."""
    return len(fitted.classes_) > 2 and any(
        name.endswith("decision_function_shape") and value == "ovo"
        for name, value in fitted.get_params().items()
    )


def _takes_missing(estimator: Any) -> bool:
    # A pipeline's tags refuse missing values even when it has a step to fill them.
    imputes = any(name.endswith("missing_values") for name in estimator.get_params())
    return imputes or get_tags(estimator).input_tags.allow_nan


@dataclass(frozen=True, eq=False)
class ForeignRule:
    """A fitted scikit-learn classifier. `fill` replaces missing values, or is NaN to keep them."""

    fitted: Any
    fill: Floats

    def outputs(self, values: Floats) -> Floats:
        return foreign_proba(self.fitted, np.where(np.isnan(values), self.fill, values))


@dataclass(frozen=True)
class ForeignLearner(Learner):
    estimator: Any
    seed: int
    is_thread_safe = False

    def fit(self, training: TrainingBatch) -> list[ForeignRule]:
        resamples, rules = training.resamples, []
        targets = class_targets(resamples)
        fills = training.means + (np.nan if _takes_missing(self.estimator) else 0.0)
        for rows, labels, genes, fill in zip(
            resamples.rows, resamples.labels, training.genes, fills, strict=True
        ):
            values = resamples.matrix.cells(rows, genes)
            model = seeded_clone(self.estimator, self.seed)
            model.fit(np.where(np.isnan(values), fill, values), targets[labels[rows]])
            rules.append(ForeignRule(model, fill))
        return rules
