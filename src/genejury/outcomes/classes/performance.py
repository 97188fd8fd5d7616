"""The figures of a cross-validation that only classes have: cut-off, rates and confusion."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from genejury.arrays import Floats, Ints, mean_of_defined
from genejury.metrics import scores
from genejury.metrics.adjustment import without_batch
from genejury.metrics.interval import auc_interval, independent_sizes, instability
from genejury.outcomes.outcome import Performance

if TYPE_CHECKING:
    from genejury.evaluation.result import Evaluation
    from genejury.outcomes.classes.outcome import Classes

SIGNS = {"error_rate": -1, "balanced_accuracy": 1, "mcc": 1, "brier": -1}
"""The scores beside the AUC, with 1 where higher is better."""

_NEARLY_EVERY = 0.8
_MOSTLY_RIGHT = 0.8


@dataclass(frozen=True, eq=False, repr=False)
class ClassPerformance(Performance):
    """With batches, each figure is the worse of two: pooled, and adjusted for batch.

    Each fold calls its samples at its own cut-off. `cutoff` is that of the final model.
    """

    evaluation: "Evaluation"
    outcome: "Classes"
    cutoff: float | None

    @property
    def positive(self) -> int | None:
        return self.outcome.positive

    @property
    def class_sizes(self) -> dict[Any, int]:
        sizes = np.bincount(self.evaluation.study.labels).tolist()
        return dict(zip(self.outcome.levels.tolist(), sizes, strict=True))

    @cached_property
    def interval(self) -> tuple[float, float]:
        study, probas = self.evaluation.study, self.evaluation.outputs_by_repeat
        batch = np.zeros_like(study.labels) if study.batch is None else study.batch
        tested = ~np.isnan(probas[:, :, 0])
        rows, always = np.flatnonzero(tested.any(axis=0)), tested.all(axis=0)
        units = rows if study.groups is None else study.groups[rows]
        sizes = independent_sizes(study.labels[rows], units, batch[rows])
        cells = batch * len(study.levels) + study.labels
        unstable = instability(probas[:, always], cells[always])
        return auc_interval(self.evaluation.score, sizes, unstable)

    @cached_property
    def _fold_calls(self) -> list[Ints]:
        pairs = zip(self.evaluation.readouts, self.evaluation.outputs, strict=True)
        return [readout.call(proba) for readout, proba in pairs]

    @property
    def calls(self) -> Ints:
        """The class called for the held-out rows of all folds, end to end."""
        return np.concatenate(self._fold_calls)

    def adjusted(self, fold: int, predicted: Floats) -> Floats | None:
        """Predictions for a fold's test rows, without the part that their batch explains."""
        study, test = self.evaluation.study, self.evaluation.splits[fold].test
        assert study.batch is not None
        return without_batch(predicted, study.labels[test], study.batch[test])

    def _labels(self, fold: int) -> Ints:
        return self.evaluation.study.labels[self.evaluation.splits[fold].test]

    def _table(self, fold: int, adjust: bool) -> scores.Confusion | None:
        calls, n_classes = self._fold_calls[fold], len(self.outcome.levels)
        if not adjust:
            return scores.confusion(self._labels(fold), calls, n_classes)
        shares = self.adjusted(fold, np.eye(n_classes)[calls])
        return None if shares is None else scores.shared_confusion(self._labels(fold), shares)

    def _score(self, metric: str, fold: int, adjust: bool) -> float:
        if metric != "brier":
            table = self._table(fold, adjust)
            return np.nan if table is None else getattr(scores, metric)(table)
        proba = self.evaluation.held_out[fold].outputs
        predicted = self.adjusted(fold, proba) if adjust else proba
        return np.nan if predicted is None else scores.brier(self._labels(fold), predicted)

    def _fold_scores(self, metric: str) -> Floats:
        folds = range(len(self._fold_calls))
        pooled = np.array([self._score(metric, fold, adjust=False) for fold in folds])
        if self.evaluation.study.batch is None:
            return pooled
        adjusted = np.array([self._score(metric, fold, adjust=True) for fold in folds])
        pooled[np.isnan(adjusted)] = np.nan  # so that all models are scored on the same folds
        return adjusted if SIGNS[metric] * np.nansum(adjusted - pooled) < 0 else pooled

    @cached_property
    def by_fold(self) -> dict[str, Floats]:
        return {metric: self._fold_scores(metric) for metric in SIGNS}

    @property
    def error_rate(self) -> float:
        return mean_of_defined(self.by_fold["error_rate"])

    @property
    def balanced_accuracy(self) -> float:
        return mean_of_defined(self.by_fold["balanced_accuracy"])

    @property
    def mcc(self) -> float:
        return mean_of_defined(self.by_fold["mcc"])

    @property
    def brier(self) -> float:
        return mean_of_defined(self.by_fold["brier"])

    @cached_property
    def _confusion(self) -> tuple[scores.Confusion, bool]:
        study = self.evaluation.study
        pooled = scores.confusion(
            study.labels[self.evaluation.tested], self.calls, len(study.levels)
        )
        if study.batch is None:
            return pooled, False
        tables = (self._table(fold, adjust=True) for fold in range(len(self._fold_calls)))
        total = sum((table for table in tables if table is not None), np.zeros(pooled.shape))
        adjusted = scores.with_class_sizes(total, pooled.sum(axis=1))
        if (
            total.any()
            and scores.balanced_accuracy(adjusted) > scores.balanced_accuracy(pooled) - 1e-9
        ):
            return pooled, False
        return adjusted, True

    @property
    def confusion(self) -> scores.Confusion:
        """The calls of all repeats, with the true class in rows."""
        return self._confusion[0]

    @property
    def is_adjusted(self) -> bool:
        """Whether `confusion` is adjusted for batches, as it is if that lowers its recalls."""
        return self._confusion[1]

    @property
    def recalls(self) -> dict[Any, float]:
        return dict(zip(self.class_sizes, scores.recalls(self.confusion).tolist(), strict=True))

    @property
    def rates(self) -> dict[str, float]:
        """Sensitivity, specificity, and `ppv` and `npv` at a `prevalence`; for two classes."""
        if (case := self.positive) is None:
            return {}
        share = self.outcome.prevalence or float(np.mean(self.evaluation.study.labels == case))
        sensitivity, specificity = scores.recalls(self.confusion)[[case, 1 - case]].tolist()
        hits, false_alarms = share * sensitivity, (1 - share) * (1 - specificity)
        cleared, missed = (1 - share) * specificity, share * (1 - sensitivity)
        return {
            "sensitivity": sensitivity,
            "specificity": specificity,
            "prevalence": share,
            "ppv": hits / (hits + false_alarms) if hits + false_alarms else np.nan,
            "npv": cleared / (cleared + missed) if cleared + missed else np.nan,
        }

    def description(self) -> dict[str, Any]:
        return {
            "classes": self.class_sizes,
            "positive": None if self.positive is None else str(self.outcome.levels[self.positive]),
            "positive_guessed": self.outcome.positive_guessed,
        }

    def summary(self) -> dict[str, Any]:
        return {
            **{metric: getattr(self, metric) for metric in SIGNS},
            "rates_adjusted_for_batch": self.is_adjusted,
            "recall": self.recalls,
            "cutoff": self.cutoff,
            **self.rates,
        }

    def mispredicted(self) -> list[tuple[int, str, str]]:
        """None is named among several classes that the model often confuses anyway."""
        evaluation, n_repeats = self.evaluation, self.evaluation.n_repeats
        if n_repeats < 2 or not self.interval[0] > self.outcome.chance:
            return []
        if len(self.class_sizes) > 2 and self.balanced_accuracy < _MOSTLY_RIGHT:
            return []
        is_wrong = self.calls != evaluation.study.labels[evaluation.tested]
        mistakes = np.bincount(evaluation.tested[is_wrong])
        return [
            (row, "misclassified", f"was misclassified in {mistakes[row]} of {n_repeats} repeats")
            for row in np.flatnonzero(mistakes >= _NEARLY_EVERY * n_repeats).tolist()
        ]
