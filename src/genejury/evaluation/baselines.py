"""Plain models to set beside a signature, fitted on the same prepared folds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from genejury.arrays import Flags, Floats, Ints, Split
from genejury.estimators.fold import PreparedFold
from genejury.evaluation.held_out import HeldOut
from genejury.learners.learner import fit_members, reciprocal
from genejury.learners.resolve import LEARNERS
from genejury.model.ensemble import Ensemble
from genejury.rankers.ranking import Ranking
from genejury.rankers.resolve import resolve_ranker
from genejury.resampling.matrix import GeneMatrix
from genejury.resampling.resamples import Resamples

RANDOM_SETS = 20
# By learner. For genes, each is worth about 40 samples, like scikit-learn's logistic C = 0.1.
_RIDGE_FOR_GENES = {"logistic": 5.0, "ridge": 40.0, "cox": 20.0}
_RIDGE_FOR_COVARIATES = {"logistic": 0.5, "ridge": 1.0, "cox": 1.0}


def _fit_ridge(
    resamples: Resamples, gene_sets: Sequence[Ints], ridges: dict[str, float]
) -> list[Ensemble]:
    learner: Any = LEARNERS[resamples.outcome.learner]
    members = fit_members(
        learner(ridge=ridges[resamples.outcome.learner]),
        resamples.take([0] * len(gene_sets)),
        gene_sets,
    )
    return [Ensemble.equal([member], resamples.outcome.n_outputs) for member in members]


def fit_gene_sets(training: PreparedFold, gene_sets: Sequence[Ints], test: Ints) -> list[HeldOut]:
    """A ridge regression of the outcome on each set of genes."""
    outputs = training.predict(_fit_ridge(training.resamples, gene_sets, _RIDGE_FOR_GENES), test)
    return [HeldOut(own, genes) for own, genes in zip(outputs, gene_sets, strict=True)]


def fixed_score(training: PreparedFold, genes: Ints, weights: Floats, split: Split) -> HeldOut:
    """A published score: its `weights` times the normalised log values, with nothing refitted."""
    assert training.preparation is not None
    weights = weights * reciprocal(training.preparation.scale[genes])  # undoes any standardising
    sides = training.resamples.matrix.values[:, genes], training.prepared(split.test)[:, genes]
    own, new = (np.einsum("sg,g->s", values, weights, dtype=np.float64) for values in sides)
    return HeldOut(training.study.outcome.outputs_of_score(new, own, training.labels), genes)


def top_genes(training: PreparedFold, size: int) -> Ints:
    """The best genes by the outcome's plain test: for classes, Student's t or the F test."""
    ranker = resolve_ranker(training.study.outcome.ranker)
    return Ranking().top_genes(ranker, training.resamples, size)[0]


def random_genes(training: PreparedFold, size: int, seed: int) -> list[Ints]:
    """`RANDOM_SETS` sets of the genes that were kept, each much the same in every fold."""
    order = training.study.matrix.genes.order
    shuffled = order[np.random.default_rng(seed).permutation(len(order))]
    if training.preparation is not None:
        usable: Flags = training.preparation.usable[shuffled]
    else:
        usable = np.ones(len(order), dtype=bool)
    starts = np.arange(RANDOM_SETS) * len(order) // RANDOM_SETS
    kept = shuffled[usable]
    places = np.searchsorted(np.flatnonzero(usable), starts)
    size = min(size, len(kept))
    return [kept[(place + np.arange(size)) % max(len(kept), 1)] for place in places]


def fit_covariates(
    covariates: Floats, training: PreparedFold, test: Ints, inner: Floats, outer: Floats
) -> tuple[Floats, Floats]:
    """Outputs for `test` from the covariates alone, and from them with the signature.

    The signature joins as its linear score: `outer` for `test`, and for the training rows `inner`,
    from models that did not see them (pre-validation; Tibshirani and Efron 2002). Its own fit
    to those rows would crowd the covariates out.
    """
    rows = np.concatenate([training.rows, test])
    scores = training.study.outcome.linear_scores(np.concatenate([inner, outer]))
    signature = np.zeros((len(covariates), scores.shape[1]))
    signature[rows] = scores
    both = np.hstack([covariates, signature])
    return fit_columns(covariates, training, test), fit_columns(both, training, test)


def fit_columns(columns: Floats, training: PreparedFold, test: Ints) -> Floats:
    """Outputs for `test` from a regression on a few (samples, columns) of the study."""
    resamples = replace(training.study, matrix=GeneMatrix.of(columns)).resamples([training.rows])
    (fit,) = _fit_ridge(resamples, [np.arange(columns.shape[1])], _RIDGE_FOR_COVARIATES)
    return fit.outputs(columns, test)
