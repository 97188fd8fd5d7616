"""Fit a model from another library on one fold, passing on the groups and batches."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from genejury.arrays import Floats, Ints, Split
from genejury.design.folds import inner_folds, splits_of
from genejury.estimators.base import BatchEstimator
from genejury.estimators.interfaces import BatchClassifier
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
    if isinstance(_last_step(model), BatchClassifier) and study.batch is not None:
        proba = model.predict_proba(table(split.test), batch=study.batch[split.test])
    else:
        proba = foreign_proba(model, table(split.test))
    proba = proba[:, pd.Index(model.classes_).get_indexer(study.levels)]
    return proba, _weighed_genes(model, np.arange(study.matrix.n_genes))[0]


def _last_step(model: Any) -> Any:
    return _last_step(model[-1]) if isinstance(model, Pipeline) else model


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
        labels, groups, cv = study.labels[rows], study.groups[rows], model.cv
        if "Group" in type(cv).__name__:
            model.set_params(cv=list(cv.split(rows, labels, groups)))
        elif cv is None or isinstance(cv, int) or hasattr(cv, "n_splits"):
            most = getattr(cv, "n_splits", cv or 5)
            folds = inner_folds(labels, most, np.random.default_rng(seed), groups)
            if folds is not None:
                model.set_params(cv=splits_of(folds))
    return arguments


def _own_parts(model: Any) -> list[BatchEstimator]:
    parts = model.get_params().values() if hasattr(model, "get_params") else []
    return [part for part in parts if isinstance(part, BatchEstimator)]


def _weighed_genes(fitted: Any, genes: Ints) -> tuple[Ints, bool]:
    """Follow `genes` through a fitted model's selectors; and whether its output is still those."""
    fitted = getattr(fitted, "best_estimator_", fitted)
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
