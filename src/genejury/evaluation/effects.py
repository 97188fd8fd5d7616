"""Each gene's effect and false-discovery rate, under the design of the study."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from genejury.arrays import Flags, Floats, Ints, Labels
from genejury.design.permutations import Units, shuffles_of
from genejury.evaluation.effect_sizes import EFFECT_COLUMNS, Tested
from genejury.metrics.confidence import q_values
from genejury.model.missing import count_and_mean
from genejury.model.preparation import Preparation
from genejury.parallel.blocks import blocks
from genejury.parallel.threads import map_threads
from genejury.rankers.moderated import moderated_variance
from genejury.rankers.moments import NEGLIGIBLE
from genejury.resampling.study import Study

_CELLS_PER_STEP = 1 << 21
_SMALL_STUDY = 24  # samples, or groups' classes
_SHUFFLES = 100
_TAIL = 2.0  # a smaller t under shuffled labels has no bearing on any q-value


@dataclass(frozen=True, eq=False)
class Effects:
    """(genes,) each; NaN for a gene that could not be tested.

    Attributes
    ----------
    sizes : the columns of the gene tables that give the direction and the size of each effect.
    p : of the moderated t, raised where skew or ties would make that too small.
    q : Benjamini and Hochberg's false-discovery rate over all genes.
    paired : whether these come from differences within patients.
    best : the contrast that they are of; with several classes, the class that differs most.
    pooled_null : whether the study is so small that `p` was checked against shuffled labels.
    """

    sizes: dict[str, Labels]
    p: Floats
    q: Floats
    paired: bool
    best: Ints
    pooled_null: bool


def gene_effects(study: Study, preparation: Preparation) -> Effects:
    """Replicates are averaged, and samples are compared within patients or else within batches."""
    units = Units.of(study.labels, study.groups, study.batch)
    is_paired = units.patient >= 0
    paired = bool(is_paired.mean() >= 0.5)
    # Where most patients are paired, the rest would add the spread between patients to the noise.
    used = is_paired if paired else np.ones(len(is_paired), dtype=bool)
    strata = np.where(is_paired, units.patient, -1 - units.batch)
    strata = np.unique(strata, return_inverse=True)[1]
    outcome, everyone = study.outcome, np.ones((1, used.sum()), dtype=bool)
    n_samples, n_genes = study.matrix.values.shape
    spans = blocks(n_genes, _CELLS_PER_STEP // n_samples)
    transformed = study.map_samples(preparation.transformed, np.arange(n_samples))

    def averaged(genes: slice) -> Floats:
        return _means(transformed[:, genes], preparation, units, genes)[used]

    def contrasts(values: Floats, labels: Ints) -> Floats:
        return _contrasts(values, outcome.contrasts(labels[None, used], everyone)[0], strata[used])

    parts = map_threads(lambda genes: contrasts(averaged(genes), units.labels), spans)
    best, difference, standardised, p = _best_class(np.concatenate(parts, axis=2))
    if is_small := bool(used.sum() <= _SMALL_STUDY):
        values = averaged(slice(0, n_genes))
        first = np.unique(units.of_sample, return_index=True)[1]
        null = [
            _best_class(contrasts(values, labels[first]), _TAIL)[3] for labels in _others(study)
        ]
        p = _no_smaller_than_by_chance(p, np.ravel(null), len(null))
    q = np.full(n_genes, np.nan)
    q[~np.isnan(p)] = q_values(p[~np.isnan(p)])
    found = Tested(
        map(averaged, spans), units.labels[used], strata[used], best, difference, standardised
    )
    return Effects(EFFECT_COLUMNS[outcome.kind](outcome, found), p, q, paired, best, is_small)


def _others(study: Study) -> list[Ints]:
    """Shuffled labels, without those that only rename the classes."""
    shuffles, rng = shuffles_of(study), np.random.default_rng(0)
    drawn = (shuffles.draw(rng) for _ in range(_SHUFFLES))
    others = shuffles.all_others() if shuffles.count() <= _SHUFFLES else drawn
    n_classes = len(study.levels)
    if not study.outcome.levels_are_names:
        return list(others)
    return [own for own in others if len(np.unique(own * n_classes + study.labels)) > n_classes]


def _no_smaller_than_by_chance(p: Floats, null: Floats, n_shuffles: int) -> Floats:
    """Raise each p-value to the share of all genes that reach it under shuffled labels.

    Among a few samples, a gene that is either there or not often parts the classes by chance,
    with a t far beyond what its distribution allows.
    """
    reached = np.searchsorted(np.sort(null[~np.isnan(null)]), p, side="right")
    return np.maximum(p, np.minimum(reached / max(n_shuffles * (~np.isnan(p)).sum(), 1), 1))


def unit_means(study: Study, preparation: Preparation, units: Units, genes: Ints) -> Floats:
    """Each unit's mean of the transformed `genes`, or NaN."""
    transformed = preparation.transformed(study.matrix.values, study.batch, genes)
    return _means(transformed, preparation, units, genes)


