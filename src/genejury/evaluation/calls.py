"""How good the held-out calls and probabilities are, with no credit for telling batches apart."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genejury.arrays import Floats, Ints
from genejury.evaluation.batches import class_counts
from genejury.evaluation.evaluate import Evaluation
from genejury.metrics import scores
from genejury.resampling.study import Study


@dataclass(frozen=True, eq=False)
class Calls:
    """The held-out predictions of all folds, end to end, and their scores.

    Attributes
    ----------
    labels, proba, weights : each prediction's true class, probabilities, and how much it counts.
    balanced : whether the weights give every batch the same mix of classes; else all are 1.
    confusion : counts, or summed weights, with the true class in rows.
    scores : `error_rate`, `balanced_accuracy`, `mcc` and `brier`.
    """

    labels: Ints
    proba: Floats
    weights: Floats
    balanced: bool
    confusion: NDArray[Any]
    scores: dict[str, float]


def judge_calls(evaluation: Evaluation) -> Calls:
    """Batches are pooled or balanced, whichever gives the lower balanced accuracy.

    Pooling gives credit for knowing the batch. Balancing hides the errors in a batch of one class.
    """
    study = evaluation.study
    rows = np.concatenate([split.test for split in evaluation.splits])
    labels, proba = study.labels[rows], np.concatenate(evaluation.probas)
    pooled = np.sum(evaluation.confusions, axis=0)
    of_table = scores.error_rate, scores.balanced_accuracy, scores.mcc
    if (weights := _balancing_weights(study)) is not None:
        weights, table = weights[rows], np.zeros(pooled.shape)
        np.add.at(table, (labels, np.concatenate([f.calls for f in evaluation.held_out])), weights)
        if scores.balanced_accuracy(table) < scores.balanced_accuracy(pooled) - 1e-9:
            squares = np.square(proba - np.eye(len(table))[labels]).sum(axis=1)
            found = {score.__name__: score(table) for score in of_table}
            found["brier"] = float(np.average(squares, weights=weights) / 2)
            return Calls(labels, proba, weights, True, table, found)
    names = *(score.__name__ for score in of_table), "brier"
    found = {name: getattr(evaluation, name) for name in names}
    return Calls(labels, proba, np.ones(len(rows)), False, pooled, found)


def _balancing_weights(study: Study) -> Floats | None:
    """Mantel and Haenszel's: each class weighs alike in a batch, and keeps its size in all.

    None without batches, or where a class meets no other in any.
    """
    if study.batch is None:
        return None
    counts = class_counts(study)
    shares = (counts > 0) / np.maximum(counts, 1)
    is_mixed = np.count_nonzero(counts, axis=1) > 1
    weights = shares * (is_mixed / shares.sum(axis=1))[:, None]
    totals = (weights * counts).sum(axis=0)
    if not totals.all():
        return None
    return (weights * counts.sum(axis=0) / totals)[study.batch, study.labels]
