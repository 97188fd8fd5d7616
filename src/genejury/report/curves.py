"""Curves of the held-out predictions, as numbers."""

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.evaluation.result import Evaluation

FALSE_ALARMS = np.linspace(0, 1, 201)
THRESHOLDS = np.linspace(0.01, 0.95, 95)


def fold_rocs(evaluation: Evaluation, case: int) -> Floats:
    """(folds, FALSE_ALARMS) sensitivities. As in the AUC, a case meets only its own batch."""
    study, curves = evaluation.study, []
    batch = np.zeros_like(study.labels) if study.batch is None else study.batch
    for split, proba in zip(evaluation.splits, evaluation.probas, strict=True):
        is_case, found, pairs = study.labels[split.test] == case, np.zeros(len(FALSE_ALARMS)), 0
        for number in np.unique(batch[split.test]):
            here = batch[split.test] == number
            cases, controls = proba[here & is_case, case], proba[here & ~is_case, case]
            if len(cases) and len(controls):
                found += _cases_found(cases, controls) * len(controls)
                pairs += len(cases) * len(controls)
        if pairs:
            curves.append(found / pairs)
    return np.array(curves).reshape(-1, len(FALSE_ALARMS))


def _cases_found(cases: Floats, controls: Floats) -> Floats:
    """A case is found once the controls above it are let in; gradually where some tie with it."""
    controls = np.sort(controls)
    below, not_above = (np.searchsorted(controls, cases, side) for side in ("left", "right"))
    let_in = FALSE_ALARMS[:, None] * len(controls) - (len(controls) - not_above)
    ties = not_above - below
    return np.where(ties, np.clip(let_in / np.maximum(ties, 1), 0, 1), let_in > -1e-9).sum(axis=1)


def held_out_predictions(evaluation: Evaluation) -> tuple[Ints, Floats, Floats]:
    """The true class, probabilities and weight of each prediction in all repeats."""
    rows = evaluation.tested
    weights = np.ones(len(rows)) if evaluation.weights is None else evaluation.weights
    return evaluation.study.labels[rows], np.concatenate(evaluation.probas), weights


def net_benefit(is_case: Flags, probability: Floats, weights: Floats) -> Floats:
    """At each of THRESHOLDS: hits less false alarms weighed by its odds, for each sample."""
    acted = probability >= THRESHOLDS[:, None]
    hits, false_alarms = acted @ (weights * is_case), acted @ (weights * ~is_case)
    return (hits - false_alarms * THRESHOLDS / (1 - THRESHOLDS)) / weights.sum()
