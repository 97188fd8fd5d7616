"""How well survival up to one time is predicted. A death at the horizon counts as before it."""

import numpy as np
import pandas as pd

from genejury.arrays import Flags, Floats, Labels
from genejury.metrics.ranks import average_ranks
from genejury.metrics.survival import censoring_weights, kaplan_meier, numbered, rows_by_stratum


def horizon_auc(
    time: Floats,
    event: Flags,
    risk: Floats,
    horizon: float,
    strata: Labels | None = None,
    folds: Labels | None = None,
) -> float:
    """The chance that one who dies by `horizon` has a higher risk than one who outlives it.

    This is the cumulative/dynamic AUC, weighted for censoring. Pairs lie within a stratum, and
    within one of `folds`, whose risks come from different models. Tied risks count half. It is NaN
    with no pair.
    """
    if np.isnan(risk).any():
        return np.nan
    weights = censoring_weights(time, event, strata, horizon)
    wins = pairs = 0.0
    cells = numbered(strata, time.shape) * len(time) + numbered(folds, time.shape)
    for rows in rows_by_stratum(cells, len(time)):
        level = np.unique(risk[rows], return_inverse=True)[1]
        dead = np.bincount(level, weights[rows] * (time[rows] <= horizon))
        alive = np.bincount(level, weights[rows] * (time[rows] > horizon))
        wins += float(np.sum(dead * (np.cumsum(alive) - alive / 2)))
        pairs += dead.sum() * alive.sum()
    return float(wins / pairs) if pairs else np.nan


def horizon_brier(time: Floats, event: Flags, survival: Floats, horizon: float) -> float:
    """The mean squared error of predicted `survival` at `horizon`, weighted for censoring.

    NaN if the survivors are all censored by then.
    """
    weights = censoring_weights(time, event, None, horizon)
    # The weights add up to the number of samples unless some survivors have no one to stand in.
    if weights.sum() < len(time) - 0.5:
        return np.nan
    return float(np.mean(weights * ((time > horizon) - survival) ** 2))


def horizon_calibration(
    time: Floats, event: Flags, survival: Floats, horizon: float
) -> pd.DataFrame:
    """Samples in bins of about equal size, by rising predicted `survival`; ties share a bin.

    The columns are n, predicted (the mean), observed (Kaplan-Meier at `horizon`), and low and high
    (its 95% log-log limits). What a bin cannot tell is NaN: the limits where none or all died, and
    all three where its follow-up ends early. There is a bin for every 15 deaths, from 2 to 5 bins.
    """
    bins = int(np.clip(event.sum() // 15, 2, 5))
    place = (average_ranks(survival) - 0.5) * bins // len(time)
    table = []
    for rows in rows_by_stratum(place, len(time)):
        curve = kaplan_meier(time[rows], event[rows], "log-log")
        observed, low, high = map(float, curve.at(horizon))
        limits = (low, high) if observed < 1 else (np.nan, np.nan)
        table.append((len(rows), survival[rows].mean(), observed, *limits))
    return pd.DataFrame(table, columns=["n", "predicted", "observed", "low", "high"])
