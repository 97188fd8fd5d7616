"""One pass of the recipe, from a stack of labellings to their uncalibrated formulas."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.outcomes.outcome import Outcome
from genejury.preprocess.per_gene import SMALLEST_BATCH
from genejury.resampling.matrix import GeneMatrix
from genejury.resampling.resamples import Resamples
from genejury.signature.all_genes import AllGenes, Ridge
from genejury.signature.factors import Background, study_background
from genejury.signature.fewest import fewest
from genejury.signature.picking import Picker, Picks, Recipe, Shortlists
from genejury.signature.portable import PortablePicker, for_picker
from genejury.signature.weighing import Weighing, best_correlation, centred_on

WIDER = 2  # "auto" and "all" start from this many times the default number of genes


class Size(NamedTuple):
    """At most `budget` genes, the `forced` columns among them; `word` is "auto", "all" or None."""

    budget: int
    word: Any
    forced: Ints


class Formulas(NamedTuple):
    """(fits, outputs, ...) weights of the picked genes, and of the axes of `AllGenes` if any."""

    picks: Picks
    weights: Floats
    axis_weights: Floats
    intercepts: Floats

    def scores(self, values: Floats, coordinates: Floats) -> Floats:
        """(fits, samples, outputs) from (fits, picked genes, samples) and (samples, axes)."""
        # Unlike BLAS, einsum sums every sample in one way, so equal samples tie.
        scores = np.einsum("fcg,fgs->fsc", self.weights, values) + self.intercepts[:, None]
        return scores + coordinates @ self.axis_weights.mT if coordinates.size else scores

    def unit_slopes(self, coordinates: Floats) -> Floats:
        """(fits,): what gives the training samples' scores a standard deviation of 1 in all."""
        scores = self.weights @ self.picks.values
        if coordinates.size:
            scores += self.axis_weights @ coordinates.T
        spread = scores.std(axis=2).sum(axis=1)
        return 1 / np.where(spread > 1e-9, spread, 1)


@dataclass(frozen=True, eq=False)
class Procedure:
    """Picks genes and weighs them.

    Attributes
    ----------
    pruned_to : if given, only the fewest picks that do about as well are kept, and no more.
    all_genes : if given, a ridge model of these joins the picks.
    """

    picker: Picker
    weighing: Weighing
    outcome: Outcome
    groups: Ints | None
    pruned_to: int | None
    all_genes: AllGenes | None

    def coordinates(self, new: Floats | None = None) -> Floats:
        """Of prepared samples, or of the training samples; no columns without `all_genes`."""
        if self.all_genes is None:
            return np.empty((0, 0))
        return self.all_genes.coordinates if new is None else self.all_genes.locate(new)

    def shortlist(self, labels: Ints, counted: Flags) -> Shortlists:
        """`labels` is (fits, samples), and `counted` marks each fit's rows."""
        return self.picker.shortlist(self.outcome.contrasts(labels, counted), counted)

    def fit(self, labels: Ints, candidates: Shortlists) -> Formulas:
        picks, counted = self.picker.pick(candidates), candidates.counted
        if self.pruned_to is not None:
            picks = fewest(picks, counted, self.picker.forced, self.pruned_to)
        weights, intercepts = self.weighing.weigh(picks, self.outcome, labels, counted)
        if self.all_genes is None:
            return Formulas(picks, weights, weights[..., :0], intercepts)
        axis_weights, offsets = self._spread_out(picks, weights, counted)
        return Formulas(picks, weights, axis_weights, intercepts - offsets)

    def genes_and_weights(self, formulas: Formulas, fit: int) -> tuple[Ints, Floats]:
        """One fit's genes, best first, and their (outputs, standardised genes) weights."""
        kept = formulas.picks.kept[fit]
        genes, weights = formulas.picks.genes[fit, kept], formulas.weights[fit][:, kept]
        if self.all_genes is None or not self.all_genes.prior.any():
            return genes, weights
        joint = self.all_genes.gene_weights(formulas.axis_weights[fit])
        joint[:, genes] += weights
        sizes = np.abs(joint - joint.mean(axis=0) * (len(joint) > 1)).max(axis=0)
        order = np.lexsort((self.picker.names.places, -sizes.round(11)))
        genes = order[(self.all_genes.prior[order] > 0) | np.isin(order, genes)]
        return genes, joint[:, genes]

    def _spread_out(self, picks: Picks, weights: Floats, counted: Flags) -> tuple[Floats, Floats]:
        """The ridge model's weights, and its mean scores.

        Its say is to that of the picks as its correlation with samples that it has not seen is to
        that of the best picked gene. So it is all but silent where a few genes hold the signal.
        """
        coordinates = self.coordinates()
        ridge = np.empty((*picks.contrasts.shape[:2], coordinates.shape[1]))
        correlation = np.empty(len(counted))
        for rows in {own.tobytes(): own for own in counted}.values():
            alike = (counted == rows).all(axis=1)
            fitter = self._whole_ridge if rows.all() else self._ridge(rows)
            ridge[alike], correlation[alike] = fitter.fit(picks.contrasts[alike])
        if ridge.shape[1] < weights.shape[1]:  # two classes make one contrast
            ridge = np.concatenate([-ridge, ridge], axis=1)
        theirs, means = centred_on(ridge @ coordinates.T, counted)
        ours = weights @ centred_on(picks.values, counted)[0]
        say = correlation * _spread(ours)
        say /= np.maximum(best_correlation(picks, counted) * _spread(theirs), 1e-12)
        say = say[:, None, None]
        return say * ridge, (say * means)[..., 0]

    def _ridge(self, counted: Flags) -> Ridge:
        return Ridge(self.coordinates(), counted, self.picker.batch, self.groups)

    @cached_property
    def _whole_ridge(self) -> Ridge:
        return self._ridge(np.ones(len(self.coordinates()), dtype=bool))


