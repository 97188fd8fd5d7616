"""Cross-validate a whole procedure, selection included."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from genejury.arrays import Floats, Ints
from genejury.evaluation.held_out import HeldOut, predict_held_out
from genejury.evaluation.splits import fold_numbers, plan_folds, repeat_numbers
from genejury.io.cohort import Cohort
from genejury.metrics import scores
from genejury.metrics.interval import auc_interval, wavering
from genejury.metrics.stability import nogueira, selection_frequencies
from genejury.resampling.draws import RandomState, as_seed
from genejury.resampling.folds import Split
from genejury.resampling.shuffles import Units
from genejury.resampling.study import Study, as_study
from genejury.resampling.threads import thread_limit


def mean_of_defined(values: Any) -> float:
    """The mean of what is not NaN; NaN if nothing is."""
    values = np.asarray(values, dtype=float)
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if len(defined) else np.nan


def fold_aucs(
    labels: Ints, splits: Sequence[Split], probas: Sequence[Floats], batch: Ints | None
) -> Floats:
    """Each fold's AUC, within batches if there are any; NaN where a fold has no pair to count."""
    return np.array(
        [
            scores.auc(labels[split.test], proba, None if batch is None else batch[split.test])
            for split, proba in zip(splits, probas, strict=True)
        ]
    )


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """What `evaluate` found. Every figure comes from samples that the model had not seen.

    Attributes
    ----------
    auc, error_rate, balanced_accuracy, mcc, brier : means over the folds. With batches, `auc`
        counts only pairs of samples from one batch, and `pooled_auc` counts all.
    folds : a row for each fold, with those figures and the number of genes.
    predictions : a row for each sample in each repeat, with a column ``p_<class>`` for each class.
    frequencies : for each gene, the share of folds that selected it.
    stability : Nogueira's index of the folds' gene sets.
    splits : each fold's training and test rows.
    copies : sets of samples that are copies of each other, and so never straddled a fold.
    """

    study: Study
    splits: list[Split]
    held_out: list[HeldOut]
    copies: list[list[Any]] = field(default_factory=list)

    @cached_property
    def repeats(self) -> Ints:
        return repeat_numbers(self.splits)

    @property
    def probas(self) -> list[Floats]:
        return [fold.proba for fold in self.held_out]

    @property
    def gene_sets(self) -> list[Ints]:
        return [fold.genes for fold in self.held_out]

    @cached_property
    def aucs(self) -> Floats:
        return fold_aucs(self.study.labels, self.splits, self.probas, self.study.batch)

    @property
    def auc(self) -> float:
        return mean_of_defined(self.aucs)

    @cached_property
    def auc_interval(self) -> tuple[float, float]:
        """95% limits for the true AUC of the model fitted on all samples."""
        study = self.study
        batch = np.zeros_like(study.labels) if study.batch is None else study.batch
        probas = np.full((self.repeats[-1] + 1, len(batch), len(study.classes)), np.nan)
        for repeat, split, proba in zip(self.repeats, self.splits, self.probas, strict=True):
            probas[repeat, split.test] = proba
        tested = ~np.isnan(probas[:, :, 0])
        unit = Units.of(study.labels, study.groups, None).of_sample
        rows = np.flatnonzero(tested.any(axis=0))
        _, first, weights = np.unique(unit[rows], return_index=True, return_counts=True)
        # A patient with many samples weighs more in the AUC; Kish's size allows for that.
        totals, squares = np.zeros((2, batch.max() + 1, len(study.classes)))
        places = batch[rows[first]], study.labels[rows[first]]
        np.add.at(totals, places, weights)
        np.add.at(squares, places, weights**2)
        sizes = totals**2 / np.maximum(squares, 1)
        cells = batch * len(study.classes) + study.labels
        always = tested.all(axis=0)
        return auc_interval(self.auc, sizes, wavering(probas[:, always], cells[always]))

    @property
    def pooled_auc(self) -> float:
        return mean_of_defined(fold_aucs(self.study.labels, self.splits, self.probas, None))

    @property
    def error_rate(self) -> float:
        return float(self.folds["error_rate"].mean())

    @property
    def balanced_accuracy(self) -> float:
        return float(self.folds["balanced_accuracy"].mean())

    @property
    def mcc(self) -> float:
        return float(self.folds["mcc"].mean())

    @property
    def brier(self) -> float:
        return float(self.folds["brier"].mean())

    @property
    def stability(self) -> float:
        return nogueira(self.gene_sets, self.study.matrix.n_genes)

    @cached_property
    def frequencies(self) -> pd.Series:
        shares = selection_frequencies(self.gene_sets, self.study.matrix.n_genes)
        return pd.Series(shares, index=self.study.genes.rename("gene"), name="frequency")

    @cached_property
    def confusions(self) -> list[Ints]:
        return [
            scores.confusion(self.study.labels[split.test], fold.calls, len(self.study.classes))
            for split, fold in zip(self.splits, self.held_out, strict=True)
        ]

    @cached_property
    def folds(self) -> pd.DataFrame:
        labels = self.study.labels
        columns: dict[str, Any] = {"repeat": self.repeats, "fold": fold_numbers(self.splits)}
        columns["n_train"] = [len(split.train) for split in self.splits]
        columns["n_test"] = [len(split.test) for split in self.splits]
        columns["auc"] = self.aucs
        if self.study.batch is not None:
            columns["pooled_auc"] = fold_aucs(labels, self.splits, self.probas, None)
        for metric in (scores.error_rate, scores.balanced_accuracy, scores.mcc):
            columns[metric.__name__] = [metric(table) for table in self.confusions]
        columns["brier"] = [
            scores.brier(labels[split.test], proba)
            for split, proba in zip(self.splits, self.probas, strict=True)
        ]
        columns["n_genes"] = [len(genes) for genes in self.gene_sets]
        return pd.DataFrame(columns)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        classes, proba = self.study.classes, np.concatenate(self.probas)
        rows = np.concatenate([split.test for split in self.splits])
        sizes = [len(split.test) for split in self.splits]
        columns = {
            "sample": self.study.samples.to_numpy()[rows],
            "repeat": np.repeat(self.repeats, sizes),
            "fold": np.repeat(fold_numbers(self.splits), sizes),
            "label": classes[self.study.labels[rows]],
            "prediction": classes[np.concatenate([fold.calls for fold in self.held_out])],
            **{f"p_{name}": column for name, column in zip(classes, proba.T, strict=True)},
        }
        order = np.lexsort((rows, columns["repeat"]))
        return pd.DataFrame(columns).iloc[order].reset_index(drop=True)

    def __repr__(self) -> str:
        return (
            f"Evaluation(auc={self.auc:.3f}, balanced_accuracy={self.balanced_accuracy:.3f}, "
            f"mcc={self.mcc:.3f}, stability={self.stability:.2f}, folds={len(self.splits)})"
        )


