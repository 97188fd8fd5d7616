"""Frozen preprocessing: what was learnt from the training rows, applied to any sample."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from genejury.arrays import Flags, Floats, Ints
from genejury.model.ranks import above_lowest, rank_scores
from genejury.model.scale import Scale, complete, measure_size_factors, rescale
from genejury.parallel.blocks import cached_blocks

NORMALISATIONS = ("quotient", "total", "median", "none")
RANKS = "ranks"  # how a portable model normalises
IMPUTATIONS = ("mean", "low")

_PER_GENE = ("usable", "fill", "shifts", "low", "high", "centre", "spread", "scale")


@dataclass(frozen=True, eq=False)
class Preparation:
    """Normalise, transform, fill, correct for batch, clip, centre and scale, one sample at a time.

    Matrices are samples x genes, and results keep their precision: pass float64 to predict.

    Attributes
    ----------
    kind, base, floor, pseudocount : the `Scale` of the file's values.
    normalise : "quotient", "total", "median" or "none"; "ranks" for a portable model.
    impute : "mean", or "low" where missing means below detection.
    knee : the normalised value under which the soft log turns linear.
    reference, profile : the columns that measure a size factor, and their typical values.
    usable : (genes,) false for a gene that was dropped.
    fill : (genes,) what a missing value becomes.
    shifts : (batches, genes) what is subtracted in each batch.
    low, high : (genes,) the limits that values are clipped to.
    centre, spread : (genes,) the training mean and standard deviation after all of the above.
    scale : (genes,) what a centred value is multiplied by: 1 / `spread` to standardise it, else 1;
        0 for a dropped gene.
    notes : what was done, in plain sentences.
    """

    kind: str
    base: float
    floor: float
    pseudocount: float
    normalise: str
    impute: str
    knee: float
    reference: Ints
    profile: Floats
    usable: Flags
    fill: Floats
    shifts: Floats
    low: Floats
    high: Floats
    centre: Floats
    spread: Floats
    scale: Floats
    notes: tuple[str, ...]

    @property
    def file_scale(self) -> Scale:
        return Scale(self.kind, self.base, self.floor, self.pseudocount)

    @property
    def is_portable(self) -> bool:
        return self.normalise == RANKS

    def apply(self, values: Floats, batch: Ints | None = None) -> Floats:
        """Centred values with none missing; a dropped gene is 0. Batch -1 is left uncorrected."""
        values = _as_floats(values)
        prepared = np.empty(values.shape, values.dtype)
        low, high, centre = (v.astype(values.dtype) for v in (self.low, self.high, self.centre))
        scale = self.scale.astype(values.dtype)
        for genes, block in self._normalised(values):
            complete(
                block, self.fill[genes], cell_shifts(self.shifts[:, genes], batch), self.impute
            )
            np.minimum(np.maximum(block, low[genes], out=block), high[genes], out=block)
            block -= centre[genes]
            np.multiply(block, scale[genes], out=prepared[:, genes])
        return prepared

    def transformed(
        self, values: Floats, batch: Ints | None = None, genes: ArrayLike | None = None
    ) -> Floats:
        """Normalised log2 values (logs: their own; portable: rank scores), with NaN left as it is.

        For effects and plots: nothing is filled, clipped or centred. `values` holds every
        column and `genes` picks those to return. Batches are corrected if `batch` is given.
        """
        values = _as_floats(values)
        columns = np.arange(values.shape[1]) if genes is None else np.asarray(genes, np.intp)
        result = np.empty((len(values), len(columns)), values.dtype)
        for span, block in self._normalised(values, None if genes is None else columns):
            shifts = cell_shifts(self.shifts[:, columns[span]], batch)
            result[:, span] = block if shifts is None else block - shifts
        return result

    def detected(self, values: Floats) -> Flags:
        """Which cells of raw `values` hold a measurement. A portable one needs whole samples."""
        if self.is_portable and self.kind != "ct":
            return above_lowest(values)
        return self.file_scale.detected(values)

    def required(self, genes: ArrayLike) -> Ints:
        """The sorted columns that must be read to prepare `genes`."""
        return np.union1d(np.asarray(genes, np.intp), self.reference)

    def take(self, columns: ArrayLike) -> "Preparation":
        """The same preparation for a matrix that holds only `columns`, in that order."""
        columns = np.asarray(columns, np.intp)
        position = np.full(len(self.usable), -1)
        position[columns] = np.arange(len(columns))
        if (position[self.reference] < 0).any():
            raise ValueError("The columns must include the reference genes; see required().")
        kept = {name: getattr(self, name)[..., columns] for name in _PER_GENE}
        return replace(self, reference=position[self.reference], **kept)

    def for_kind(self, kind: str | None) -> "Preparation":
        """A portable preparation for values of another `kind`: Ct values fall, all others rise."""
        if kind is None or not self.is_portable or (kind == "ct") == (self.kind == "ct"):
            return self
        if kind != "ct":
            return replace(self, kind="logs")
        last = np.full_like(self.fill, self.profile.min())  # a missing Ct value is a non-detect
        return replace(self, kind=kind, impute="low", fill=last)

    def describe(self) -> list[str]:
        """What was done, in plain sentences."""
        return list(self.notes)

    def _normalised(
        self, values: Floats, columns: Ints | None = None
    ) -> Iterator[tuple[slice, Floats]]:
        """`columns` (default: all) as normalised logs or as ranks, a block at a time."""
        scale = self.file_scale
        spans = cached_blocks(values.shape[1] if columns is None else len(columns), len(values))
        if self.is_portable:
            own = scale.decoded(values if columns is None else values[:, columns])
            ranks = rank_scores(own, scale.decoded(values[:, self.reference]), self.profile)
            yield from ((span, ranks[:, span]) for span in spans)
            return
        factors = size_factors(values, self.reference, self.profile, scale, self.normalise)
        for span in spans:
            block = scale.decoded(values[:, span if columns is None else columns[span]])
            yield span, rescale(block, factors, scale.decoded_kind, self.knee, scale.log_base)


def size_factors(
    values: Floats,
    reference: Ints,
    profile: Floats,
    scale: Scale,
    normalise: str,
    rows: Ints | None = None,
) -> Floats:
    """The size factor of each of `rows` (default: all)."""
    rows, kind = np.arange(len(values)) if rows is None else rows, scale.decoded_kind
    factors = np.full(len(rows), 0.0 if kind == "logs" else 1.0)
    if len(reference):
        for span in cached_blocks(len(rows), len(reference)):
            block = scale.decoded(values[np.ix_(rows[span], reference)])
            factors[span] = measure_size_factors(block, profile, kind, normalise)
    return factors


def cell_shifts(shifts: Floats, batch: Ints | None) -> Floats | None:
    """One row of `shifts` for each sample; zeros for a batch that has none."""
    if batch is None or not len(shifts):
        return None
    batch = np.asarray(batch)
    known = (batch >= 0) & (batch < len(shifts))
    return shifts[np.where(known, batch, 0)] * known[:, None]


def _as_floats(values: Floats) -> Floats:
    values = np.asarray(values)
    return values if values.dtype in (np.float32, np.float64) else values.astype(np.float64)
