"""Harrell's and Uno's C, counted as R's `concordance` counts them.

A pair is comparable if one sample died while the other was at risk and did not die at that time.
It is concordant if the one who died has the higher risk; tied risks count half.
"""

import math
from typing import NamedTuple

import numpy as np

from genejury.arrays import Flags, Floats, Ints, Labels
from genejury.metrics.risk_sets import FollowUp, RiskSets, follow_up, risk_sets
from genejury.metrics.survival import censoring_weights, numbered
from genejury.parallel.kernels import inline_kernel, kernel


class Concordance(NamedTuple):
    """C and its infinitesimal-jackknife error are NaN with no pair, or if a risk is NaN."""

    c: float
    standard_error: float
    pairs: float


def stacked_concordance(
    time: Floats, event: Flags, risk: Floats, strata: Labels | None = None
) -> tuple[Floats, Ints]:
    """Harrell's C and the comparable pairs for each row of `risk`, which is (stack, samples).

    The other arrays are broadcast to it. C is NaN with no pair, or if a risk is NaN.
    """
    risk = np.ascontiguousarray(risk, np.float64)
    return _stacked(follow_up(risk.shape, time, event, None, strata), risk, risk.argsort())


def concordance(
    time: Floats,
    event: Flags,
    risk: Floats,
    strata: Labels | None = None,
    clusters: Labels | None = None,
    weights: Floats | None = None,
) -> Concordance:
    """C from pairs within `strata`. The error takes `clusters` as independent units.

    It is Harrell's, unless each death's pairs are given `weights`, such as `uno_weights`.
    """
    weights = np.ones(len(time)) if weights is None else weights
    risk = np.ascontiguousarray(risk, np.float64)
    stack = follow_up((1, len(risk)), time, event, None, strata)
    c, pairs, influence = _with_influence(stack, risk, risk.argsort(), weights)
    if clusters is not None:
        influence = np.bincount(numbered(clusters, risk.shape), influence).astype(np.float64)
    error = math.sqrt(np.add.reduce(influence * influence))  # a dot product would wake BLAS threads
    return Concordance(c, math.nan if math.isnan(c) else error, pairs)


def uno_weights(time: Floats, event: Flags, strata: Labels | None, until: float) -> Floats:
    """For Uno's C over deaths up to and including `until`: R's `timewt="n/G2"` and `ymax`."""
    return censoring_weights(time, event, strata) ** 2 * (time <= until)


@kernel
def _levels(risk: Floats, order: Ints) -> Ints:
    """Ranks from 1 that tied risks share."""
    levels, level, previous = np.empty(len(risk), np.intp), 0, np.nan
    for row in order:
        level += risk[row] != previous
        levels[row], previous = level, risk[row]
    return levels


@inline_kernel
def _add(tally: Floats, level: int, weight: float) -> None:
    """`tally[0]` holds the weight at each level, and `tally[1]` is a Fenwick tree of it."""
    tally[0, level] += weight
    while level < tally.shape[1]:
        tally[1, level] += weight
        level += level & -level


@inline_kernel
def _below(tally: Floats, level: int) -> float:
    """The weight at lower levels, and half of that at `level`."""
    total = -tally[0, level] / 2
    while level > 0:
        total += tally[1, level]
        level &= level - 1
    return total


@kernel
def _wins_of_deaths(sets: RiskSets, levels: Ints) -> Floats:
    """For each death, how many of those who outlived it have a lower risk."""
    tally, wins = np.zeros((2, len(levels) + 1)), np.empty(len(sets.deaths))
    start = end = 0
    for k, place in enumerate(sets.deaths):
        if sets.stratum_start[place] != start:
            for row in sets.rows[start:end]:
                _add(tally, levels[row], -1.0)
            start = end = sets.stratum_start[place]
        for i in range(end, sets.first[k]):
            _add(tally, levels[sets.rows[i]], 1.0)
        wins[k], end = _below(tally, levels[sets.rows[place]]), sets.first[k]
    return wins


@kernel
def _stacked(stack: FollowUp, risk: Floats, order: Ints) -> tuple[Floats, Ints]:
    c, pairs = np.full(len(risk), np.nan), np.zeros(len(risk), np.intp)
    for index in range(len(risk)):
        # A literal False would have Numba compile `risk_sets` a second time.
        sets = risk_sets(stack, index)
        for first in sets.first:
            pairs[index] += first - sets.stratum_start[first]
        if pairs[index] and not np.isnan(risk[index, order[index, -1]]):
            wins = _wins_of_deaths(sets, _levels(risk[index], order[index]))
            c[index] = wins.sum() / pairs[index]
    return c, pairs


@kernel
def _with_influence(
    stack: FollowUp, risk: Floats, order: Ints, weights: Floats
) -> tuple[float, float, Floats]:
    """C, the weight of all pairs, and each sample's influence on C. A pair weighs as its death."""
    sets, levels = risk_sets(stack, 0), _levels(risk, order)
    wins, pairs = np.zeros(len(risk)), np.zeros(len(risk))
    for k, won in enumerate(_wins_of_deaths(sets, levels)):
        row, first = sets.rows[sets.deaths[k]], sets.first[k]
        wins[row] += weights[row] * won
        pairs[row] += weights[row] * (first - sets.stratum_start[first])
    total = pairs.sum()
    c = wins.sum() / total if total and not np.isnan(risk[order[-1]]) else np.nan

    # The same pairs from the side of the survivor, going forwards in time.
    tally, dead = np.zeros((2, len(risk) + 1)), 0.0
    k = oldest = len(sets.deaths) - 1
    for i in range(len(sets.rows) - 1, -1, -1):
        while k >= 0 and sets.first[k] > i:
            row = sets.rows[sets.deaths[k]]
            _add(tally, levels[row], weights[row])
            dead, k = dead + weights[row], k - 1
        if i + 1 < len(sets.rows) and sets.stratum_start[i + 1] == i + 1:
            for place in sets.deaths[k + 1 : oldest + 1]:
                _add(tally, levels[sets.rows[place]], -weights[sets.rows[place]])
            dead, oldest = 0.0, k
        wins[sets.rows[i]] += dead - _below(tally, levels[sets.rows[i]])
        pairs[sets.rows[i]] += dead
    return c, total, (wins - c * pairs) / total
