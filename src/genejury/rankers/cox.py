"""The Cox score test of each gene alone, in many resamples of one matrix."""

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
from genejury.parallel.kernels import kernel
from genejury.parallel.threads import map_threads
from genejury.resampling.resamples import Resamples

_GENES_PER_BLOCK = 512


def cox(resamples: Resamples) -> Floats:
    """The absolute z of the score test, with Efron's rule for tied deaths."""
    records = resamples.outcome.levels[resamples.labels]
    values = resamples.matrix.values
    return np.abs(cox_scores(values, records["time"], records["event"], resamples.counts))


def cox_scores(
    values: Floats,
    time: Floats,
    event: Flags,
    counts: Ints,
    strata: Labels | None = None,
) -> Floats:
    """(resamples, genes) of z, whose square is the score test; above 0 if high values die sooner.

    `values` is (samples, genes) and `counts` is (resamples, samples), to which the other arrays
    are broadcast. A missing value leaves its sample out for that gene. A gene that does not vary
    among those at risk scores 0.
    """
    stack = follow_up(counts.shape, time, event, counts, strata)
    scores = np.empty((len(counts), values.shape[1]))
    dtype = np.float32 if values.dtype == np.float32 else np.float64

    def fill(genes: slice) -> None:
        scores[:, genes] = _scores(np.array(values[:, genes], dtype, order="C"), stack)

    map_threads(fill, blocks(values.shape[1], _GENES_PER_BLOCK))
    return scores


@kernel
def _scores(block: Floats, stack: FollowUp) -> Floats:
    scores = np.empty((len(stack.time), block.shape[1]))
    for index in range(len(scores)):
        sets = risk_sets(stack, index)
        score, information = _complete(block, sets)
        # A missing value shows itself by making a sum NaN.
        if np.isnan(score.sum()):
            other_score, other_information = _with_missing(block, sets)
            for g in range(len(score)):
                if np.isnan(score[g]):
                    score[g], information[g] = other_score[g], other_information[g]
        for g in range(len(score)):
            scores[index, g] = score[g] / np.sqrt(information[g]) if information[g] > 0 else 0.0
    return scores


@kernel
def _complete(block: Floats, sets: RiskSets) -> tuple[Floats, Floats]:
    """The score and information where all genes share the risk sets: one pass over the rows.

    Values are taken about the stratum's longest survivor, who is in all its risk sets, so the
    sums cannot cancel and a constant gene gives exactly 0.
    """
    n_rows, n_genes = len(sets.rows), block.shape[1]
    # A death's mean is `late` times the running sum after its ties plus `early` times that before.
    jumps = np.empty(len(sets.deaths))
    died, squared, crossed = np.zeros(n_rows), np.zeros(n_rows), np.zeros(n_rows)
    is_before_ties = np.zeros(n_rows, np.bool_)
    for k, place in enumerate(sets.deaths):
        first, end, start = sets.first[k], sets.end[k], sets.stratum_start[place]
        jumps[k] = 1 / (end - start - sets.gone[k] * (end - first))
        late, early = (1 - sets.gone[k]) * jumps[k], sets.gone[k] * jumps[k]
        died[place] = 1.0
        squared[end - 1] += late * late
        if early > 0 and first > start:
            squared[first - 1] += early * early
            crossed[end - 1] += 2 * late * early
            is_before_ties[first - 1] = True
    hazard = sum_while_at_risk(sets, stratum_carry(sets), jumps)

    score, information = np.zeros(n_genes), np.zeros(n_genes)
    running, before, origin = np.zeros(n_genes), np.zeros(n_genes), np.zeros(n_genes)
    for i in range(n_rows):
        row = block[sets.rows[i]]
        if sets.stratum_start[i] == i:
            for g in range(n_genes):
                running[g], origin[g] = 0.0, row[g]
        residual, exposure, square, cross = died[i] - hazard[i], hazard[i], squared[i], crossed[i]
        for g in range(n_genes):
            deviation = row[g] - origin[g]
            total = running[g] + deviation
            running[g] = total
            score[g] += residual * deviation
            information[g] += exposure * deviation * deviation - square * total * total
        if cross > 0:
            for g in range(n_genes):
                information[g] -= cross * running[g] * before[g]
        if is_before_ties[i]:
            for g in range(n_genes):
                before[g] = running[g]
    return score, information


@kernel
def _with_missing(block: Floats, sets: RiskSets) -> tuple[Floats, Floats]:
    """The score and information where each gene has risk sets of its own."""
    n_genes = block.shape[1]
    score, information, origin = np.zeros(n_genes), np.zeros(n_genes), np.zeros(n_genes)
    at_risk, dying = np.zeros((3, n_genes)), np.zeros((3, n_genes))
    done = 0
    for k, place in enumerate(sets.deaths):
        if place == sets.first[k]:
            if sets.stratum_start[place] == done:
                origin[:], at_risk[:] = np.nan, 0.0
            dying[:] = 0.0
            for i in range(done, sets.end[k]):
                _add_row(block[sets.rows[i]], origin, dying if i >= place else at_risk)
            done = sets.end[k]
        earlier = place - sets.first[k]
        for g in range(n_genes):
            staying = 1 - earlier / dying[0, g]
            jump = 1 / (at_risk[0, g] + staying * dying[0, g])
            mean = (at_risk[1, g] + staying * dying[1, g]) * jump
            variance = (at_risk[2, g] + staying * dying[2, g]) * jump - mean * mean
            score[g] -= mean if earlier < dying[0, g] else 0.0
            information[g] += variance if earlier < dying[0, g] else 0.0
        if place == done - 1:
            for g in range(n_genes):
                score[g] += dying[1, g]
                for power in range(3):
                    at_risk[power, g] += dying[power, g]
    return score, information


@kernel
def _add_row(row: Floats, origin: Floats, sums: Floats) -> None:
    """Add to each gene's count, sum and sum of squares, taken about its first value."""
    for g in range(len(row)):
        origin[g] = row[g] if np.isnan(origin[g]) else origin[g]
    for g in range(len(row)):
        is_missing = np.isnan(row[g])
        deviation = 0.0 if is_missing else row[g] - origin[g]
        sums[0, g] += 0.0 if is_missing else 1.0
        sums[1, g] += deviation
        sums[2, g] += deviation * deviation
