"""Ridge regression on all genes, worked out among the samples, for many labellings at once.

The genes are replaced by at most `_LANDMARKS` coordinates that keep the samples' inner products.
They do not depend on labels, so only the first and the last step take time in proportion to the
number of genes.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.parallel.blocks import blocks, even_blocks, evenly
from genejury.parallel.threads import map_threads
from genejury.signature.factors import Background, standardised_block

_LANDMARKS = 1000  # the fit is exact up to this many samples or genes, and then linear in samples
_RELATIVE_SPREAD = 0.5  # the power of a gene's relative spread that is its prior variance
_PENALTIES = np.logspace(-2, 1.5, 8)  # in units of a sample's mean squared length
_LEAST_CORRELATION = 0.01
_GENES_AT_ONCE, _GENES_PER_TASK = 1024, 1 << 15


@dataclass(frozen=True, eq=False)
class AllGenes:
    """The training samples of a `background` as (samples, axes) `coordinates`.

    Attributes
    ----------
    prior : (genes,) the prior variance of each standardised gene's weight.
    landmarks, axes : each axis is a column of `axes`, which weighs these samples.
    """

    background: Background
    prior: Floats
    landmarks: Ints
    axes: Floats
    coordinates: Floats

    @classmethod
    def of(cls, background: Background) -> "AllGenes":
        values = background.values
        prior = np.exp(_RELATIVE_SPREAD * background.relative_spread) * (background.scale > 0)
        prior /= max(prior.sum(), 1e-100)
        landmarks = evenly(background.by_total, _LANDMARKS)
        kernel = _inner_products(values, background, prior, landmarks)
        variances, vectors = _principal_axes(kernel[landmarks])
        axes = vectors / np.sqrt(variances)
        return cls(background, prior, landmarks, axes, kernel @ axes)

    def locate(self, new: Floats) -> Floats:
        """The coordinates of prepared samples."""
        return _inner_products(new, self.background, self.prior, self.landmarks) @ self.axes

    def uncentred(self, shifts: Floats, batch: Ints) -> "AllGenes":
        """With the (batches, genes) `shifts` that centring took from the samples put back."""
        moves = self.locate(self.background.centre + shifts)
        return replace(self, coordinates=self.coordinates + moves[batch])

    def gene_weights(self, weights: Floats) -> Floats:
        """From (outputs, axes) to the (outputs, standardised genes) that give the same scores."""
        of_landmarks, own = weights @ self.axes.T, self.background

        def weigh(genes: slice) -> Floats:
            block = own.values[self.landmarks, genes]
            return of_landmarks @ standardised_block(block, own.centre[genes], own.scale[genes])

        parts = map_threads(weigh, blocks(len(self.prior), _GENES_AT_ONCE))
        return np.hstack(parts) * self.prior


@dataclass(frozen=True, eq=False)
class Ridge:
    """Fits to the `counted` rows of `coordinates`. Each `batch` has an intercept of its own.

    The penalty is the one that best predicts each of the `groups` from the others.
    """

    coordinates: Floats
    counted: Flags
    batch: Ints | None
    groups: Ints | None

    @cached_property
    def _intercepts(self) -> Floats:
        """(samples, batches), orthonormal."""
        batch = np.zeros(len(self.counted)) if self.batch is None else self.batch
        members = batch[self.counted, None] == np.unique(batch[self.counted])
        return members / np.sqrt(members.sum(axis=0))

    def _centred(self, columns: Floats) -> Floats:
        """In place."""
        columns -= self._intercepts @ (self._intercepts.T @ columns)
        return columns

    @cached_property
    def _spectrum(self) -> tuple[Floats, Floats, Floats]:
        """The variances, directions and orthonormal scores of the principal components."""
        centred = self._centred(self.coordinates[self.counted])
        variances, directions = _principal_axes(centred.T @ centred)
        return variances, directions, centred @ (directions / np.sqrt(variances))

    @cached_property
    def _inflations(self) -> list[tuple[Ints, Floats]]:
        """For groups of one size: their rows, and (penalties, groups, size, size) matrices
        that turn a group's residuals into its errors when it is left out."""
        variances, _, scores = self._spectrum
        fitted = np.ones((len(_PENALTIES), len(variances) + self._intercepts.shape[1]))
        fitted[:, : len(variances)] = variances / (variances + _PENALTIES[:, None])
        found = []
        for rows in _rows_by_size(self.groups, self.counted):
            own = np.concatenate([scores[rows], self._intercepts[rows]], axis=2)
            identity = np.eye(rows.shape[1]) * (1 + 1e-6)
            found.append((rows, np.linalg.inv(identity - _leverages(own, fitted))))
        return found

    def fit(self, contrasts: Floats | Flags) -> tuple[Floats, Floats]:
        """Weights (fits, contrasts, axes), and each fit's correlation with samples left out."""
        variances, directions, scores = self._spectrum
        n_fits, n_contrasts = contrasts.shape[:2]
        targets = self._centred(contrasts.reshape(n_fits * n_contrasts, -1).T[self.counted] * 1.0)
        targets /= np.maximum(np.linalg.norm(targets, axis=0), 1e-9)
        along = scores.T @ targets
        shares = variances[:, None] / (variances[:, None] + _PENALTIES)
        fitted = np.tensordot(scores, shares[..., None] * along[:, None], axes=1)
        residuals = targets - fitted.transpose(1, 0, 2)  # (penalties, samples, targets)
        errors = np.zeros((len(_PENALTIES), targets.shape[1]))
        for rows, inflation in self._inflations:
            errors += ((inflation @ residuals[:, rows]) ** 2).sum(axis=(1, 2))
        errors = errors.reshape(-1, n_fits, n_contrasts).mean(axis=2)
        # Leaving a sample out moves the mean away from it, which is no fault of the genes.
        freedom = 1 - self._intercepts.shape[1] / len(targets)
        explained = np.maximum(1 - errors.min(axis=0) * freedom**2, _LEAST_CORRELATION**2)
        shrunk = np.sqrt(variances) / (variances + _PENALTIES[errors.argmin(axis=0), None, None])
        weights = along.T.reshape(n_fits, n_contrasts, -1) * shrunk
        return weights @ directions.T, np.sqrt(explained)


