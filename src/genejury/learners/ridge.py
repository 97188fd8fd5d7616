"""Ridge regression and ridge Cox regression on a few standardised genes."""

from dataclasses import dataclass

import numpy as np

from genejury.errors import check_number
from genejury.learners.learner import Learner, TrainingBatch
from genejury.metrics.cox import fit_cox
from genejury.model.rules import LinearScore
from genejury.options import Options

RIDGE_PER_GENE = 4.0
"""The default penalty grows with the genes, so that more genes do not make a bolder model."""


def _penalty(ridge: float | None, training: TrainingBatch) -> float:
    if ridge is None:
        return RIDGE_PER_GENE * training.genes.shape[1]
    return check_number("ridge", ridge, 0, strict=True)


@dataclass(unsafe_hash=True)
class Ridge(Options, Learner):
    """Least squares, with `ridge` times the squared slopes added: scikit-learn's ``alpha``."""

    ridge: float | None = None
    outcome_kind = "continuous"

    def fit(self, training: TrainingBatch) -> list[LinearScore]:
        ridge = _penalty(self.ridge, training)
        design, scales = training.standardised()
        values, counts = training.resamples.outcome.levels[training.labels], training.counts
        means = (values * counts).sum(axis=1, keepdims=True) / counts.sum(axis=1, keepdims=True)
        weighted = design.mT * counts[:, None]
        gram = weighted @ design + ridge * np.eye(design.shape[2])
        slopes = np.linalg.solve(gram, weighted @ (values - means)[..., None]).mT
        return list(map(LinearScore, training.means, slopes * scales[:, None], means))


@dataclass(unsafe_hash=True)
class RidgeCox(Options, Learner):
    """Cox regression by Efron's rule, with `ridge` times half the squared slopes as a penalty."""

    ridge: float | None = None
    outcome_kind = "survival"

    def fit(self, training: TrainingBatch) -> list[LinearScore]:
        ridge = _penalty(self.ridge, training)
        design, scales = training.standardised()
        records = training.resamples.outcome.levels[training.labels]
        counts = training.counts.astype(np.int32)
        slopes = fit_cox(design.mT, records["time"], records["event"], counts, ridge) * scales
        return list(map(LinearScore, training.means, slopes[:, None], np.zeros((len(slopes), 1))))
