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

from genejury.arrays import Split, mean_of_defined
from genejury.comparison.shared_ranking import SharedRanking
from genejury.design.folds import inner_splits
from genejury.errors import InputError
from genejury.estimators.base import BatchModel
from genejury.evaluation.held_out import HeldOut, predict_held_out
from genejury.evaluation.result import Evaluation
from genejury.outcomes.kinds import METRICS
from genejury.parallel.blocks import blocks
from genejury.parallel.cluster import map_cluster
from genejury.parallel.threads import thread_limit
from genejury.preprocess.learn import Preparer
from genejury.resampling.matrix import GeneMatrix
from genejury.resampling.study import Study

_TRAINING_SETS_PER_PIECE = 40
_TOO_SMALL = {
    "classes": (
        "A class is too small for the nested score, which needs two samples (or groups) of each "
        "class in every training set. Use more folds, leave the class out"
    ),
    "continuous": (
        "The study is too small for the nested score, which needs four samples (or groups) in "
        "every training set. Use more folds"
    ),
    "survival": (
        "There are too few events for the nested score, which needs two samples (or groups) with "
        "an event in every training set. Use more folds"
    ),
}


class Fold(NamedTuple):
    """An outer split, and the splits of its training rows (none without nesting)."""

    outer: Split
    inner: list[Split]


class FoldOutcome(NamedTuple):
    """One model in one fold: its test, and its mean score and size in the inner folds."""

    held_out: HeldOut
    inner_score: float
    inner_genes: float


@dataclass(frozen=True, eq=False)
class Contest:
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
        if not (inner := inner_splits(study, train, most, rng)):
            raise InputError(f"{_TOO_SMALL[study.outcome.kind]}, or switch nesting off.")
        folds.append(Fold(split, [Split(train[a], train[b]) for a, b in inner]))
    return folds


def run_contests(
    contests: Mapping[str, Contest], cluster: Any, progress: Callable[[int, int], None] | None
) -> dict[str, list[list[FoldOutcome]]]:
    """For each contest and fold, each model's outcome. `progress` counts those outcomes."""
    total, done = sum(len(contest.folds) * len(contest.models) for contest in contests.values()), 0

    def advance(outcomes: int) -> None:
        nonlocal done
        done += outcomes
        if progress:
            progress(done, total)

    advance(0)
    pieces = [(name, folds) for name, contest in contests.items() for folds in contest.pieces()]
    work = partial(_run_piece, advance=advance if cluster is None else None)
    outcomes: dict[str, list[list[FoldOutcome]]] = {name: [] for name in contests}
    with closing(map_cluster(work, contests, pieces, cluster)) as results:
        for (name, _), of_piece in zip(pieces, results, strict=True):
            outcomes[name] += of_piece
            if cluster is not None:
                advance(sum(map(len, of_piece)))
    return outcomes


def _run_piece(
    contests: Mapping[str, Contest], piece: tuple[str, slice], advance: Callable[[int], None] | None
) -> list[list[FoldOutcome]]:
    name, folds = piece
    contest = replace(contests[name], folds=contests[name].folds[folds])
    splits = [split for fold in contest.folds for split in (fold.outer, *fold.inner)]
    ranking, outcomes = SharedRanking(), {}
    with thread_limit(None):
        prepared = _prepared(contest)
        for index in sorted(range(len(contest.models)), key=lambda i: -_size(contest.models[i])):
            model = contest.models[index]
            prepares_itself = isinstance(model, BatchModel) and model.preparer() is not None
            study = contest.study if prepares_itself else prepared
            results = iter(predict_held_out(model, study, splits, contest.seed, ranking))
            outcomes[index] = [
                _outcome(contest, fold, next(results), [next(results) for _ in fold.inner])
                for fold in contest.folds
            ]
            if advance:
                advance(len(contest.folds))
    return [[outcomes[m][f] for m in range(len(contest.models))] for f in range(len(contest.folds))]


def _size(model: Any) -> int:
    size = getattr(model, "size", None)
    return int(size) if isinstance(size, int | np.integer) else 0


def _prepared(contest: Contest) -> Study:
    """The study under what is learnt, without labels, from the one fold's training rows."""
    study = contest.study
    if contest.preparer is None:
        return study
    ((outer, _),) = contest.folds
    preparation = contest.preparer.learn(study.matrix.values, outer.train, study.batch)
    values = preparation.apply(study.matrix.values, study.batch)
    return replace(study, matrix=GeneMatrix(values, study.matrix.genes))


def _outcome(contest: Contest, fold: Fold, outer: HeldOut, inner: list[HeldOut]) -> FoldOutcome:
    if not inner:
        return FoldOutcome(outer, np.nan, np.nan)
    score = Evaluation(contest.study, fold.inner, inner).mean(contest.metric)
    return FoldOutcome(outer, score, mean_of_defined([len(held_out.genes) for held_out in inner]))


def by_merit(score: Any, n_genes: Any, metric: str) -> list[int]:
    """The order of models, best first; of those that tie, the one with fewer genes leads."""
    loss = np.round(-METRICS[metric].sign * np.asarray(score, dtype=float), 12)
    return np.lexsort((n_genes, loss)).tolist()
