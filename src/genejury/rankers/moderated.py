"""The moderated t of Smyth (2004): each gene's variance is shrunk toward that of all genes."""

import numpy as np
from scipy.special import digamma, polygamma

from genejury.arrays import Floats
from genejury.rankers.moments import NEGLIGIBLE, best_against_rest, map_moments, variance_parts
from genejury.resampling.resamples import Resamples
from genejury.resampling.threads import map_threads

# Past this the prior outweighs any sample, and a finite value keeps the formulas whole.
_LARGEST_PRIOR_DF = 1e12
# Of the median, as in limma: one gene that barely varies must not undo the shrinkage of all.
_LEAST_VARIANCE = 1e-5


def _inverse_trigamma(target: float) -> float:
    # Newton's method on 1 / trigamma, which is nearly linear (Smyth 2004, appendix).
    x = 0.5 + 1 / target
    for _ in range(50):
        trigamma, slope = polygamma([1, 2], x)
        step = trigamma * (1 - trigamma / target) / slope
        x += step
        if abs(step) < 1e-12 * x:
            break
    return float(x)


def variance_prior(within: Floats, df: Floats) -> tuple[float, float]:
    """The prior's variance and degrees of freedom. Constant genes say nothing about either."""
    varies = (df > 0) & (within > 0)
    if varies.sum() < 2:
        return 0.0, 0.0
    variance, whole_df = within[varies] / df[varies], df[varies].astype(int)
    variance = np.maximum(variance, _LEAST_VARIANCE * np.median(variance))
    genes_with = np.bincount(whole_df)
    half = np.flatnonzero(genes_with) / 2
    bias = np.zeros(len(genes_with))
    bias[genes_with > 0] = digamma(half) - np.log(half)
    logs = np.log(variance) - bias[whole_df]
    excess = logs.var(ddof=1) - np.average(polygamma(1, half), weights=genes_with[genes_with > 0])
    if excess <= 2 / _LARGEST_PRIOR_DF:
        return float(variance.mean()), _LARGEST_PRIOR_DF
    half_prior = _inverse_trigamma(excess)
    return float(np.exp(logs.mean() + digamma(half_prior)) / half_prior), 2 * half_prior


def moderated_variance(within: Floats, df: Floats) -> tuple[Floats, float]:
    """Each gene's shrunken variance, and the degrees of freedom that the prior adds."""
    prior, prior_df = variance_prior(within, df)
    return (within + prior_df * prior) / np.maximum(df + prior_df, NEGLIGIBLE), prior_df


def _two_class_t(resamples: Resamples) -> Floats:
    between, within, _, df = map_moments(resamples, variance_parts, n_outputs=4)

    def t(r: int) -> Floats:
        variance = np.maximum(moderated_variance(within[r], df[r])[0], NEGLIGIBLE * between[r])
        squared = np.divide(between[r], variance, out=np.zeros_like(variance), where=variance > 0)
        return np.sqrt(squared)

    return np.array(map_threads(t, range(len(resamples))))


def moderated_t(resamples: Resamples) -> Floats:
    """The absolute moderated t."""
    return best_against_rest(resamples, _two_class_t)
