"""Survival curves, the log-rank test and hazards. A death is any event.

A sample censored at the time of a death was still at risk of it, and tied deaths follow Efron's
rule. `predict` loads this file, so it must not import Numba or scikit-learn.
"""

from typing import Literal, NamedTuple

import numpy as np

from genejury.arrays import Flags, Floats, Ints, Labels
from genejury.metrics.confidence import Z


def numbered(labels: Labels | None, shape: tuple[int, ...]) -> Ints:
    """Strata or clusters as numbers from 0, broadcast to `shape`. None puts all in one."""
    numbers = np.zeros(shape, np.intp)
    if labels is not None:
        numbers[...] = np.unique(labels, return_inverse=True)[1].reshape(np.shape(labels))
    return numbers


def rows_by_stratum(strata: Labels | None, n_samples: int) -> list[Ints]:
    numbers = numbered(strata, (n_samples,))
    return np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])


def step_values(times: Floats, values: Floats, at: Floats | float, start: float) -> Floats:
    """Read a step function that begins at `start` and takes each of `values` at its time."""
    return np.append(start, values)[np.searchsorted(times, at, "right")]


class KaplanMeier(NamedTuple):
    """One entry for each distinct time. The error and limits are NaN where survival is 0."""

    time: Floats
    at_risk: Ints
    events: Ints
    censored: Ints
    survival: Floats
    standard_error: Floats
    low: Floats
    high: Floats

    def at(self, times: Floats | float) -> tuple[Floats, Floats, Floats]:
        """Survival and its limits; NaN after the follow-up ends, unless all have died by then."""
        is_unknown = (np.asarray(times) > self.time[-1]) & (self.survival[-1] > 0)
        survival, low, high = (
            np.where(is_unknown, np.nan, step_values(self.time, values, times, 1.0))
            for values in (self.survival, self.low, self.high)
        )
        return survival, low, high

    def at_risk_at(self, times: Floats | float) -> Ints:
        """How many samples were followed for at least each of `times`."""
        return np.append(self.at_risk, 0)[np.searchsorted(self.time, times)]

    @property
    def median(self) -> float:
        """NaN if it is not reached. As in R, it is the middle of a stretch at exactly one half."""
        reached = self.time[(self.survival < 0.5 + 1e-9) & (self.events > 0)]
        is_level = len(reached) > 1 and self.at(reached[0])[0] > 0.5 - 1e-9
        return float(reached[: 1 + is_level].mean()) if len(reached) else np.nan


def kaplan_meier(
    time: Floats, event: Flags, scale: Literal["log", "log-log"] = "log"
) -> KaplanMeier:
    """The curve with Greenwood's 95% limits, which are symmetric on `scale` (R's default: log)."""
    times, place, leaving = np.unique(time, return_inverse=True, return_counts=True)
    events = np.bincount(place, event).astype(np.intp)
    at_risk = np.cumsum(leaving[::-1])[::-1]
    survival = np.cumprod(1 - events / at_risk)
    with np.errstate(divide="ignore", invalid="ignore"):
        log_error = np.sqrt(np.cumsum(events / at_risk / (at_risk - events)))
        log_error[survival == 0] = np.nan
        if scale == "log":
            reach = np.exp(Z * log_error)
            low, high = survival / reach, np.minimum(survival * reach, 1)
        else:
            power = np.exp(-Z * log_error / np.log(survival))
            low, high = survival**power, survival ** (1 / power)
    error = survival * log_error
    return KaplanMeier(times, at_risk, events, leaving - events, survival, error, low, high)


def equivalent_sizes(time: Floats, event: Flags, units: Ints, strata: Labels | None) -> Floats:
    """(1, 2) sizes of two equal classes whose AUC varies on noise as much as Harrell's C does here.

    They let C use the AUC's intervals. Samples of one unit are taken to be duplicates.
    """
    place = np.unique(time, return_inverse=True)[1] * 2 + ~event
    copies, lead = np.bincount(units)[units], np.zeros(len(time))
    pairs = repeated = 0.0
    for rows in rows_by_stratum(strata, len(time)):
        rows = rows[np.argsort(place[rows])]
        first, last = (np.searchsorted(place[rows], place[rows], way) for way in ("left", "right"))
        outlived_by = event[rows] * (len(rows) - last)
        lead[rows] = outlived_by - np.append(0, np.cumsum(event[rows]))[first]
        pairs += outlived_by.sum()
        after = copies[rows].sum() - np.cumsum(copies[rows])[last - 1]
        repeated += (event[rows] * copies[rows]) @ after
    if not pairs:
        return np.zeros((1, 2))
    # Twelve times the variance over all orders of the risks; for classes of m it is (2m + 1) / m^2.
    spread = (repeated + np.square(np.bincount(units, lead)).sum()) / pairs**2
    return np.full((1, 2), (1 + np.sqrt(1 + spread)) / spread)


def censoring_weights(
    time: Floats, event: Flags, strata: Labels | None = None, horizon: float = np.inf
) -> Floats:
    """1 / the chance of being uncensored at one's own death, or at `horizon` if alive after it.

    A sample censored by `horizon` weighs 0. The chance is estimated within each stratum.
    """
    weights = np.zeros(len(time))
    for rows in rows_by_stratum(strata, len(time)):
        curve = kaplan_meier(time[rows], event[rows])
        # Those who die at a time are no longer at risk of being censored at it.
        followed = np.cumprod(1 - curve.censored / np.maximum(curve.at_risk - curve.events, 1))
        until = np.minimum(np.nextafter(time[rows], -np.inf, dtype=np.float64), horizon)
        weights[rows] = 1 / step_values(curve.time, followed, until, 1.0)
    return np.where(np.logical_or(event, time > horizon), weights, 0.0)


