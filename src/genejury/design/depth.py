"""Make samples alike in depth and detection, where those alone predict the class.

Normalising removes a sample's size factor, but not its consequences: a shallow library has more
zeros and more noise, and a dim run more values below detection. The steps here only take
information away, by one rule for all samples.
"""

from dataclasses import dataclass, replace

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.design.permutations import CLEARLY, Association
from genejury.metrics.confidence import LEVEL
from genejury.metrics.ranks import average_ranks
from genejury.model.missing import column_means, row_medians, row_quantiles
from genejury.model.preparation import size_factors
from genejury.model.scale import Scale
from genejury.parallel.blocks import cached_blocks
from genejury.parallel.threads import map_threads
from genejury.preprocess.kind import are_logged_abundances, kind_of_abundances, read_units
from genejury.preprocess.learn import Preparer
from genejury.preprocess.reference import SMALL_PANEL
from genejury.resampling.matrix import GeneMatrix
from genejury.resampling.study import Study

_LOWEST_SHARE = 0.1  # of a class may stay below the common depth
_FAILED = 4.0  # times shallower than its class, a library has failed and sets no target
_LEAST_THINNED = 0.9
_RARELY_UNDETECTED = 0.005
_ALIKE = 0.2  # the p-value from which detection no longer counts as going with the class
_PLAINLY_APART = 2.0
_FAINT = 0.05  # of the values that a sample detects
_NEGLIGIBLE = 0.01  # of the genes
_ABOVE_COUNTING_NOISE = 3.0  # in log2
_LIMIT_STEPS = np.linspace(0, 0.75, 16)  # shares of the measured values to give up


@dataclass(frozen=True, eq=False)
class Depth:
    """How deeply each sample was measured, and what was done about it.

    Attributes
    ----------
    measures : (samples, 2), the log of a sample's depth or size factor, and its detected genes.
    p : of their association with the class.
    reads : the total that counts were thinned to, if they were.
    censored : the share of the measured values that a common detection limit took, if any.
    """

    measures: Floats
    p: float
    reads: float | None = None
    censored: float | None = None

    @property
    def predicts_class(self) -> bool:
        return self.p <= LEVEL

    @property
    def is_equalised(self) -> bool:
        return self.reads is not None or self.censored is not None

    @property
    def treatment(self) -> str:
        """What was done, as a sentence; empty if nothing was."""
        if self.reads is not None:
            return f"Reads were dropped at random until no sample had over about {self.reads:,.0f}."
        if self.censored is None:
            return ""
        return (
            "All samples were given one detection limit, which turned the faintest "
            f"{self.censored:.0%} of the measured values into non-detects."
        )

    def imputation(self, asked: str) -> str:
        """A value that a detection limit took is a low one."""
        return "low" if self.censored is not None and asked == "auto" else asked

    def to_dict(self) -> dict[str, float | None]:
        return {"p": self.p, "thinned_to": self.reads, "censored": self.censored}


def equalise_depth(
    study: Study, preparer: Preparer, *, allowed: bool = True
) -> tuple[Study, Depth | None]:
    """The study with its samples made alike if need be; None for values that have no depth."""
    values, everyone = study.matrix.values, np.arange(len(study.labels))
    preparer = replace(
        preparer.for_kind(study.kind), references=None, normalise="auto", portable=False
    )
    scale = preparer.scale_of(values, everyone)
    decoded, is_logged = scale.decoded(values), scale.decoded_kind == "logs"
    if scale.kind == "logs" and is_logged and not are_logged_abundances(values, everyone):
        return study, None
    units = None if is_logged else _read_units(decoded, scale)
    detected = _detected(decoded, is_logged, units is not None)
    masks = is_logged and not detected.all()
    offsets = log_size_factors(
        np.where(detected, values, np.nan) if masks else values, preparer, scale
    )
    if offsets is None:
        return study, None
    if units is None:
        levels = offsets
    else:
        levels = np.log(np.maximum(np.nansum(decoded, axis=1, dtype=np.float64) / units, 1))
    measures, association = np.column_stack([levels, detected.sum(axis=1)]), Association(study)
    depth = Depth(measures, association.p_value(_ranked(measures.round(3))))
    if not (allowed and depth.predicts_class):
        return study, depth
    equal, classed = None, study.in_classes()
    if units is not None:
        equal, depth = _thinned(decoded, units, classed.labels, depth)
        equal = None if equal is None else scale.encoded(equal)
    elif is_logged or np.nanmin(decoded) >= 0:
        with np.errstate(divide="ignore", invalid="ignore"):
            logs = np.where(detected, decoded if is_logged else np.log2(decoded), np.nan)
        logs -= offsets.astype(logs.dtype)[:, None]
        # Values that were raised to a floor, or filled with a low number, are no zeros.
        zeros = 0 if is_logged or scale.floor > scale.pseudocount else int((decoded == 0).sum())
        limit = _detection_limit(logs, offsets, zeros, classed.labels, association)
        if limit is not None:
            equal = np.where(logs >= limit, values, np.nan)
            depth = replace(depth, censored=float(1 - (logs >= limit).sum() / detected.sum()))
    if equal is None:
        return study, depth
    return replace(study, matrix=GeneMatrix(equal, study.matrix.genes), kind=scale.kind), depth


