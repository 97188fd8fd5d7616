"""Weigh the picked genes and calibrate their score, for stacks of fits; here, for classes."""

from typing import NamedTuple, Protocol

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.model.rules import softmax
from genejury.outcomes.outcome import Outcome
from genejury.signature.picking import Picks

_SAMPLES_WORTH = 80  # the ridge counts for this many samples, and fades beside more
_MOST_STEPS = 50
_CHANCE_GAIN = 2.0  # cross-validated scores of noise gain about twice a chi-squared of 1


class InnerScores(NamedTuple):
    """Each training sample's scores from the inner fit that left it out; 0 if there is none."""

    scores: Floats  # (fits, samples, outputs)
    strata: Ints  # (fits, samples): the batch, or else the inner fold
    independence: float  # groups per sample


class Weighing(Protocol):
    def weigh(
        self, picks: Picks, outcome: Outcome, labels: Ints, counted: Flags
    ) -> tuple[Floats, Floats]:
        """Weights (fits, outputs, genes) and intercepts (fits, outputs), on any scale."""

    def calibrate(
        self, held_out: InnerScores, outcome: Outcome, labels: Ints, least: Floats
    ) -> tuple[Floats, Floats]:
        """Slopes (fits,) of `least` or more, and offsets (fits, outputs), for held-out scores."""


class Discriminant(Weighing):
    def weigh(
        self, picks: Picks, outcome: Outcome, labels: Ints, counted: Flags
    ) -> tuple[Floats, Floats]:
        members = labels[:, None] == np.arange(outcome.n_outputs)[:, None]
        return fit_discriminants(picks.values, members, counted, picks.trust)

    def calibrate(
        self, held_out: InnerScores, outcome: Outcome, labels: Ints, least: Floats
    ) -> tuple[Floats, Floats]:
        members = labels[:, None] == np.arange(outcome.n_outputs)[:, None]
        return calibrate(held_out.scores, members.mT, least, held_out.independence)


def prior_spreads(trust: Floats) -> Floats:
    """(fits, 1, genes): the `trust`, scaled to a mean square of 1 over the genes that have any."""
    typical = np.sqrt((trust**2).sum(axis=1) / np.maximum((trust > 0).sum(axis=1), 1))
    return (trust / np.where(typical > 0, typical, 1)[:, None])[:, None]


def centred_on(values: Floats | Flags, counted: Flags) -> tuple[Floats, Floats]:
    """(fits, rows, samples) about the counted samples' means, 0 for the others; and those means."""
    means = values @ (counted / counted.sum(axis=1, keepdims=True))[..., None]
    centred = values - means
    if not counted.all():
        centred *= counted[:, None]
    return centred, means


def unit_length(rows: Floats) -> Floats:
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-9)


def best_correlation(picks: Picks, counted: Flags) -> Floats:
    """(fits,): the size of the best picked gene's correlation, averaged over the contrasts."""
    values, targets = (centred_on(own, counted)[0] for own in (picks.values, picks.contrasts))
    return np.abs(unit_length(targets) @ unit_length(values).mT).max(axis=2).mean(axis=1)


def beyond_chance(gain: Floats) -> Floats:
    """The share of a slope to keep, from its chi-squared (van Houwelingen and le Cessie)."""
    return 1 - _CHANCE_GAIN / np.maximum(gain, _CHANCE_GAIN)


