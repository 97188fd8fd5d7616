"""Tests of whether some models score better than others."""

from functools import lru_cache

import numpy as np
import pandas as pd
from scipy import stats

from genejury.arrays import Floats
from genejury.metrics.confidence import LEVEL

_DIGITS = 12  # scores that are equal in theory must tie


def _within_groups(scores: Floats) -> tuple[float, int]:
    """The sum of squares about each row's mean, and its degrees of freedom."""
    residuals = np.round(scores - scores.mean(axis=1, keepdims=True), _DIGITS)
    return float(np.square(residuals).sum()), scores.size - len(scores)


def _ratio(signal: Floats, noise: Floats | float) -> Floats:
    """0 where there is no signal, even if there is no noise either."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.round(signal, _DIGITS) == 0, 0.0, np.divide(signal, noise))


def one_way_anova(scores: Floats) -> pd.DataFrame:
    """The ANOVA table of (groups, observations) scores, taken as independent."""
    error, error_df = _within_groups(scores)
    df = len(scores) - 1
    between = scores.shape[1] * np.square(scores.mean(axis=1) - scores.mean()).sum()
    f = float(_ratio(between / df, error / error_df))
    return pd.DataFrame(
        {
            "source": ["between", "error", "total"],
            "sum_sq": [between, error, between + error],
            "df": [df, error_df, df + error_df],
            "mean_sq": [between / df, error / error_df, np.nan],
            "F": [f, np.nan, np.nan],
            "p": [stats.f.sf(f, df, error_df), np.nan, np.nan],
        }
    )


@lru_cache
def _critical_range(groups: int, df: int) -> float:
    return float(stats.studentized_range.ppf(1 - LEVEL, groups, df))


def tukey_hsd(scores: Floats) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Tukey's honestly significant difference on (groups, observations) scores.

    Returns each group's mean with its comparison interval (two groups differ where their
    intervals do not overlap), and the pairs in the order of `numpy.triu_indices`.
    """
    error, df = _within_groups(scores)
    standard_error = (error / df / scores.shape[1]) ** 0.5
    margin = _critical_range(len(scores), df) * standard_error
    means = scores.mean(axis=1)
    difference = pair_differences(means)
    p = stats.studentized_range.sf(_ratio(np.abs(difference), standard_error), len(scores), df)
    return (
        pd.DataFrame({"mean": means, "low": means - margin / 2, "high": means + margin / 2}),
        _pairs_table(difference, margin, p),
    )


def pair_differences(scores: Floats) -> Floats:
    """Each row minus each later row."""
    first, second = np.triu_indices(len(scores), 1)
    return np.round(scores[first] - scores[second], _DIGITS)


def _pairs_table(difference: Floats, margin: Floats | float, p: Floats) -> pd.DataFrame:
    return pd.DataFrame(
        {"difference": difference, "low": difference - margin, "high": difference + margin, "p": p}
    )


def corrected_t_test(differences: Floats, held_out_ratio: float) -> pd.DataFrame:
    """The corrected resampled t-test (Nadeau and Bengio 2003) on (pairs, folds) differences.

    Folds share training samples, so the variance of their mean does not fall as 1 / folds.
    """
    folds = differences.shape[1]
    mean = differences.mean(axis=1)
    standard_error = np.sqrt(differences.var(axis=1, ddof=1) * (1 / folds + held_out_ratio))
    p = 2 * stats.t.sf(_ratio(np.abs(mean), standard_error), folds - 1)
    # A difference that never varies has no t: all that it shows is the same sign in each fold.
    independent_folds = min(folds, 1 + 1 / held_out_ratio) if held_out_ratio else folds
    constant = np.round(standard_error, _DIGITS) == 0
    p = np.where(constant, np.maximum(p, 2 ** (1 - independent_folds)), p)
    return _pairs_table(mean, stats.t.isf(LEVEL / 2, folds - 1) * standard_error, p)


def sign_test(differences: Floats) -> Floats:
    """Two-sided exact p-values of (pairs, units) differences; on errors it is McNemar's test."""
    above, below = (differences > 0).sum(axis=1), (differences < 0).sum(axis=1)
    return np.minimum(1, 2 * stats.binom.cdf(np.minimum(above, below), above + below, 0.5))


@lru_cache(maxsize=4096)
def _signed_rank_p(signed_ranks: tuple[float, ...]) -> float:
    return float(stats.wilcoxon(signed_ranks).pvalue) if len(signed_ranks) > 1 else 1.0


def wilcoxon(differences: Floats) -> Floats:
    """Two-sided signed-rank p-values of (pairs, data sets) differences; zeros are left out."""
    nonzero = np.where(differences == 0, np.nan, differences)
    signed = np.sort(np.sign(nonzero) * stats.rankdata(np.abs(nonzero), axis=1, nan_policy="omit"))
    return np.array([_signed_rank_p(tuple(row[~np.isnan(row)])) for row in signed])


def friedman(scores: Floats) -> tuple[float, float]:
    """Friedman's chi-squared, corrected for ties, and its p-value, for (models, data sets).

    Unlike SciPy's, it takes two models, and models that tie everywhere.
    """
    models = len(scores)
    centred = stats.rankdata(np.round(scores, _DIGITS), axis=0) - (models + 1) / 2
    between = np.square(centred.sum(axis=1)).sum()
    statistic = float(_ratio((models - 1) * between, np.square(centred).sum()))
    return statistic, float(stats.chi2.sf(statistic, models - 1))


def holm(p: Floats) -> Floats:
    """Holm's step-down adjustment, which bounds the chance of any false claim."""
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
