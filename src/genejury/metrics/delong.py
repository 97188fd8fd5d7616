"""The uncertainty of an AUC on samples that the model never saw, by DeLong's method."""

import math
from dataclasses import dataclass

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.metrics.confidence import LEVEL, Z
from genejury.metrics.scores import auc, pair_wins

_NO_VARIANCE = 1e-20  # rounding error


@dataclass(frozen=True)
class Area:
    """`method` says where `interval` is from: "delong", or "hoeffding" where that has no width."""

    auc: float
    variance: float
    interval: tuple[float, float]
    method: str


def delong(labels: Ints, proba: Floats, groups: Ints | None = None) -> Area:
    """The AUC of (samples, classes) `proba`, for labels of at least two classes.

    With more classes it is the mean of each against the rest. Samples in one of `groups` count as
    one observation (Obuchowski 1997).
    """
    area, parts = auc(labels, proba), _influences(labels, proba)
    variance = _variance(parts, labels, groups)
    units = np.arange(len(labels)) if groups is None else groups
    fewest = min(len(np.unique(units[labels == label])) for label in np.unique(labels))
    if fewest < 2 or not variance > _NO_VARIANCE:
        return Area(area, variance, _hoeffding(area, fewest), "hoeffding")
    reach = Z * math.sqrt(variance)
    return Area(area, variance, (max(area - reach, 0.0), min(area + reach, 1.0)), "delong")


def _influences(labels: Ints, proba: Floats) -> Floats:
    """How far each sample moves the AUC: DeLong's components, centred and over their number."""
    cases = [1] if proba.shape[1] == 2 else np.unique(labels).tolist()
    parts = np.zeros(len(labels))
    for case in cases:
        for side, sign in (labels == case, 1), (labels != case, -1):
            wins, pairs = pair_wins(side, sign * proba[:, case])
            share = wins / pairs
            parts[side] += (share - share.mean()) / len(share)
    return parts / len(cases)


def _variance(parts: Floats, labels: Ints, groups: Ints | None) -> float:
    if groups is None:
        strata = labels
    else:
        groups = np.unique(groups, return_inverse=True)[1]
        parts = np.bincount(groups, parts).astype(float)
        strata = np.zeros(len(parts), dtype=np.intp)
    total = 0.0
    for stratum in np.unique(strata):
        own = parts[strata == stratum]
        if len(own) < 2:
            return math.nan
        total += len(own) * own.var(ddof=1)
    return float(total)


def _hoeffding(area: float, fewest: int) -> tuple[float, float]:
    """Hoeffding's (1963) bound for a U-statistic, which holds for any distribution of scores.

    A class of `fewest` samples gives that many independent pairs. All of them come out right with
    probability AUC ** fewest, so an AUC of 1 gets the lower limit 0.025 ** (1 / fewest).
    """

    def is_plausible(truth: float) -> bool:
        sides = (area, truth), (1 - area, 1 - truth)
        divergence = sum(seen * math.log(seen / true) for seen, true in sides if seen > 0)
        return fewest * divergence <= math.log(2 / LEVEL)

    def limit(outside: float) -> float:
        inside = area
        while abs(outside - inside) > 1e-13:
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if is_plausible(middle) else (inside, middle)
        return inside

    return limit(0.0), limit(1.0)
