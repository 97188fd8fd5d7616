"""The figures of a cross-validation that only a continuous outcome has: r, errors and coverage."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from genejury.arrays import Floats, Ints, mean_of_defined
from genejury.metrics import regression
from genejury.metrics.interval import instability
from genejury.outcomes.continuous.intervals import PredictionIntervals
from genejury.outcomes.outcome import Performance, units_of

if TYPE_CHECKING:
    from genejury.evaluation.result import Evaluation

_SD_PER_MEDIAN = 1.4826  # a normal error's standard deviation over its median size
_WILD, _NEARLY_EVERY = 5.0, 0.8
_FEW, _MOSTLY = 0.05, 0.5


class _Fold(NamedTuple):
    observed: Floats
    predicted: Floats
    mean: float  # of the training samples
    batch: Ints | None


@dataclass(frozen=True, eq=False, repr=False)
class ContinuousPerformance(Performance):
    """With batches, `r` and the errors are within batches; `coverage` is not.

    `r` is the mean over folds: pooled, it would be negative on noise, as a fold of high values
    leaves a low training mean. The errors are pooled, since a mean of roots would be too small.
    """

    evaluation: "Evaluation"
    final: PredictionIntervals

    @property
    def values(self) -> Floats:
        """Each sample's outcome."""
        return self.evaluation.study.levels[self.evaluation.study.labels]

    def _folds(self) -> Iterator[_Fold]:
        values, batch = self.values, self.evaluation.study.batch
        for (train, test), own in zip(self.evaluation.splits, self.evaluation.outputs, strict=True):
            held = None if batch is None else batch[test]
            yield _Fold(values[test], own[:, 0], float(values[train].mean()), held)

    @cached_property
    def _errors(self) -> list[Floats]:
        return [regression.errors_within(f.observed - f.predicted, f.batch) for f in self._folds()]

    @cached_property
    def interval(self) -> tuple[float, float]:
        evaluation, study = self.evaluation, self.evaluation.study
        squares = np.hstack([regression.squared_errors(*fold) for fold in self._folds()])
        units = units_of(study.labels, study.groups)[evaluation.tested]
        error, n_units = regression.log_ratio_error(squares, units)
        return regression.r2_interval(evaluation.score, error, n_units, self._instability())

    def _instability(self) -> float:
        """Of the part of the predictions that does not follow the outcome."""
        study, predicted = self.evaluation.study, self.evaluation.outputs_by_repeat[..., 0]
        if not (always := ~np.isnan(predicted).any(axis=0)).any():
            return 1.0
        batch = (np.zeros_like(study.labels) if study.batch is None else study.batch)[always]
        observed, predicted = regression.centred(self.values[always], batch), predicted[:, always]
        slopes = predicted @ observed / max(float(observed @ observed), 1e-300)
        return instability((predicted - np.outer(slopes, observed))[..., None], batch)

    @cached_property
    def by_fold(self) -> dict[str, Floats]:
        r = [regression.correlations(f.observed, f.predicted, f.batch)[0] for f in self._folds()]
        rmse, mae = np.array([regression.typical_errors(errors) for errors in self._errors]).T
        found = {"r": np.array(r), "rmse": rmse, "mae": mae}
        if self.evaluation.study.batch is not None:  # no prediction knows its batch's mean error
            errors = (fold.observed - fold.predicted for fold in self._folds())
            found["pooled_rmse"] = np.array([regression.typical_errors(own)[0] for own in errors])
        return found

    @property
    def r(self) -> float:
        return mean_of_defined(self.by_fold["r"])

    @property
    def rmse(self) -> float:
        return regression.typical_errors(np.concatenate(self._errors))[0]

    @property
    def mae(self) -> float:
        return regression.typical_errors(np.concatenate(self._errors))[1]

    @property
    def pooled_rmse(self) -> float:
        errors = [fold.observed - fold.predicted for fold in self._folds()]
        return regression.typical_errors(np.concatenate(errors))[0]

    @cached_property
    def _errors_of_mean(self) -> tuple[float, float]:
        errors = [regression.errors_within(f.observed - f.mean, f.batch) for f in self._folds()]
        return regression.typical_errors(np.concatenate(errors))

    @property
    def baseline_rmse(self) -> float:
        """The `rmse` of predicting the training mean."""
        return self._errors_of_mean[0]

    @property
    def baseline_mae(self) -> float:
        return self._errors_of_mean[1]

    @property
    def coverage(self) -> float:
        """The share of held-out values inside their fold's prediction intervals; NaN if none."""
        covered = []
        for readout, fold in zip(self.evaluation.readouts, self._folds(), strict=True):
            assert isinstance(readout, PredictionIntervals)
            covered.append(readout.covers(fold.predicted[:, None], fold.observed))
        return mean_of_defined(np.concatenate(covered))

    @property
    def dominant(self) -> tuple[Ints, float]:
        """The few rows, if any, that hold most of the outcome's variance, and their share of it."""
        squares = regression.centred(self.values, self.evaluation.study.batch) ** 2
        order = np.argsort(-squares, kind="stable")[: max(1, int(_FEW * len(squares)))]
        shares = np.cumsum(squares[order]) / max(squares.sum(), 1e-300)
        if shares[-1] <= _MOSTLY:
            return order[:0], 0.0
        last = int(np.argmax(shares > _MOSTLY))
        return order[: last + 1], float(shares[last])

    def description(self) -> dict[str, Any]:
        values = self.values
        return {
            "outcome_mean": values.mean(),
            "outcome_sd": values.std(ddof=1),
            "outcome_range": (values.min(), values.max()),
        }

    def summary(self) -> dict[str, Any]:
        names = "r", "rmse", "mae", "pooled_rmse", "baseline_rmse", "baseline_mae", "coverage"
        return {
            **{name: getattr(self, name) for name in names},
            "prediction_interval": {"below": self.final.below, "above": self.final.above},
        }

    def mispredicted(self) -> list[tuple[int, str, str]]:
        """Those that miss by five robust standard deviations in nearly every repeat."""
        errors, tested = np.concatenate(self._errors), self.evaluation.tested
        limit = _WILD * _SD_PER_MEDIAN * np.nanmedian(np.abs(errors))
        misses = np.bincount(tested, np.abs(errors) > limit)
        flags = []
        for row in np.flatnonzero(misses >= _NEARLY_EVERY * self.evaluation.n_repeats).tolist():
            error = mean_of_defined(errors[tested == row])
            side = "low" if error > 0 else "high"
            flags.append((row, "large error", f"was predicted too {side}, by {abs(error):.3g}"))
        return flags
