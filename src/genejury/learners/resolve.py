"""From a name or a scikit-learn model to a `Learner`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import is_regressor
from sklearn.utils import get_tags

from genejury.arrays import Floats
from genejury.errors import InputError, check_choice
from genejury.learners.learner import KNN, Learner, TrainingBatch
from genejury.learners.logistic import Logistic
from genejury.learners.ridge import Ridge, RidgeCox
from genejury.learners.svm import SVM
from genejury.model.rules import sigmoid_proba
from genejury.outcomes.suitability import check_suits
from genejury.resampling.draws import seeded_clone
from genejury.resampling.study import sklearn_targets

LEARNERS: dict[str, type[Learner]] = {
    "knn": KNN,
    "logistic": Logistic,
    "svm": SVM,
    "ridge": Ridge,
    "cox": RidgeCox,
}


_KINDS = {name: [learner.outcome_kind] for name, learner in LEARNERS.items()}
_FOREIGN_KINDS = {"classifier": "classes", "regressor": "continuous"}


def resolve_learner(estimator: Any, seed: int, kind: str | None = None) -> Learner:
    """`seed` goes to a model that has none of its own. The learner must suit any `kind` given."""
    learner: Learner
    if isinstance(estimator, str):
        learner = LEARNERS[check_choice("estimator", estimator, LEARNERS)]()
        own_kind = learner.outcome_kind
    elif isinstance(estimator, Learner):
        learner, own_kind = estimator, estimator.outcome_kind
    elif own_kind := foreign_kind(estimator) or "":
        learner = ForeignLearner(estimator, seed)
    else:
        raise InputError(
            f"{estimator!r} is not a classifier or regressor. Give a name ({', '.join(LEARNERS)}), "
            "an object such as Logistic(ridge=1), or an instance of a scikit-learn model."
        )
    name = repr(estimator) if isinstance(estimator, str) else type(estimator).__name__
    check_suits(f"The estimator {name}", [own_kind], kind, _KINDS)
    return learner


def foreign_kind(model: Any) -> str | None:
    """The kind of outcome that scikit-learn's tags say a model predicts."""
    has_tags = not isinstance(model, type) and hasattr(model, "__sklearn_tags__")
    return _FOREIGN_KINDS.get(str(get_tags(model).estimator_type)) if has_tags else None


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
    """A fitted scikit-learn model. `fill` replaces missing values, or is NaN to keep them."""

    fitted: Any
    fill: Floats

    def outputs(self, values: Floats) -> Floats:
        filled = np.where(np.isnan(values), self.fill, values)
        if is_regressor(self.fitted):
            return np.asarray(self.fitted.predict(filled), dtype=np.float64).reshape(-1, 1)
        return foreign_proba(self.fitted, filled)


@dataclass(frozen=True)
class ForeignLearner(Learner):
    estimator: Any
    seed: int
    is_thread_safe = False

    def fit(self, training: TrainingBatch) -> list[ForeignRule]:
        resamples, rules = training.resamples, []
        targets = sklearn_targets(resamples)
        fills = training.means + (np.nan if _takes_missing(self.estimator) else 0.0)
        for rows, labels, genes, fill in zip(
            resamples.rows, resamples.labels, training.genes, fills, strict=True
        ):
            values = resamples.matrix.cells(rows, genes)
            model = seeded_clone(self.estimator, self.seed)
            model.fit(np.where(np.isnan(values), fill, values), targets[labels[rows]])
            rules.append(ForeignRule(model, fill))
        return rules
