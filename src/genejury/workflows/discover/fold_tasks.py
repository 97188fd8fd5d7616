"""One pass over the folds, in which the signature and all its baselines share each preparation."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from genejury.arrays import Floats, Ints
from genejury.design.folds import Split, held_out_ratio
from genejury.estimators.base import BatchClassifier
from genejury.estimators.fold import PreparedFold
from genejury.evaluation import baselines as baselines
from genejury.evaluation.cutoff import CutoffRule, inner_proba
from genejury.evaluation.held_out import HeldOut, fit_and_predict, map_folds
from genejury.evaluation.result import Evaluation, mean_of_defined
from genejury.metrics.statistics import corrected_t_test
from genejury.preprocess.learn import Preparer
from genejury.resampling.study import Study

Key = tuple[str, int]
Task = Callable[[PreparedFold, Split], dict[Key, HeldOut]]

SIGNATURE = ("signature", 0)
_MODELS = {
    "whole_profile": "Signature normalised on the whole profile",
    "t_test": "Top genes by t-test, logistic regression",
    "random": "Random genes, logistic regression",
    "depth": "Depth and detected genes alone",
    "published": "The given gene list, logistic regression",
    "clinical": "Covariates alone",
    "clinical_and_genes": "Covariates and the signature",
}


@dataclass
class FoldResults:
    """Evaluations on the same splits, by name and number."""

    study: Study
    splits: list[Split]
    on_fold: Callable[[], None]
    evaluations: dict[Key, Evaluation] = field(default_factory=dict)

    def run(self, tasks: list[Task], preparer: Preparer | None, study: Study | None = None) -> None:
        """`study` may hold other genes of the same samples."""

        def work(training: PreparedFold, split: Split) -> dict[Key, HeldOut]:
            found = {key: fold for task in tasks for key, fold in task(training, split).items()}
            self.on_fold()
            return found

        by_fold = map_folds(work, preparer, study or self.study, self.splits)
        for key in by_fold[0]:
            held_out = [found[key] for found in by_fold]
            self.evaluations[key] = Evaluation(study or self.study, self.splits, held_out)

    def named(self, name: str) -> dict[int, Evaluation]:
        return {key[1]: found for key, found in self.evaluations.items() if key[0] == name}

    def comparisons(self) -> pd.DataFrame:
        rows = []
        for name, description in _MODELS.items():
            if rivals := list(self.named(name).values()):
                aucs = np.mean([rival.aucs for rival in rivals], axis=0)
                if name == "clinical_and_genes":
                    lead = aucs - self.evaluations["clinical", 0].aucs
                else:
                    lead = self.evaluations[SIGNATURE].aucs - aucs
                n_genes = np.mean([len(genes) for genes in rivals[0].gene_sets])
                row = {"name": name, "model": description, "auc": mean_of_defined(aucs)}
                rows.append({**row, "n_genes": n_genes, **self._paired(lead)})
        return pd.DataFrame(rows)

    def _paired(self, differences: Floats) -> dict[str, Any]:
        differences = differences[~np.isnan(differences)]
        # Folds that all agree, as at an AUC of 1, do not make the difference certain.
        if len(differences) < 2 or np.ptp(differences) < 1e-12:
            unknown = dict.fromkeys(("low", "high", "p"), np.nan)
            return {"difference": mean_of_defined(differences), **unknown}
        return corrected_t_test(differences[None], held_out_ratio(self.splits)).iloc[0].to_dict()

    def size_curve(self) -> pd.DataFrame:
        sizes = self.named("size")
        rows = [(size, found.auc, pd.Series(found.aucs).std()) for size, found in sizes.items()]
        return pd.DataFrame(rows, columns=["size", "auc", "sd"])


def signature_task(
    model: BatchClassifier, rule: CutoffRule, covariates: Floats | None, seed: int
) -> Task:
    """The signature at its own cut-off, and what is measured against its size or its score."""

    def task(training: PreparedFold, split: Split) -> dict[Key, HeldOut]:
        (fold,) = fit_and_predict(model, training, split.test, seed)
        fold = fold._replace(at_cutoff=rule.call(fold.proba, model, training, seed))
        size = max(len(fold.genes), 1)
        gene_sets = [
            baselines.t_test_genes(training, size),
            *baselines.random_genes(training, size, seed),
        ]
        t_test, *randoms = baselines.fit_gene_sets(training, gene_sets, split.test)
        found = {SIGNATURE: fold, ("t_test", 0): t_test}
        found |= {("random", number): random for number, random in enumerate(randoms)}
        if covariates is not None:
            inner = inner_proba(model, training, seed)
            alone, both = baselines.fit_covariates(
                covariates, training, split.test, inner, fold.proba
            )
            found["clinical", 0] = HeldOut(alone, fold.genes[:0])
            found["clinical_and_genes", 0] = HeldOut(both, fold.genes)
        return found

    return task


def shuffled_task(model: BatchClassifier, labels: Ints, seed: int) -> Task:
    """The same fit under each row of shuffled `labels`, for its genes."""

    def task(training: PreparedFold, split: Split) -> dict[Key, HeldOut]:
        folds = fit_and_predict(model, training, split.test, seed, labels)
        return {("shuffled", number): fold for number, fold in enumerate(folds)}

    return task


def model_task(key: Key, model: BatchClassifier, seed: int) -> Task:
    return lambda training, split: {key: fit_and_predict(model, training, split.test, seed)[0]}


def depth_task(measures: Floats) -> Task:
    def task(training: PreparedFold, split: Split) -> dict[Key, HeldOut]:
        proba = baselines.fit_columns(measures, training, split.test)
        return {("depth", 0): HeldOut(proba, np.empty(0, dtype=int))}

    return task


def published_task(genes: Ints) -> Task:
    def task(training: PreparedFold, split: Split) -> dict[Key, HeldOut]:
        return {("published", 0): baselines.fit_gene_sets(training, [genes], split.test)[0]}

    return task
