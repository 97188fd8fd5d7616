"""Fit a model from another library on one fold, passing on the groups and batches."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from genejury.arrays import Floats, Ints, Split
from genejury.design.folds import inner_splits
from genejury.errors import InputError
from genejury.estimators.base import BatchEstimator, BatchModel
from genejury.evaluation.model_kinds import last_step
from genejury.learners.resolve import foreign_proba
from genejury.resampling.study import Study


# Groups and batches are addressed to each step by name, which metadata routing would refuse.
@config_context(enable_metadata_routing=False)
def fit_foreign(model: Any, study: Study, split: Split, seed: int) -> tuple[Floats, Ints]:
    """The predictions for the held-out rows, and the genes that the model weighs."""

    def table(rows: Ints) -> Any:
        values, names = study.matrix.values[rows], study.matrix.genes.names
        return values if names is None else pd.DataFrame(values, study.samples[rows], names)

    y = study.levels[study.labels[split.train]]
    model.fit(table(split.train), y, **_design_arguments(model, study, split.train, seed))
    winner = _with_winners(model)
    if winner is not model and (design := _design_arguments(winner, study, split.train, seed)):
        # A search keeps `groups` for its own splitter, and predicts without `batch`.
        model = clone(winner).fit(table(split.train), y, **design)
    batch = {}
    if isinstance(last_step(model), BatchModel) and study.batch is not None:
        batch["batch"] = study.batch[split.test]
    outputs = _OUTPUTS[study.outcome.kind](model, table(split.test), study, batch)
    return outputs, _weighed_genes(model, np.arange(study.matrix.n_genes))[0]


def _probabilities(fitted: Any, X: Any, study: Study, batch: dict[str, Ints]) -> Floats:
    proba = fitted.predict_proba(X, **batch) if batch else foreign_proba(fitted, X)
    return proba[:, pd.Index(fitted.classes_).get_indexer(study.levels)]


def _predictions(fitted: Any, X: Any, study: Study, batch: dict[str, Ints]) -> Floats:
    predicted = np.asarray(fitted.predict(X, **batch), dtype=np.float64)
    if predicted.size != len(X) or not np.isfinite(predicted).all():
        fault = "NaN or infinite values" if predicted.size == len(X) else f"shape {predicted.shape}"
        raise InputError(
            f"{type(last_step(fitted)).__name__} gave predictions of {fault} in one fold, and a "
            "score needs one finite number for each sample. Scale the genes, regularise the "
            "model, or choose another."
        )
    return predicted.reshape(-1, 1)


def _risks(fitted: Any, X: Any, study: Study, batch: dict[str, Ints]) -> Floats:
    return _predictions(fitted, X, study, batch) * (1 if _predicts_risk(fitted) else -1)


_OUTPUTS = {"classes": _probabilities, "continuous": _predictions, "survival": _risks}


def _predicts_risk(fitted: Any) -> bool:
    """False for scikit-survival's models of the time itself. Their wrappers do not pass it on."""
    final = last_step(fitted)
    if hasattr(final, "_predict_risk_score"):
        return bool(final._predict_risk_score)
    for name in ("best_estimator_", "final_estimator_", "estimator_"):
        if hasattr(final, name):
            return _predicts_risk(getattr(final, name))
    return True


def _wrapped_parameter(model: Any) -> str | None:
    """Where a wrapper that only changes the scale of y, or the `score` method, keeps its model."""
    if isinstance(model, TransformedTargetRegressor):
        return "regressor"
    return "estimator" if type(model).__module__ == "sksurv.metrics" else None


def _with_winners(fitted: Any) -> Any:
    """A fitted model with each search replaced by its best estimator; itself if it has none."""
    if hasattr(fitted, "best_estimator_"):
        return _with_winners(fitted.best_estimator_)
    if not isinstance(fitted, Pipeline):
        return fitted
    steps = [(name, _with_winners(step)) for name, step in fitted.steps]
    is_same = all(new is old for (_, new), (_, old) in zip(steps, fitted.steps, strict=True))
    return fitted if is_same else Pipeline(steps)


def _design_arguments(
    model: Any, study: Study, rows: Ints, seed: int, *, tunes: bool = True
) -> dict[str, Any]:
    """Groups and batches for the steps that take them.

    If `tunes`, a step's inner folds are made to keep groups whole; inside a search their rows
    are not known.
    """
    arguments: dict[str, Any] = {}
    if isinstance(model, Pipeline):
        for step, estimator in model.steps:
            own = _design_arguments(estimator, study, rows, seed, tunes=tunes)
            arguments |= {f"{step}__{name}": column for name, column in own.items()}
        return arguments
    if wrapped := _wrapped_parameter(model):
        _design_arguments(getattr(model, wrapped), study, rows, seed, tunes=tunes)
    is_search = hasattr(model, "refit") and hasattr(model, "estimator")
    if is_search:
        arguments = _design_arguments(model.estimator, study, rows, seed, tunes=False)
        arguments.pop("groups", None)
    for name, column in (("groups", study.groups), ("batch", study.batch)):
        if column is None:
            continue
        if has_fit_parameter(model, name):
            arguments[name] = column[rows]
        elif not is_search and any(has_fit_parameter(part, name) for part in _own_parts(model)):
            warnings.warn(
                f"{type(model).__name__} cannot pass {name} on to the genejury estimator in it, "
                f"which is fitted without. The folds and the scores still respect {name}.",
                stacklevel=2,
            )
    if tunes and study.groups is not None and hasattr(model, "cv"):
        cv = model.cv
        most = getattr(cv, "n_splits", cv if isinstance(cv, int) else 5)
        if "Group" in type(cv).__name__:
            groups = study.groups[rows]
            strata = study.outcome.strata(study.labels[rows], groups, most)
            model.set_params(cv=list(cv.split(rows, strata, groups)))
        elif (cv is None or isinstance(cv, int) or hasattr(cv, "n_splits")) and (
            splits := inner_splits(study, rows, most, np.random.default_rng(seed))
        ):
            model.set_params(cv=splits)
    return arguments


def _own_parts(model: Any) -> list[BatchEstimator]:
    parts = model.get_params().values() if hasattr(model, "get_params") else []
    return [part for part in parts if isinstance(part, BatchEstimator)]


def _weighed_genes(fitted: Any, genes: Ints) -> tuple[Ints, bool]:
    """Follow `genes` through a fitted model's selectors; and whether its output is still those."""
    fitted = getattr(fitted, "best_estimator_", fitted)
    if wrapped := _wrapped_parameter(fitted):
        return _weighed_genes(getattr(fitted, f"{wrapped}_"), genes)
    if isinstance(fitted, Pipeline):
        for _, step in fitted.steps:
            genes, still_genes = _weighed_genes(step, genes)
            if not still_genes:
                return genes, False
        return genes, True
    if hasattr(fitted, "get_support"):
        return genes[fitted.get_support()], True
    if hasattr(fitted, "get_feature_names_out"):
        unnamed = np.array([f"x{column}" for column in range(len(genes))])
        names = pd.Index(getattr(fitted, "feature_names_in_", unnamed))
        kept = names.get_indexer(fitted.get_feature_names_out())
        return (genes[kept], True) if (kept >= 0).all() else (genes, False)
    return genes, fitted in (None, "passthrough")
