"""Which class is the case, where to cut its probability, and the rates at that cut."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from genejury.arrays import Flags, Floats, Ints, Labels
from genejury.errors import InputError, listed
from genejury.estimators.base import BatchClassifier
from genejury.estimators.training import Training
from genejury.metrics import scores
from genejury.rankers.ranking import Ranking
from genejury.resampling.folds import inner_folds, splits_of

_INNER_FOLDS = 5
_CONTROL = re.compile(
    r"^(no|not|non.*|neg(ative)?|false)(\W|_|$)|(?<![a-z])(non(?![a-z])|controls?|ctrl?|ctl|normals?"
    r"|cntl|con|hc|nc|healthy|benign|wild.?type|wt|untreated|vehicle|dmso|placebo|sham|mock|baseline|unaffected"
    r"|uninfected|adjacent|survived|alive)(?![a-z])",
    re.IGNORECASE,
)


def find_positive(classes: Labels, wanted: Any) -> int | None:
    """The case of two classes: `wanted`, else the one not named like a control, else the last."""
    names = [str(name).strip() for name in classes]
    if len(classes) > 2:
        if wanted is not None:
            raise InputError(
                f"--positive names the case among two classes, but there are {len(classes)}: "
                f"{listed(names)}. Leave it out, or merge classes with --classes."
            )
        return None
    if wanted is None:
        return 0 if _CONTROL.search(names[1]) and not _CONTROL.search(names[0]) else 1
    for same in (str, lambda name: str(name).strip().casefold()):
        if same(wanted) in map(same, classes):
            return list(map(same, classes)).index(same(wanted))
    raise InputError(f"--positive is '{wanted}', which is no class. Choose from: {listed(names)}.")


def inner_proba(model: BatchClassifier, training: Training, seed: int) -> Floats:
    """Probabilities of the training rows, each from a model that was fitted without it."""
    one = training.resamples
    rows = one.rows[0]
    groups = None if one.groups is None else one.groups[rows]
    folds = inner_folds(one.labels[0, rows], _INNER_FOLDS, np.random.default_rng(seed), groups)
    if folds is None:
        raise InputError(
            "A class has too few samples for the inner folds that --sensitivity, --specificity "
            "and --covariates need: each training set must hold two of it. Leave those out."
        )
    splits = splits_of(folds)
    inner = one.take([0] * len(splits), [rows[split.train] for split in splits])
    proba = np.empty((len(rows), one.n_classes))
    for split, committee in zip(splits, model._fit_batch(inner, Ranking(), seed), strict=True):
        proba[split.test] = committee.proba(one.matrix.values, rows[split.test])
    return proba


@dataclass(frozen=True)
class CutoffRule:
    """A sample is called `positive` when its probability is at or above the cut-off."""

    positive: int
    sensitivity: float | None = None
    specificity: float | None = None

    def choose(self, model: BatchClassifier, training: Training, seed: int) -> float:
        """From the training rows alone."""
        is_case = training.study.labels[training.rows] == self.positive
        if self.sensitivity is None and self.specificity is None:
            # At 0.5 a rare class is hardly ever called; its own share balances the two errors.
            share = float(is_case.mean())
            return 0.5 if 1 / 3 <= share <= 2 / 3 else share
        return self.meeting(is_case, inner_proba(model, training, seed)[:, self.positive])

    def meeting(self, is_case: Flags, proba: Floats) -> float:
        """The cut-off at which new samples are expected to have the wanted rate."""
        if self.sensitivity is not None:
            return _quantile_of_new(proba[is_case], self.sensitivity)
        limit = -_quantile_of_new(-proba[~is_case], float(self.specificity or 0))
        return min(limit + 1e-12, 1.0)

    def call(self, proba: Floats, cutoff: float) -> Ints:
        return np.where(proba[:, self.positive] >= cutoff, self.positive, 1 - self.positive)


def _quantile_of_new(values: Floats, share: float) -> float:
    # A new value falls under the k-th lowest of n with probability k / (n + 1).
    k = int((1 - share) * (len(values) + 1) + 1e-9)
    return float(np.sort(values)[min(max(k, 1), len(values)) - 1])


def predictive_values(
    table: scores.Confusion, positive: int, prevalence: float
) -> dict[str, float]:
    """Rates from a two-class confusion table, and what a call means at `prevalence`."""
    recalls = scores.recalls(table)
    sensitivity, specificity = float(recalls[positive]), float(recalls[1 - positive])
    hits, false_alarms = prevalence * sensitivity, (1 - prevalence) * (1 - specificity)
    cleared, missed = (1 - prevalence) * specificity, prevalence * (1 - sensitivity)
    return {
        "sensitivity": sensitivity,
        "specificity": specificity,
        "prevalence": prevalence,
        "ppv": hits / (hits + false_alarms) if hits + false_alarms else np.nan,
        "npv": cleared / (cleared + missed) if cleared + missed else np.nan,
    }
