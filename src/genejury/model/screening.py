"""Judge each new sample, on its own, against what the model was trained on."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.errors import InputError, listed, option_of
from genejury.model.matching import NewSamples
from genejury.model.missing import row_means, row_quantiles
from genejury.model.preparation import Preparation
from genejury.model.ranks import PLATFORM_NOISE, rank_scores
from genejury.model.scale import LARGEST_LOG

if TYPE_CHECKING:
    from genejury.model.model import Model
    from genejury.model.summary import TrainingSummary

LARGEST_DEVIATION = 6.0  # so that one wild gene among many does not make a sample far

MARKS = {
    "far": "far from the training data, so the prediction is an extrapolation",
    "another_kind": "on another scale than the training data (logged against unlogged)",
    "mostly_missing": "no value for most signature genes, or for most reference genes",
    "unmeasured": "too few reference genes have a value to normalise on, so there is no prediction",
    "shifted": "moved from the training data in a way that no mix of outcomes explains",
    "one_sided": "nearly all of the cohort falls on one side of the model's cut-off. Unless that "
    "is plausible, its platform has moved the scores: their order may hold, but adapt the model to "
    "the cohort before using the predictions",
    "reversed": "its genes rank in the opposite order to training, as when only one side holds Ct "
    "values, which would reverse the prediction too. Say which kind of values these are",
    "genes_filled": "unmeasured signature genes were given their training average",
    "batch_uncorrected": "the batch is not named or has no correction in the model",
    "adapted": "re-standardised on the cohort, so the prediction depends on the other samples",
}

_LOGGED = ("logs", "ct")
_FEWEST_FOR_SHAPE = 5
_FEWEST_OTHER_GENES = 50  # the model's own may all rise together, in a file of cases
_OPPOSITE = -0.5  # as a correlation with the usual order of the genes
_LARGEST_RISE = 10.0  # a thousand times higher, in log2


def screen(model: Model, new: NewSamples, batch: Ints) -> tuple[Floats, dict[str, Flags]]:
    """Each sample's distance and marks. Refuses what no prediction could be trusted on."""
    values = new.values
    another_kind = _of_another_kind(model, values)
    if 2 * another_kind.sum() >= len(values):
        _refuse_kind(model, new, another_kind)
    _refuse_ratios(model, new)
    measured = measured_share(model, values)
    unmeasured = (measured < model.training.least_measured) | (measured == 0)
    if 2 * unmeasured.sum() > len(values):
        _refuse_unmeasured(new, unmeasured, measured)

    distance = distances(model, values, batch)
    far = (distance > model.training.far) | another_kind
    if len(model.training.brightness):
        level = signature_level(model, values, batch)
        far |= (level < model.training.brightness[0]) | (level > model.training.brightness[1])
    sparse = measured < min(2.5 * model.training.least_measured, 0.5)
    # Adapting gives a gene that does not vary in the cohort its training average, too.
    filled = new.absent[model.signature] | (model.training.spread == 0) & bool(model.adapted_to)
    everyone = np.ones(len(values), dtype=bool)
    return distance, {
        "far": far,
        "another_kind": another_kind,
        "mostly_missing": _lacks_signature(model, values) | sparse,
        "unmeasured": unmeasured,
        "reversed": is_reversed(model.predictor.preparation, values),
        "genes_filled": everyone & filled.any(),
        "batch_uncorrected": (batch < 0) & bool(model.batches) & (not model.is_portable),
        "adapted": everyone & bool(model.adapted_to),
    }


def _lacks_signature(model: Model, values: Floats) -> Flags:
    """Where a missing value means below detection, it is a finding, unless none has a value."""
    n_missing, n_genes = np.isnan(values[:, model.signature]).sum(axis=1), len(model.signature)
    preparation = model.predictor.preparation
    if preparation is not None and preparation.impute == "low":
        return n_missing >= max(n_genes, 1)
    return 2 * n_missing > n_genes


def transformed(model: Model, values: Floats, batch: Ints | None) -> Floats:
    """The signature genes after any normalisation and log, neither filled nor clipped."""
    preparation = model.predictor.preparation
    if preparation is None:
        return values[:, model.signature]
    return preparation.transformed(values, batch, model.signature)


def distances(model: Model, values: Floats, batch: Ints | None) -> Floats:
    """The root mean square of the signature's z-scores; NaN where there is none."""
    spread = np.where(model.training.spread > 0, model.training.spread, np.nan)
    if model.is_portable:
        spread = np.hypot(spread, PLATFORM_NOISE)
    reach = LARGEST_DEVIATION * spread
    deviations = np.clip(transformed(model, values, batch) - model.training.centre, -reach, reach)
    return np.sqrt(row_means((deviations / spread) ** 2))


def signature_level(model: Model, values: Floats, batch: Ints | None) -> Floats:
    """The mean log ratio of each sample's signature genes to their training values."""
    own, usual = transformed(model, values, batch), model.training.centre
    if model.predictor.preparation is not None or model.training.kind == "logs":
        return row_means(own - usual)
    sizes = row_means(np.abs(own)), row_means(np.where(np.isnan(own), np.nan, np.abs(usual)))
    return np.subtract(*np.log2(np.maximum(sizes, np.finfo(float).tiny)))


def measured_share(model: Model, values: Floats) -> Floats:
    """The share of the reference genes that each sample has a value for."""
    preparation = model.predictor.preparation
    if preparation is None or not len(preparation.reference):
        return np.ones(len(values))
    reference = values[:, preparation.reference]
    share = preparation.file_scale.detected(reference).mean(axis=1)
    # Genes that all tie, as in an empty library, have no order.
    return share * preparation.detected(reference).any(axis=1)


