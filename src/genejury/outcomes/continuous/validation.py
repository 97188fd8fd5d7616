"""Score a frozen model of a continuous outcome on new samples whose values are known."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from genejury import checks
from genejury.arrays import Floats, Labels
from genejury.errors import InputError
from genejury.metrics import regression
from genejury.outcomes.outcome import TestPerformance, TestSamples, units_of

if TYPE_CHECKING:
    from genejury.outcomes.continuous.intervals import PredictionIntervals

_FLATTERING = 0.05  # of R squared


@dataclass(frozen=True, eq=False, kw_only=True)
class ContinuousValidation(TestPerformance):
    """What the samples do not allow to be computed is None. `score` is against the training mean.

    Attributes
    ----------
    within_batches : whether the score and the correlations are. The rest is of the predictions as
        they stand.
    r2_own_mean : R squared against the mean of the new samples, as scikit-learn's ``r2_score``.
    r, rank_correlation : Pearson's and Spearman's correlation of predicted with observed.
    rmse, mae : the root mean squared error and the mean absolute error.
    baseline_rmse, baseline_mae : the same of predicting the training mean.
    bias : the mean of predicted minus observed.
    coverage : the share of values inside their prediction intervals.
    """

    metric = "r2"

    within_batches: bool
    r2_own_mean: float | None = None
    r: float | None = None
    rank_correlation: float | None = None
    rmse: float | None = None
    mae: float | None = None
    baseline_rmse: float | None = None
    baseline_mae: float | None = None
    bias: float | None = None
    coverage: float | None = None


def validate_numbers(
    readout: "PredictionIntervals", y: Labels, test: TestSamples
) -> ContinuousValidation:
    values = checks.as_numbers(y)
    if (is_missing := np.isnan(values)).all():
        raise InputError("No sample has a value of the outcome. Check the outcome column.")
    scored, own = test.among(~is_missing)
    observed = values[scored]
    order = float(regression.rank_correlations(observed, own.outputs[:, 0], own.batch)[0])
    found: dict[str, Any] = {} if test.shifted else _errors(readout, observed, own.outputs)
    notes = [f"Not scored: {is_missing.sum():,} with no outcome."] * bool(is_missing.any())
    if np.isnan(order):
        notes.append(f"{_why_no_score(observed)}, so there is no R² and no correlation.")
    elif test.shifted:
        found["rank_correlation"] = order
    else:
        found |= {"rank_correlation": order, **_scores(readout.mean, observed, own)}
        if found["score_interval"] is None:
            notes.append("There are too few independent samples for an interval of R².")
        if found["pooled_score"] - found["r2_own_mean"] > _FLATTERING:
            notes.append(
                f"The outcome averages {observed.mean():.3g} here and {readout.mean:.3g} in "
                f"training, which raises {'the pooled ' * (own.batch is not None)}R². Quote R² "
                f"against these samples' own mean too: {found['r2_own_mean']:.3f}."
            )
    return ContinuousValidation(
        observed={"outcome": values},
        scored=scored,
        notes=notes,
        within_batches=own.batch is not None,
        **found,
    )


def _why_no_score(observed: Floats) -> str:
    if len(observed) == 1:
        return "Only one sample has an outcome"
    return f"The outcome does not vary{' within any batch' * bool(np.ptp(observed))}"


def _errors(readout: "PredictionIntervals", observed: Floats, outputs: Floats) -> dict[str, Any]:
    errors, coverage = outputs[:, 0] - observed, float(readout.covers(outputs, observed).mean())
    sizes = *regression.typical_errors(errors), *regression.typical_errors(observed - readout.mean)
    return {
        **dict(zip(("rmse", "mae", "baseline_rmse", "baseline_mae"), sizes, strict=True)),
        "bias": float(errors.mean()),
        "coverage": None if np.isnan(coverage) else coverage,
    }


def _scores(mean: float, observed: Floats, test: TestSamples) -> dict[str, Any]:
    def r2(squares: Floats) -> float:
        return float(1 - squares[0].sum() / squares[1].sum())

    predicted = test.outputs[:, 0]
    squares = regression.squared_errors(observed, predicted, mean, test.batch)
    units = units_of(np.arange(len(observed)), test.groups)
    limits = regression.r2_limits(r2(squares), *regression.log_ratio_error(squares, units))
    return {
        "score": r2(squares),
        "score_interval": limits if np.isfinite(limits[0]) else None,
        "pooled_score": r2(regression.squared_errors(observed, predicted, mean, None)),
        "r2_own_mean": r2(regression.squared_errors(observed, predicted, observed.mean(), None)),
        "r": float(regression.correlations(observed, predicted, test.batch)[0]),
    }
