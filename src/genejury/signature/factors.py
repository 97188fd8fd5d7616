"""Association of genes with a class, once the strongest shared factors are damped.

Batches, cell mixtures and sample quality move many genes at once. With K the samples' kernel,
each gene x is replaced by (I + K / threshold)^-1 x, as in a linear mixed model, and then
correlated with the class. Nothing here but the last step depends on labels, so one `Background`
serves every permutation and inner fold of a training set.
"""

from dataclasses import dataclass

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.parallel.blocks import blocks, evenly
from genejury.parallel.kernels import kernel, summing_kernel
from genejury.parallel.threads import map_threads

CLOSEST = 0.9999  # of a squared correlation to 1

_LANDMARKS = 128  # factors are found through this many samples, so time is linear in samples
_LARGEST_LOG_SPREAD = 1.5
_CELLS_PER_BLOCK = 1 << 21
_ROWS_AT_ONCE = 16


@dataclass(frozen=True, eq=False)
class Background:
    """What a training matrix shows without its labels.

    Attributes
    ----------
    values : (samples, genes) with no missing values.
    by_total : the samples in order of their sums, so that the order of the rows does not matter.
    centre, scale : (genes,) standardise them; `scale` is 0 for a constant gene.
    relative_spread : (genes,) the log of a gene's spread over the median gene's, within limits.
    factors, removed : (samples, factors) orthonormal scores, and the share damped away of each.
    damped_scale : (genes,) 1 / the length of each damped gene.
    """

    values: Floats
    by_total: Ints
    centre: Floats
    scale: Floats
    relative_spread: Floats
    factors: Floats
    removed: Floats
    damped_scale: Floats

    def standardised(self, genes: Ints) -> Floats:
        """(*genes.shape, samples) of float64."""
        columns = _read_columns(self.values, genes.ravel(), self.centre, self.scale)
        return columns.reshape(*genes.shape, -1)

    def probes(self, contrasts: Floats | Flags, counted: Flags) -> Floats:
        """Sample weights whose product with a gene, times `damped_scale`, is their correlation.

        `contrasts` is (fits, contrasts, samples), and `counted` (fits, samples) marks each fit's
        rows. No other row gets a weight.
        """
        counted = counted[:, None]
        size = counted.sum(axis=2, keepdims=True)

        def centred(weights: Floats) -> Floats:
            weights -= np.vecdot(weights, counted)[..., None] / size
            return weights if counted.all() else np.multiply(weights, counted, out=weights)

        contrast = centred(np.array(contrasts, np.float64, order="C"))
        length = np.sqrt(np.vecdot(contrast, contrast))[..., None]
        contrast *= np.sqrt(len(self.values) / size) / np.where(length > 0, length, 1)
        flat = contrast.reshape(-1, len(self.values))  # one large product, not one for each fit
        flat -= (flat @ self.factors * self.removed) @ self.factors.T
        return centred(contrast)

    def correlations(self, probes: Floats) -> Floats:
        """(fits, contrasts, genes) for all genes, in the precision of the matrix."""
        flat = probes.reshape(-1, len(self.values)).astype(self.values.dtype) @ self.values
        flat *= self.damped_scale.astype(flat.dtype)
        return flat.reshape(*probes.shape[:2], -1)

    def rescaling(self, genes: Ints) -> Floats:
        """Turns a probe's product with `standardised` genes into their correlation."""
        scale = self.scale[genes]
        return self.damped_scale[genes] / np.where(scale > 0, scale, 1)


@kernel
def _read_columns(values: Floats, genes: Ints, centre: Floats, scale: Floats) -> Floats:
    columns = np.empty((len(genes), len(values)))
    for start in range(0, len(values), _ROWS_AT_ONCE):
        for g, gene in enumerate(genes):
            for s in range(start, min(start + _ROWS_AT_ONCE, len(values))):
                columns[g, s] = (values[s, gene] - centre[gene]) * scale[gene]
    return columns


def freedom(n_samples: Ints) -> Floats:
    return np.maximum(n_samples, 3) - 2.5


def z_scores(correlations: Floats, n_samples: Ints) -> Floats:
    """The normal deviates that are as rare as these correlations (Wallace's approximation)."""
    z = np.square(correlations)
    np.subtract(1, np.minimum(z, CLOSEST, out=z), out=z)
    np.log(z, out=z)  # several times faster than log1p, and as exact for any z that matters
    z *= -freedom(n_samples).astype(z.dtype)
    return np.sqrt(z, out=z)


