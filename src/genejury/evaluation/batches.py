"""What batches allow a study to say."""

from dataclasses import replace

import numpy as np
import pandas as pd

from genejury.arrays import Ints
from genejury.design.folds import Split
from genejury.estimators.base import BatchClassifier
from genejury.estimators.fold import PreparedFold
from genejury.evaluation.held_out import HeldOut, fit_and_predict, map_folds
from genejury.metrics import scores
from genejury.metrics.adjustment import batch_by_class
from genejury.model.missing import count_and_mean
from genejury.preprocess.per_gene import SMALLEST_BATCH
from genejury.resampling.study import Study


def _with_batch(training: PreparedFold, rows: Ints) -> PreparedFold:
    """`training` with a correction for the unseen batch that `rows` make up."""
    study, preparation = training.study, training.preparation
    assert study.batch is not None
    if preparation is None or len(rows) < SMALLEST_BATCH:
        return training
    values = preparation.transformed(study.matrix.values[rows])
    if preparation.impute == "low":
        values = np.where(np.isnan(values), preparation.fill, values)
    shifts, (count, mean) = (
        np.zeros((study.batch.max() + 1, values.shape[1])),
        count_and_mean(values),
    )
    shifts[study.batch[rows[0]]] = np.where(count > 0, mean - preparation.centre, 0)
    return replace(training, preparation=replace(preparation, shifts=shifts))


def leave_one_batch_out(model: BatchClassifier, study: Study, seed: int) -> pd.DataFrame:
    """A row for each batch: its classes, and its AUC under a model of the other batches.

    Like those, it is centred on its own mean, without its labels.
    """
    assert study.batch is not None
    assert study.batch_names is not None
    units = np.arange(len(study.labels)) if study.groups is None else study.groups
    splits, notes = {}, {}
    for number in range(len(study.batch_names)):
        test = np.flatnonzero(study.batch == number)
        train = np.flatnonzero(~np.isin(units, units[test]))
        if len(np.unique(study.labels[test])) < 2:
            notes[number] = f"holds only {study.classes[study.labels[test[0]]]}"
        elif len(np.unique(study.labels[train])) < len(study.classes):
            notes[number] = "the other batches lack a class"
        else:
            splits[number] = Split(train, test)

    def predict(training: PreparedFold, split: Split) -> HeldOut:
        return fit_and_predict(model, _with_batch(training, split.test), split.test, seed)[0]

    held_out = map_folds(predict, model.preparer(), study, list(splits.values()))
    aucs = {
        number: scores.auc(study.labels[split.test], fold.proba)
        for (number, split), fold in zip(splits.items(), held_out, strict=True)
    }
    counts = batch_by_class(study.labels, study.batch)
    numbers = range(len(study.batch_names))
    return pd.DataFrame(
        {
            "batch": study.batch_names,
            **{f"n_{name}": column for name, column in zip(study.classes, counts.T, strict=True)},
            "auc": [aucs.get(number, np.nan) for number in numbers],
            "note": [notes.get(number, "") for number in numbers],
        }
    )
