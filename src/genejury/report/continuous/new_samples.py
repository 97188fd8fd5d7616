"""Sentences on a saved model's predicted numbers, and on their validation."""

import numpy as np

from genejury.errors import counted
from genejury.evaluation.validation import Validation
from genejury.model.predictions import Predictions
from genejury.outcomes.continuous.intervals import COVERAGE, PredictionIntervals
from genejury.outcomes.continuous.validation import ContinuousValidation
from genejury.report.phrases import amount, with_interval
from genejury.report.tables import shortened

INTERVAL = f"{COVERAGE:.0%} prediction interval"


def grade_numbers(grades: dict[str, int]) -> str:
    steps = (f"{shortened(grade, 30)} = {number}" for grade, number in grades.items())
    return f"evenly spaced numbers: {', '.join(steps)}"


def interval_sentences(readout: PredictionIntervals) -> list[str]:
    if readout.below is None or readout.above is None:
        return []
    return [
        f"The {INTERVAL} runs from {amount(readout.below)} below each prediction to "
        f"{amount(readout.above)} above it."
    ]


def error_sentence(rmse: float, baseline: float, mae: float, within: str = "") -> str:
    return (
        f"The typical error{within} (RMSE) is {amount(rmse)}, against {amount(baseline)} for "
        f"predicting the training mean; the mean absolute error is {amount(mae)}."
    )


def coverage_sentence(coverage: float, values: str) -> str:
    return f"The {INTERVAL}s contained {coverage:.0%} of the {values}."


def new_sample_sentences(predictions: Predictions) -> list[str]:
    readout, values = predictions.model.readout, predictions.table["prediction"].dropna()
    assert isinstance(readout, PredictionIntervals)
    if values.empty:
        return ["Predicted 0 samples."]
    span = amount(values.min())
    if len(values) > 1:
        span = f"from {span} to {amount(values.max())}, median {amount(np.median(values))}"
    grades = predictions.model.provenance.get("grades")
    return [
        f"Predicted {counted(len(values), 'sample')}: {span}. The training mean is "
        f"{amount(readout.mean)}.",
        *([f"The grades are {grade_numbers(grades)}."] if isinstance(grades, dict) else []),
        *interval_sentences(readout),
    ]


def validation_sentences(test: Validation) -> list[str]:
    own, sentences = test.performance, []
    assert isinstance(own, ContinuousValidation)
    samples, within = counted(test.n_scored, "sample"), " within batches" * own.within_batches
    if own.score is not None:
        score = f"{own.score:.3f}"
        if own.score_interval is not None:
            score = with_interval(own.score, own.score_interval)
        if own.within_batches:
            score += f" within batches; with batches pooled, {own.pooled_score:.3f}"
        sentences += [
            f"R² {score} against the training mean, and {own.r2_own_mean:.3f} against the mean of "
            f"the {samples} that were scored.",
            f"Correlation of predicted with observed{within}: r {own.r:.2f}, rank correlation "
            f"{own.rank_correlation:.2f}.",
        ]
    elif own.rank_correlation is not None:
        sentences.append(
            f"Rank correlation {own.rank_correlation:.2f}{within} on {samples}. They have shifted "
            "from the training data, so there is no R² and no typical error."
        )
    if own.rmse is None or own.baseline_rmse is None or own.mae is None or own.bias is None:
        return sentences
    pooled = " with batches pooled" * own.within_batches
    side = "high" if own.bias > 0 else "low"
    sentences += [
        error_sentence(own.rmse, own.baseline_rmse, own.mae, pooled),
        f"On average the predictions are too {side} by {amount(abs(own.bias))}.",
    ]
    if own.coverage is not None:
        sentences.append(coverage_sentence(own.coverage, "observed values"))
    return sentences
