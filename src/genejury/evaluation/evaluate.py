"""Cross-validate a whole procedure, selection included."""

from typing import Any

from genejury.design.folds import plan_folds
from genejury.design.search import study_with_undeclared
from genejury.errors import check_integer
from genejury.evaluation.held_out import predict_held_out
from genejury.evaluation.model_kinds import model_kind, refuse_other_kind
from genejury.evaluation.result import Evaluation
from genejury.io.cohort import Cohort, refuse_pooled
from genejury.parallel.threads import thread_limit
from genejury.resampling.draws import RandomState, as_seed


def evaluate(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    folds: int = 5,
    repeats: int = 4,
    groups: Any = None,
    batch: Any = None,
    cv: Any = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
) -> Evaluation:
    """Cross-validate `model`. All that it learns, its genes included, it learns inside each fold.

    Parameters
    ----------
    model : estimator
        One of genejury's, a scikit-learn classifier or regressor, or a scikit-survival model;
        alone, or in a pipeline or a search.
    X : Cohort, or array-like of shape (samples, genes)
        A Cohort from `read` brings its own `y`, `groups` and `batch`.
    y : array-like, default=None
        Each sample's outcome, which is read as the kind that `model` predicts: classes, numbers,
        or (event, time) records.
    folds : int, default=5
        Folds of stratified cross-validation.
    repeats : int, default=4
        Repeats of it.
    groups, batch : array-like or "none", default=None
        A group, such as a patient, stays on one side of every fold. Samples are compared within
        batches. Without `cv`, one that is not given is looked for in a Cohort's sample columns,
        the sample names and the values; "none" declines that search.
    cv : splitter or list of (train, test), default=None
        Splits to use in place of `folds` and `repeats`.
    random_state : int, default=0
        Draws the folds, and seeds a model that has no seed of its own.
    n_jobs : int, default=None
        The most threads to use; by default all cores.

    Returns
    -------
    Evaluation
        The scores, the predictions and the genes of each fold.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from genejury import SelectClassifier
    >>> result = evaluate(SelectClassifier(size=5), *load_wine(return_X_y=True))
    >>> result.auc > 0.98, len(result.folds)
    (True, 20)
    """
    seed, kind = as_seed(random_state), model_kind(model)
    refuse_other_kind(kind, X, y)
    if not getattr(model, "portable", False):
        refuse_pooled(X, "Give a model with portable=True, or use discover.")
    with thread_limit(n_jobs):
        study, found = study_with_undeclared(X, y, groups, batch, look=cv is None, outcome=kind)
        named = X.groups if isinstance(X, Cohort) and groups is None else groups
        folds = found.fitting_folds(study, check_integer("folds", folds, 2))
        with found.explaining():
            study, splits, duplicates = plan_folds(
                study, folds, repeats, seed, cv, named, by_likeness=found.by_likeness
            )
        held_out = predict_held_out(model, study, splits, seed)
    sets = [study.samples[rows].tolist() for rows in duplicates]
    return Evaluation(study, splits, held_out, sets, found.notes)
