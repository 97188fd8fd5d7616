"""One training set, prepared once for every model and permutation that uses it."""

from dataclasses import dataclass, replace

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.model.ensemble import Ensemble
from genejury.model.predictor import Predictor
from genejury.model.preparation import Preparation
from genejury.preprocess.learn import Preparer
from genejury.resampling.matrix import GeneMatrix
from genejury.resampling.resamples import Resamples
from genejury.resampling.study import Study


@dataclass(frozen=True, eq=False)
class PreparedFold:
    """`resamples` is a batch of one. With a `preparation`, its matrix holds `rows` alone."""

    study: Study
    rows: Ints
    preparation: Preparation | None
    resamples: Resamples

    @property
    def labels(self) -> Ints:
        return self.study.labels[self.rows]

    def relabelled(self, labels: Ints) -> Resamples:
        """The same training set under each row of `labels`, which covers the whole study."""
        one = self.resamples
        labels = labels if self.preparation is None else labels[:, self.rows]
        return replace(one, rows=[one.rows[0]] * len(labels), labels=labels)

    def prepared(self, rows: Ints) -> Floats:
        """All genes of `rows` of the study, as a model of this training set reads them."""
        if self.preparation is None:
            return self.study.matrix.values[rows]
        return self.study.map_samples(self.preparation.apply, rows)

    def predict(self, ensembles: list[Ensemble], rows: Ints) -> list[Floats]:
        """Each ensemble's outputs for `rows` of the study."""
        # One predictor of all their members finds the columns to prepare, once.
        everyone = [member for ensemble in ensembles for member in ensemble.members]
        joint = Predictor.of(
            self.preparation, Ensemble.equal(everyone, self.study.outcome.n_outputs)
        )
        batch = None if self.study.batch is None else self.study.batch[rows]
        values = joint.prepare(self.study.matrix.cells(rows, joint.required), batch)
        return [ensemble.take(joint.required).outputs(values) for ensemble in ensembles]


def prepare_fold(
    preparer: Preparer | None, study: Study, rows: Ints, room: Floats | None = None
) -> PreparedFold:
    """Learn the preprocessing on `rows`, and apply it to them, in the first rows of any `room`."""
    if preparer is None:
        return PreparedFold(study, rows, None, study.resamples([rows]))
    values = study.matrix.values
    room = np.empty((len(rows), values.shape[1]), values.dtype) if room is None else room
    prepared = room[: len(rows)]
    preparation = preparer.for_kind(study.kind).learn(values, rows, study.batch, out=prepared)
    matrix = GeneMatrix(prepared, study.matrix.genes)
    groups = None if study.groups is None else study.groups[rows]
    resamples = replace(
        study.resamples(),
        matrix=matrix,
        rows=[np.arange(len(rows))],
        labels=study.labels[rows],
        groups=groups,
        shifts=preparation.shifts * preparation.scale if preparation.is_portable else None,
        batch=None if study.batch is None else study.batch[rows],
    )
    return PreparedFold(study, rows, preparation, resamples)


def cohort_folds(cohorts: Ints | None, labels: Ints, groups: Ints | None, most: int) -> Ints | None:
    """Fold numbers that keep cohorts whole; None unless outcomes differ within two of them."""
    if cohorts is None:
        return None
    if groups is not None:  # a patient who is in two cohorts goes with the first
        _, first, group = np.unique(groups, return_index=True, return_inverse=True)
        cohorts = cohorts[first[group]]
    cohorts = np.unique(cohorts, return_inverse=True)[1]
    varies = np.array([np.ptp(labels[cohorts == own]) > 0 for own in range(cohorts.max() + 1)])
    if varies.sum() < 2:
        return None
    turns = np.argsort(np.argsort(~varies, kind="stable"))
    return turns[cohorts] % min(most, varies.sum())
