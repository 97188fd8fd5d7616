"""Plain models to set beside a signature, fitted on the same prepared folds."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from genejury.arrays import Flags, Floats, Ints
from genejury.errors import InputError, listed
from genejury.estimators.fold import PreparedFold
from genejury.evaluation.held_out import HeldOut
from genejury.learners.learner import fit_members
from genejury.learners.logistic import Logistic
from genejury.model.ensemble import Ensemble
from genejury.rankers.ranking import Ranking
from genejury.rankers.resolve import resolve_ranker
from genejury.resampling.matrix import GeneMatrix
from genejury.resampling.resamples import Resamples

RANDOM_SETS = 20
_FOR_GENES = Logistic(ridge=5.0)  # scikit-learn's C = 0.1, which suits a few dozen genes
_FOR_COVARIATES = Logistic(ridge=0.5)
_MOST_LEVELS = 20


def fit_gene_sets(training: PreparedFold, gene_sets: Sequence[Ints], test: Ints) -> list[HeldOut]:
    """Ridge logistic regression on each set of genes."""
    resamples = training.resamples.take([0] * len(gene_sets))
    members = fit_members(_FOR_GENES, resamples, gene_sets)
    ensembles = [Ensemble.equal([member], resamples.n_classes) for member in members]
    probas = training.predict(ensembles, test)
    return [HeldOut(proba, genes) for proba, genes in zip(probas, gene_sets, strict=True)]


def t_test_genes(training: PreparedFold, size: int) -> Ints:
    """The top genes by Student's t, or by F for more classes."""
    return Ranking().top_genes(resolve_ranker("anova"), training.resamples, size)[0]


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


def encode_covariates(table: pd.DataFrame) -> Floats:
    """Numbers stay, with NaN for a gap; each level of any other column gets a column of flags."""
    columns = []
    for name, column in table.items():
        numbers = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
        text = column[np.isnan(numbers) & column.notna()].astype(str)
        if np.isinf(numbers).any() or column.nunique() < 2:
            raise InputError(
                f"The covariate '{name}' is infinite somewhere, or the same for all samples. "
                "Mend it, or leave it out of --covariates."
            )
        if text.empty:
            columns.append(numbers[:, None])
            continue
        levels = column.astype(str).str.strip().str.casefold().where(column.notna())
        if levels.nunique() > min(_MOST_LEVELS, len(column) // 2):
            raise InputError(
                f"The covariate '{name}' has too many values to be a category, and text among "
                f"them: {listed(text.unique())}, the first for sample '{text.index[0]}'. "
                "Make them all numbers, or leave it out of --covariates."
            )
        flags = pd.get_dummies(levels).to_numpy(dtype=float)
        columns.append(np.where(levels.isna().to_numpy()[:, None], np.nan, flags))
    return np.concatenate(columns, axis=1)


def fit_covariates(
    covariates: Floats, training: PreparedFold, test: Ints, inner: Floats, outer: Floats
) -> tuple[Floats, Floats]:
    """Probabilities of `test` from the covariates alone, and from them with the signature.

    The signature joins as its log odds: `outer` for `test`, and for the training rows `inner`,
    from models that did not see them (pre-validation; Tibshirani and Efron 2002). Its own fit
    to those rows would crowd the covariates out.
    """
    rows = np.concatenate([training.rows, test])
    logs = np.log(np.clip(np.concatenate([inner, outer]), 1e-6, None))
    both = np.zeros((len(covariates), logs.shape[1] - 1))
    both[rows] = logs[:, 1:] - logs[:, :1]
    return fit_columns(covariates, training, test), fit_columns(
        np.hstack([covariates, both]), training, test
    )


def fit_columns(columns: Floats, training: PreparedFold, test: Ints) -> Floats:
    """Probabilities of `test` by logistic regression on a few (samples, columns) of the study."""
    study, n_classes = training.study, len(training.study.classes)
    resamples = Resamples(GeneMatrix.of(columns), [training.rows], study.labels, n_classes)
    members = fit_members(_FOR_COVARIATES, resamples, [np.arange(columns.shape[1])])
    return Ensemble.equal(members, n_classes).proba(columns, test)
