"""Samples that deserve a second look. None is dropped."""

import numpy as np
import pandas as pd

from genejury.arrays import Floats, Ints
from genejury.errors import listed
from genejury.evaluation.result import Evaluation
from genejury.preprocess.outliers import flag_samples

_NEARLY_EVERY = 0.8
_MOSTLY_RIGHT = 0.8


def flagged_samples(
    evaluation: Evaluation, values: Floats, copies: list[Ints], kind: str | None, predicts: bool
) -> pd.DataFrame:
    """A row for each doubt. Unless the model `predicts`, its mistakes say nothing of a sample.

    Nor do they among several classes that it often confuses, perhaps for want of genes.
    """
    study = evaluation.study
    outlying = flag_samples(values, kind)
    doubts = [(row, "outlier", reason) for row, reason in outlying.itertuples(index=False)]
    for rows in copies:
        for row in rows:
            if len(others := rows[study.labels[rows] != study.labels[row]]):
                reason = f"is a copy of {listed(study.samples[others])}, which has another label"
                doubts.append((row, "conflicting copy", reason))
    n_repeats = evaluation.repeats[-1] + 1
    predicts &= len(study.classes) == 2 or evaluation.balanced_accuracy >= _MOSTLY_RIGHT
    if predicts and n_repeats > 1:
        mistakes = np.zeros(len(study.labels), dtype=int)
        for split, fold in zip(evaluation.splits, evaluation.held_out, strict=True):
            mistakes[split.test] += fold.calls != study.labels[split.test]
        for row in np.flatnonzero(mistakes >= _NEARLY_EVERY * n_repeats):
            reason = f"was misclassified in {mistakes[row]} of {n_repeats} repeats"
            doubts.append((row, "misclassified", reason))
    table = pd.DataFrame(doubts, columns=["row", "doubt", "reason"])
    rows = table.pop("row").to_numpy(dtype=int)
    table.insert(0, "sample", study.samples.to_numpy()[rows])
    table.insert(1, "label", study.classes[study.labels[rows]])
    return table