def _leverages(groups: Floats, fitted: Floats) -> Floats:
    """(penalties, groups, size, size) from (groups, size, columns) and the shares fitted."""
    if groups.shape[1] == 1:
        return (fitted @ np.square(groups[:, 0]).T)[..., None, None]
    return np.array([(groups * shares) @ groups.mT for shares in fitted])


def _rows_by_size(groups: Ints | None, counted: Flags) -> Iterator[Ints]:
    """(groups, size) places among the counted rows, for each size of group, some at a time."""
    own = np.arange(counted.sum()) if groups is None else groups[counted]
    order = np.argsort(own, kind="stable")
    sizes = np.bincount(own)[own[order]]
    for size in np.unique(sizes):
        rows = order[sizes == size].reshape(-1, size)
        yield from (rows[some] for some in blocks(len(rows), _LANDMARKS // size))


def _principal_axes(products: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues that are more than rounding, and their vectors."""
    variances, vectors = np.linalg.eigh(products)
    real = variances > 1e-6 * variances.max(initial=1.0)
    return variances[real], vectors[:, real]


def _inner_products(
    values: Floats, background: Background, prior: Floats, landmarks: Ints
) -> Floats:
    """(samples, landmarks), over all genes."""
    scale, chunks = background.scale * np.sqrt(prior), blocks(len(prior), _GENES_AT_ONCE)
    is_square = values is background.values and len(landmarks) == len(values)

    def add_up(task: tuple[slice, slice]) -> Floats:
        rows, span = task
        total = np.zeros((rows.stop - rows.start, len(landmarks)))
        for genes in chunks[span]:
            own = standardised_block(values[rows, genes], background.centre[genes], scale[genes])
            theirs = own  # BLAS then works out only half of the product
            if not is_square:
                theirs = background.values[landmarks, genes]
                theirs = standardised_block(theirs, background.centre[genes], scale[genes])
            total += own @ theirs.T
        return total

    spans = even_blocks(len(chunks), _GENES_PER_TASK // _GENES_AT_ONCE)
    tasks = product(even_blocks(len(values), _LANDMARKS), spans)
    parts = map_threads(add_up, tasks)
    products = np.vstack([sum(parts[some]) for some in blocks(len(parts), len(spans))])
    return products[:, landmarks] if is_square else products
