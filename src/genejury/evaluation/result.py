"""The scores and tables of one cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from genejury.arrays import Floats, Ints
from genejury.design.folds import Split, fold_numbers, repeat_numbers
from genejury.evaluation.held_out import HeldOut
from genejury.metrics import scores
from genejury.metrics.adjustment import without_batch
from genejury.metrics.interval import auc_interval, independent_sizes, instability
from genejury.metrics.stability import nogueira, selection_frequencies
from genejury.resampling.study import Study

OTHER_SCORES = {"error_rate": -1, "balanced_accuracy": 1, "mcc": 1, "brier": -1}
"""All but the AUC, each with its sign: 1 where higher is better."""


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
        counts only pairs of samples from one batch, `pooled_auc` counts all, and the others
        are as in `fold_scores`.
    folds : a row for each fold, with those figures and the number of genes.
    predictions : a row for each sample in each repeat, with a column ``p_<class>`` for each class.
    frequencies : for each gene, the share of folds that selected it.
    stability : Nogueira's index of the folds' gene sets.
    splits : each fold's training and test rows.
    copies : sets of samples that are copies of each other, and so never straddled a fold.
    notes : on a group or batch that was found without being declared.
    """

    study: Study
    splits: list[Split]
    held_out: list[HeldOut]
    copies: list[list[Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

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
        rows = np.flatnonzero(tested.any(axis=0))
        units = rows if study.groups is None else study.groups[rows]
        sizes = independent_sizes(study.labels[rows], units, batch[rows])
        cells = batch * len(study.classes) + study.labels
        always = tested.all(axis=0)
        return auc_interval(self.auc, sizes, instability(probas[:, always], cells[always]))

    @property
    def pooled_auc(self) -> float:
        return mean_of_defined(fold_aucs(self.study.labels, self.splits, self.probas, None))

    @property
    def error_rate(self) -> float:
        return mean_of_defined(self.fold_scores("error_rate"))

    @property
    def balanced_accuracy(self) -> float:
        return mean_of_defined(self.fold_scores("balanced_accuracy"))

    @property
    def mcc(self) -> float:
        return mean_of_defined(self.fold_scores("mcc"))

    @property
    def brier(self) -> float:
        return mean_of_defined(self.fold_scores("brier"))

    @property
    def stability(self) -> float:
        return nogueira(self.gene_sets, self.study.matrix.n_genes)

    @cached_property
    def frequencies(self) -> pd.Series:
        shares = selection_frequencies(self.gene_sets, self.study.matrix.n_genes)
        return pd.Series(shares, index=self.study.genes.rename("gene"), name="frequency")

    @cached_property
    def tested(self) -> Ints:
        """The held-out rows of all folds, end to end."""
        return np.concatenate([split.test for split in self.splits])

    @cached_property
    def calls(self) -> Ints:
        """The class called for each of `tested`."""
        return np.concatenate([fold.calls for fold in self.held_out])

    def adjusted(self, fold: int, said: Floats) -> Floats | None:
        """What is `said` of a fold's test rows, without the part that their batch explains."""
        assert self.study.batch is not None
        test = self.splits[fold].test
        return without_batch(said, self.study.labels[test], self.study.batch[test])

    def _table(self, fold: int, adjust: bool) -> scores.Confusion | None:
        labels, calls = self.study.labels[self.splits[fold].test], self.held_out[fold].calls
        if not adjust:
            return scores.confusion(labels, calls, len(self.study.classes))
        shares = self.adjusted(fold, np.eye(len(self.study.classes))[calls])
        return None if shares is None else scores.shared_confusion(labels, shares)

    def _score(self, metric: str, fold: int, adjust: bool) -> float:
        if metric != "brier":
            table = self._table(fold, adjust)
            return np.nan if table is None else getattr(scores, metric)(table)
        labels, proba = self.study.labels[self.splits[fold].test], self.held_out[fold].proba
        said = self.adjusted(fold, proba) if adjust else proba
        return np.nan if said is None else scores.brier(labels, said)

    def fold_scores(self, metric: str) -> Floats:
        """Each fold's `metric`; NaN where it has nothing to count.

        With batches, the scores are adjusted for them if that makes their mean worse.
        """
        if metric == "auc":
            return self.aucs
        folds = range(len(self.splits))
        pooled = np.array([self._score(metric, fold, adjust=False) for fold in folds])
        if self.study.batch is None:
            return pooled
        adjusted = np.array([self._score(metric, fold, adjust=True) for fold in folds])
        pooled[np.isnan(adjusted)] = np.nan  # so that all models are scored on the same folds
        return adjusted if OTHER_SCORES[metric] * np.nansum(adjusted - pooled) < 0 else pooled

    @cached_property
    def _confusion(self) -> tuple[scores.Confusion, bool]:
        labels, n_classes = self.study.labels[self.tested], len(self.study.classes)
        pooled = scores.confusion(labels, self.calls, n_classes)
        if self.study.batch is None:
            return pooled, False
        tables = (self._table(fold, adjust=True) for fold in range(len(self.splits)))
        total = sum((table for table in tables if table is not None), np.zeros(pooled.shape))
        adjusted = scores.with_class_sizes(total, pooled.sum(axis=1))
        if (
            total.any()
            and scores.balanced_accuracy(adjusted) > scores.balanced_accuracy(pooled) - 1e-9
        ):
            return pooled, False
        return adjusted, True

    @property
    def confusion(self) -> scores.Confusion:
        """The calls of all repeats, with the true class in rows."""
        return self._confusion[0]

    @property
    def is_adjusted(self) -> bool:
        """Whether `confusion` is adjusted for batches, as it is if that lowers its recalls."""
        return self._confusion[1]

    @cached_property
    def folds(self) -> pd.DataFrame:
        labels = self.study.labels
        columns: dict[str, Any] = {"repeat": self.repeats, "fold": fold_numbers(self.splits)}
        columns["n_train"] = [len(split.train) for split in self.splits]
        columns["n_test"] = [len(split.test) for split in self.splits]
        columns["auc"] = self.aucs
        if self.study.batch is not None:
            columns["pooled_auc"] = fold_aucs(labels, self.splits, self.probas, None)
        columns |= {metric: self.fold_scores(metric) for metric in OTHER_SCORES}
        columns["n_genes"] = [len(genes) for genes in self.gene_sets]
        return pd.DataFrame(columns)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        classes, proba = self.study.classes, np.concatenate(self.probas)
        rows, sizes = self.tested, [len(split.test) for split in self.splits]
        columns = {
            "sample": self.study.samples.to_numpy()[rows],
            "repeat": np.repeat(self.repeats, sizes),
            "fold": np.repeat(fold_numbers(self.splits), sizes),
            "label": classes[self.study.labels[rows]],
            "prediction": classes[self.calls],
            **{f"p_{name}": column for name, column in zip(classes, proba.T, strict=True)},
        }
        order = np.lexsort((rows, columns["repeat"]))
        return pd.DataFrame(columns).iloc[order].reset_index(drop=True)

    def __repr__(self) -> str:
        summary = (
            f"Evaluation(auc={self.auc:.3f}, balanced_accuracy={self.balanced_accuracy:.3f}, "
            f"mcc={self.mcc:.3f}, stability={self.stability:.2f}, folds={len(self.splits)})"
        )
        return "\n".join([summary, *self.notes])
