"""How a frozen model does on labelled samples that it has never seen."""

from collections import Counter
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from genejury import checks
from genejury.arrays import Flags, Floats, Ints, Labels
from genejury.errors import InputError, listed
from genejury.io.output.text import plain
from genejury.metrics import scores
from genejury.metrics.adjustment import batch_by_class, without_batch
from genejury.metrics.calibration import calibration_table, wilson_interval
from genejury.metrics.delong import Area, delong
from genejury.model.labels import find_labels
from genejury.model.saved import Model, Predictions


@dataclass(frozen=True)
class Rate:
    """The share of a class's `n` samples that was called right, with Wilson's 95% interval.

    Where it is adjusted for batch, `right` is the nearest whole number to that share of `n`.
    """

    value: float
    interval: tuple[float, float]
    right: int
    n: int


@dataclass(frozen=True, eq=False)
class Validation:
    """An external validation. What the labels do not allow to be computed is None.

    Attributes
    ----------
    n_samples, n_scored : all that were predicted, and those with a label that the model knows.
    classes : the scored samples in each of the model's classes.
    auc, auc_interval : with more than two classes, the mean of each against the rest. With
        batches, only pairs from one batch count.
    auc_method : where the interval is from: see `Area`.
    auc_within_batches, pooled_auc : `auc` if there are batches; and the AUC of all pairs.
    rates_adjusted_for_batch : whether the rates and `confusion` are, as they are if that lowers
        them. `brier` is likewise the worse of the pooled and the adjusted score.
    shifted : whether the samples have moved from the training data, so that there is only an AUC.
    sensitivity, specificity : for `positive` against the rest, at the frozen `cutoff`.
    recall : the rate of each class that is present.
    confusion : true classes in rows, predicted ones in columns.
    calibration : see `calibration_table`; of the positive class, or else of the predicted one.
    unknown_labels : how many samples have each label that the model does not know.
    predictions : sample, prediction, p_<class>..., distance, marks, label and scored.
    notes : what to know about these numbers, in plain sentences.
    """

    n_samples: int
    n_scored: int
    classes: dict[Any, int]
    positive: Any
    cutoff: float | None
    auc: float | None
    auc_interval: tuple[float, float] | None
    auc_method: str | None
    auc_within_batches: float | None
    pooled_auc: float | None
    rates_adjusted_for_batch: bool
    shifted: bool
    sensitivity: Rate | None
    specificity: Rate | None
    recall: dict[Any, Rate]
    confusion: pd.DataFrame = field(repr=False)
    brier: float | None
    calibration: pd.DataFrame = field(repr=False)
    unknown_labels: dict[str, int]
    predictions: pd.DataFrame = field(repr=False)
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        """All but the table of predictions, in JSON's own types."""
        content = {part.name: getattr(self, part.name) for part in fields(self)}
        del content["predictions"]
        content |= {name: asdict(rate) for name, rate in content.items() if isinstance(rate, Rate)}
        content["recall"] = {label: asdict(rate) for label, rate in self.recall.items()}
        content["confusion"] = self.confusion.to_dict("index")
        content["calibration"] = self.calibration.to_dict("records")
        return plain(content)


def validate(
    model: Model,
    cohort: Any,
    y: Any = None,
    *,
    groups: Any = None,
    batch: Any = None,
    fill_absent: bool = False,
    allow_shift: bool = False,
) -> Validation:
    """Score `model` on new samples. A Cohort supplies `y`, `groups` and `batch` if it has them.

    Samples in one group, such as a patient, count as one in the intervals.
    """
    cohort = model.as_cohort(cohort)
    y = checks.as_column(cohort.y if y is None else y, cohort.X, "The label y")
    groups = cohort.groups if groups is None else groups
    batch = cohort.batch if batch is None else batch
    return score_predictions(
        model.predictions(cohort, batch, fill_absent=fill_absent, allow_shift=allow_shift),
        y,
        None if groups is None else checks.as_column(groups, cohort.X, "groups"),
        None if batch is None else checks.as_column(batch, cohort.X, "batch"),
    )


