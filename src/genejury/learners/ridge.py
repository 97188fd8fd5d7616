"""Ridge regression and ridge Cox regression on a few standardised genes."""

from dataclasses import dataclass

import numpy as np

from genejury.errors import check_number
from genejury.learners.cox import fit_cox
from genejury.learners.learner import Learner, TrainingBatch
from genejury.model.rules import LinearScore
from genejury.options import Options


@dataclass(unsafe_hash=True)
class Ridge(Options, Learner):
    """Least squares, with `ridge` times the squared slopes added: scikit-learn's ``alpha``."""

    ridge: float = 10.0

    def fit(self, training: TrainingBatch) -> list[LinearScore]:
        ridge = check_number("ridge", self.ridge, 0, strict=True)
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

    ridge: float = 10.0

    def fit(self, training: TrainingBatch) -> list[LinearScore]:
        ridge = check_number("ridge", self.ridge, 0, strict=True)
        design, scales = training.standardised()
        records = training.resamples.outcome.levels[training.labels]
        counts = training.counts.astype(np.int32)
        slopes = fit_cox(design.mT, records["time"], records["event"], counts, ridge) * scales
        return list(map(LinearScore, training.means, slopes[:, None], np.zeros((len(slopes), 1))))