def study_background(values: Floats, threshold: float, least_kept: float) -> Background:
    """A factor is halved where it has `threshold` times the variance of an average direction.

    It keeps at least the share `least_kept`. Products read `values` in place and in their own
    precision, so in single precision they must be about centred, as prepared values are.
    """
    (n_samples, n_genes), precision = values.shape, values.dtype
    spans = blocks(n_genes, max(_CELLS_PER_BLOCK // n_samples, 1024))
    centre, spread, marks = moments = np.zeros((3, n_genes))
    totals = map_threads(lambda genes: _survey(values, genes.start, *moments[:, genes]), spans)
    by_total = np.argsort(np.sum(totals, axis=0))
    landmarks = evenly(by_total, _LANDMARKS)
    varying = spread > np.sqrt(np.finfo(precision).tiny)  # or products could overflow
    scale = varying / np.where(varying, spread, 1)

    def kernel_part(genes: slice) -> Floats:
        own = standardised_block(values[landmarks, genes], centre[genes], scale[genes])
        own *= scale[genes].astype(precision)
        return values[:, genes] @ own.T

    products = sum(map_threads(kernel_part, spans), np.zeros(len(landmarks)))
    factors, variances = _nystrom(products - products.mean(axis=0), landmarks)
    kept = np.maximum(1 / (1 + variances / (threshold * max(n_samples, varying.sum()))), least_kept)
    lost = (factors * np.sqrt(1 - kept**2)).T.astype(precision)

    def lost_squares(genes: slice) -> Floats:
        loadings = lost @ values[:, genes]
        loadings *= scale[genes].astype(precision)
        return np.einsum("ij,ij->j", loadings, loadings)

    lengths = np.sqrt(n_samples - np.concatenate(map_threads(lost_squares, spans), dtype=float))
    # A matrix product treats equal genes only nearly alike, and they must tie.
    _, first, copies = np.unique(np.abs(marks * scale), return_index=True, return_inverse=True)
    typical = np.median(spread[varying]) if varying.any() else 1.0
    relative_spread = np.log(np.where(varying, spread / typical, 1)).clip(
        -_LARGEST_LOG_SPREAD, _LARGEST_LOG_SPREAD
    )
    damping = factors, 1 - kept, scale / lengths[first[copies]]
    return Background(values, by_total, centre, scale, relative_spread, *damping)


def standardised_block(block: Floats, centre: Floats, scale: Floats) -> Floats:
    """In the precision of `block`."""
    centred = block - centre.astype(block.dtype)
    return np.multiply(centred, scale.astype(block.dtype), out=centred)


@kernel
def _survey(values: Floats, first: int, mean: Floats, spread: Floats, marks: Floats) -> Floats:
    """Each sample's sum over the genes from `first` on. It fills in the other arguments, which
    start at 0. A mark is a weighted sum that only copies of a gene share."""
    n_samples, n_genes = len(values), len(mean)
    totals, origin = np.empty(n_samples), values[0, first:]  # a constant gene thus sums to 0
    for s in range(n_samples):
        row, weight = values[s, first : first + n_genes], np.sin(s)
        totals[s] = _total(row)
        for g in range(n_genes):
            deviation = np.float64(row[g]) - origin[g]
            mean[g] += deviation
            spread[g] += deviation * deviation
            marks[g] += weight * deviation
    for g in range(n_genes):
        offset = mean[g] / n_samples
        spread[g] = np.sqrt(max(spread[g] / n_samples - offset * offset, 0.0))
        mean[g] = origin[g] + offset
    return totals


@summing_kernel
def _total(row: Floats) -> float:
    total = 0.0
    for g in range(len(row)):
        total += row[g]
    return total


def _nystrom(columns: Floats, landmarks: Ints) -> tuple[Floats, Floats]:
    """Eigenvectors and eigenvalues of a kernel from its `columns` at `landmarks`; exact if all."""
    variances, vectors = np.linalg.eigh(columns[landmarks])
    real = variances > 1e-5 * variances[-1]
    root = columns @ (vectors[:, real] / np.sqrt(variances[real]))
    variances, vectors = np.linalg.eigh(root.T @ root)
    return root @ (vectors / np.sqrt(variances)), variances
