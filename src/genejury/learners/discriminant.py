"""Linear discriminant analysis in which each gene has a ridge of its own, for stacks of fits."""

import numpy as np

from genejury.arrays import Flags, Floats

_SAMPLES_WORTH = 80  # the ridge counts for this many samples, and fades beside more


def fit_discriminants(
    values: Floats, members: Flags, counted: Flags, trust: Floats
) -> tuple[Floats, Floats]:
    """Weights (fits, classes, genes) and intercepts (fits, classes), for equally likely classes.

    Parameters
    ----------
    values : (fits, genes, samples), standardised.
    members : (fits, classes, samples), each sample's class.
    counted : (fits, samples), the training rows of each fit.
    trust : (fits, genes), in proportion to the prior standard deviation of each gene's weight;
        0 leaves the gene out.
    """
    members = (members & counted[:, None]).astype(np.float64)
    sizes = members.sum(axis=2, keepdims=True)
    n_samples = sizes.sum(axis=1, keepdims=True)
    means = members @ values.mT / np.maximum(sizes, 1)
    residuals = (values - means.mT @ members) * counted[:, None]
    overall = (sizes * means).sum(axis=1, keepdims=True) / n_samples
    offsets = (means - overall) * (sizes > 0)

    typical = np.sqrt((trust**2).sum(axis=1) / np.maximum((trust > 0).sum(axis=1), 1))
    prior = (trust / np.where(typical > 0, typical, 1)[:, None])[:, None]
    covariance = residuals @ residuals.mT / n_samples * prior * prior.mT
    covariance += np.eye(trust.shape[1]) * np.minimum(1, _SAMPLES_WORTH / n_samples)
    weights = np.linalg.solve(covariance, (offsets * prior).mT).mT * prior
    return weights, -(weights * (overall + offsets / 2)).sum(axis=2)
