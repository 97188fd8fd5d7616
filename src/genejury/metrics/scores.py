"""How well predictions match labels. Labels are class numbers, from 0."""

from typing import TypeAlias

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.parallel.blocks import blocks

Confusion: TypeAlias = Ints | Floats

_CELLS_AT_ONCE = 4096  # a call's overhead is shared up to here; larger sorts leave the cache


def pair_wins(is_case: Flags, score: Floats, batch: Ints | None = None) -> tuple[Floats, Ints]:
    """For each case: the controls that it outscores (a tie is half), and those it is set against.

    With `batch`, a case meets only the controls of its own batch.
    """
    level = np.searchsorted(np.sort(score), score)
    floor = np.zeros_like(level) if batch is None else batch.astype(np.int64) * len(score)
    key = floor + level
    controls = np.sort(key[~is_case])
    cases, floor = key[is_case], floor[is_case]
    first = np.searchsorted(controls, floor)
    below = np.searchsorted(controls, cases) + np.searchsorted(controls, cases, side="right")
    return below / 2 - first, np.searchsorted(controls, floor + len(score)) - first


def auc(labels: Ints, proba: Floats, batch: Ints | None = None) -> float:
    """The area under the ROC curve; for more classes, the mean of each against the rest.

    With `batch`, only pairs from one batch count. NaN where there is no pair to count.
    """
    return float(stacked_aucs(labels[None], proba[None], batch)[0][0])


def stacked_aucs(labels: Ints, probas: Floats, batch: Ints | None = None) -> tuple[Floats, Floats]:
    """The `auc` of each row of (stack, samples) `labels`, and the pairs that it rests on."""
    classes = np.arange(probas.shape[2] == 2, probas.shape[2])
    found = []
    for some in blocks(len(classes), _CELLS_AT_ONCE // max(labels.size, 1)):
        is_case = (labels == classes[some, None, None]).ravel()
        n_rows = len(classes[some]) * len(labels)
        owner = np.repeat(np.arange(n_rows), labels.shape[1])
        strata = owner if batch is None else owner * (batch.max() + 1) + np.tile(batch, n_rows)
        counts = pair_wins(is_case, np.moveaxis(probas, 2, 0)[classes[some]].ravel(), strata)
        found.append([np.bincount(owner[is_case], count, n_rows) for count in counts])
    wins, pairs = np.hstack(found).reshape(2, len(classes), len(labels))
    areas, n_areas = (wins / np.maximum(pairs, 1)).cumsum(axis=0)[-1], (pairs > 0).sum(axis=0)
    return areas / np.where(n_areas > 0, n_areas, np.nan), pairs.sum(axis=0)


def confusion(labels: Ints, called: Ints, n_classes: int) -> Ints:
    """Counts with the true class in rows and the called one in columns."""
    cells = np.bincount(labels * n_classes + called, minlength=n_classes**2)
    return cells.reshape(n_classes, n_classes)


def shared_confusion(labels: Ints, shares: Floats) -> Floats:
    """`confusion` for calls that are (samples, classes) `shares`. No cell falls below 0."""
    in_class = np.eye(shares.shape[1])[labels]
    table = np.maximum((in_class.T @ shares).round(9), 0)
    return with_class_sizes(table, in_class.sum(axis=0))


def with_class_sizes(table: Confusion, sizes: Floats) -> Floats:
    """`table` with each row scaled to add up to its class's size."""
    totals = table.sum(axis=1)
    return table * (sizes / np.where(totals > 0, totals, 1))[:, None]


def error_rate(table: Confusion) -> float:
    return float(1 - np.trace(table) / table.sum())


def recalls(table: Confusion) -> Floats:
    """The share of each class that is called right; NaN for a class with no samples."""
    totals = table.sum(axis=1)
    return np.diag(table) / np.where(totals > 0, totals, np.nan)


def balanced_accuracy(table: Confusion) -> float:
    return float(recalls(table)[table.any(axis=1)].mean())


def mcc(table: Confusion) -> float:
    """Matthews' correlation, in Gorodkin's form for any number of classes."""
    true, called = table.sum(axis=1, dtype=float), table.sum(axis=0, dtype=float)
    if min(np.count_nonzero(true), np.count_nonzero(called)) < 2:
        return 0.0
    total = true.sum()
    spread = (total**2 - true @ true) * (total**2 - called @ called)
    return float((np.trace(table) * total - true @ called) / spread**0.5)


def brier(labels: Ints, proba: Floats) -> float:
    """The mean squared error of the probabilities, halved so that it runs from 0 to 1."""
    return float(np.square(proba - np.eye(proba.shape[1])[labels]).sum(axis=1).mean() / 2)
