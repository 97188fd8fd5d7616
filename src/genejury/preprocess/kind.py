"""Tell counts and intensities from values that need no transform, by their shape alone."""

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.blocks import evenly

_SAMPLED_CELLS = 100_000
_LARGEST_CODE = 20  # genotypes, copy numbers and scores; any library has a larger count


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
    # Logs that are squeezed against a floor spread out with level too, but only the faint ones.
    bright = level >= np.median(level)
    (level_variance, covariance), (_, spread_variance) = np.cov(level[bright], spread[bright])
    correlated = covariance**2 > 0.36 * level_variance * spread_variance
    in_step = 0.7 * level_variance < covariance < 1.5 * level_variance
    return bool(correlated and in_step)
