"""Choose the genes that measure a sample's brightness, and the knee of the soft log."""

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.blocks import cached_blocks, evenly
from genejury.model.gaps import column_means, row_medians
from genejury.model.screening import LARGEST_LOG
from genejury.model.transforms import is_detected
from genejury.preprocess.census import Census
from genejury.preprocess.kind import ordered_quantiles

FEWEST_GENES = 8  # among fewer, brightness cannot be told from signal
_MOST_REFERENCES = 1000
_COMMON = 0.8
_WHOLE_PROFILE = 1000  # genes; those of a targeted panel may well move together
_LEAST_ABUNDANCE = 3.0  # ratios, z-scores, proportions and genotypes lie below it
_UNEVEN = 1 / 3  # of a typical gene's spread
_COUNT_KNEE = 10.0  # below it, sampling noise outweighs biological variation
_NOISE_KNEE = 6.0  # in median sizes of the negative values, which show the background noise


def choose_normalisation(census: Census) -> str:
    """Quotients where enough genes are commonly detected, else totals."""
    if census.usable.sum() < FEWEST_GENES:
        return "none"
    return "quotient" if len(_common_genes(census)) >= FEWEST_GENES else "total"


def logs_differ_in_brightness(values: Floats, rows: Ints, census: Census) -> bool:
    """Whether whole profiles of logged abundances rise and fall as one, as if never normalised."""
    genes = _common_genes(census)
    level = census.level[genes]
    if len(genes) < _WHOLE_PROFILE:
        return False
    if np.median(level) < _LEAST_ABUNDANCE or level.max() > LARGEST_LOG:
        return False
    # The brighter half, since faint genes may sit on a floor that no offset moves.
    genes = evenly(genes[np.argsort(level, kind="stable")[len(genes) // 2 :]], _WHOLE_PROFILE)
    deviations = values[np.ix_(rows, genes)] - census.level[genes]
    offsets = np.nan_to_num(row_medians(deviations))
    offsets -= offsets.mean()
    if offsets.std() <= _UNEVEN * np.median(np.nanstd(deviations, axis=0)):
        return False
    # Loading moves all genes alike. Biology leaves some behind, even where it moves most.
    slopes = offsets @ np.nan_to_num(deviations) / (offsets @ offsets)
    return bool(np.quantile(slopes, 0.2) > 0.5)


def choose_reference(
    values: Floats, rows: Ints, census: Census, kind: str, normalise: str
) -> tuple[Ints, Floats]:
    """The reference columns and their typical values."""
    if normalise == "none":
        return np.empty(0, np.intp), np.empty(0)
    genes = _common_genes(census)
    if normalise == "total" or not len(genes):
        genes = np.flatnonzero(census.usable)
    if normalise == "total":
        return genes, _means(values, rows, genes)
    if normalise == "quotient" and len(genes) > _MOST_REFERENCES:
        level = census.level[genes]  # a limit and not a count, so that ties go together
        genes = genes[level >= np.partition(level, -_MOST_REFERENCES)[-_MOST_REFERENCES]]
    return genes, census.level[genes] if kind == "logs" else np.exp(census.level[genes])


def steadiest(reference: Floats, profile: Floats, kind: str, count: int) -> Ints:
    """The positions of the `count` reference genes that follow a sample's brightness best."""
    detected = is_detected(reference, kind)
    own = np.where(detected, reference.astype(np.float64), np.nan)
    ratios = own - profile if kind == "logs" else np.log(own / profile)
    ratios -= row_medians(ratios)[:, None]
    wobble = np.nansum(ratios**2, axis=0) / np.maximum(detected.sum(axis=0), 1)
    return np.sort(np.lexsort((-profile, wobble, -detected.sum(axis=0)))[:count])


def choose_knee(normalised: Floats, kind: str) -> float:
    """Where noise takes over from signal, given a few normalised samples."""
    cells = np.sort(normalised[np.isfinite(normalised)]).astype(np.float64)
    negative, positive = cells[cells < 0], cells[cells > 0]
    if not len(positive):
        return 1.0
    faint, typical, bright = ordered_quantiles(positive, [0.25, 0.5, 0.8])
    if len(negative) > 0.01 * len(cells):
        return float(np.clip(-_NOISE_KNEE * negative[len(negative) // 2], faint, bright))
    return float(min(_COUNT_KNEE, typical) if kind == "counts" else faint)


def _common_genes(census: Census) -> Ints:
    return np.flatnonzero(census.usable & (census.detections >= _COMMON * census.n_samples))


def _means(values: Floats, rows: Ints, genes: Ints) -> Floats:
    means = np.empty(len(genes))
    for span in cached_blocks(len(genes), len(rows)):
        means[span] = column_means(values[np.ix_(rows, genes[span])])
    return means
