"""A support vector machine with an RBF kernel."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from genejury.arrays import Floats
from genejury.errors import check_number
from genejury.learners.learner import Learner, Lesson, reciprocal
from genejury.model.rules import SupportVectors, rbf
from genejury.options import Options
from genejury.resampling.kernels import kernel
from genejury.resampling.threads import map_threads

# Far tighter than LIBSVM's 1e-3, so that a count of 2 and a repeated row give the same machine.
_TOLERANCE = 1e-10
_STEPS_PER_ROW = 5000


@dataclass(unsafe_hash=True)
class SVM(Options, Learner):
    """Genes are scaled by their training range. `gamma` defaults to 1 / genes.

    More than two classes get one machine each, against the rest.
    """

    C: float = 1.0
    gamma: float | None = None

    def fit(self, lessons: Sequence[Lesson]) -> list[SupportVectors]:
        check_number("C", self.C, 0, strict=True)
        if self.gamma is not None:
            check_number("gamma", self.gamma, 0, strict=True)
        return map_threads(self._fit_one, lessons)

    def _fit_one(self, lesson: Lesson) -> SupportVectors:
        low, span = lesson.range()
        scale = reciprocal(span)
        fill = (lesson.means() - low) * scale
        points = np.where(np.isnan(lesson.values), fill, (lesson.values - low) * scale)
        gamma = float(self.gamma or 1 / points.shape[1])
        similarity, bounds = rbf(points, points, gamma), lesson.counts * float(self.C)
        cases = [1] if lesson.n_classes == 2 else range(lesson.n_classes)
        machines = [
            _solve(similarity, np.where(lesson.labels == c, 1.0, -1.0), bounds) for c in cases
        ]
        weights, intercept = (np.array(part) for part in zip(*machines, strict=True))
        used = weights.any(axis=0)
        return SupportVectors(low, scale, fill, points[used], weights[:, used], intercept, gamma)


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