def is_reversed(preparation: Preparation | None, values: Floats) -> Flags:
    """The samples whose genes rank against a portable model's usual order."""
    if preparation is None or not preparation.is_portable:
        return np.zeros(len(values), dtype=bool)
    reference = preparation.file_scale.decoded(values[:, preparation.reference])
    scores = rank_scores(reference, reference, preparation.profile)
    return row_means(scores * preparation.profile) < _OPPOSITE


def typical_values(model: Model) -> Floats:
    """Of each required gene, as it would stand in a file."""
    typical = np.zeros(len(model.required_genes_))
    if (preparation := model.predictor.preparation) is not None:
        typical[preparation.reference] = preparation.file_scale.encoded(preparation.profile)
    typical[model.signature] = model.training.typical
    return typical


def _of_another_kind(model: Model, values: Floats) -> Flags:
    if model.is_portable:
        return np.zeros(len(values), dtype=bool)
    typical = typical_values(model)
    if model.training.kind in _LOGGED and len(typical):
        return _look_unlogged(values, np.abs(typical).max(), model.training)
    if not (typical > 0).any():
        return np.zeros(len(values), dtype=bool)
    small = row_quantiles(np.abs(values), 1) <= LARGEST_LOG
    if typical.max() <= 1:  # fractions, however sparse, are no logs of fractions
        small &= ((values < 0) | (values > 1)).any(axis=1)
    small[small] = _look_logged(values[small][:, typical > 0], typical[typical > 0])
    return small


def _look_unlogged(values: Floats, largest: float, training: TrainingSummary) -> Flags:
    """Whether values are far too large for logs, or lie between 0 and 1 where logs are negative."""
    reach = largest + 3 * training.spread.max(initial=0)
    too_large = row_quantiles(np.abs(values), 0.9) > reach + max(reach, _LARGEST_RISE)
    fractions = ((values >= 0) & (values < 0.7)).sum(axis=1)
    ratios = ~(values < 0).any(axis=1) & (fractions >= training.fewest_negative)
    return (too_large | ratios & (training.fewest_negative > 2)) & (largest <= LARGEST_LOG)


def _look_logged(values: Floats, typical: Floats) -> Flags:
    """Whether small values are logs, and not a small size factor, which keeps signs and ratios."""
    present = ~np.isnan(values)
    own = np.where(values > 0, values, np.nan)
    usual = np.where(present, typical, np.nan)
    top, usual_top = row_quantiles(own, 0.9), row_quantiles(usual, 0.9)
    span = np.log(top / row_quantiles(own, 0.5))
    usual_span = np.log(usual_top / row_quantiles(usual, 0.5))
    enough = present.sum(axis=1) >= _FEWEST_FOR_SHAPE
    has_shape = enough & (usual_span > 0.3)
    low = (usual_top > LARGEST_LOG) & (top < 2 * np.log2(usual_top))
    flat = np.where(has_shape, span < usual_span / 2, low)
    negative = (4 * (values < 0).sum(axis=1) > present.sum(axis=1)) & (usual_top > LARGEST_LOG)
    whole = enough & ((values == np.rint(values)) | ~present).all(axis=1)
    return (flat | negative) & ~whole


def _refuse_kind(model: Model, new: NewSamples, wrong: Flags) -> None:
    logs = model.training.kind in _LOGGED
    trained = "logged values" if logs else f"unlogged {model.training.kind}"
    raise InputError(
        f"The model was trained on {trained}, but the new data looks like another kind, "
        f"{'unlogged' if logs else 'logs or z-scores'}"
        f": in sample {listed(new.names[wrong], 3)} the model's genes reach "
        f"{np.nanmax(new.values[wrong]):,.4g}, where training had typical values up to "
        f"{typical_values(model).max():,.4g}. Give values processed as the training data was, or "
        f"use {option_of('predict', 'adapt', True)} for a cohort from another platform."
    )


def _refuse_ratios(model: Model, new: NewSamples) -> None:
    """A few ratios pass for their logs, but a whole profile with no negative value does not."""
    training = model.training
    signed = training.fewest_negative > 0 or (training.typical < training.spread / 4).any()
    # A ratio may round to 0, but unless training had negatives, so may the log of a count plus 1.
    is_log = np.less if training.fewest_negative else np.less_equal
    preparation = model.predictor.preparation
    # Logs with a pseudocount are no ratios, and ranks are the same either way.
    if preparation is not None and (preparation.base or preparation.is_portable):
        return
    if training.kind != "logs" or not signed or is_log(new.values, 0).any():
        return
    values = new.table.select_dtypes("number").to_numpy(dtype=float, na_value=np.nan)
    if values.shape[1] - np.count_nonzero(~new.absent) < _FEWEST_OTHER_GENES:
        return
    # Proportions stay under 1, and logged abundances lie well above it.
    if (values > 1).any() and not is_log(values, 0).any() and np.nanmedian(values) < 3:
        raise InputError(
            "The model was trained on logged values on both sides of 0, but the new data looks "
            f"like another kind, unlogged ratios: none of its {values.shape[1]:,} genes is ever "
            "negative. Take logarithms as for the training data, or use "
            f"{option_of('predict', 'adapt', True)} for a cohort from another platform."
        )


def _refuse_unmeasured(new: NewSamples, empty: Flags, measured: Floats) -> None:
    raise InputError(
        f"Sample {listed(new.names[empty])} cannot be normalised: it has a value for only "
        f"{measured[empty].max():.0%} of the model's reference genes, and the rest are "
        "missing or zero. Give the whole profile."
    )
