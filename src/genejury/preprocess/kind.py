"""Tell counts, intensities and their logs from ratios and proportions, by their shape alone."""

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.model.missing import column_means, count_and_mean, row_means
from genejury.model.scale import LARGEST_LOG, Scale
from genejury.parallel.blocks import evenly

_SAMPLED_CELLS = 100_000
_LARGEST_CODE = 20  # genotypes, copy numbers and scores; any library has a larger count
_ON_FLOOR = 0.01  # of the values
_BASES = (2.0, np.e, 10.0)
_USUAL_DECADES = 5.0  # from a pseudocount up to the most abundant gene
_LEAST_LEVEL = 1.5  # of logged abundances, in a gene's standard deviations; ratios lie about 0
_SMALL_COUNT = 8
_NEARLY_WHOLE = 0.1


def sample_rows(n_genes: int, rows: Ints) -> Ints:
    """A few evenly spaced ones of `rows`. Whole rows, so that column order cannot matter."""
    return evenly(rows, max(5, _SAMPLED_CELLS // max(n_genes, 1)))


def guess_kind(values: Floats, rows: Ints | None = None) -> str:
    """Return "counts", "intensities" or "logs", judged on a sample of `rows` (default: all).

    "logs" stands for all that needs no transform: logs, log ratios, z-scores, proportions such
    as methylation betas, and small integer codes. Units do not matter: unlogged values are known
    by a long right tail, or by a spread that grows in step with a gene's level.
    """
    values = np.asarray(values)
    rows = np.arange(len(values)) if rows is None else rows
    sample = values[sample_rows(values.shape[1], rows)]
    cells = np.sort(sample[np.isfinite(sample) & (sample != 0)]).astype(np.float64)
    if not len(cells):
        return "logs"
    least, q01, q50, q90, q99, most = ordered_quantiles(cells, [0, 0.01, 0.5, 0.9, 0.99, 1])
    whole = np.mean(cells == np.rint(cells))
    codes, proportions = whole == 1 and most <= _LARGEST_CODE, least > 0 and 0.6 < q99 <= most <= 1
    if codes or proportions or q50 < 0:  # skewed values that were centred are mostly negative
        return "logs"
    # Large intensities are whole numbers too, but a library always has some small counts.
    countable = least > 0 and q01 < 1000 and not _is_floored(cells)
    if countable and whole == 1:
        return "counts"
    skewed = q99 - q50 > 3 * (q50 - q01) and q99 - q90 > 1.5 * (q90 - q50)
    # Logs that crowd against a floor are skewed too, but within a narrow range of ratios.
    long_tail = skewed and (q99 > 10 * q50 or q50 > 2.5 * q01)
    if long_tail and countable and whole > 0.3:
        return "counts"  # estimated: reads shared between genes make some fractional
    return "intensities" if long_tail or _spread_follows_level(sample) else "logs"


def guess_scale(values: Floats, rows: Ints, kind: str) -> Scale:
    """Find a pseudocount or floor, which shows as many values equal to the very lowest."""
    sample = values[sample_rows(values.shape[1], rows)].astype(np.float64)
    cells = np.sort(sample[~np.isnan(sample)])
    if kind == "ct" or not len(cells):
        return Scale(kind)
    floor, top = float(cells[0]), float(cells[-1])
    on_floor, above = sample == floor, cells[cells > floor]
    # Rounding makes ties too, but no more of them on the lowest value than on the next.
    n_next = np.count_nonzero(above == above[0]) if len(above) else np.inf
    piled = on_floor.sum() > max(_ON_FLOOR * len(cells), 10) and on_floor.any(axis=0).sum() > 2
    if kind != "logs":
        # Counts with so many ones would have zeros too.
        is_raised = (
            piled
            and floor > 0
            and (on_floor.sum() > 1.5 * n_next or (kind, floor) == ("counts", 1))
        )
        return _with_floor(kind, 0.0, floor) if is_raised else Scale(kind)
    if not piled or top == -floor or _is_bounded(cells) or top - floor > LARGEST_LOG:
        return Scale(kind)
    error, base = min((_off_counts(b**sample - b**floor), b) for b in _BASES)
    if error <= _NEARLY_WHOLE:
        return Scale(kind, base, base**floor, base**floor)
    if on_floor.sum() <= 1.5 * n_next:
        return Scale(kind)
    # The results stay in the file's units, so a wrong base only bends the lowest values.
    base = min(_BASES, key=lambda b: abs(np.log((top - floor) * np.log10(b) / _USUAL_DECADES)))
    return _with_floor(kind, base, base**floor)


def _with_floor(kind: str, base: float, floor: float) -> Scale:
    """Up to 1, it was added to every value. A higher one stands only for the values below it."""
    return Scale(kind, base, floor, floor if floor < 1.001 else 0.0)


def read_units(abundances: Floats) -> Floats | None:
    """What one read is worth in each sample, for counts that were scaled, as to CPM."""
    few = abundances[sample_rows(abundances.shape[1], np.arange(len(abundances)))]
    return _least_above_zero(abundances) if _off_counts(few) <= _NEARLY_WHOLE else None


def _least_above_zero(abundances: Floats) -> Floats:
    return abundances.min(axis=1, where=abundances > 0, initial=np.inf)


def _off_counts(abundances: Floats) -> float:
    """How far each sample's small values lie from whole multiples of its smallest."""
    reads = abundances / _least_above_zero(abundances)[:, None]
    reads = reads[(reads > 1.01) & (reads < _SMALL_COUNT)]
    return float(np.quantile(np.abs(reads - np.rint(reads)), 0.9)) if len(reads) >= 10 else 0.5


def kind_of_abundances(abundances: Floats) -> str:
    """Of decoded values. Only the small ones tell, since rounding a log blurs the large ones."""
    few = abundances[sample_rows(abundances.shape[1], np.arange(len(abundances)))]
    small = few[(few > 0) & (few < _SMALL_COUNT)]
    is_whole = (np.abs(small - np.rint(small)) <= _NEARLY_WHOLE) & (small > 0.5)
    return "counts" if len(small) and is_whole.mean() > 0.9 else "intensities"


def are_logged_abundances(values: Floats, rows: Ints) -> bool:
    """Whether values of the kind "logs" are not ratios, z-scores, proportions or codes."""
    sample = values[sample_rows(values.shape[1], rows)].astype(np.float64)
    sample = sample[:, np.count_nonzero(~np.isnan(sample), axis=0) > 1]
    cells = np.sort(sample[~np.isnan(sample)])
    if not len(cells) or _is_bounded(cells) or np.abs(cells[[0, -1]]).max() > LARGEST_LOG:
        return False
    n_values, levels = count_and_mean(sample)
    deviations = sample - levels
    # A gene's own mean over so few samples strays from 0, even where its true mean is 0.
    squares = levels**2 - column_means(deviations**2) / (n_values - 1)
    if sample.shape[1] > 1:  # large differences in size factor must not hide the levels
        deviations -= row_means(deviations)[:, None]
    return bool(np.median(squares) > _LEAST_LEVEL**2 * np.median(column_means(deviations**2)))


def _is_bounded(cells: Floats) -> bool:
    """Whether sorted values are proportions, or codes such as genotypes."""
    return bool(cells[0] >= 0 and cells[-1] <= 1) or bool((cells == np.rint(cells)).all())


def ordered_quantiles(ordered: Floats, shares: list[float]) -> Floats:
    """Quantiles of values that are sorted already."""
    return ordered[np.rint(np.multiply(shares, len(ordered) - 1)).astype(np.intp)]


def _is_floored(cells: Floats) -> bool:
    """Whether sorted values pile up on their lowest, as arrays' do that were raised to 10 or 20."""
    on_floor, with_next = np.searchsorted(cells, [cells[0], cells[0] + 1], side="right")
    return bool(cells[0] >= 5 and on_floor > max(3 * (with_next - on_floor), 20))


@np.errstate(all="ignore")  # a square that overflows or vanishes makes the answer no
def _spread_follows_level(sample: Floats) -> bool:
    """Whether positive genes vary in proportion to their level, as no logged data does."""
    least, most = sample.min(axis=0), sample.max(axis=0)
    genes = sample.compress((least > 0) & (most > least), axis=1).astype(np.float64)
    if len(sample) < 5 or genes.shape[1] < max(8, sample.shape[1] / 2):
        return False
    level, spread = np.log(genes.mean(axis=0)), np.log(genes.std(axis=0))
    # Logs that are squeezed against a floor spread out with level too, but only the low ones.
    high = level >= np.median(level)
    (level_variance, covariance), (_, spread_variance) = np.cov(level[high], spread[high])
    correlated = covariance**2 > 0.36 * level_variance * spread_variance
    in_step = 0.7 * level_variance < covariance < 1.5 * level_variance
    return bool(correlated and in_step)
