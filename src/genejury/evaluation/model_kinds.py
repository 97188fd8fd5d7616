"""Which kind of outcome a model predicts, and whether that is the kind in the data."""

from collections.abc import Mapping
from typing import Any

from sklearn.pipeline import Pipeline

from genejury import checks
from genejury.errors import InputError, in_words, option_of
from genejury.estimators.base import BatchModel
from genejury.io.cohort import Cohort
from genejury.learners.resolve import foreign_kind
from genejury.outcomes.kinds import kind_of
from genejury.outcomes.suitability import CLASSES, KIND_WORDS, check_suits


def last_step(model: Any) -> Any:
    return last_step(model[-1]) if isinstance(model, Pipeline) else model


def model_kind(model: Any, name: str | None = None) -> str:
    """The kind of outcome that `model` predicts. Anything that is no model is refused."""
    if (kind := _kind(model)) is None:
        what = repr(model) if name is None else f"The model {name!r}, {model!r},"
        raise InputError(
            f"{what} is not a classifier, a regressor or a survival model. Give an instance of "
            "one from genejury, scikit-learn or scikit-survival, or a Pipeline that ends in one. "
            "For a selector, use SelectClassifier(selector, size=None)."
        )
    return kind


def _kind(model: Any) -> str | None:
    final = last_step(model)
    if isinstance(final, BatchModel):
        final.check_outcome(str(final.outcome_kind))  # its ranker and learner, before any work
        return final.outcome_kind
    if isinstance(final, type):
        return None
    # Before the tags, by which some of scikit-survival's models are regressors or classifiers.
    is_survival = any(base.__name__ == "SurvivalAnalysisMixin" for base in type(final).__mro__)
    is_wrapper = hasattr(final, "estimator") and hasattr(type(final), "predict")
    if is_survival or (is_wrapper and _kind(final.estimator) == "survival"):
        return "survival"
    return foreign_kind(final)


def shared_kind(kinds: Mapping[str, str], what: str) -> str | None:
    """The one kind of several models or data sets, by name; None if there are none."""
    names = {kind: name for name, kind in reversed(list(kinds.items()))}
    if len(names) > 1:
        each = (f"{name!r} is for {KIND_WORDS[kind].name}" for kind, name in names.items())
        raise InputError(
            f"The {what} must all be for one kind of outcome, but {' and '.join(each)}. "
            "Compare each kind on its own."
        )
    return next(iter(names), None)


def refuse_other_kind(kind: str, X: Any, y: Any) -> None:
    """A Cohort says what its own outcome is. Any other `y` must be readable as this `kind`."""
    if y is not None and kind in CLASSES:
        check_suits("A classifier", CLASSES, kind_of(checks.as_labels(y).ravel()))
    if isinstance(X, Cohort) and y is None and X.y is not None and X.outcome != kind:
        wanted, given = KIND_WORDS[kind], KIND_WORDS[X.outcome]
        options = in_words([option_of("read", keyword) for keyword in wanted.read_options])
        raise InputError(
            f"A model for {wanted.name} was given, but the data were read for {given.name}. "
            f"Use {given.model}, or read the data with {options}."
        )
