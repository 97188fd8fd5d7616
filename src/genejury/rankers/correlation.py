"""Rank genes by their correlation with a continuous outcome."""

import numpy as np

from genejury.arrays import Floats
from genejury.resampling.resamples import Resamples


def correlation(resamples: Resamples) -> Floats:
    scores = np.empty((len(resamples), resamples.matrix.n_genes))
    for index, score in enumerate(scores):
        X, labels = resamples.written_out(index)
        y = resamples.outcome.levels[labels]
        X = np.nan_to_num(X - np.nanmean(X, axis=0))
        score[:] = np.abs((y - y.mean()) @ X) / np.maximum(np.linalg.norm(X, axis=0), 1e-100)
    return scores