def log_size_factors(
    values: Floats, preparer: Preparer, scale: Scale | None = None
) -> Floats | None:
    """Each sample's, in log2 or the logs' own units; None for values that are not normalised."""
    everyone = np.arange(len(values))
    scale = scale or preparer.scale_of(values, everyone)
    normalise, reference, profile = preparer.size_factor_rule(values, everyone)
    if normalise == "none":
        return None
    factors = size_factors(values, reference, profile, scale, normalise)
    return factors if scale.decoded_kind == "logs" else np.log2(factors)


def _ranked(columns: Floats) -> Floats:
    return np.apply_along_axis(average_ranks, 0, columns)


def _detected(decoded: Floats, is_logged: bool, is_whole: bool) -> Flags:
    """Values tied at a sample's or a gene's lowest are non-detects that were given a number.

    Negative intensities are measurements, less a background.
    """
    detected = np.empty(decoded.shape, dtype=bool)

    def mark_samples(rows: slice) -> None:
        own = decoded[rows]
        lowest = np.fmin.reduce(own, axis=1, keepdims=True)
        at_lowest = own == lowest
        count = at_lowest.sum(axis=1, keepdims=True)
        is_floor = (count / own.shape[1] > _RARELY_UNDETECTED) & (count > 2)
        if not is_logged:
            is_floor |= lowest == 0
        detected[rows] = ~np.isnan(own) & ~(at_lowest & is_floor)

    def mark_genes(genes: slice) -> None:
        own = decoded[:, genes].copy()
        at_lowest = own == np.fmin.reduce(own, axis=0)
        own[at_lowest] = np.nan
        n_next = (own == np.fmin.reduce(own, axis=0)).sum(axis=0)
        detected[:, genes] &= ~(at_lowest & (at_lowest.sum(axis=0) > 2 * n_next))

    map_threads(mark_samples, cached_blocks(*decoded.shape))
    if not is_whole:  # counts tie by nature
        map_threads(mark_genes, cached_blocks(*decoded.shape[::-1]))
    return detected


def _read_units(decoded: Floats, scale: Scale) -> Floats | None:
    """What one read is worth in each sample; None unless the values are counts, scaled or not."""
    if np.nanmin(decoded) < 0:
        return None
    if scale.kind == "counts" or (scale.base and kind_of_abundances(decoded) == "counts"):
        return np.ones(len(decoded))
    units = read_units(decoded)
    if units is None or np.ptp(units) <= 1e-6 * units.max():  # one unit for all is only rounding
        return None
    return np.nan_to_num(units, posinf=1)


def _lowest_class(measure: Floats, labels: Ints) -> float:
    return min(float(np.quantile(measure[labels == c], _LOWEST_SHARE)) for c in np.unique(labels))