def _means(
    transformed: Floats, preparation: Preparation, units: Units, genes: Ints | slice
) -> Floats:
    values, samples = transformed.astype(np.float64), np.arange(len(transformed))
    if preparation.impute == "low":  # a missing value then means that the gene was too faint
        lowest = preparation.fill[genes] if preparation.kind == "ct" else np.fmin.reduce(values)
        np.copyto(values, lowest, where=np.isnan(values))
    missing = np.isnan(values) | ~preparation.usable[genes]
    values[missing] = 0
    owners = sparse.csr_array((np.ones(len(samples)), (units.of_sample, samples)))
    n = owners @ (~missing).astype(np.float64)
    return owners @ values / np.where(n > 0, n, np.nan)


def _contrasts(values: Floats, contrasts: Floats | Flags, strata: Ints) -> Floats:
    """Least squares with a mean for each stratum and one slope for each row of `contrasts`.

    Gives (contrasts, 5, genes): that slope, the inverse of its unit variance, the residual's
    sum of squares and degrees of freedom, and the slope's skewness under shuffled labels.
    """
    sums, weight, second, third = np.zeros((4, len(contrasts), values.shape[1]))
    total, df = np.zeros((2, values.shape[1]))
    for stratum in np.unique(strata):
        own, cases = values[strata == stratum], contrasts[:, strata == stratum].astype(np.float64)
        n, mean = count_and_mean(own)
        present = ~np.isnan(own)
        deviations = np.where(present, own - mean, 0)
        squares = deviations**2
        spread, skew = _central_moments(cases, present, n, contrasts.dtype == bool)
        of_squares = squares.sum(axis=0)
        sums += cases @ deviations
        weight += spread
        total += of_squares
        df += np.maximum(n - 1, 0)
        # The moments of the sum when the stratum's samples are shuffled.
        second += spread * of_squares / np.maximum(n - 1, 1)
        cubes = (squares * deviations).sum(axis=0) * n / np.maximum((n - 1) * (n - 2), 1)
        third += skew * cubes
    difference = sums / np.where(weight > 1e-9, weight, np.nan)
    residual = total - sums * difference
    residual *= residual > 1e-12 * total  # what is left of a perfect fit is rounding error
    skewness = third / np.maximum(second, 1e-200) ** 1.5
    return np.stack(np.broadcast_arrays(difference, weight, residual, df - 1, skewness), axis=1)


def _central_moments(
    contrasts: Floats, present: Flags, n: Ints, are_flags: bool
) -> tuple[Floats, Floats]:
    """Each contrast's sums of squared and cubed deviations, over the samples that a gene has."""
    total = contrasts @ present
    mean = total / np.maximum(n, 1)
    if are_flags:
        return total * (1 - mean), total * (1 - mean) * (1 - 2 * mean)
    second = contrasts**2 @ present - total * mean
    return second, contrasts**3 @ present - 3 * mean * second - total * mean**2


def _best_class(parts: Floats, least_t: float = 0) -> tuple[Ints, Floats, Floats, Floats]:
    """For each gene: the contrast with the smallest p, its two effects, and that p."""
    tests = np.array([_test(part, least_t) for part in parts])
    best = np.nan_to_num(tests[:, 2], nan=2).argmin(axis=0)
    difference, standardised, p = np.take_along_axis(tests, best[None, None], axis=0)[0]
    return best, difference, standardised, np.minimum(p * len(parts), 1)  # Bonferroni's price


def _test(contrast: Floats, least_t: float) -> tuple[Floats, ...]:
    difference, weight, squares, df, skewness = contrast
    tested = ~np.isnan(difference) & (df > 0)
    df = np.where(tested, df, 0)
    variance, prior_df = moderated_variance(np.where(tested, squares, 0.0), df)
    variance = np.maximum(variance, NEGLIGIBLE * difference**2)
    standardised = difference / np.sqrt(np.where(tested & (variance > 0), variance, np.nan))
    t = standardised * np.sqrt(np.maximum(weight, 0))
    total_df, p = np.clip(df + prior_df, 1, max(df.sum(), 1)), np.full(len(t), np.nan)
    some = np.abs(t) >= least_t
    tail = special.stdtr(total_df[some], -np.abs(t[some]))
    p[some] = 2 * _allowing_for_skew(tail, skewness[some] * np.sign(t[some]))
    return difference, standardised, p


def _allowing_for_skew(tail: Floats, skewness: Floats) -> Floats:
    """The tail of a gamma distribution with that skewness (Wilson and Hilferty), if it is longer.

    The mean of a small class keeps the skew of the gene. Between equal classes it cancels.
    """
    z, skew = -special.ndtri(np.maximum(tail, 1e-300)), np.maximum(skewness, 1e-6)
    skewed = special.ndtr(-(6 / skew * (np.cbrt(1 + skew * z / 2) - 1) + skew / 6))
    return np.where(skewness > 1e-6, np.maximum(tail, skewed), tail)
