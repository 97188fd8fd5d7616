"""The uncertainty of an AUC on samples that the model never saw, by DeLong's method."""

import math
from dataclasses import dataclass

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.metrics.adjustment import batch_by_class
from genejury.metrics.confidence import LEVEL, Z, last_plausible
from genejury.metrics.interval import independent_sizes, score_interval
from genejury.metrics.scores import auc, pair_wins

_NO_VARIANCE = 1e-20  # rounding error
FEWEST_FOR_DELONG = 20  # in a class; with fewer, its variance is too uncertain to go by alone
_FEWEST_MISORDERED = 5  # samples' worth in a class; with fewer, a symmetric interval lies too high


@dataclass(frozen=True)
class Area:
    """`method` says where `interval` is from.

    It is "delong"; "delong_and_score" where a class is small or few samples are out of order, and
    the interval is widened to hold Newcombe's too; or "hoeffding" where DeLong's has no width.
    """

    auc: float
    variance: float
    interval: tuple[float, float]
    method: str


def delong(
    labels: Ints, proba: Floats, groups: Ints | None = None, batch: Ints | None = None
) -> Area:
    """The AUC of (samples, classes) `proba`, for labels that make at least one pair.

    With more classes it is the mean of each against the rest. Samples in one of `groups` count as
    one observation (Obuchowski 1997), and with `batch` only pairs from one batch count.
    """
    units = np.arange(len(labels)) if groups is None else np.unique(groups, return_inverse=True)[1]
    strata = np.zeros_like(labels) if batch is None else batch
    area, parts = auc(labels, proba, batch), _influences(labels, proba, strata)
    counts = batch_by_class(labels, strata)
    paired = np.count_nonzero(counts, axis=1)[strata] > 1
    variance = _variance(parts[paired], labels[paired], units[paired])
    fewest = min(len(np.unique(units[paired & (labels == c)])) for c in np.unique(labels[paired]))
    if fewest < 2 or not variance > _NO_VARIANCE:
        return Area(area, variance, _hoeffding(area, fewest), "hoeffding")
    reach = Z * math.sqrt(variance)
    low, high = max(area - reach, 0.0), min(area + reach, 1.0)
    # A batch's pairs rest on its smaller side.
    rarer = np.minimum(counts, counts.sum(axis=1, keepdims=True) - counts).sum(axis=0)
    size = min(fewest, rarer[rarer > 0].min())
    if size >= FEWEST_FOR_DELONG and size * min(area, 1 - area) >= _FEWEST_MISORDERED:
        return Area(area, variance, (low, high), "delong")
    limits = score_interval(area, independent_sizes(labels, units, strata))
    return Area(area, variance, (min(low, limits[0]), max(high, limits[1])), "delong_and_score")


def _influences(labels: Ints, proba: Floats, batch: Ints) -> Floats:
    """How far each sample moves the AUC: DeLong's components, centred and over their number."""
    parts, n_contrasts = np.zeros(len(labels)), 0
    for case in [1] if proba.shape[1] == 2 else np.unique(labels).tolist():
        for side, sign in (labels == case, 1), (labels != case, -1):
            wins, pairs = pair_wins(side, sign * proba[:, case], batch)
            if pairs.any():
                parts[side] += (wins - pairs * wins.sum() / pairs.sum()) / pairs.sum()
        n_contrasts += bool(pairs.any())
    return parts / n_contrasts


def _variance(parts: Floats, labels: Ints, units: Ints) -> float:
    """Obuchowski's: each class's own sum of squares has the factor for its own number of units."""
    classes = np.unique(labels)
    sums = np.array([np.bincount(units, parts * (labels == c), units.max() + 1) for c in classes])
    sizes = np.array([len(np.unique(units[labels == c])) for c in classes])
    if sizes.min() < 2:
        return math.nan
    holds = np.array([np.bincount(units, labels == c, units.max() + 1) for c in classes])
    sums -= holds * (sums.sum(axis=1) / holds.sum(axis=1))[:, None]
    n_units = len(np.unique(units))
    factors = np.full((len(classes), len(classes)), n_units / (n_units - 1))
    np.fill_diagonal(factors, sizes / (sizes - 1))
    return float((factors * (sums @ sums.T)).sum())


def _hoeffding(area: float, fewest: int) -> tuple[float, float]:
    """Hoeffding's (1963) bound for a U-statistic, which holds for any distribution of scores.

    A class of `fewest` samples gives that many independent pairs. All of them come out right with
    probability AUC ** fewest, so an AUC of 1 gets the lower limit 0.025 ** (1 / fewest).
    """

    def is_plausible(truth: float) -> bool:
        sides = (area, truth), (1 - area, 1 - truth)
        divergence = sum(seen * math.log(seen / true) for seen, true in sides if seen > 0)
        return fewest * divergence <= math.log(2 / LEVEL)

    return last_plausible(is_plausible, area, 0.0), last_plausible(is_plausible, area, 1.0)