def _thinned(
    decoded: Floats, units: Floats, labels: Ints, depth: Depth
) -> tuple[Floats | None, Depth]:
    """Keep each read with the chance that brings its sample down to the shallowest class."""
    levels = depth.measures[:, 0]
    shallowest = min(float(np.median(levels[labels == c])) for c in np.unique(labels))
    target = max(_lowest_class(levels, labels), shallowest - np.log(_FAILED))
    chances = np.exp(np.minimum(target - levels, 0))
    if np.median(chances) > _LEAST_THINNED and _lowest_class(chances, labels) > _LEAST_THINNED:
        return None, depth
    # Scaled counts stay on their scale, so that the model fits new samples.
    unit = 1.0 if (units == 1).all() else np.median(units / chances)
    thinned = np.empty_like(decoded)

    def thin(rows: slice) -> None:
        rng = np.random.default_rng([3, rows.start])  # fixed, so that no seed moves the genes
        reads = np.rint(np.nan_to_num(decoded[rows]) / units[rows, None]).astype(np.int64)
        kept = rng.binomial(reads, chances[rows, None]) * unit
        thinned[rows] = np.where(np.isnan(decoded[rows]), np.nan, kept)

    map_threads(thin, cached_blocks(*decoded.shape))
    return thinned, replace(depth, reads=float(np.exp(target)))


def _detection_limit(
    logs: Floats, offsets: Floats, n_zeros: int, labels: Ints, association: Association
) -> float | None:
    """One limit for the normalised `logs`, which are NaN where nothing was detected.

    It may normalise them anew, in place.
    """
    n_undetected = np.isnan(logs).sum()
    shows_limit = n_undetected > _RARELY_UNDETECTED * logs.size
    if logs.shape[1] < SMALL_PANEL:
        return _instrument_limit(logs, offsets, labels, association) if shows_limit else None
    # Non-detects may have been filled in with low random values. They then show only as a faint
    # end that normalising does not align, between classes that are plainly apart in size factor.
    if not shows_limit:
        if classes_apart_in(offsets, labels) < _PLAINLY_APART:
            return None
        high = logs[:, np.argsort(column_means(logs))[-logs.shape[1] // 4 :]]
        logs -= row_medians(high - column_means(high))[:, None]  # the filled values misled it
    return _common_limit(logs, labels, association, shows_limit and 2 * n_zeros > n_undetected)


def classes_apart_in(measure: Floats, labels: Ints) -> float:
    """The range of the classes' means, in standard deviations within a class."""
    means = np.bincount(labels, measure) / np.bincount(labels)
    return float(np.ptp(means) / max(float((measure - means[labels]).std()), 1e-12))


def _instrument_limit(
    logs: Floats, offsets: Floats, labels: Ints, association: Association
) -> float | None:
    """The lowest value ever measured, as the class of lowest size factor would show it in `logs`.

    In a small panel a sample's own faintest value says nothing of its limit, and a gene that one
    class lacks is a finding.
    """
    if association.p_value(_ranked(offsets[:, None])) > CLEARLY:
        return None
    return float(np.nanmin(logs + offsets[:, None]) - _lowest_class(offsets, labels))


def _common_limit(
    logs: Floats, labels: Ints, association: Association, has_zeros: bool
) -> float | None:
    """The lowest of the normalised `logs` that all samples would have detected.

    None where the classes' faintest values are alike: one class may truly hold more taxa, say.
    Detection often fades gradually, so the least sensitive class's limit is raised for as long
    as the number of values above it differs between the classes.
    """
    ordered = np.sort(logs, axis=1)
    ordered[np.isnan(ordered[:, 0]), 0] = np.nanmin(ordered)
    faint = [row_quantiles(ordered[rows], _FAINT) for rows in cached_blocks(*ordered.shape)]
    if association.p_value(_ranked(np.concatenate(faint)[:, None])) > LEVEL:
        return None
    least = -_lowest_class(-ordered[:, 0], labels)
    limits = np.nanquantile(ordered[:, :: -(-ordered.size // 1_000_000)], _LIMIT_STEPS)
    for limit in [least, *limits[limits > least]]:
        above = np.count_nonzero(ordered >= limit, axis=1).astype(float)
        apart = np.ptp(np.bincount(labels, above) / np.bincount(labels)) / ordered.shape[1]
        if apart < _NEGLIGIBLE or association.p_value(_ranked(above[:, None])) >= _ALIKE:
            break
    # Zeros that set in gradually come from counting reads, as in TPM, and a count of a few reads
    # is still much noisier in a shallow library.
    return float(limit) + _ABOVE_COUNTING_NOISE * bool(has_zeros and limit > least)
