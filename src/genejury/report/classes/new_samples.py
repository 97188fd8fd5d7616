"""Sentences on a saved classifier's predictions, and on their validation."""

from genejury.errors import counted
from genejury.evaluation.validation import Validation
from genejury.model.predictions import Predictions
from genejury.outcomes.classes.calls import ClassCalls
from genejury.outcomes.classes.validation import ClassValidation
from genejury.report.phrases import with_interval

_INTERVALS = {
    "delong": "{}",
    "delong_and_score": "{}, widened as a class is small or few samples are out of order",
    "hoeffding": "Hoeffding's bound",
}


def cutoff_sentence(positive: object, cutoff: float) -> str:
    return f"A sample is called {positive} at a probability of {cutoff:.3g} or more."


def new_sample_sentences(predictions: Predictions) -> list[str]:
    calls, sizes = predictions.model.readout, predictions.table["prediction"].value_counts()
    assert isinstance(calls, ClassCalls)
    counts = ", ".join(f"{sizes.get(name, 0):,} {name}" for name in calls.classes_.tolist())
    rule = [] if calls.cutoff is None else [cutoff_sentence(calls.positive, calls.cutoff)]
    return [f"Predicted {counted(sizes.sum(), 'sample')}: {counts}.", *rule]


def validation_sentences(test: Validation) -> list[str]:
    scores, sentences = test.performance, []
    assert isinstance(scores, ClassValidation)
    if scores.score is not None and scores.score_interval is not None:
        sizes = ", ".join(f"{size:,} {name}" for name, size in scores.classes.items())
        auc = f"AUC {with_interval(scores.score, scores.score_interval)}"
        if scores.auc_within_batches is not None:
            auc += f" within batches, {scores.pooled_score:.3f} pooled,"
        sentences.append(f"{auc} on {counted(test.n_scored, 'sample')} ({sizes}).")
        delong = "Obuchowski's, for grouped samples" if scores.auc_is_grouped else "DeLong's"
        sentences.append(f"The interval is {_INTERVALS[str(scores.auc_method)].format(delong)}.")
    if scores.brier is None:
        return sentences
    rates = {
        f"Sensitivity for {scores.positive}": scores.sensitivity,
        "Specificity": scores.specificity,
    }
    if len(scores.classes) > 2:
        rates |= {f"Recall of {name}": rate for name, rate in scores.recall.items()}
    adjusted = ", adjusted for batch" * scores.rates_adjusted_for_batch
    sentences += [
        f"{name}: {with_interval(rate.value, rate.interval)}, {rate.right:,} of {rate.n:,}"
        f"{adjusted}."
        for name, rate in rates.items()
        if rate is not None
    ]
    share = "called correctly" if scores.positive is None else f"of {scores.positive}"
    calibration = [
        f"Calibration: in {counted(row.n, 'sample')} with a mean predicted probability of "
        f"{row.predicted:.3f}, the share {share} was "
        f"{with_interval(row.observed, (row.low, row.high))}."
        for row in scores.calibration.itertuples()
    ]
    return [*sentences, f"Brier score {scores.brier:.3f}.", *calibration]
