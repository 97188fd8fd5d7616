"""Run every model on the same folds, and on the inner folds that pick each fold's winner.

The work is cut into independent pieces that can be pickled, and their results do not depend on
how it is cut or where it runs.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from genejury.arrays import Ints
from genejury.errors import InputError
from genejury.estimators.base import BatchClassifier
from genejury.evaluation.evaluate import mean_of_defined
from genejury.evaluation.held_out import HeldOut, predict_held_out
from genejury.evaluation.shared_ranking import SharedRanking
from genejury.metrics import scores
from genejury.preprocess.learn import Preparer
from genejury.resampling.cluster import spread
from genejury.resampling.folds import Split, inner_folds, splits_of
from genejury.resampling.matrix import GeneMatrix
from genejury.resampling.study import Study
from genejury.resampling.threads import blocks, thread_limit

METRICS = {"auc": 1, "balanced_accuracy": 1, "mcc": 1, "error_rate": -1}
"""Each metric's sign: 1 where higher is better."""

_TRAINING_SETS_PER_PIECE = 40


class Fold(NamedTuple):
    """An outer split, and the splits of its training rows (none without nesting)."""

    outer: Split
    inner: list[Split]


class Outcome(NamedTuple):
    """One model in one fold: its test, and its mean score and size in the inner folds."""

    held_out: HeldOut
    inner_score: float
    inner_genes: float


@dataclass(frozen=True, eq=False)
class Task:
    """All `models` on the `folds` of one data set."""

    study: Study
    folds: Sequence[Fold]
    models: Sequence[Any]
    metric: str
    preparer: Preparer | None
    seed: int

    def pieces(self) -> list[slice]:
        """Blocks of folds, with enough training sets in each to fill the rankers' batches."""
        size = 1 if self.preparer else _TRAINING_SETS_PER_PIECE // (1 + len(self.folds[0].inner))
        return blocks(len(self.folds), size)


def nest(study: Study, splits: Sequence[Split], most: int, seed: int) -> list[Fold]:
    """Give each split up to `most` inner folds, drawn from its training rows alone."""
    folds = []
    for number, split in enumerate(splits):
        train, rng = split.train, np.random.default_rng([seed, number])
        groups = None if study.groups is None else study.groups[train]
        numbers = inner_folds(study.labels[train], most, rng, groups)
        if numbers is None:
            raise InputError(
                "A class is too small for the nested score, which needs two samples (or groups) "
                "of each class in every training set. Use more folds, leave the class out, or "
                "switch nesting off."
            )
        folds.append(Fold(split, [Split(train[a], train[b]) for a, b in splits_of(numbers)]))
    return folds


def run_tasks(
    tasks: Mapping[str, Task], cluster: Any, progress: Callable[[int, int], None] | None
) -> dict[str, list[list[Outcome]]]:
    """For each task and fold, each model's outcome. `progress` counts those outcomes."""
    total, done = sum(len(task.folds) * len(task.models) for task in tasks.values()), 0

    def advance(outcomes: int) -> None:
        nonlocal done
        done += outcomes
        if progress:
            progress(done, total)

    advance(0)
    pieces = [(name, folds) for name, task in tasks.items() for folds in task.pieces()]
    work = partial(_run_piece, advance=advance if cluster is None else None)
    outcomes: dict[str, list[list[Outcome]]] = {name: [] for name in tasks}
    with closing(spread(work, tasks, pieces, cluster)) as results:
        for (name, _), of_piece in zip(pieces, results, strict=True):
            outcomes[name] += of_piece
            if cluster is not None:
                advance(sum(map(len, of_piece)))
    return outcomes


def _run_piece(
    tasks: Mapping[str, Task], piece: tuple[str, slice], advance: Callable[[int], None] | None
) -> list[list[Outcome]]:
    name, folds = piece
    task = replace(tasks[name], folds=tasks[name].folds[folds])
    splits = [split for fold in task.folds for split in (fold.outer, *fold.inner)]
    ranking, outcomes = SharedRanking(), {}
    with thread_limit(None):
        prepared = _prepared(task)
        for index in sorted(range(len(task.models)), key=lambda i: -_size(task.models[i])):
            model = task.models[index]
            prepares_itself = isinstance(model, BatchClassifier) and model._preparer() is not None
            study = task.study if prepares_itself else prepared
            results = iter(predict_held_out(model, study, splits, task.seed, ranking))
            outcomes[index] = [
                _outcome(task, fold, next(results), [next(results) for _ in fold.inner])
                for fold in task.folds
            ]
            if advance:
                advance(len(task.folds))
    return [[outcomes[m][f] for m in range(len(task.models))] for f in range(len(task.folds))]


def _size(model: Any) -> int:
    size = getattr(model, "size", None)
    return int(size) if isinstance(size, int | np.integer) else 0


def _prepared(task: Task) -> Study:
    """The study under what is learnt, without labels, from the one fold's training rows."""
    study = task.study
    if task.preparer is None:
        return study
    ((outer, _),) = task.folds
    preparation = task.preparer.learn(study.matrix.values, outer.train, study.batch)
    values = preparation.apply(study.matrix.values, study.batch)
    return replace(study, matrix=GeneMatrix(values, study.matrix.genes))


def _outcome(task: Task, fold: Fold, outer: HeldOut, inner: list[HeldOut]) -> Outcome:
    pairs = zip(fold.inner, inner, strict=True)
    score = mean_of_defined([_score(task, split.test, held_out) for split, held_out in pairs])
    return Outcome(outer, score, mean_of_defined([len(held_out.genes) for held_out in inner]))


def _score(task: Task, rows: Ints, held_out: HeldOut) -> float:
    labels, batch = task.study.labels[rows], task.study.batch
    if task.metric == "auc":
        return scores.auc(labels, held_out.proba, None if batch is None else batch[rows])
    table = scores.confusion(labels, held_out.calls, len(task.study.classes))
    return getattr(scores, task.metric)(table)


def by_merit(score: Any, n_genes: Any, metric: str) -> list[int]:
    """The order of models, best first; of those that tie, the one with fewer genes leads."""
    loss = np.round(-METRICS[metric] * np.asarray(score, dtype=float), 12)
    return np.lexsort((n_genes, loss)).tolist()
