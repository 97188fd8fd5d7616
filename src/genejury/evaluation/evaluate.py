"""Cross-validate a whole procedure, selection included."""

from typing import Any

from genejury.evaluation.held_out import predict_held_out
from genejury.evaluation.result import Evaluation
from genejury.evaluation.splits import plan_folds
from genejury.io.cohort import Cohort
from genejury.resampling.draws import RandomState, as_seed
from genejury.resampling.study import as_study
from genejury.threads import thread_limit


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
    model : a classifier of this package, or any other scikit-learn classifier or pipeline.
    X, y : (samples, genes) and (samples,); or a Cohort as `X`.
    folds, repeats : of stratified cross-validation.
    groups : each sample's patient, say. A group never straddles a fold or an inner resample.
    batch : each sample's batch. Classes are then compared within batches.
    cv : a splitter, or pairs of training and test rows, in place of `folds` and `repeats`.
    random_state : draws the folds, and seeds a model that has no seed of its own.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from genejury import SelectClassifier
    >>> result = evaluate(SelectClassifier(size=5), *load_wine(return_X_y=True))
    >>> result.auc > 0.98, len(result.folds)
    (True, 20)
    """
    study, seed = as_study(X, y, groups, batch), as_seed(random_state)
    with thread_limit(n_jobs):
        kind, named = (X.kind, X.groups) if isinstance(X, Cohort) else (None, None)
        named = named if groups is None else groups
        study, splits, copies = plan_folds(study, folds, repeats, seed, cv, kind, named)
        held_out = predict_held_out(model, study, splits, seed)
    return Evaluation(study, splits, held_out, [study.samples[rows].tolist() for rows in copies])
