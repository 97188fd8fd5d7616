"""Score intervals for an AUC: of a fixed score, and of a model whose recipe was cross-validated."""

from statistics import NormalDist

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.metrics.confidence import Z, last_plausible
from genejury.metrics.ranks import average_ranks

_INSTABILITY_ON_NOISE = 0.5


def auc_variance(auc: float, cases: Floats, controls: Floats) -> float:
    """Of a fixed score's AUC, pooled over batches with these numbers of cases and controls.

    This is Hanley and McNeil's form, made symmetric as in Newcombe (2006).
    """
    pairs = cases * controls
    shared = ((cases + controls) / 2 - 1) * ((1 - auc) / (2 - auc) + auc / (1 + auc))
    return float(auc * (1 - auc) * (pairs * (1 + shared)).sum() / pairs.sum() ** 2)


def instability(probas: Floats, cells: Ints) -> float:
    """How much a recipe depends on its training samples: 0 for a fixed score, 0.5 on noise.

    It is 1 minus the rank correlation between the repeats of (repeats, samples, classes)
    held-out `probas`, among samples of one cell: one class in one batch.
    """
    n_repeats = len(probas)
    ranks = np.zeros(probas.shape)
    for cell in np.unique(cells):
        rows = cells == cell
        within = np.apply_along_axis(average_ranks, 1, probas[:, rows])
        ranks[:, rows] = (within - 0.5) / rows.sum() - 0.5
    if n_repeats < 2 or not ranks.any(axis=(1, 2)).all():
        return _INSTABILITY_ON_NOISE
    correlations = np.atleast_2d(np.corrcoef(ranks.reshape(n_repeats, -1)))
    return float(np.clip(1 - correlations[np.triu_indices(n_repeats, 1)].mean(), 0, 1))


def independent_sizes(labels: Ints, units: Ints, batch: Ints) -> Floats:
    """(batches, classes) numbers of independent samples, where those of one unit are duplicates.

    A patient with many samples weighs more in the AUC; Kish's size allows for that.
    """
    n_classes = labels.max() + 1
    cells = units.astype(np.int64) * n_classes + labels
    _, first, weights = np.unique(cells, return_index=True, return_counts=True)
    totals, squares = np.zeros((2, batch.max() + 1, n_classes))
    np.add.at(totals, (batch[first], labels[first]), weights)
    np.add.at(squares, (batch[first], labels[first]), weights**2)
    return totals**2 / np.maximum(squares, 1)


def score_interval(auc: float, sizes: Floats | Ints, inflation: float = 1.0) -> tuple[float, float]:
    """The true AUCs from which `auc` is within 1.96 standard errors; NaN where there is no pair.

    `sizes` is (batches, classes), in independent units. As in Wilson's interval, the error is
    that at each candidate value, so an AUC of 1 has a lower limit under 1.
    """
    contrasts = [(cases, sizes.sum(axis=1) - cases) for cases in sizes.T.astype(float)]
    contrasts = [(cases, controls) for cases, controls in contrasts if cases @ controls]
    if np.isnan(auc) or not contrasts:
        return np.nan, np.nan

    def is_plausible(true: float) -> bool:
        # The errors of several classes are taken to add up, which is the worst case.
        error = np.mean([auc_variance(true, *contrast) ** 0.5 for contrast in contrasts])
        return bool(abs(true - auc) <= Z * inflation**0.5 * error)

    return last_plausible(is_plausible, auc, 0.0), last_plausible(is_plausible, auc, 1.0)


def auc_interval(auc: float, sizes: Floats | Ints, instability: float) -> tuple[float, float]:
    """The `score_interval` of a cross-validated `auc`, with two allowances for `instability`.

    Both were set by simulation, and benchmarks/verdict.py checks them.
    """
    # Each sample both tests and trains, which on noise doubles the variance.
    low, high = score_interval(auc, sizes, 1 + min(instability / _INSTABILITY_ON_NOISE, 1) ** 2)
    if not 0 < high < 1:
        return low, high
    # An unstable recipe is still learning, and the final model has more samples than a fold's.
    # Noise can look worse than chance, but no recipe is expected to be.
    normal = NormalDist()
    return low, max(high, normal.cdf(normal.inv_cdf(high) * (1 + 0.4 * instability)), 0.5)