class LogRank(NamedTuple):
    """`observed` and `expected` deaths are in the order of `groups`."""

    groups: Labels
    observed: Floats
    expected: Floats
    chi_squared: float
    df: int
    p: float


def log_rank(time: Floats, event: Flags, group: Labels, strata: Labels | None = None) -> LogRank:
    """Whether groups differ in survival. p is NaN if no death lets two groups be compared."""
    from scipy.special import chdtrc

    groups, member = np.unique(group, return_inverse=True)
    n_groups = len(groups)
    expected, variance = np.zeros(n_groups), np.zeros((n_groups, n_groups))
    for rows in rows_by_stratum(strata, len(time)):
        curve = kaplan_meier(time[rows], event[rows])
        leaving = np.zeros((len(curve.time), n_groups))
        np.add.at(leaving, (np.searchsorted(curve.time, time[rows]), member[rows]), 1)
        shares = np.cumsum(leaving[::-1], axis=0)[::-1] / curve.at_risk[:, None]
        spread = curve.events * (curve.at_risk - curve.events) / np.maximum(curve.at_risk - 1, 1)
        expected += curve.events @ shares
        variance += np.diag(spread @ shares) - (shares.T * spread) @ shares
    observed = np.bincount(member, event).astype(np.float64)
    chi_squared, df = quadratic_form(observed - expected, variance, 1e-10)
    p = float(chdtrc(df, chi_squared)) if df else np.nan
    return LogRank(groups, observed, expected, chi_squared, df, p)


def quadratic_form(score: Floats, variance: Floats, least: float) -> tuple[float, int]:
    """Chi-squared and its degrees of freedom, over directions with more variance than `least`."""
    sizes, directions = np.linalg.eigh(variance)
    varies = sizes > least
    return float(np.sum((score @ directions)[varies] ** 2 / sizes[varies])), int(varies.sum())


def baseline_hazard(time: Floats, event: Flags, linear_predictor: Floats) -> tuple[Floats, Floats]:
    """The distinct times, and the cumulative hazard at each for a linear predictor of 0.

    Survival is exp(-hazard * exp(linear predictor)). Each stratum needs a call of its own.
    """
    times, place = np.unique(time, return_inverse=True)
    risk = np.exp(linear_predictor, dtype=np.float64)
    at_risk, dying = np.bincount(place, risk)[::-1].cumsum()[::-1], np.bincount(place, risk * event)
    deaths = np.sort(place[np.asarray(event, bool)])
    earlier_ties = np.arange(len(deaths)) - np.searchsorted(deaths, deaths)
    gone = earlier_ties / np.bincount(deaths)[deaths]
    jumps = 1 / (at_risk[deaths] - gone * dying[deaths])
    return times, np.cumsum(np.bincount(deaths, jumps, len(times)), dtype=np.float64)


def null_residuals(
    time: Floats, event: Flags, counts: Ints, strata: Labels | None = None
) -> Floats:
    """(stack, samples): martingale residuals of the model without genes; 0 where the count is 0.

    A sample drawn twice gets the residual of one copy. `counts` is (stack, samples), and the other
    arrays are broadcast to it.
    """
    shape = counts.shape
    time, stratum = np.where(counts > 0, time, 0.0), numbered(strata, shape)
    starts = np.arange(shape[0])[:, None] * shape[1]
    cells = np.argsort(time) + starts
    if strata is not None:
        cells = cells.take(np.argsort(stratum.take(cells), kind="stable") + starts)
    time, stratum, count = time.take(cells), stratum.take(cells), counts.take(cells)
    died = np.where(counts > 0, event, False).take(cells)

    opens_stratum, opens_time = np.ones(shape, bool), np.ones(shape, bool)
    opens_stratum[:, 1:] = stratum[:, 1:] != stratum[:, :-1]
    opens_time[:, 1:] = opens_stratum[:, 1:] | (time[:, 1:] != time[:, :-1])
    # Tied times are summed in whole numbers, so their order cannot change the rounding.
    run = np.cumsum(opens_time).reshape(shape) - 1
    deaths = np.bincount(run.ravel(), (count * died).ravel()).astype(np.intp)
    block = np.cumsum(opens_stratum).reshape(shape) - 1
    block_ends = np.cumsum(np.bincount(block.ravel(), count.ravel())).astype(np.intp)
    at_risk = (block_ends[block] - np.cumsum(count).reshape(shape) + count)[opens_time]

    harmonic = np.append(0, np.cumsum(1 / np.arange(1, at_risk.max() + 1)))
    jump = harmonic[at_risk] - harmonic[at_risk - deaths]
    # Tied deaths leave one by one, and so escape a part of their own time's hazard.
    escaped = jump * at_risk / np.maximum(deaths, 1) - 1
    hazard = np.zeros((shape[0], shape[1] + 1))
    np.cumsum(jump[run] * opens_time, axis=1, out=hazard[:, 1:])
    own_hazard = hazard[:, 1:] - hazard[:, :-1][opens_stratum][block]
    residuals = np.empty(shape)
    residuals.put(cells, np.where(count > 0, died * (1 + escaped[run]) - own_hazard, 0.0))
    return residuals