def fit_discriminants(
    values: Floats, members: Flags, counted: Flags, trust: Floats
) -> tuple[Floats, Floats]:
    """Weights (fits, classes, genes) and intercepts (fits, classes), for equally likely classes.

    Parameters
    ----------
    values : (fits, genes, samples), standardised.
    members : (fits, classes, samples), each sample's class.
    counted : (fits, samples), the training rows of each fit.
    trust : (fits, genes), in proportion to the prior standard deviation of each gene's weight;
        0 leaves the gene out.
    """
    members = (members & counted[:, None]).astype(np.float64)
    sizes = members.sum(axis=2, keepdims=True)
    n_samples = sizes.sum(axis=1, keepdims=True)
    means = members @ values.mT / np.maximum(sizes, 1)
    residuals = means.mT @ members
    np.subtract(values, residuals, out=residuals)
    if not counted.all():
        residuals *= counted[:, None]
    overall = (sizes * means).sum(axis=1, keepdims=True) / n_samples
    offsets = (means - overall) * (sizes > 0)

    prior = prior_spreads(trust)
    covariance = residuals @ residuals.mT / n_samples * prior * prior.mT
    covariance += np.eye(trust.shape[1]) * np.minimum(1, _SAMPLES_WORTH / n_samples)
    weights = np.linalg.solve(covariance, (offsets * prior).mT).mT * prior
    return weights, -(weights * (overall + offsets / 2)).sum(axis=2)


def calibrate(
    scores: Floats, members: Flags, least_slope: Floats, independence: float = 1.0
) -> tuple[Floats, Floats]:
    """Slopes (fits,) and offsets (fits, classes) for held-out `scores` (fits, samples, classes).

    This is Platt's fit, shrunk toward the class shares by how little it beats them, so noise
    gives probabilities near those shares. A slope never falls under `least_slope`: samples keep
    their order however weak the signal is.

    `members` marks each sample's class, and `independence` is the groups per sample.
    """
    sizes = members.sum(axis=1, keepdims=True)
    shares = sizes / members.shape[1]
    # Targets softened by one error in all keep the slope finite where classes do not overlap.
    n_classes = members.shape[2]
    softening = (members / (n_classes * sizes + 2)).sum(axis=2, keepdims=True)
    targets = np.where(members, 1 - softening, softening / (n_classes - 1))
    mean = scores.mean(axis=1, keepdims=True)
    centred = scores - mean
    centred -= centred.mean(axis=2, keepdims=True)
    spread = centred.std(axis=(1, 2))
    spread[spread < 1e-9] = np.inf
    centred /= spread[:, None, None]

    plain = np.log(shares[:, 0])
    slope, offsets = _newton(centred, targets, plain)
    fitted = softmax(slope[:, None, None] * centred + offsets[:, None])
    gain = 2 * independence * (members * np.log((fitted + 1e-12) / shares)).sum(axis=(1, 2))
    kept = (slope > 0) * beyond_chance(gain)
    slope = np.maximum(kept * slope / spread, least_slope)
    return slope, plain + kept[:, None] * (offsets - plain) - slope[:, None] * mean[:, 0]


def _newton(scores: Floats, targets: Floats, offsets: Floats) -> tuple[Floats, Floats]:
    """Minimise the log loss of softmax(slope x scores + offsets), starting from a slope of 0."""
    n_fits, _, n_classes = scores.shape
    solution = np.column_stack([np.zeros(n_fits), offsets])
    hessian = np.empty((n_fits, n_classes + 1, n_classes + 1))
    for _ in range(_MOST_STEPS):
        proba = softmax(solution[:, :1, None] * scores + solution[:, None, 1:])
        errors = proba - targets
        gradient = np.column_stack([(errors * scores).sum(axis=(1, 2)), errors.sum(axis=1)])
        deviations = scores - (proba * scores).sum(axis=2, keepdims=True)
        hessian[:, 0, 0] = (proba * deviations**2).sum(axis=(1, 2)) + 1e-9
        hessian[:, 0, 1:] = hessian[:, 1:, 0] = (proba * deviations).sum(axis=1)
        # The added 1 pins the sum of the offsets, which the loss does not depend on.
        hessian[:, 1:, 1:] = np.eye(n_classes) * (proba.sum(axis=1)[:, None] + 1e-9) + 1
        hessian[:, 1:, 1:] -= proba.mT @ proba
        step = np.linalg.solve(hessian, gradient[:, :, None])[:, :, 0]
        longest = np.abs(step).max(axis=1, keepdims=True)
        solution -= step / np.maximum(longest, 1)
        if longest.max() < 1e-8:
            break
    return solution[:, 0], solution[:, 1:]
