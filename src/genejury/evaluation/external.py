"""How a frozen model does on labelled samples that it has never seen."""

from collections import Counter
from dataclasses import asdict, dataclass, field, fields
from typing import Any

import numpy as np
import pandas as pd

from genejury import checks
from genejury.arrays import Flags, Floats, Ints, Labels
from genejury.errors import InputError, listed
from genejury.io.output.text import plain
from genejury.metrics import scores
from genejury.metrics.calibration import calibration_table, wilson_interval
from genejury.metrics.delong import Area, delong
from genejury.model.labels import find_labels
from genejury.model.saved import Model, Predictions


@dataclass(frozen=True)
class Rate:
    """The share of a class's `n` samples that was called right, with Wilson's 95% interval."""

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
    auc, auc_interval : with more than two classes, the mean of each against the rest.
    auc_method : "delong", or "hoeffding" where DeLong's interval would have no width.
    auc_within_batches : from pairs of one batch alone, if there are batches.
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
    sensitivity: Rate | None
    specificity: Rate | None
    recall: dict[Any, Rate]
    confusion: pd.DataFrame = field(repr=False)
    brier: float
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
) -> Validation:
    """Score `model` on new samples. A Cohort supplies `y`, `groups` and `batch` if it has them.

    Samples in one group, such as a patient, count as one in the intervals.
    """
    cohort = model.as_cohort(cohort)
    y = checks.as_column(cohort.y if y is None else y, cohort.X, "The label y")
    groups = cohort.groups if groups is None else groups
    batch = cohort.batch if batch is None else batch
    return score_predictions(
        model.predictions(cohort, batch, fill_absent=fill_absent),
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
            "classes with --classes."
        )
    labels, proba, called = places[scored], predictions.proba[scored], predictions.called[scored]
    units = None if groups is None else _numbered(groups[scored])
    present = np.unique(labels)
    area = delong(labels, proba, units) if len(present) > 1 else None
    within = np.nan if batch is None else scores.auc(labels, proba, _numbered(batch[scored]))
    sensitivity = specificity = None
    if (case := model.case) is not None:
        sensitivity = _rate(called == case, labels == case, units)
        specificity = _rate(called != case, labels != case, units)
    recall = {classes[c]: _rate(called == c, labels == c, units) for c in present}
    confusion = scores.confusion(labels, called, len(classes))
    notes = _notes(area, unknown, int((~scored).sum()) - unknown.total())
    if area is not None and batch is not None and np.isnan(within):
        notes.append(
            "No batch of these samples holds two classes, so these figures may only show that the "
            "batches differ."
        )
    return Validation(
        n_samples=len(y),
        n_scored=len(labels),
        classes=dict(zip(classes, confusion.sum(axis=1).tolist(), strict=True)),
        positive=model.positive,
        cutoff=model.cutoff,
        auc=None if area is None else area.auc,
        auc_interval=None if area is None else area.interval,
        auc_method=None if area is None else area.method,
        auc_within_batches=None if np.isnan(within) else within,
        sensitivity=sensitivity,
        specificity=specificity,
        recall={label: rate for label, rate in recall.items() if rate},
        confusion=pd.DataFrame(confusion, index=classes, columns=classes),
        brier=scores.brier(labels, proba),
        calibration=_calibration(labels, proba, case),
        unknown_labels=dict(unknown),
        predictions=predictions.table.assign(label=y, scored=scored),
        notes=predictions.notes + notes,
    )


def _numbered(names: Labels) -> Ints:
    """A sample with no name stands alone."""
    codes = pd.factorize(names)[0]
    return np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)


def _rate(right: Flags, among: Flags, groups: Ints | None) -> Rate | None:
    if not among.any():
        return None
    n, n_right = int(among.sum()), int(right[among].sum())
    # At worst a group's samples are copies; this is what they are worth then (Kish's size).
    worth = n if groups is None else n**2 / float((np.bincount(groups[among]) ** 2).sum())
    return Rate(n_right / n, wilson_interval(n_right / n, worth), n_right, n)


def _calibration(labels: Ints, proba: Floats, case: int | None) -> pd.DataFrame:
    if case is None:
        return calibration_table(proba.argmax(axis=1) == labels, proba.max(axis=1))
    return calibration_table(labels == case, proba[:, case])


def _notes(area: Area | None, unknown: Counter[str], unlabelled: int) -> list[str]:
    notes = []
    if unknown:
        notes.append(
            f"Not scored: {unknown.total():,} with a label that the model does not know "
            f"({listed(unknown, 20)})."
        )
    if unlabelled:
        notes.append(f"Not scored: {unlabelled:,} with no label.")
    if area is None:
        notes.append("Only one of the model's classes is present, so there is no AUC.")
    elif area.method == "hoeffding":
        notes.append(
            "These samples show no variance of the AUC, so its interval is Hoeffding's bound, "
            "which is cautious, and not DeLong's."
        )
    return notes
