"""From a fitted classifier to a `Model`, which can be saved and needs no scikit-learn."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genejury import __version__, checks
from genejury.arrays import Floats, Labels
from genejury.errors import InputError, check_number, listed
from genejury.estimators.base import BatchClassifier
from genejury.io.cohort import Cohort
from genejury.io.output.text import plain
from genejury.model.labels import find_labels, find_positive
from genejury.model.matching import column_names, match_genes
from genejury.model.namesakes import namesakes
from genejury.model.predictor import Predictor
from genejury.model.saved import Model
from genejury.model.schema import RULES, as_classes
from genejury.model.summary import measure_training, outline_training, with_class_centres
from genejury.preprocess.kind import guess_kind


def export_model(
    fitted: Any,
    X: Any = None,
    *,
    batch: Any = None,
    positive: Any = None,
    cutoff: float | None = None,
    class_shares: Any = None,
    provenance: dict[str, Any] | None = None,
) -> Model:
    """Freeze a fitted genejury classifier.

    Parameters
    ----------
    X, batch : the training matrix (or Cohort) and its batches. They sharpen the checks on new
        samples, and never change a probability.
    positive : the case class; of two classes, it is chosen by name as in `discover`.
    cutoff : the probability of `positive` from which a sample is called so; None calls the most
        probable class.
    class_shares : one for each class. Probabilities are divided by them before the most probable
        class is called, so that a small class is found as often as a large one.
    provenance : plain values to record. They are stored as given, so name no sample in them.
    """
    _check_savable(fitted)
    if isinstance(X, Cohort):
        X, batch = X.X, X.batch if batch is None else batch
    classes = as_classes(fitted.classes_.tolist())
    names, required = _training_names(fitted, X), fitted.predictor_.required
    predictor, batches = _frozen(fitted)
    genes = fitted.required_genes_ if names is None else names[required]
    positive = _positive(positive, classes, cutoff)
    model = Model(
        classes_=classes,
        positive=positive,
        cutoff=None if cutoff is None else check_number("cutoff", cutoff, 0, 1),
        class_shares=None if class_shares is None else _shares(class_shares, classes),
        required_genes_=genes,
        columns=required if names is None else None,
        n_columns=fitted.n_features_in_ if names is None else None,
        namesakes=() if names is None else tuple(namesakes(names[fitted.predictor_.genes], names)),
        batches=batches,
        predictor=predictor,
        training=outline_training(predictor),
        adapted_to=0,
        provenance=plain(
            {"genejury": __version__, "estimator": type(fitted).__name__, **(provenance or {})}
        ),
    )
    return model if X is None else _with_training(model, X, batch)


def save_model(
    fitted: Any, path: str | Path, X: Any = None, *, force: bool = False, **options: Any
) -> None:
    """Write a fitted classifier as a model.json. `X` and `options` are those of `export_model`."""
    model = fitted if isinstance(fitted, Model) else export_model(fitted, X, **options)
    model.save(path, force)


def _check_savable(fitted: Any) -> None:
    foreign = fitted
    if isinstance(fitted, BatchClassifier):
        if not hasattr(fitted, "predictor_"):
            raise InputError(f"This {type(fitted).__name__} is not fitted. Call fit, then save it.")
        rules = (member.rule for member in fitted.predictor_.ensemble.members)
        if (rule := next((rule for rule in rules if type(rule) not in RULES), None)) is None:
            return
        foreign = getattr(rule, "fitted", rule)
    raise InputError(
        f"A {type(foreign).__name__} cannot be saved: a model file holds data alone, and covers "
        "genejury's classifiers with the built-in estimators. Use estimator='knn', 'logistic' or "
        "'svm', or keep this one with a tool of your own, such as skops."
    )


def _training_names(fitted: BatchClassifier, X: Any) -> Labels | None:
    if hasattr(fitted, "feature_names_in_"):
        return fitted.feature_names_in_
    # scikit-learn does not count numbers, such as Entrez ids, as names.
    numbers = pd.RangeIndex(fitted.n_features_in_)
    if isinstance(X, pd.DataFrame) and X.shape[1] == len(numbers) and not numbers.equals(X.columns):
        return np.array(column_names(X), dtype=object)
    return None


def _frozen(fitted: BatchClassifier) -> tuple[Predictor, tuple[str, ...]]:
    """The predictor over its required genes, and the batches that it corrects."""
    predictor = replace(fitted.predictor_, required=np.arange(len(fitted.required_genes_)))
    preparation = predictor.preparation
    if preparation is None or fitted.batch_names_ is None:
        return predictor, ()
    # A batch too small to correct may be named after its one sample.
    kept = np.flatnonzero(preparation.shifts.any(axis=1))
    preparation = replace(preparation, shifts=preparation.shifts[kept])
    return replace(predictor, preparation=preparation), tuple(map(str, fitted.batch_names_[kept]))


def _positive(positive: Any, classes: Labels, cutoff: float | None) -> Any:
    if positive is None and len(classes) > 2:
        if cutoff is not None:
            raise InputError("A cut-off among more than two classes needs `positive`. Name one.")
        return None
    return classes.tolist()[find_positive(classes.tolist(), positive)[0]]


def _shares(shares: Any, classes: Labels) -> Floats:
    if np.shape(shares) != classes.shape:
        raise InputError(f"class_shares needs one number for each class: {listed(classes)}.")
    return np.array([check_number("A class's share", share, 0, strict=True) for share in shares])


def _with_training(model: Model, X: Any, batch: Any) -> Model:
    cohort = model.as_cohort(X)
    table, values = cohort.X, match_genes(model, cohort).values
    codes = None
    if batch is not None:
        codes = find_labels(checks.as_column(batch, table, "batch"), model.batches)
    kind = model.training.kind
    if model.predictor.preparation is None:
        kind = guess_kind(checks.as_values(table.select_dtypes(["number", "bool"])))
    model = replace(model, training=measure_training(model, values, codes, kind))
    return replace(model, training=with_class_centres(model, values, codes))
