"""Many small ridge Cox models at once, by Newton's method.

`values` is (fits, genes, samples). Times, events, counts and strata are broadcast to
(fits, samples). A row of count 0 is never read, and one of count 2 is written out twice.
"""

from typing import NamedTuple

import numpy as np

from genejury.arrays import Flags, Floats, Ints, Labels
from genejury.metrics.risk_sets import (
    FollowUp,
    RiskSets,
    follow_up,
    risk_sets,
    stratum_carry,
    sum_while_at_risk,
)
from genejury.parallel.blocks import blocks
from genejury.parallel.kernels import kernel, multiply_add, summing_kernel
from genejury.parallel.threads import map_threads

_CELLS_PER_BLOCK = 1 << 19
_MOST_HALVINGS = 40
_CONVERGED = 1e-10  # twice the gain in log-likelihood that a step promises
_ROUNDING = 1e-12


class CoxLikelihood(NamedTuple):
    """The partial log-likelihood and its derivatives for each fit, without any ridge."""

    log_likelihood: Floats  # (fits,)
    gradient: Floats  # (fits, genes)
    information: Floats  # (fits, genes, genes)


def fit_cox(
    values: Floats,
    time: Floats,
    event: Flags,
    counts: Ints | None,
    ridge: Floats | float,
    strata: Labels | None = None,
    steps: int = 50,
) -> Floats:
    """(fits, genes): coefficients that maximise log-likelihood - sum(ridge * coefficient**2) / 2.

    At most `steps` steps are taken from 0, each halved until it is no loss. A constant gene gets 0,
    as does one that repeats earlier genes and has no ridge. A missing value makes its fit NaN.
    """
    values, stack = _prepared(values, time, event, counts, strata)
    penalty, coefficients = _filled(values.shape[:2], ridge), np.zeros(values.shape[:2])

    def fill(fits: slice) -> None:
        _fit(values, stack, penalty, steps, coefficients, fits.start, fits.stop)

    cells = values.shape[1] * values.shape[2]
    map_threads(fill, blocks(len(values), _CELLS_PER_BLOCK // max(cells, 1)))
    return coefficients


def cox_likelihood(
    values: Floats,
    time: Floats,
    event: Flags,
    counts: Ints | None,
    coefficients: Floats | float,
    strata: Labels | None = None,
    death_weights: Floats | float = 1.0,
) -> CoxLikelihood:
    """The likelihood at `coefficients`.

    `death_weights`, one for each sample and equal for tied times, multiply each death's term in
    the two derivatives.
    """
    values, stack = _prepared(values, time, event, counts, strata)
    at, weights = _filled(values.shape[:2], coefficients), _filled(stack.time.shape, death_weights)
    return CoxLikelihood(*_likelihoods(values, stack, at, weights))


def score_residuals(
    values: Floats,
    time: Floats,
    event: Flags,
    counts: Ints | None,
    coefficients: Floats | float,
    strata: Labels | None = None,
) -> Floats:
    """(fits, genes, samples): each sample's part of the gradient, all its copies together."""
    values, stack = _prepared(values, time, event, counts, strata)
    return _residuals(values, stack, _filled(values.shape[:2], coefficients))


def _prepared(
    values: Floats, time: Floats, event: Flags, counts: Ints | None, strata: Labels | None
) -> tuple[Floats, FollowUp]:
    values = np.ascontiguousarray(values, np.float64).view()
    values.flags.writeable = False  # so that Numba compiles one variant
    return values, follow_up(values.shape[::2], time, event, counts, strata)


def _filled(shape: tuple[int, ...], content: Floats | float) -> Floats:
    return np.full(shape, content, np.float64)


class _Risks(NamedTuple):
    """Relative risks on a scale that follows the highest so far, so no risk set underflows."""

    risk: Floats  # for each place in the risk sets' rows
    carry: Floats  # converts a running sum to that place's scale
    jumps: Floats  # for each death, 1 / the risk of its risk set
    log_likelihood: float


@kernel
def _gathered(values: Floats, sets: RiskSets) -> Floats:
    """(genes, places), about the stratum's longest survivor: a constant gene is exactly 0."""
    x = np.empty((len(values), len(sets.rows)))
    rows, origins = sets.rows.astype(np.uintp), sets.rows[sets.stratum_start].astype(np.uintp)
    for g in range(len(values)):
        gene, gathered = values[g], x[g]
        if len(rows) and sets.stratum_start[-1] == 0:  # one stratum: half as many loads
            origin = gene[rows[0]]
            for i in range(len(rows)):
                gathered[i] = gene[rows[i]] - origin
        else:
            for i in range(len(rows)):
                gathered[i] = gene[rows[i]] - gene[origins[i]]
    return x


@kernel
def _risks(x: Floats, sets: RiskSets, coefficients: Floats) -> _Risks:
    n_rows = x.shape[1]
    risk, carry, log_likelihood = np.ones(n_rows), stratum_carry(sets), 0.0
    if coefficients.any():
        predictor, scale, highest = np.zeros(n_rows), np.empty(n_rows), 0.0
        for g in range(len(x)):
            gene, coefficient = x[g], coefficients[g]
            for i in range(n_rows):
                predictor[i] = multiply_add(coefficient, gene[i], predictor[i])
        for i in range(n_rows):
            highest = max(highest, predictor[i]) if carry[i] else predictor[i]
            scale[i] = highest
        for k, place in enumerate(sets.deaths):
            scale[place] = scale[sets.end[k] - 1]
            log_likelihood += predictor[place] - scale[place]
        for i in range(n_rows):
            risk[i] = np.exp(predictor[i] - scale[i])
            if carry[i] and scale[i] != scale[i - 1]:
                carry[i] = np.exp(scale[i - 1] - scale[i])
    running, jumps = np.zeros(n_rows + 1), np.empty(len(sets.deaths))
    for i in range(n_rows):
        running[i + 1] = multiply_add(running[i], carry[i], risk[i])
    product = 1.0  # one logarithm serves many deaths
    for k, first in enumerate(sets.first):
        gone = sets.gone[k]
        total = (1 - gone) * running[sets.end[k]] + gone * carry[first] * running[first]
        jumps[k], product = 1 / total, product * total
        if not 1e-200 < product < 1e200:
            log_likelihood, product = log_likelihood - np.log(product), 1.0
    return _Risks(risk, carry, jumps, log_likelihood - np.log(product))


@kernel
def _means(x: Floats, sets: RiskSets, risks: _Risks) -> Floats:
    """(genes, deaths): the mean of each death's risk set, weighted by risk."""
    risk, carry = risks.risk, risks.carry
    late, early = (1 - sets.gone) * risks.jumps, sets.gone * carry[sets.first] * risks.jumps
    first, end = sets.first.astype(np.uintp), sets.end.astype(np.uintp)
    means, running = np.empty((len(x), len(end))), np.zeros(len(risk) + 1)
    for g in range(len(x)):
        gene, mean, total = x[g], means[g], 0.0
        for i in range(len(risk)):
            total = multiply_add(total, carry[i], risk[i] * gene[i])
            running[i + 1] = total
        for k in range(len(end)):
            mean[k] = late[k] * running[end[k]] + early[k] * running[first[k]]
    return means


@summing_kernel
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@summing_kernel
def _add_products(x: Floats, weights: Floats, sums: Floats) -> None:
    """Add (x * weights) @ x.T to the lower triangle of `sums`; cells above it are spoilt."""
    last = len(x) - 1
    upper, lower = np.empty(len(weights)), np.empty(len(weights))
    # Two genes by four at a time, since loading the values costs more than multiplying them.
    for g in range(0, len(x), 2):
        one, two = x[g], x[min(g + 1, last)]
        for i in range(len(weights)):
            upper[i], lower[i] = one[i] * weights[i], two[i] * weights[i]
        for h in range(0, g + 1, 4):
            a, b, c, d = x[h], x[min(h + 1, last)], x[min(h + 2, last)], x[min(h + 3, last)]
            ua = ub = uc = ud = la = lb = lc = ld = 0.0
            for i in range(len(weights)):
                up, low = upper[i], lower[i]
                ua, ub, uc, ud = ua + up * a[i], ub + up * b[i], uc + up * c[i], ud + up * d[i]
                la, lb, lc, ld = la + low * a[i], lb + low * b[i], lc + low * c[i], ld + low * d[i]
            for j in range(min(4, len(x) - h)):
                sums[g, h + j] += (ua, ub, uc, ud)[j]
                if g < last:
                    sums[g + 1, h + j] += (la, lb, lc, ld)[j]


@kernel
def _derivatives(
    x: Floats, sets: RiskSets, risks: _Risks, weights: Floats
) -> tuple[Floats, Floats]:
    """The gradient, and the lower triangle of the information. `weights` is for each death."""
    expected = risks.risk * sum_while_at_risk(sets, risks.carry, weights * risks.jumps)
    residuals = -expected
    for k, place in enumerate(sets.deaths):
        residuals[place] += weights[k]
    gradient, information = np.empty(len(x)), np.zeros((len(x), len(x)))
    for g in range(len(x)):
        gradient[g] = _dot(x[g], residuals)
    _add_products(x, expected, information)
    _add_products(_means(x, sets, risks), -weights, information)
    return gradient, information


@summing_kernel
def _solve(matrix: Floats, right: Floats) -> Floats:
    """By Cholesky's method, in the lower triangle. A gene that adds nothing new gets 0."""
    solution, inverse = right.copy(), np.zeros(len(right))
    for g in range(len(right)):
        pivot = matrix[g, g]
        for j in range(g):
            pivot -= matrix[g, j] * matrix[g, j]
            solution[g] -= matrix[g, j] * solution[j]
        inverse[g] = 1 / np.sqrt(pivot) if pivot > _ROUNDING * abs(matrix[g, g]) else 0.0
        solution[g] *= inverse[g]
        for h in range(g + 1, len(right)):
            total = matrix[h, g]
            for j in range(g):
                total -= matrix[h, j] * matrix[g, j]
            matrix[h, g] = total * inverse[g]
    for g in range(len(right) - 1, -1, -1):
        for h in range(g + 1, len(right)):
            solution[g] -= matrix[h, g] * solution[h]
        solution[g] *= inverse[g]
    return solution


@kernel
def _newton(x: Floats, sets: RiskSets, ridge: Floats, steps: int) -> Floats:
    coefficients, weights = np.zeros(len(x)), np.ones(len(sets.deaths))
    risks = _risks(x, sets, coefficients)
    best = risks.log_likelihood
    for _ in range(steps):
        gradient, information = _derivatives(x, sets, risks, weights)
        for g in range(len(x)):
            gradient[g] -= ridge[g] * coefficients[g]
            information[g, g] += ridge[g]
        step = _solve(information, gradient)
        promised = _dot(step, gradient)
        if np.isnan(promised):
            return np.full(len(x), np.nan)
        if promised < _CONVERGED:
            return coefficients + step
        for _ in range(_MOST_HALVINGS):
            tried = coefficients + step
            risks = _risks(x, sets, tried)
            reached = risks.log_likelihood - _dot(ridge * tried, tried) / 2
            if reached >= best - _ROUNDING * abs(best):
                break
            step /= 2
        else:
            break
        coefficients, best = tried, reached
    return coefficients


@kernel
def _fit(
    values: Floats,
    stack: FollowUp,
    ridge: Floats,
    steps: int,
    coefficients: Floats,
    start: int,
    stop: int,
) -> None:
    for fit in range(start, stop):
        sets = risk_sets(stack, fit)
        for g, found in enumerate(_newton(_gathered(values[fit], sets), sets, ridge[fit], steps)):
            coefficients[fit, g] = found


@kernel
def _likelihoods(
    values: Floats, stack: FollowUp, coefficients: Floats, weights: Floats
) -> tuple[Floats, Floats, Floats]:
    n_fits, n_genes = coefficients.shape
    log_likelihoods, gradients = np.empty(n_fits), np.empty((n_fits, n_genes))
    informations = np.empty((n_fits, n_genes, n_genes))
    for fit in range(n_fits):
        sets = risk_sets(stack, fit)
        x = _gathered(values[fit], sets)
        risks = _risks(x, sets, coefficients[fit])
        gradient, information = _derivatives(x, sets, risks, weights[fit][sets.rows[sets.deaths]])
        log_likelihoods[fit] = risks.log_likelihood
        for g in range(n_genes):
            gradients[fit, g] = gradient[g]
            for h in range(g + 1):
                informations[fit, g, h] = informations[fit, h, g] = information[g, h]
    return log_likelihoods, gradients, informations


@kernel
def _residuals(values: Floats, stack: FollowUp, coefficients: Floats) -> Floats:
    residuals = np.zeros(values.shape)
    for fit in range(len(values)):
        sets = risk_sets(stack, fit)
        x = _gathered(values[fit], sets)
        risks = _risks(x, sets, coefficients[fit])
        hazard = sum_while_at_risk(sets, risks.carry, risks.jumps)
        for g, means in enumerate(_means(x, sets, risks)):
            met = sum_while_at_risk(sets, risks.carry, means * risks.jumps)
            for i, row in enumerate(sets.rows):
                residuals[fit, g, row] -= risks.risk[i] * (x[g, i] * hazard[i] - met[i])
            mean = 0.0
            for k, place in enumerate(sets.deaths):
                if place == sets.first[k]:
                    mean = means[k : k + sets.end[k] - place].mean()
                residuals[fit, g, sets.rows[place]] += x[g, place] - mean
    return residuals