def _spread(scores: Floats) -> Floats:
    return np.linalg.norm(scores, axis=2).sum(axis=1)


def procedure_for(
    resamples: Resamples, recipe: Recipe, weighing: Weighing, size: Size, portable: bool
) -> Procedure:
    """For the rows of the first resample."""
    matrix, rows = resamples.matrix, resamples.rows[0]
    if not np.array_equal(rows, np.arange(matrix.n_samples)):
        matrix = GeneMatrix(matrix.values[rows], matrix.genes)
    finder = _background_finder(recipe.damping, recipe.least_kept)
    batch = None if resamples.batch is None else _centred_batches(resamples.batch[rows])
    n_picks = size.budget if size.word is None else size.budget * WIDER
    picker = Picker(matrix.shared(finder), matrix.genes, recipe, n_picks, size.forced, batch)
    all_genes = matrix.shared(_all_genes_finder(finder)) if size.word == "all" else None
    if portable:
        picker = PortablePicker.of(picker, resamples)
        if all_genes is not None and batch is not None:  # nothing will centre a new cohort
            all_genes = all_genes.uncentred(picker.shifts, batch)
    return Procedure(
        picker,
        for_picker(weighing, picker),
        resamples.outcome,
        groups=None if resamples.groups is None else resamples.groups[rows],
        pruned_to=size.budget if size.word == "auto" else None,
        all_genes=all_genes,
    )


@cache
def _background_finder(damping: float, least_kept: float) -> Callable[[GeneMatrix], Background]:
    """The same function for the same damping, so that a matrix remembers its result."""
    return lambda matrix: study_background(matrix.values, damping, least_kept)


@cache
def _all_genes_finder(
    background_finder: Callable[[GeneMatrix], Background],
) -> Callable[[GeneMatrix], AllGenes]:
    return lambda matrix: AllGenes.of(matrix.shared(background_finder))


def _centred_batches(batch: Ints) -> Ints | None:
    """Batches numbered from 0. Those too small to have been centred count as one."""
    _, batch, sizes = np.unique(batch, return_inverse=True, return_counts=True)
    batch = np.unique(np.where(sizes[batch] < SMALLEST_BATCH, -1, batch), return_inverse=True)[1]
    return batch if batch.any() else None
