"""Who is at risk at each death, in the form that the survival kernels share."""

from typing import NamedTuple

import numpy as np

from genejury.arrays import Flags, Floats, Ints, Labels
from genejury.metrics.survival import numbered
from genejury.parallel.kernels import kernel


class FollowUp(NamedTuple):
    """Each array is (stack, samples). `order` sorts a row's times."""

    time: Floats
    event: Flags
    counts: Ints
    strata: Ints
    order: Ints


def follow_up(
    shape: tuple[int, ...], time: Floats, event: Flags, counts: Ints | None, strata: Labels | None
) -> FollowUp:
    """Broadcast the arrays to `shape`, in the one set of types that the kernels compile for."""
    times, events, numbers = np.empty(shape), np.empty(shape, bool), np.empty(shape, np.int32)
    times[...], events[...], numbers[...] = time, event, 1 if counts is None else counts
    if counts is not None:
        np.putmask(times, numbers == 0, 0.0)  # NaN would slow the sort
    return FollowUp(times, events, numbers, numbered(strata, shape), times.argsort())


class RiskSets(NamedTuple):
    """Counted rows written out: by stratum, then latest time first, then the censored first.

    A death's risk set runs from the start of its stratum to the last death tied with it. Rows that
    are in no risk set are left out.
    """

    rows: Ints
    stratum_start: Ints  # for each place in `rows`
    deaths: Ints  # places in `rows`
    first: Ints  # for each death, where the deaths tied with it begin
    end: Ints  # and one place past the last of them
    gone: Floats  # the share of those tied deaths that Efron's rule takes out of the risk set


@kernel
def _sorted_by(rows: Ints, key: Ints, n_keys: int) -> Ints:
    """A stable counting sort."""
    starts = np.zeros(n_keys + 1, np.intp)
    for row in rows:
        starts[key[row] + 1] += 1
    for number in range(n_keys):
        starts[number + 1] += starts[number]
    ordered = np.empty_like(rows)
    for row in rows:
        ordered[starts[key[row]]] = row
        starts[key[row]] += 1
    return ordered


@kernel
def risk_sets(stack: FollowUp, index: int) -> RiskSets:
    """The risk sets of one row of the stack."""
    time, event, counts = stack.time[index], stack.event[index], stack.counts[index]
    strata, order = stack.strata[index], stack.order[index]
    # Ties are put in row order. `order` may not be trusted with them: it has seen uncounted rows.
    key, level, previous = np.empty(len(time), np.intp), 0, np.inf
    for row in order[::-1]:
        level += time[row] != previous
        key[row], previous = 2 * level + event[row], time[row]
    rows, n_rows, n_strata = np.empty(counts.sum() + 1, np.intp), 0, 1
    for row in range(len(time)):
        if counts[row] > 0 and np.isnan(time[row]):
            raise ValueError("A sample has no survival time. Leave it out.")
        rows[n_rows] = row
        for copy in range(1, counts[row]):
            rows[n_rows + copy] = row
        n_rows, n_strata = n_rows + counts[row], max(n_strata, strata[row] + 1)
    rows = _sorted_by(rows[:n_rows], key, 2 * level + 2)
    if n_strata > 1:
        rows = _sorted_by(rows, strata, n_strata)

    stratum_start, deaths, first, end = np.empty((4, n_rows), np.intp)
    gone = np.empty(n_rows)
    n_kept, n_deaths, start, needed, stratum, i = 0, 0, 0, 0, -1, 0
    while i < n_rows:
        row, tied = rows[i], 1
        if strata[row] != stratum:
            n_kept, start, stratum = needed, needed, strata[row]
        if event[row]:
            while i + tied < n_rows and key[rows[i + tied]] == key[row]:
                if strata[rows[i + tied]] != stratum:
                    break
                tied += 1
            needed = n_kept + tied
            for k in range(tied):
                deaths[n_deaths], first[n_deaths], end[n_deaths] = n_kept + k, n_kept, needed
                gone[n_deaths] = k / tied
                n_deaths += 1
        for k in range(tied):
            rows[n_kept + k], stratum_start[n_kept + k] = rows[i + k], start
        n_kept, i = n_kept + tied, i + tied
    return RiskSets(
        rows[:needed],
        stratum_start[:needed],
        deaths[:n_deaths],
        first[:n_deaths],
        end[:n_deaths],
        gone[:n_deaths],
    )


@kernel
def stratum_carry(sets: RiskSets) -> Floats:
    """For each place, the factor on a running sum as it arrives: 0 where a stratum starts."""
    carry = np.empty(len(sets.rows))
    for i in range(len(carry)):
        carry[i] = sets.stratum_start[i] != i
    return carry


@kernel
def sum_while_at_risk(sets: RiskSets, carry: Floats, per_death: Floats) -> Floats:
    """For each place, the sum of `per_death` over the risk sets that hold it, by Efron's rule."""
    sums = np.zeros(len(sets.rows))
    for k in range(len(per_death)):
        sums[sets.end[k] - 1] += (1 - sets.gone[k]) * per_death[k]
        if sets.gone[k] > 0 and sets.first[k] > 0:
            sums[sets.first[k] - 1] += sets.gone[k] * carry[sets.first[k]] * per_death[k]
    running = 0.0
    for i in range(len(sums) - 1, -1, -1):
        sums[i] += running
        running = sums[i] * carry[i]
    return sums