def score_predictions(
    predictions: Predictions, y: Labels, groups: Labels | None = None, batch: Labels | None = None
) -> Validation:
    """Set predictions against one label, group and batch for each sample."""
    model, classes = predictions.model, predictions.model.classes_.tolist()
    places = find_labels(y, classes)
    scored = places >= 0
    unknown = Counter(str(x) for x in y[~scored] if not pd.isna(x) and str(x).strip())
    if not scored.any():
        raise InputError(
            f"No sample has a label that the model knows: its classes are {listed(classes)}, and "
            f"the new labels are {listed(unknown) or 'all empty'}. Check --label, or rename the "
            "classes with --classes, as in case=case+1,control=control+0."
        )
    unlabelled = int((~scored).sum()) - unknown.total()
    scored &= ~predictions.marks["unmeasured"]
    if not scored.any():
        raise InputError("No sample with a label has enough values to be normalised and scored.")
    labels, proba = places[scored], predictions.scores[scored]
    units = None if groups is None else _numbered(groups[scored])
    strata = None if batch is None else _numbered(batch[scored])
    pooled = scores.auc(labels, proba)
    has_pairs = not np.isnan(scores.auc(labels, proba, strata))
    area = delong(labels, proba, units, strata) if has_pairs else None
    notes = _notes(area, unknown, unlabelled, len(np.unique(labels)))
    found = Validation(
        n_samples=len(y),
        n_scored=len(labels),
        classes=dict(
            zip(classes, np.bincount(labels, minlength=len(classes)).tolist(), strict=True)
        ),
        positive=model.positive,
        cutoff=model.cutoff,
        auc=None if area is None else area.auc,
        auc_interval=None if area is None else area.interval,
        auc_method=None if area is None else area.method,
        auc_within_batches=None if area is None or batch is None else area.auc,
        pooled_auc=None if np.isnan(pooled) else pooled,
        rates_adjusted_for_batch=False,
        shifted=predictions.refusal is not None,
        sensitivity=None,
        specificity=None,
        recall={},
        confusion=pd.DataFrame(),
        brier=None,
        calibration=pd.DataFrame(),
        unknown_labels=dict(unknown),
        predictions=predictions.table.assign(label=y, scored=scored),
        notes=predictions.notes + notes,
    )
    is_confounded = area is None and found.pooled_auc is not None
    if found.shifted or is_confounded:
        return found
    return replace(found, **_scores_of_calls(model, labels, proba, units, strata))


def _scores_of_calls(
    model: Model, labels: Ints, proba: Floats, units: Ints | None, batch: Ints | None
) -> dict[str, Any]:
    """The fields of a `Validation` that rest on calls and on probabilities as they stand."""
    classes, called = model.classes_.tolist(), model.call(proba)
    table: scores.Confusion = scores.confusion(labels, called, len(classes))
    brier = scores.brier(labels, proba)
    sizes, worth, is_adjusted = table.sum(axis=1), 1.0, False
    shares = None if batch is None else without_batch(np.eye(len(classes))[called], labels, batch)
    if batch is not None and shares is not None:
        brier = max(
            brier, scores.brier(labels, cast("Floats", without_batch(proba, labels, batch)))
        )
        adjusted = scores.shared_confusion(labels, shares)
        is_adjusted = scores.balanced_accuracy(adjusted) < scores.balanced_accuracy(table) - 1e-9
        if is_adjusted:
            table, worth = adjusted, _share_within_batches(labels, batch)

    def rate(among: Flags, right: float) -> Rate | None:
        rows = among[labels]
        if not (n := int(rows.sum())):
            return None
        # At worst a group's samples are copies; this is what they are worth then (Kish's size).
        size = n if units is None else n**2 / float((np.bincount(units[rows]) ** 2).sum())
        share = min(float(right) / n, 1.0)
        return Rate(share, wilson_interval(share, worth * size), round(float(right)), n)

    own = np.eye(len(classes), dtype=bool)
    found: dict[str, Any] = {
        "recall": {classes[c]: rate(own[c], table[c, c]) for c in np.flatnonzero(sizes)},
        "confusion": pd.DataFrame(table, index=classes, columns=classes),
        "brier": brier,
        "calibration": _calibration(labels, proba, model.case),
        "rates_adjusted_for_batch": is_adjusted,
    }
    if (case := model.case) is not None:
        found["sensitivity"] = rate(own[case], table[case, case])
        found["specificity"] = rate(~own[case], table[~own[case]][:, ~own[case]].sum())
    return found


def _share_within_batches(labels: Ints, batch: Ints) -> float:
    """How much of the classes' variance lies within batches, and so is left to compare them by."""
    counts = batch_by_class(labels, batch)
    within = len(labels) - ((counts**2).sum(axis=1) / np.maximum(counts.sum(axis=1), 1)).sum()
    return float(within / (len(labels) - (counts.sum(axis=0) ** 2).sum() / len(labels)))


def _numbered(names: Labels) -> Ints:
    """A sample with no name stands alone."""
    codes = pd.factorize(names)[0]
    return np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)


def _calibration(labels: Ints, proba: Floats, case: int | None) -> pd.DataFrame:
    if case is None:
        return calibration_table(proba.argmax(axis=1) == labels, proba.max(axis=1))
    return calibration_table(labels == case, proba[:, case])


def _notes(area: Area | None, unknown: Counter[str], unlabelled: int, n_present: int) -> list[str]:
    notes = []
    if unknown:
        notes.append(
            f"Not scored: {unknown.total():,} with a label that the model does not know "
            f"({listed(unknown, 20)})."
        )
    if unlabelled:
        notes.append(f"Not scored: {unlabelled:,} with no label.")
    if n_present < 2:
        notes.append("Only one of the model's classes is present, so there is no AUC.")
    elif area is None:
        notes.append(
            "No batch of these samples holds two classes, so there are no scores: they might only "
            "show that the batches differ."
        )
    elif area.method == "hoeffding":
        notes.append(
            "These samples show no variance of the AUC, so its interval is Hoeffding's bound, "
            "which is cautious, and not DeLong's."
        )
    return notes
