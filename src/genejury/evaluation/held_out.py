"""Fit models on training rows and predict the rows held out from them."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from genejury.arrays import Floats, Ints
from genejury.blocks import blocks
from genejury.errors import InputError
from genejury.estimators.base import BatchClassifier, BatchEstimator
from genejury.estimators.predicting import predict_committees
from genejury.estimators.training import Training, prepare_training
from genejury.learners.resolve import foreign_proba, is_sklearn_classifier
from genejury.preprocess.learn import Preparer
from genejury.rankers.ranking import Ranking
from genejury.resampling.draws import as_seed, seeded_clone
from genejury.resampling.folds import Split, inner_folds, splits_of
from genejury.resampling.study import Study
from genejury.threads import map_threads, thread_limit

Result = TypeVar("Result")

_BYTES_FOR_FOLDS_AT_ONCE = 1 << 29


class HeldOut(NamedTuple):
    """One fold's (test rows, classes) probabilities, and the genes that its model weighs.

    `at_cutoff` holds the classes called, where they are not simply the most probable.
    """

    proba: Floats
    genes: Ints
    at_cutoff: Ints | None = None

    @property
    def calls(self) -> Ints:
        return self.proba.argmax(axis=1) if self.at_cutoff is None else self.at_cutoff


def map_trainings(
    work: Callable[[Training, Split], Result],
    preparer: Preparer | None,
    study: Study,
    splits: Sequence[Split],
) -> list[Result]:
    """Prepare each split's training rows and hand them to `work`, as memory allows at once."""

    def run(split: Split) -> Result:
        return work(prepare_training(preparer, study, split.train), split)

    rounds = blocks(len(splits), _BYTES_FOR_FOLDS_AT_ONCE // study.matrix.values.nbytes)
    return [result for some in rounds for result in map_threads(run, splits[some])]


def fit_and_predict(
    model: BatchClassifier, training: Training, test: Ints, seed: int, labels: Ints | None = None
) -> list[HeldOut]:
    """One fit on a prepared training set, or one for each row of `labels`."""
    resamples = training.resamples if labels is None else training.relabelled(labels)
    committees = model._fit_batch(resamples, Ranking(), model_seed(model, seed))
    probas = training.predict(committees, test)
    return [HeldOut(proba, c.genes) for proba, c in zip(probas, committees, strict=True)]


def model_seed(model: BatchClassifier, seed: int) -> int:
    """The model's own seed, as each fresh clone of it would draw it, or else `seed`."""
    return as_seed(seeded_clone(model, seed).random_state)


def predict_held_out(
    model: Any, study: Study, splits: Sequence[Split], seed: int, ranking: Ranking | None = None
) -> list[HeldOut]:
    """What a plain loop of `fit` and `predict_proba` gives; `seed` is for a model with none.

    `ranking` serves a model that reads the study's matrix as it is.
    """
    if not is_sklearn_classifier(model):
        raise InputError(
            f"{model!r} is not a classifier. Give an instance of one, such as "
            "SignatureClassifier(), or a Pipeline that ends in one."
        )
    if not isinstance(model, BatchClassifier):
        return [_fit_foreign(seeded_clone(model, seed), study, split, seed) for split in splits]
    seed = model_seed(model, seed)

    def fit_prepared(training: Training, split: Split) -> HeldOut:
        return fit_and_predict(model, training, split.test, seed)[0]

    with thread_limit(model.n_jobs):
        if (preparer := model._preparer()) is not None:
            return map_trainings(fit_prepared, preparer, study, splits)
        resamples = study.resamples([split.train for split in splits])
        committees = model._fit_batch(resamples, ranking or Ranking(), seed)
        probas = predict_committees(committees, resamples, [split.test for split in splits])
        return [HeldOut(proba, c.genes) for proba, c in zip(probas, committees, strict=True)]


def _fit_foreign(model: Any, study: Study, split: Split, seed: int) -> HeldOut:
    def table(rows: Ints) -> Any:
        values, names = study.matrix.values[rows], study.matrix.genes.names
        return values if names is None else pd.DataFrame(values, study.samples[rows], names)

    y = study.classes[study.labels[split.train]]
    model.fit(table(split.train), y, **_design_arguments(model, study, split.train, seed))
    winner = _with_winners(model)
    if winner is not model and (design := _design_arguments(winner, study, split.train, seed)):
        # A search keeps `groups` for its own splitter, and predicts without `batch`.
        model = clone(winner).fit(table(split.train), y, **design)
    if isinstance(_last_step(model), BatchClassifier) and study.batch is not None:
        proba = model.predict_proba(table(split.test), batch=study.batch[split.test])
    else:
        proba = foreign_proba(model, table(split.test))
    proba = proba[:, pd.Index(model.classes_).get_indexer(study.classes)]
    return HeldOut(proba, _weighed_genes(model, np.arange(study.matrix.n_genes))[0])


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
