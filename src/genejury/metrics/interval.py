"""An interval for the true AUC of a model, from the cross-validated AUC of its recipe."""

import numpy as np
from scipy.optimize import brentq

from genejury.arrays import Floats, Ints

_Z = 1.959963984540054

INFLATION = 2.0
"""Each sample both tests and trains, which about doubles the variance of a cross-validated AUC."""


def auc_variance(auc: float, cases: Floats, controls: Floats) -> float:
    """Of a fixed score's AUC, pooled over batches with these numbers of cases and controls.

    This is Hanley and McNeil's form, made symmetric as in Newcombe (2006).
    """
    pairs = cases * controls
    shared = ((cases + controls) / 2 - 1) * ((1 - auc) / (2 - auc) + auc / (1 + auc))
    return float(auc * (1 - auc) * (pairs * (1 + shared)).sum() / pairs.sum() ** 2)


def auc_interval(auc: float, sizes: Ints, inflation: float = INFLATION) -> tuple[float, float]:
    """The true AUCs from which `auc` is within 1.96 standard errors.

    `sizes` is (batches, classes), in independent units. As in Wilson's interval, the error is
    that at each candidate value, so an AUC of 1 has a lower limit under 1.
    """
    contrasts = [(cases, sizes.sum(axis=1) - cases) for cases in sizes.T.astype(float)]
    contrasts = [(cases, controls) for cases, controls in contrasts if cases @ controls]
    if np.isnan(auc) or not contrasts:
        return np.nan, np.nan

    def excess(true: float) -> float:
        # The errors of several classes are taken to add up, which is the worst case.
        error = np.mean([auc_variance(true, *contrast) ** 0.5 for contrast in contrasts])
        return abs(true - auc) - _Z * inflation**0.5 * float(error)

    inside = float(np.clip(auc, 1e-9, 1 - 1e-9))
    low = brentq(excess, 0, inside) if auc > 1e-9 else 0.0
    high = brentq(excess, inside, 1) if auc < 1 - 1e-9 else 1.0
    return float(low), float(high)
