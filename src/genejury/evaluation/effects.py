"""Each gene's effect and false-discovery rate, under the design of the study."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, stats

from genejury.arrays import Flags, Floats, Ints
from genejury.blocks import blocks
from genejury.metrics.false_discovery import q_values
from genejury.model.preparation import Preparation
from genejury.rankers.moderated import moderated_variance
from genejury.rankers.moments import NEGLIGIBLE
from genejury.resampling.shuffles import Units
from genejury.resampling.study import Study

_CELLS_PER_STEP = 1 << 22


@dataclass(frozen=True, eq=False)
class Effects:
    """(genes,) each; NaN for a gene that could not be tested.

    Attributes
    ----------
    marked : the class that is set against the rest: the positive one, or of more than two
        classes the one that differs most.
    difference : its mean minus the rest's, on the transformed scale.
    standardised : that difference in standard deviations within a class.
    p, q : of the moderated t, and Benjamini and Hochberg's false-discovery rate over all genes.
    paired : whether these come from differences within patients.
    """

    marked: Ints
    difference: Floats
    standardised: Floats
    p: Floats
    q: Floats
    paired: bool


def gene_effects(study: Study, preparation: Preparation, positive: int | None) -> Effects:
    """Replicates are averaged, and classes are compared within patients or else within batches."""
    units = Units.of(study.labels, study.groups, study.batch)
    is_paired = units.patient >= 0
    paired = bool(is_paired.mean() >= 0.5)
    # Where most patients are paired, the rest would add the spread between patients to the noise.
    used = is_paired if paired else np.ones(len(is_paired), dtype=bool)
    strata = np.where(is_paired, units.patient, -1 - units.batch)
    strata = np.unique(strata, return_inverse=True)[1]
    cases = np.arange(len(study.classes)) if positive is None else np.array([positive])
    n_samples, n_genes = study.matrix.values.shape
    parts = np.empty((len(cases), 4, n_genes))
    averaging = _indicator(units.of_sample, len(used))[np.flatnonzero(used)]
    for genes in blocks(n_genes, max(_CELLS_PER_STEP // n_samples, -(-n_genes // 32))):
        values = _values(study, preparation, np.arange(genes.start, genes.stop))
        of_units = _means(averaging, values)[1]
        for part, case in zip(parts, cases, strict=True):
            part[:, genes] = _contrast(of_units, units.labels[used] == case, strata[used])
    tests = np.array([_test(*part) for part in parts])
    best = np.nan_to_num(np.abs(tests[:, 2]), nan=-1).argmax(axis=0)
    difference, standardised, _, p = np.take_along_axis(tests, best[None, None], axis=0)[0]
    p = np.minimum(p * len(cases), 1)  # Bonferroni's price for taking the best class
    q = np.full(n_genes, np.nan)
    q[~np.isnan(p)] = q_values(p[~np.isnan(p)])
    return Effects(cases[best], difference, standardised, p, q, paired)


def _values(study: Study, preparation: Preparation, genes: Ints) -> Floats:
    values = preparation.transformed(study.matrix.values, study.batch, genes).astype(np.float64)
    if preparation.impute == "low":  # a gap is then evidence: the gene was too faint to see
        values = np.where(np.isnan(values), np.fmin.reduce(values), values)
    values[:, ~preparation.usable[genes]] = np.nan
    return values


def _indicator(owner: Ints, n_owners: int) -> sparse.csr_array:
    entries = np.ones(len(owner)), (owner, np.arange(len(owner)))
    return sparse.csr_array(entries, shape=(n_owners, len(owner)))


def _means(owners: sparse.csr_array, values: Floats) -> tuple[Floats, Floats]:
    """How many values each owner has of each gene, and their mean or NaN."""
    present = ~np.isnan(values)
    n = owners @ present.astype(np.float64)
    return n, owners @ np.where(present, values, 0.0) / np.where(n > 0, n, np.nan)


def _contrast(values: Floats, is_case: Flags, strata: Ints) -> tuple[Floats, ...]:
    """Least squares with a mean for each stratum and one difference for the cases.

    Gives that difference, the inverse of its unit variance, and the residual's sum of squares
    and degrees of freedom.
    """
    cells = 2 * strata + is_case
    n, means = _means(_indicator(cells, 2 * strata.max() + 2), values)
    sizes = n[0::2] + n[1::2]
    weights = n[0::2] * n[1::2] / np.maximum(sizes, 1)
    gaps = np.where(weights > 0, means[1::2] - means[0::2], 0.0)
    weight = weights.sum(axis=0)
    difference = (weights * gaps).sum(axis=0) / np.where(weight > 0, weight, np.nan)
    squares = np.nansum((values - means[cells]) ** 2, axis=0)
    squares += (weights * (gaps - difference) ** 2).sum(axis=0)
    return difference, weight, squares, np.maximum(sizes - 1, 0).sum(axis=0) - 1


def _test(difference: Floats, weight: Floats, squares: Floats, df: Floats) -> tuple[Floats, ...]:
    tested = ~np.isnan(difference) & (df > 0)
    df = np.where(tested, df, 0)
    variance, prior_df = moderated_variance(np.where(tested, squares, 0.0), df)
    variance = np.maximum(variance, NEGLIGIBLE * difference**2)
    standardised = difference / np.sqrt(np.where(tested & (variance > 0), variance, np.nan))
    t = standardised * np.sqrt(weight)
    total_df = np.clip(df + prior_df, 1, max(df.sum(), 1))
    return difference, standardised, t, 2 * stats.t.sf(np.abs(t), total_df)
