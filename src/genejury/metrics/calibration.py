"""Whether probabilities mean what they say, and how sure an observed share is."""

import math

import numpy as np
import pandas as pd

from genejury.arrays import Flags, Floats
from genejury.metrics.confidence import Z


def wilson_interval(share: float, n: float) -> tuple[float, float]:
    """Wilson's 95% interval for a `share` seen among `n` independent samples."""
    pull = Z**2 / n
    middle, reach = share + pull / 2, math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = (middle - reach) / (1 + pull), (middle + reach) / (1 + pull)
    return (0.0 if share == 0 else low), (1.0 if share == 1 else high)


def calibration_table(is_case: Flags, probability: Floats, *, repeats: float = 1) -> pd.DataFrame:
    """Samples in bins of about equal size, by rising probability; equal values share a bin.

    The columns are n, predicted (the mean probability), observed (the share of cases), and low
    and high (its 95% interval). There is a bin for every 10 samples, from 2 to 10 bins.
    Where each sample is listed `repeats` times, it still counts once.
    """
    is_case, probability = np.asarray(is_case, bool), np.asarray(probability, np.float64)
    bins = int(np.clip(len(probability) / repeats // 10, 2, 10))
    ordered = np.sort(probability)
    middle = np.searchsorted(ordered, probability) + np.searchsorted(ordered, probability, "right")
    place = middle * bins // (2 * len(probability))
    rows = []
    for members in (place == number for number in np.unique(place)):
        n, observed = members.sum() / repeats, is_case[members].mean()
        rows.append(
            (round(n), probability[members].mean(), observed, *wilson_interval(observed, n))
        )
    return pd.DataFrame(rows, columns=["n", "predicted", "observed", "low", "high"])
