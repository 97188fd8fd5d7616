"""Curves of the held-out predictions, as numbers."""

import numpy as np

from genejury.arrays import Flags, Floats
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


def net_benefit(evaluation: Evaluation, case: int) -> Floats:
    """At each of THRESHOLDS, of acting on the model; adjusted for batches if its rates are."""
    benefits, labels = [], evaluation.study.labels
    for fold, (split, proba) in enumerate(zip(evaluation.splits, evaluation.probas, strict=True)):
        acted = (proba[:, case, None] >= THRESHOLDS).astype(float)
        shares = evaluation.adjusted(fold, acted) if evaluation.is_adjusted else acted
        if shares is not None:
            benefits.append(shares * gain_of_acting(labels[split.test] == case))
    return np.concatenate(benefits).mean(axis=0) if benefits else THRESHOLDS * np.nan


def gain_of_acting(is_case: Flags) -> Floats:
    """(samples, THRESHOLDS): 1 for a hit, and for a false alarm the threshold's odds as a loss."""
    return np.where(is_case[:, None], 1, -THRESHOLDS / (1 - THRESHOLDS))
