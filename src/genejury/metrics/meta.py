"""Estimates in which each cohort is one observation."""

from typing import NamedTuple

import numpy as np
from scipy import special

from genejury.arrays import Floats
from genejury.metrics.confidence import LEVEL, Z

FEWEST_COHORTS = 3  # to measure how much cohorts differ


class RandomEffects(NamedTuple):
    """(genes,) each. `tau` is the standard deviation of the true effects between cohorts, `i2`
    the share of the effects' variance that is not chance, and `p` that of Cochran's Q."""

    mean: Floats
    low: Floats
    high: Floats
    tau: Floats
    i2: Floats
    p: Floats


def random_effects(effects: Floats, errors: Floats) -> RandomEffects:
    """DerSimonian and Laird's model of (cohorts, genes); NaN where under two cohorts have one."""
    known = np.isfinite(effects) & np.isfinite(errors) & (errors > 0)
    effects, variances = np.where(known, effects, 0), np.where(known, errors, np.inf) ** 2
    df = np.where(known.sum(axis=0) > 1, known.sum(axis=0) - 1, np.nan)

    def weighted(weights: Floats) -> tuple[Floats, Floats]:
        total = np.where(df > 0, weights.sum(axis=0), np.nan)
        return (weights * effects).sum(axis=0) / total, total

    fixed, total = weighted(1 / variances)
    q = ((effects - fixed) ** 2 / variances).sum(axis=0)
    excess = np.maximum(q - df, 0)
    between = excess / (total - (variances**-2.0).sum(axis=0) / total)
    mean, total = weighted(1 / (variances + between))
    reach = Z / np.sqrt(total)
    i2 = excess / np.maximum(q, df)
    return RandomEffects(mean, mean - reach, mean + reach, between**0.5, i2, special.chdtrc(df, q))


def final_model_intervals(
    scores: Floats, margins: Floats, growth: Floats
) -> tuple[tuple[float, float], tuple[float, float]]:
    """95% limits for the mean score of the model of all cohorts, and for its score in one more.

    `margins` is (2, cohorts): how far each score's own limits lie below and above it. The final
    model has `growth` times the samples of the model that gave each score.
    """
    # A score that is still uncertain is still improving. One margin for each doubling of the
    # samples was set by simulation, and benchmarks/cohort_verdict.py checks it.
    gain = float(np.sqrt(np.mean((margins[1] * np.log2(growth)) ** 2)))
    (low, high), (new_low, new_high) = (_interval(scores, margins, new) for new in (0, 1))
    return (low, high + gain), (new_low, new_high + gain)


def _interval(scores: Floats, margins: Floats, new: int) -> tuple[float, float]:
    """Student's interval, but never narrower than the cohorts' own errors imply.

    A few scores may agree by luck, or at a ceiling. Each cohort also trains the others' models,
    which can double the variance of the mean.
    """
    count, mean = len(scores), scores.mean()
    reach = np.sqrt((margins**2).mean(axis=1) * (new + 2 / count))
    if count >= FEWEST_COHORTS:
        t = special.stdtrit(count - 1, 1 - LEVEL / 2)
        reach = np.maximum(reach, t * scores.std(ddof=1) * np.sqrt(new + 1 / count))
    return float(mean - reach[0]), float(mean + reach[1])


def mean_difference(differences: Floats, errors: Floats) -> dict[str, float]:
    """The mean of cohorts' paired differences with its 95% limits, and the p to match."""
    count, mean = len(differences), float(differences.mean())
    low, high = _interval(differences, Z * np.array([errors, errors]), 0)
    if not high - low > 1e-12:  # as when both models are perfect
        return {"difference": mean, "low": np.nan, "high": np.nan, "p": np.nan}
    with np.errstate(divide="ignore", invalid="ignore"):
        p = 2 * special.ndtr(-abs(mean) / np.sqrt((errors**2).mean() * 2 / count))
        if count >= FEWEST_COHORTS:
            t = abs(mean) * count**0.5 / differences.std(ddof=1)
            p = np.fmax(p, 2 * special.stdtr(count - 1, -t))
    return {"difference": mean, "low": low, "high": high, "p": float(p)}
