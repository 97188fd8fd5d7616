"""The moderated t of Smyth (2004): each gene's variance is shrunk toward that of all genes."""

import numpy as np
from scipy.special import digamma, zeta

from genejury.arrays import Floats
from genejury.parallel.blocks import blocks
from genejury.parallel.threads import map_threads
from genejury.rankers.moments import (
    NEGLIGIBLE,
    against_rest,
    map_moments,
    n_contrasts,
    variance_parts,
)
from genejury.resampling.resamples import Resamples

# Past this the prior outweighs any sample, and a finite value keeps the formulas whole.
_LARGEST_PRIOR_DF = 1e12
# Of the median, as in limma: one gene that barely varies must not undo the shrinkage of all.
_LEAST_VARIANCE = 1e-5


def _inverse_trigamma(target: float) -> float:
    # Newton's method on 1 / trigamma, which is nearly linear (Smyth 2004, appendix). Trigamma is
    # Hurwitz's zeta of 2.
    x = 0.5 + 1 / target
    for _ in range(50):
        trigamma, slope = zeta(2, x), -2 * zeta(3, x)
        step = trigamma * (1 - trigamma / target) / slope
        x += step
        if abs(step) < 1e-12 * x:
            break
    return float(x)


def variance_prior(within: Floats, df: Floats) -> tuple[float, float]:
    """The prior's variance and degrees of freedom. Constant genes say nothing about either."""
    varies = (df > 0) & (within > 0)
    if not varies.all():
        within, df = within[varies], df[varies]
    if len(df) < 2:
        return 0.0, 0.0
    variance = within / df
    if variance.min() < _LEAST_VARIANCE * variance.max():  # else the median cannot matter
        variance = np.maximum(variance, _LEAST_VARIANCE * np.median(variance))
    whole_df = df.astype(int)
    genes_with = np.bincount(whole_df)
    half = np.flatnonzero(genes_with) / 2
    bias = np.zeros(len(genes_with))
    bias[genes_with > 0] = digamma(half) - np.log(half)
    logs = np.log(variance) - bias.take(whole_df)
    excess = logs.var(ddof=1) - zeta(2, half) @ genes_with[genes_with > 0] / len(df)
    if excess <= 2 / _LARGEST_PRIOR_DF:
        return float(variance.mean()), _LARGEST_PRIOR_DF
    half_prior = _inverse_trigamma(excess)
    return float(np.exp(logs.mean() + digamma(half_prior)) / half_prior), 2 * half_prior


def moderated_variance(within: Floats, df: Floats) -> tuple[Floats, float]:
    """Each gene's shrunken variance, and the degrees of freedom that the prior adds."""
    prior, prior_df = variance_prior(within, df)
    return (within + prior_df * prior) / np.maximum(df + prior_df, NEGLIGIBLE), prior_df


def moderated_t(resamples: Resamples) -> Floats:
    """The absolute moderated t, of the class that a gene best tells from the rest."""
    contrasts = n_contrasts(resamples.n_classes)

    def parts(size: Floats, mean: Floats, squares: Floats) -> Floats:
        between, within, _, df = variance_parts(*against_rest(size, mean, squares))
        return np.reshape([between, within, df], (3 * contrasts, len(size), -1))

    def squared_t(between: Floats, within: Floats, df: Floats) -> Floats:
        variance = np.maximum(moderated_variance(within, df)[0], NEGLIGIBLE * between)
        return np.divide(between, variance, out=np.zeros_like(variance), where=variance > 0)

    def best(some: slice) -> Floats:
        moments = map_moments(resamples.take(range(some.start, some.stop)), parts, 3 * contrasts)
        by_contrast = moments.reshape(3, -1, moments.shape[2]).swapaxes(0, 1)
        squares = map_threads(lambda one: squared_t(*one), by_contrast)
        return np.sqrt(np.reshape(squares, (contrasts, -1, moments.shape[2])).max(axis=0))

    # Fewer resamples at a time for more classes, so that memory does not grow with their product.
    return np.concatenate(
        [best(some) for some in blocks(len(resamples), len(resamples) // contrasts)]
    )
