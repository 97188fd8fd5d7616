"""A support vector machine with an RBF kernel."""

from dataclasses import dataclass

import numpy as np

from genejury.arrays import Floats
from genejury.errors import check_number
from genejury.learners.learner import Learner, TrainingBatch
from genejury.model.rules import SupportVectors, rbf
from genejury.options import Options
from genejury.parallel.kernels import kernel
from genejury.parallel.threads import map_threads

# Far tighter than LIBSVM's 1e-3, so that a count of 2 and a repeated row give the same machine.
_TOLERANCE = 1e-10
_STEPS_PER_ROW = 5000


@dataclass(unsafe_hash=True)
class SVM(Options, Learner):
    """A support vector machine with an RBF kernel, on genes scaled by their training range.

    More than two classes get one machine each, against the rest.

    Parameters
    ----------
    C : float, default=1.0
        The cost of a margin violation.
    gamma : float, default=None
        The kernel is exp(-gamma x squared distance). None takes 1 / genes.

    Examples
    --------
    >>> from genejury import SelectClassifier
    >>> model = SelectClassifier(estimator=SVM(C=10))
    >>> model.fit([[1], [2], [8], [9]], [0, 0, 1, 1]).predict([[3], [7]])
    array([0, 1])
    """

    C: float = 1.0
    gamma: float | None = None

    def fit(self, training: TrainingBatch) -> list[SupportVectors]:
        cost = check_number("C", self.C, 0, strict=True)
        gamma = 1 / training.genes.shape[1] if self.gamma is None else self.gamma
        gamma = check_number("gamma", gamma, 0, strict=True)
        low, scale, values = training.unit_scaled()
        fill = (training.means - low) * scale
        values = np.where(np.isnan(values), fill[:, None], values)

        def fit_one(i: int) -> SupportVectors:
            n_rows = training.n_rows[i]
            points, targets = values[i, :n_rows], training.targets[i, :n_rows]
            similarity, bounds = rbf(points, points, gamma), targets.sum(axis=1) * cost
            cases = targets.T[1:] if len(training.classes) == 2 else targets.T
            machines = [_solve(similarity, np.where(case, 1.0, -1.0), bounds) for case in cases]
            weights, intercept = (np.array(part) for part in zip(*machines, strict=True))
            used = weights.any(axis=0)
            return SupportVectors(
                low[i], scale[i], fill[i], points[used], weights[:, used], intercept, gamma
            )

        return map_threads(fit_one, range(len(values)))


@kernel
def _solve(similarity: Floats, signs: Floats, bounds: Floats) -> tuple[Floats, float]:
    """Signed dual weights and the intercept, by sequential minimal optimisation.

    Pairs are chosen by the second-order rule of Fan, Chen and Lin (2005).
    """
    n = len(signs)
    weights, residual, floor, ceiling = np.zeros(n), np.empty(n), np.empty(n), np.empty(n)
    for t in range(n):
        residual[t] = signs[t]
        floor[t], ceiling[t] = min(signs[t] * bounds[t], 0.0), max(signs[t] * bounds[t], 0.0)
    highest, lowest = 0.0, 0.0
    for _ in range(_STEPS_PER_ROW * n):
        up, highest = 0, -np.inf
        for t in range(n):
            if weights[t] < ceiling[t] - _TOLERANCE * bounds[t] and residual[t] > highest:
                up, highest = t, residual[t]
        down, lowest, best_gain, step = 0, np.inf, 0.0, 0.0
        for t in range(n):
            if weights[t] > floor[t] + _TOLERANCE * bounds[t]:
                lowest = min(lowest, residual[t])
                gap = max(highest - residual[t], 0.0)
                curvature = max(
                    similarity[up, up] + similarity[t, t] - 2 * similarity[up, t], 1e-12
                )
                if gap * gap > best_gain * curvature:
                    down, best_gain, step = t, gap * gap / curvature, gap / curvature
        if highest - lowest < _TOLERANCE:
            break
        step = min(step, ceiling[up] - weights[up], weights[down] - floor[down])
        weights[up] += step
        weights[down] -= step
        for t in range(n):
            residual[t] -= step * (similarity[up, t] - similarity[down, t])
    return weights, (highest + lowest) / 2
