"""The scores of a cross-validation that holds out one whole cohort at a time."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genejury.arrays import Floats, Split
from genejury.metrics.confidence import Z
from genejury.metrics.meta import FEWEST_COHORTS, final_model_intervals
from genejury.outcomes.outcome import TestSamples, units_of

if TYPE_CHECKING:
    from genejury.evaluation.result import Evaluation

_JACKKNIFE_PARTS = 40


@dataclass(frozen=True, eq=False)
class CohortScores:
    """Each cohort as predicted from the others.

    Attributes
    ----------
    table : the cohort, its size `n`, its `score` between `low` and `high`, and its further scores.
    interval : 95% limits for the final model's mean score. With two cohorts they do not allow
        for how cohorts differ.
    new_cohort : 95% limits for the score in one more such cohort; None with two cohorts.
    """

    table: pd.DataFrame
    interval: tuple[float, float]
    new_cohort: tuple[float, float] | None


def score_cohorts(evaluation: Evaluation) -> CohortScores:
    study, splits, scores = evaluation.study, evaluation.splits, evaluation.fold_scores
    assert study.cohorts is not None
    least, most = study.outcome.metrics[evaluation.metric].limits
    low, high = np.array([_limits(evaluation, *fold) for fold in enumerate(splits)]).T
    names = list(study.cohort_kinds)
    table = pd.DataFrame(
        {
            "cohort": [names[study.cohorts[split.test[0]]] for split in splits],
            "n": [len(split.test) for split in splits],
            "score": scores,
            "low": low,
            "high": high,
            **evaluation.performance.by_fold,
        }
    )
    units = units_of(study.labels, study.groups)
    sizes = np.array([len(np.unique(units[split.test])) for split in splits])
    margins = np.hypot([scores - low, high - scores], Z * study.outcome.unseen_error / sizes)
    growth = np.array([len(units) / len(split.train) for split in splits])
    interval, new_cohort = (
        (max(limits[0], least), min(limits[1], most))
        for limits in final_model_intervals(scores, margins, growth)
    )
    return CohortScores(table, interval, new_cohort if len(splits) >= FEWEST_COHORTS else None)


def _limits(evaluation: Evaluation, fold: int, split: Split) -> tuple[float, float]:
    """A held-out cohort is an external validation of its fold's model."""
    study, rows = evaluation.study, split.test
    design = (None if own is None else own[rows] for own in (study.groups, study.batch))
    test = TestSamples(evaluation.outputs[fold], np.ones(len(rows), dtype=bool), False, *design)
    found = evaluation.readouts[fold].validate(study.levels[study.labels[rows]], test)
    return found.score_interval or study.outcome.metrics[evaluation.metric].limits


def difference_errors(first: list[Evaluation], second: list[Evaluation]) -> Floats:
    """For each cohort, the jackknife error of the mean score of `first` less that of `second`."""
    study, models, errors = first[0].study, [*first, *second], []
    labels = np.tile(study.labels, (len(models), 1))
    for fold, (train, test) in enumerate(first[0].splits):
        outputs = np.array([model.outputs[fold] for model in models])
        units = units_of(study.labels[test], None if study.groups is None else study.groups[test])
        # Dealt out in the order of the outcome, so that no part takes all of a small class.
        order = np.argsort(
            study.labels[test][np.unique(units, return_index=True)[1]], kind="stable"
        )
        parts = np.argsort(order)[units] % _JACKKNIFE_PARTS
        scores = np.array(
            [
                study.outcome.scores(
                    labels, outputs[:, kept], Split(train, test[kept]), study.batch
                )[0]
                for kept in parts != np.unique(parts)[:, None]
            ]
        )
        leads = scores[:, : len(first)].mean(axis=1) - scores[:, len(first) :].mean(axis=1)
        leads = leads[~np.isnan(leads)]
        errors.append(leads.std() * (len(leads) - 1) ** 0.5 if len(leads) else 0.0)
    return np.array(errors)
