"""Cross-validate a whole procedure, selection included."""

from typing import Any

from genejury.design.folds import plan_folds
from genejury.design.undeclared import study_with_undeclared
from genejury.errors import check_integer
from genejury.evaluation.held_out import predict_held_out
from genejury.evaluation.result import Evaluation
from genejury.io.cohort import Cohort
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
    model : a classifier of this package, or any other scikit-learn classifier or pipeline.
    X, y : (samples, genes) and (samples,); or a Cohort as `X`.
    folds, repeats : of stratified cross-validation.
    groups : each sample's patient, say. A group never straddles a fold or an inner resample.
    batch : each sample's batch. Classes are then compared within batches.
        Without `cv`, a group or batch that is not given is looked for in a Cohort's sample
        columns and in the sample names; "none" declines that.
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
    seed = as_seed(random_state)
    with thread_limit(n_jobs):
        study, found = study_with_undeclared(X, y, groups, batch, look=cv is None)
        named = X.groups if isinstance(X, Cohort) and groups is None else groups
        folds = found.fitting_folds(study, check_integer("folds", folds, 2))
        with found.explaining():
            study, splits, copies = plan_folds(
                study, folds, repeats, seed, cv, named, by_likeness=found.by_likeness
            )
        held_out = predict_held_out(model, study, splits, seed)
    sets = [study.samples[rows].tolist() for rows in copies]
    return Evaluation(study, splits, held_out, sets, found.notes)
