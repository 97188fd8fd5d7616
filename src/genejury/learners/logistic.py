"""Ridge logistic regression, fitted by Newton's method for many small problems at once."""

from dataclasses import dataclass

import numpy as np

from genejury.arrays import Flags, Floats
from genejury.errors import check_number
from genejury.learners.learner import Learner, TrainingBatch
from genejury.model.rules import Linear, softmax
from genejury.options import Options
from genejury.parallel.blocks import even_blocks
from genejury.parallel.kernels import summing_kernel
from genejury.parallel.threads import map_threads

_MOST_STEPS = 200
_MOST_HALVINGS = 40
_SCORES_AT_ONCE = 1 << 15
_SETTLED = 1e-13  # of the loss: this near the optimum one full step lands on it, to rounding
# Unknowns of several classes: up to the first a Hessian is the quicker way, and beyond the second
# it takes too long to be any way at all.
_FEW_UNKNOWNS, _MOST_SOLVED = 50, 500


@dataclass(unsafe_hash=True)
class Logistic(Options, Learner):
    """Ridge logistic regression on standardised genes. The last class is the reference, as in WEKA.

    Parameters
    ----------
    ridge : float, default=1.0
        The weight of the squared slopes against the summed log loss. For two classes,
        scikit-learn's ``C = 1 / (2 * ridge)``. Dittman et al. (2015) used 1e-8.

    Examples
    --------
    >>> from genejury import SelectClassifier
    >>> model = SelectClassifier(estimator=Logistic(ridge=0.1))
    >>> model.fit([[1], [2], [8], [9]], [0, 0, 1, 1]).predict([[3], [7]])
    array([0, 1])
    """

    ridge: float = 1.0

    def fit(self, training: TrainingBatch) -> list[Linear]:
        ridge = check_number("ridge", self.ridge, 0, strict=True)
        design, scales = training.standardised()
        targets, means = training.targets, training.means

        def fit_some(some: slice) -> list[Linear]:
            slopes, intercepts = _solve(design[some], targets[some], ridge)
            return list(map(Linear, means[some], slopes * scales[some, None], intercepts))

        parts = even_blocks(len(design), _SCORES_AT_ONCE // targets[0].size)
        return [rule for rules in map_threads(fit_some, parts) for rule in rules]


def _solve(design: Floats, targets: Floats, ridge: float) -> tuple[Floats, Floats]:
    """Solve a stack of problems, each with every class present.

    `design` is (problems, rows, genes). `targets` is (problems, rows, classes): each row's weight
    under its class. Gives slopes (problems, classes, genes) and intercepts (problems, classes),
    which are 0 for the last class.
    """
    n_problems, n_rows, n_genes = design.shape
    basis = None
    if n_genes > n_rows:  # the best slopes lie in the span of the rows
        basis, triangle = np.linalg.qr(design.mT)
        design = triangle.mT
    design = np.concatenate([np.ones((n_problems, n_rows, 1)), design], axis=2)
    solution = _newton(np.ascontiguousarray(design), targets.mT.copy().mT, ridge)
    slopes = solution[:, :, 1:] if basis is None else solution[:, :, 1:] @ basis.mT
    return slopes, solution[:, :, 0]


def _scores(design: Floats, solution: Floats) -> Floats:
    # Held class by class in memory: NumPy is slow along a last axis as short as the classes.
    return (solution @ design.mT).mT


def _loss(design: Floats, targets: Floats, penalty: Floats, solution: Floats) -> Floats:
    scores = _scores(design, solution)
    scores -= scores.max(axis=2, keepdims=True)
    # log1p of the other classes' odds keeps the tiny losses of well separated rows.
    others = np.where(scores < 0, np.exp(scores), 0.0).sum(axis=2) + ((scores == 0).sum(axis=2) - 1)
    log_loss = (targets * (np.log1p(others)[:, :, None] - scores)).sum(axis=(1, 2))
    return log_loss + (solution**2 * penalty).sum(axis=(1, 2))


def _newton_step(
    design: Floats, targets: Floats, penalty: Floats, solution: Floats, loss: Floats
) -> tuple[Floats, Floats]:
    """The step for each problem, and twice the fall in loss that it promises."""
    n_classes = targets.shape[2]
    free, others = n_classes - 1, 1 - np.eye(n_classes)
    proba = softmax(_scores(design, solution))
    rest = (others @ proba.mT).mT  # 1 - proba, without cancelling
    errors = proba * (others @ targets.mT).mT - rest * targets
    gradient = (errors.mT @ design + 2 * penalty * solution)[:, :free].copy()
    parts = design, targets.sum(axis=2), proba, rest, gradient
    step = np.zeros_like(solution)
    if free == 1 or gradient[0].size <= _FEW_UNKNOWNS:
        step[:, :free] = _solved_steps(penalty, *parts)
    else:
        by_class = np.ascontiguousarray(proba.mT)
        step[:, :free], failed = _iterated_steps(*parts[:2], by_class, gradient, penalty, loss)
        if gradient[0].size <= _MOST_SOLVED:
            for i in np.flatnonzero(failed):
                step[i, :free] = _solved_steps(penalty, *(part[i, None] for part in parts))
    return step, -(gradient * step[:, :free]).sum(axis=(1, 2))


def _solved_steps(
    penalty: Floats, design: Floats, counts: Floats, proba: Floats, rest: Floats, gradient: Floats
) -> Floats:
    n_problems, free, width = gradient.shape
    hessian = np.empty((n_problems, free, width, free, width))
    for a in range(free):
        for b in range(a + 1):
            curvature = counts * proba[:, :, a] * (rest[:, :, a] if a == b else -proba[:, :, b])
            block = (design * curvature[:, :, None]).mT @ design
            hessian[:, a, :, b] = hessian[:, b, :, a] = block
    square = hessian.reshape(n_problems, free * width, free * width)
    diagonal = np.einsum("pii->pi", square)
    diagonal += np.tile(2 * penalty, free) + 1e-14 * diagonal + 1e-300
    return np.linalg.solve(square, -gradient.reshape(n_problems, -1, 1)).reshape(gradient.shape)


@summing_kernel
def _iterated_steps(
    designs: Floats, counts: Floats, proba: Floats, gradients: Floats, penalty: Floats, loss: Floats
) -> tuple[Floats, Flags]:
    """Newton's steps by conjugate gradients, which need no Hessian, and the problems that failed.

    `proba` is (problems, classes, rows). A step is rough far from the optimum, and exact near it.
    """
    n_problems, free, width = gradients.shape
    n_rows = designs.shape[1]
    steps, failed = np.zeros(gradients.shape), np.ones(n_problems, np.bool_)
    change, mean, bent = np.empty((free, n_rows)), np.empty(n_rows), np.empty((free, width))
    for p in range(n_problems):
        design, residual, direction = designs[p], gradients[p].copy(), gradients[p].copy()
        size = first_size = (residual**2).sum()
        promise = 0.0
        for _ in range(free * width):
            # Before the last step, what is left must be nothing even at the least curvature.
            is_enough = promise > _SETTLED * loss[p] or size <= 1e-18 * penalty[-1] * loss[p]
            if is_enough and size <= first_size * min(0.03, np.sqrt(promise / loss[p])):
                failed[p] = False
                break
            np.dot(direction, design.T, change)
            mean[:] = 0.0
            for c in range(free):
                for r in range(n_rows):
                    mean[r] += proba[p, c, r] * change[c, r]
            for c in range(free):
                for r in range(n_rows):
                    change[c, r] = (change[c, r] - mean[r]) * proba[p, c, r] * counts[p, r]
            np.dot(change, design, bent)
            curvature = 0.0
            for c in range(free):
                for g in range(width):
                    bent[c, g] += 2 * penalty[g] * direction[c, g]
                    curvature += bent[c, g] * direction[c, g]
            if not curvature > 0:
                break
            length, last_size, size = size / curvature, size, 0.0
            promise += length * last_size
            for c in range(free):
                for g in range(width):
                    steps[p, c, g] -= length * direction[c, g]
                    residual[c, g] -= length * bent[c, g]
                    size += residual[c, g] ** 2
            for c in range(free):
                for g in range(width):
                    direction[c, g] = residual[c, g] + size / last_size * direction[c, g]
    return steps, failed


def _newton(design: Floats, targets: Floats, ridge: float) -> Floats:
    penalty = np.full(design.shape[2], ridge)
    penalty[0] = 0.0
    solutions = np.zeros((len(design), targets.shape[2], design.shape[2]))
    unfinished, solution = np.arange(len(design)), solutions.copy()
    loss = _loss(design, targets, penalty, solution)
    for _ in range(_MOST_STEPS):
        step, promise = _newton_step(design, targets, penalty, solution, loss)
        going = promise > _SETTLED * loss
        for _ in range(_MOST_HALVINGS):
            trial = _loss(design, targets, penalty, solution + step)
            overshot = going & ~(trial <= loss * (1 + 1e-14))
            if not overshot.any():
                break
            step[overshot] /= 2
        # Where the classes are apart, each step only divides the loss by e, so try a longer one.
        if (is_apart := trial < loss / 2).any():
            farther = _loss(design, targets, penalty, solution + 2 * step)
            pays = is_apart & (farther < trial / 2)
            step[pays], trial[pays] = 2 * step[pays], farther[pays]
        solution, loss = solution + step, trial
        solutions[unfinished] = solution
        if not going.all():
            design, targets, solution = design[going], targets.mT[going].mT, solution[going]
            unfinished, loss = unfinished[going], loss[going]
            if not len(unfinished):
                break
    return solutions
