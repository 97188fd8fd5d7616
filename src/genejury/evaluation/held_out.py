"""Fit models on training rows and predict the rows held out from them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from genejury.arrays import Floats, Ints, Split
from genejury.estimators.base import BatchModel
from genejury.estimators.fold import PreparedFold, prepare_fold
from genejury.estimators.predicting import predict_ensembles
from genejury.evaluation.foreign import fit_foreign
from genejury.outcomes.outcome import Readout
from genejury.parallel.blocks import blocks
from genejury.parallel.threads import allowed_threads, map_threads, thread_limit
from genejury.preprocess.learn import Preparer
from genejury.rankers.ranking import Ranking
from genejury.resampling.draws import as_seed, seeded_clone
from genejury.resampling.study import Study

Result = TypeVar("Result")

_BYTES_FOR_FOLDS_AT_ONCE = 1 << 29


class HeldOut(NamedTuple):
    """One fold's (test rows, outputs), the genes that its model weighs, and any learnt readout."""

    outputs: Floats
    genes: Ints
    readout: Readout | None = None


def map_folds(
    work: Callable[[PreparedFold, Split], Result],
    preparer: Preparer | None,
    study: Study,
    splits: Sequence[Split],
) -> list[Result]:
    """Prepare each split's training rows and hand them to `work`, as many at once as fit.

    The prepared values last only until `work` returns.
    """
    values, at_once, room = study.matrix.values, folds_at_once(study), None
    if at_once == 1:  # fresh memory of this size is slow to touch
        most = max((len(split.train) for split in splits), default=0)
        room = np.empty((most, values.shape[1]), values.dtype)

    def run(split: Split) -> Result:
        return work(prepare_fold(preparer, study, split.train, room), split)

    rounds = blocks(len(splits), at_once if at_once < allowed_threads() else len(splits))
    return [result for some in rounds for result in map_threads(run, splits[some])]


def folds_at_once(study: Study) -> int:
    return max(_BYTES_FOR_FOLDS_AT_ONCE // study.matrix.values.nbytes, 1)


def fit_and_predict(
    model: BatchModel, training: PreparedFold, test: Ints, seed: int, labels: Ints | None = None
) -> list[HeldOut]:
    """One fit on a prepared training set, or one for each row of `labels`."""
    resamples = training.resamples if labels is None else training.relabelled(labels)
    ensembles = model.fit_resamples(resamples, Ranking(), model_seed(model, seed))
    pairs = zip(training.predict(ensembles, test), ensembles, strict=True)
    return [HeldOut(outputs, ensemble.genes) for outputs, ensemble in pairs]


def model_seed(model: BatchModel, seed: int) -> int:
    """The model's own seed, as each fresh clone of it would draw it, or else `seed`."""
    return as_seed(seeded_clone(model, seed).random_state)


def predict_held_out(
    model: Any, study: Study, splits: Sequence[Split], seed: int, ranking: Ranking | None = None
) -> list[HeldOut]:
    """What a plain loop of fitting and predicting gives. `seed` is for a model that has none.

    `ranking` serves a model that reads the study's matrix without preparing it.
    """
    if not isinstance(model, BatchModel):
        return [
            HeldOut(*fit_foreign(seeded_clone(model, seed), study, split, seed)) for split in splits
        ]
    seed = model_seed(model, seed)

    def fit_prepared(training: PreparedFold, split: Split) -> HeldOut:
        return fit_and_predict(model, training, split.test, seed)[0]

    with thread_limit(model.n_jobs):
        if (preparer := model.preparer()) is not None:
            return map_folds(fit_prepared, preparer, study, splits)
        resamples = study.resamples([split.train for split in splits])
        ensembles = model.fit_resamples(resamples, ranking or Ranking(), seed)
        outputs = predict_ensembles(ensembles, resamples, [split.test for split in splits])
        return [HeldOut(own, e.genes) for own, e in zip(outputs, ensembles, strict=True)]