def evaluate(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    folds: int = 5,
    repeats: int = 4,
    groups: Any = None,
    batch: Any = None,
    cv: Any = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
) -> Evaluation:
    """Cross-validate `model`. All that it learns, its genes included, it learns inside each fold.

    Parameters
    ----------
    model : a classifier of this package, or any other scikit-learn classifier or pipeline.
    X, y : (samples, genes) and (samples,); or a Cohort as `X`.
    folds, repeats : of stratified cross-validation.
    groups : each sample's patient, say. A group never straddles a fold or an inner resample.
    batch : each sample's batch. The AUC then counts only pairs of samples from one batch.
    cv : a splitter, or pairs of training and test rows, in place of `folds` and `repeats`.
    random_state : draws the folds, and seeds a model that has no seed of its own.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from genejury import SelectClassifier
    >>> result = evaluate(SelectClassifier(size=5), *load_wine(return_X_y=True))
    >>> result.auc > 0.98, len(result.folds)
    (True, 20)
    """
    study, seed = as_study(X, y, groups, batch), as_seed(random_state)
    with thread_limit(n_jobs):
        kind, named = (X.kind, X.groups) if isinstance(X, Cohort) else (None, None)
        named = named if groups is None else groups
        study, splits, copies = plan_folds(study, folds, repeats, seed, cv, kind, named)
        held_out = predict_held_out(model, study, splits, seed)
    return Evaluation(study, splits, held_out, [study.samples[rows].tolist() for rows in copies])
