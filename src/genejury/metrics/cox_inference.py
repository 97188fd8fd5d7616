"""Tests on Cox models: each gene's hazard ratio, and whether hazards are proportional."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from genejury.arrays import Flags, Floats, Ints, Labels
from genejury.metrics.cox import cox_likelihood, fit_cox, score_residuals
from genejury.metrics.survival import (
    kaplan_meier,
    numbered,
    quadratic_form,
    rows_by_stratum,
)
from genejury.parallel.blocks import cached_blocks
from genejury.parallel.threads import map_threads


class GeneHazards(NamedTuple):
    """One entry for each gene. One that tells nothing has 0, an error of NaN, and p = 1."""

    log_hazard_ratio: Floats  # for one unit of the gene
    standard_error: Floats
    z: Floats  # of the score test
    p: Floats
    separated: Flags


def gene_hazards(
    values: Floats,
    time: Floats,
    event: Flags,
    strata: Labels | None = None,
    clusters: Labels | None = None,
) -> GeneHazards:
    """A Cox model of each gene of (samples, genes) alone, on the samples that have a value.

    With `clusters` the errors and the score test are the robust ones. A gene is `separated` if
    every death has the highest value of those at risk, or every death the lowest. Its estimate
    would be infinite, so it gets a standard normal prior on the log hazard ratio per standard
    deviation, and its error is that of the posterior at least.
    """
    cluster = numbered(clusters, time.shape)

    def summed_squares(residuals: Floats) -> Floats:
        sums = np.zeros((cluster.max() + 1, len(residuals)))
        np.add.at(sums, cluster, residuals[:, 0].T)
        return np.square(sums).sum(axis=0)

    def describe(genes: slice) -> tuple[Floats, Floats, Floats, Flags]:
        block = np.ascontiguousarray(values[:, genes].T, np.float64)
        present = ~np.isnan(block)
        data = block[:, None], time, event, present.astype(np.int32)
        highest, lowest = (_deaths_lead(side, time, event, strata) for side in (block, -block))
        separated, is_flat = highest != lowest, highest & lowest
        ridge = np.zeros(len(block))
        ridge[separated] = np.nanvar(block[separated], axis=1)
        found = fit_cox(*data, ridge[:, None], strata)
        information = cox_likelihood(*data, found, strata).information[:, 0, 0] + ridge
        variance = 1 / np.where(is_flat, np.nan, information)
        if clusters is None:
            _, score, null = cox_likelihood(*data, 0.0, strata)
            z = score[:, 0] / np.sqrt(np.where(is_flat, np.inf, null[:, 0, 0]))
            return found[:, 0], np.sqrt(variance), z, separated
        robust = summed_squares(score_residuals(*data, found, strata)) * variance**2
        robust[separated] = np.maximum(robust, variance)[separated]
        at_zero = score_residuals(*data, 0.0, strata)
        spread = np.sqrt(summed_squares(at_zero))
        z = at_zero.sum(axis=(1, 2)) / np.where(spread > 0, spread, np.inf)
        return found[:, 0], np.sqrt(robust), z, separated

    parts = map_threads(describe, cached_blocks(values.shape[1], len(values)))
    found, error, z, separated = map(np.concatenate, zip(*parts, strict=True))
    return GeneHazards(found, error, z, chdtrc(1, z**2), separated)


def _deaths_lead(block: Floats, time: Floats, event: Flags, strata: Labels | None) -> Flags:
    """For each row of (genes, samples), whether no death has a lower value than anyone at risk."""
    leads = np.ones(len(block), bool)
    for rows in rows_by_stratum(strata, len(time)):
        rows = rows[np.argsort(-time[rows])]
        deaths = rows[np.asarray(event, bool)[rows]]
        last_at_risk = np.searchsorted(-time[rows], -time[deaths], "right") - 1
        highest = np.fmax.accumulate(block[:, rows], axis=1)[:, last_at_risk]
        leads &= ~(block[:, deaths] < highest).any(axis=1)
    return leads


class ProportionalHazards(NamedTuple):
    """One entry for each term, then one for all together. p is NaN where df is 0."""

    chi_squared: Floats
    df: Ints
    p: Floats


def proportional_hazards(
    values: Floats,
    time: Floats,
    event: Flags,
    coefficients: Floats,
    strata: Labels | None = None,
) -> ProportionalHazards:
    """R's `cox.zph` for (samples, terms): the score test of effects that change with time.

    Time is on the Kaplan-Meier scale. `coefficients` should be those of the fit without ridge.
    Others are corrected for to first order, so that shrinkage is not taken for a change with time.
    """
    curve = kaplan_meier(time, event)
    clock = 1 - np.append(1, curve.survival)[np.searchsorted(curve.time, time)]
    of_deaths = clock[np.asarray(event, bool)]
    if len(of_deaths):
        clock = (clock - of_deaths.mean()) / (np.ptp(of_deaths) or 1)
    thrice, powers = np.stack([values.T] * 3), clock ** np.arange(3)[:, None]
    _, scores, informations = cox_likelihood(
        thrice, time, event, None, coefficients, strata, powers
    )
    # On a common scale, one threshold tells rounding error from variance in any units.
    spread = np.sqrt(np.diag(informations[0]))
    spread[spread == 0] = 1
    scores, (fixed, mixed, changing) = scores / spread, informations / np.outer(spread, spread)
    explained = mixed @ np.linalg.pinv(fixed, 1e-10, hermitian=True)
    score, variance = scores[1] - explained @ scores[0], changing - explained @ mixed
    terms = [*(slice(term, term + 1) for term in range(len(score))), slice(None)]
    tests = [quadratic_form(score[term], variance[term, term], 1e-10) for term in terms]
    chi_squared, df = map(np.array, zip(*tests, strict=True))
    p = np.where(df > 0, chdtrc(np.maximum(df, 1), chi_squared), np.nan)
    return ProportionalHazards(chi_squared, df, p)


def changing_effects(values: Floats, time: Floats, event: Flags, strata: Labels | None) -> Floats:
    """The p-value of `proportional_hazards` for each column of (samples, terms), fitted alone."""
    slopes = gene_hazards(values, time, event, strata).log_hazard_ratio
    tests = (
        proportional_hazards(values[:, [term]], time, event, slopes[[term]], strata)
        for term in range(len(slopes))
    )
    return np.array([test.p[0] for test in tests])
