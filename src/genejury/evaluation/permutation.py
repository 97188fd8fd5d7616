"""A permutation test of a whole procedure, preprocessing and selection included."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.blocks import blocks
from genejury.errors import InputError
from genejury.estimators.base import BatchClassifier
from genejury.estimators.training import Training
from genejury.evaluation.arrangements import shuffles_of
from genejury.evaluation.held_out import HeldOut, fit_and_predict, map_trainings, predict_held_out
from genejury.evaluation.result import Evaluation, fold_aucs, mean_of_defined
from genejury.evaluation.splits import make_splits
from genejury.metrics.scores import brier
from genejury.resampling.cluster import map_cluster
from genejury.resampling.folds import Split
from genejury.resampling.shuffles import Shuffles
from genejury.resampling.study import Study
from genejury.threads import map_threads

_SHUFFLES_PER_TASK = 50
_ARRANGEMENTS_PER_SHUFFLE = 10
_STREAM = 1  # keeps these draws apart from others of the same seed


@dataclass(frozen=True, eq=False)
class PermutationTest:
    """The statistic, for real and shuffled labels alike, is the mean AUC of the first repeat.

    Equal AUCs are told apart by the Brier score. In a small study, many shuffles reach an AUC of 1.

    Attributes
    ----------
    null : the statistic of each shuffle that was run.
    smallest_p : the least that this design and this number of shuffles could give.
    design_p : the least that this design could give with any number of shuffles.
    exact : whether every arrangement of the labels was run.
    stopped_early : whether so many shuffles did as well that no more were needed.
    within_folds : whether labels were shuffled within the folds, or the folds drawn anew.
    """

    observed: float
    null: Floats
    p: float
    smallest_p: float
    design_p: float
    exact: bool
    stopped_early: bool
    within_folds: bool


class _Statistic(NamedTuple):
    auc: float
    brier: float

    def is_worse_than(self, other: "_Statistic") -> bool:
        """False without an AUC, so that such a shuffle counts against a signal."""
        if abs(self.auc - other.auc) <= 1e-12:
            return self.brier > other.brier + 1e-6
        return self.auc < other.auc


@dataclass(frozen=True, eq=False)
class _Job:
    model: BatchClassifier
    study: Study
    splits: Sequence[Split]
    seed: int
    within_folds: bool


def permutation_test(
    model: BatchClassifier,
    evaluation: Evaluation,
    permutations: int,
    seed: int,
    cluster: Any = None,
    on_done: Callable[[int], None] = lambda shuffles: None,
) -> PermutationTest:
    """Test `model`, whose `evaluation` was on the folds that `make_splits` draws from `seed`."""
    study = evaluation.study
    splits = evaluation.splits[: np.count_nonzero(evaluation.repeats == 0)]
    observed = _statistic(study.labels, splits, evaluation.held_out[: len(splits)], study.batch)
    shuffles, within_folds = _choose_shuffles(study, splits, permutations)
    exact = shuffles.count() <= permutations + 1
    if exact:
        labels: Any = list(shuffles.all_others())
    else:
        rng = np.random.default_rng([seed, _STREAM])
        labels = [shuffles.draw(rng) for _ in range(permutations)]
    job = _Job(model, study, splits, seed, within_folds)
    tasks = [np.array(labels[some], np.int16) for some in blocks(len(labels), _SHUFFLES_PER_TASK)]
    # Besag and Clifford (1991): stop when this many shuffles do as well; p is then above 0.1.
    enough = np.inf if exact else max(10, (permutations + 1) // 10)
    null: list[float] = []
    as_good = 0
    with closing(_statistics(job, tasks, cluster, on_done)) as statistics:
        for statistic in statistics:
            null.append(statistic.auc)
            as_good += not statistic.is_worse_than(observed)
            if as_good >= enough:
                break
    p = as_good / len(null) if as_good >= enough else (as_good + 1) / (len(null) + 1)
    design_p = shuffles.smallest_p()
    return PermutationTest(
        observed=observed.auc,
        null=np.array(null),
        p=max(p, design_p),
        smallest_p=max(design_p, 1 / (len(labels) + 1)),
        design_p=design_p,
        exact=exact,
        stopped_early=len(null) < len(labels),
        within_folds=within_folds,
    )


def _choose_shuffles(study: Study, splits: Sequence[Split], wanted: int) -> tuple[Shuffles, bool]:
    """Within the folds, which lets shuffles share preprocessing, unless that leaves too few."""
    folds = np.empty(len(study.labels), dtype=int)
    for number, split in enumerate(splits):
        folds[split.test] = number
    overall, within = shuffles_of(study), shuffles_of(study, folds)
    if within.count() >= min(overall.count(), _ARRANGEMENTS_PER_SHUFFLE * (wanted + 1)):
        return within, True
    return overall, False


def _statistics(
    job: _Job, tasks: Sequence[Ints], cluster: Any, on_done: Callable[[int], None]
) -> Generator[_Statistic, None, None]:
    with closing(map_cluster(_run_task, job, tasks, cluster)) as results:
        for statistics in results:
            on_done(len(statistics))
            yield from statistics


def _run_task(job: _Job, labels: Ints) -> list[_Statistic]:
    if not job.within_folds:
        return map_threads(lambda shuffled: _on_new_folds(job, shuffled), labels.astype(np.int32))

    def fit(training: Training, split: Split) -> list[HeldOut]:
        return fit_and_predict(job.model, training, split.test, job.seed, labels)

    by_fold = map_trainings(fit, job.model._preparer(), job.study, job.splits)
    return [
        _statistic(shuffled, job.splits, held_out, job.study.batch)
        for shuffled, held_out in zip(labels, zip(*by_fold, strict=True), strict=True)
    ]


def _on_new_folds(job: _Job, labels: Ints) -> _Statistic:
    study = replace(job.study, labels=labels)
    try:
        splits = make_splits(study, len(job.splits), 1, job.seed)
    except InputError:
        return _Statistic(np.nan, np.nan)
    held_out = predict_held_out(job.model, study, splits, job.seed)
    return _statistic(labels, splits, held_out, study.batch)


def _statistic(
    labels: Ints, splits: Sequence[Split], held_out: Sequence[HeldOut], batch: Ints | None
) -> _Statistic:
    probas = [fold.proba for fold in held_out]
    tested = np.concatenate([split.test for split in splits])
    auc = mean_of_defined(fold_aucs(labels, splits, probas, batch))
    return _Statistic(auc, brier(labels[tested], np.concatenate(probas)))
