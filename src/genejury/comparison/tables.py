"""What a comparison found, as plain tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from genejury.comparison import significance
from genejury.comparison.contest import METRICS, FoldOutcome, by_merit
from genejury.comparison.grid import FACTORS, Entry
from genejury.design.folds import Split, held_out_ratio
from genejury.evaluation.result import Evaluation
from genejury.metrics import statistics
from genejury.resampling.study import Study

METRIC_NAMES = {
    "auc": "AUC",
    "balanced_accuracy": "balanced accuracy",
    "mcc": "MCC",
    "error_rate": "error rate",
}


@dataclass(frozen=True, eq=False)
class Trial:
    """One data set: for each split, each model's outcome."""

    study: Study
    splits: list[Split]
    outcomes: list[list[FoldOutcome]]

    def evaluation(self, models: Sequence[int]) -> Evaluation:
        """That of using `models[i]` in fold i."""
        held_out = [fold[i].held_out for fold, i in zip(self.outcomes, models, strict=True)]
        return Evaluation(self.study, self.splits, held_out)

    def winners(self, metric: str) -> list[int]:
        """Each fold's best model, as its inner folds see it."""
        return [
            by_merit([o.inner_score for o in fold], [o.inner_genes for o in fold], metric)[0]
            for fold in self.outcomes
        ]


@dataclass(frozen=True, eq=False, repr=False)
class ComparisonTables:
    """Several models on the same folds. Means over data sets weigh each data set alike.

    Attributes
    ----------
    metric : the column that models are judged by.
    nested_score : the score of picking the winner on inner folds; NaN without nesting.
    best : the name of the model with the best mean score, which being picked flatters.
    summary : a row for each model, best first: its factors, mean scores, mean number of genes
        (for an ensemble, of all members together), stability, and share of folds won.
    by_dataset : the same for each data set, in the order given.
    folds : a row for each data set, model and fold.
    table : the mean scores, laid out as in the papers.
    nested, nested_folds : the nested score of each data set, and the winner of each fold.
    tests, friedman : see `significance.paired_tests` and `significance.friedman_tests`.
    anova, tukey, tukey_intervals : the analysis of Dittman et al. (2015), which takes
        overlapping folds to be independent; see `significance.published_analysis`.
    evaluations : by data set and model, what `evaluate` gives.
    notes : what a reader needs to know of how the study was run.
    provenance : for each data set, the command, seed, versions and input checksums.
    adjustments : sentences on a group or batch that was found, and on samples made alike in depth.
    """

    entries: list[Entry]
    trials: dict[str, Trial]
    metric: str
    is_nested: bool
    notes: list[str]
    provenance: dict[str, dict[str, Any]]
    adjustments: list[str]

    @cached_property
    def evaluations(self) -> dict[str, dict[str, Evaluation]]:
        return {
            dataset: {
                entry.name: trial.evaluation([index] * len(trial.splits))
                for index, entry in enumerate(self.entries)
            }
            for dataset, trial in self.trials.items()
        }

    @cached_property
    def models(self) -> pd.DataFrame:
        """Each model's level of each factor that varies; "" for a model outside the grid."""
        levels = pd.DataFrame([entry.levels for entry in self.entries], columns=list(FACTORS))
        levels = levels.loc[:, levels.nunique() > 1].fillna("")
        return levels.set_axis(pd.Index([entry.name for entry in self.entries], name="model"))

    def _with_factors(self, table: pd.DataFrame) -> pd.DataFrame:
        leading = [column for column in ("dataset", "model") if column in table]
        order = [*leading, *self.models.columns, *table.columns.drop(leading)]
        return table.join(self.models, on="model")[order].reset_index(drop=True)

    @cached_property
    def folds(self) -> pd.DataFrame:
        tables = {
            (dataset, model): evaluation.folds
            for dataset, of_dataset in self.evaluations.items()
            for model, evaluation in of_dataset.items()
        }
        table = pd.concat(tables, names=["dataset", "model", None])
        return self._with_factors(table.reset_index(["dataset", "model"]))

    @cached_property
    def by_dataset(self) -> pd.DataFrame:
        scores = [column for column in self.folds if column in (*METRICS, "pooled_auc", "n_genes")]
        table = self.folds.groupby(["dataset", "model"], sort=False)[scores].mean()
        table["stability"] = [self.evaluations[d][model].stability for d, model in table.index]
        if self.is_nested:
            shares = self.nested_folds.groupby("dataset")["model"].value_counts(normalize=True)
            table["picked"] = shares.reindex(table.index, fill_value=0.0)
        return self._with_factors(table.reset_index())

    @cached_property
    def summary(self) -> pd.DataFrame:
        table = self.by_dataset.groupby("model", sort=False).mean(numeric_only=True).reset_index()
        order = by_merit(table[self.metric], table["n_genes"], self.metric)
        return self._with_factors(table.iloc[order])

    @property
    def best(self) -> str:
        return str(self.summary["model"].iloc[0])

    @cached_property
    def table(self) -> pd.DataFrame:
        """A grid as classifier and size by ranker and ensemble; else models by data sets."""
        rows = [factor for factor in ("classifier", "size") if factor in self.models]
        columns = [factor for factor in self.models if factor not in rows]
        shown = self.by_dataset
        if rows and columns:
            shown = shown[shown[rows[0]] != ""]
        else:
            rows, columns = ["model"], ["dataset"]
        table = shown.groupby(rows + columns, sort=False)[self.metric].mean()
        down = table.index.droplevel(columns).unique()
        if len(rows) > 1:
            down = down[np.argsort(pd.factorize(down.get_level_values(0))[0], kind="stable")]
        return table.unstack(columns).reindex(down, columns=table.index.droplevel(rows).unique())

    @cached_property
    def nested_folds(self) -> pd.DataFrame:
        tables = []
        for dataset, trial in self.trials.items() if self.is_nested else ():
            winners = trial.winners(self.metric)
            table = trial.evaluation(winners).folds
            table.insert(0, "dataset", dataset)
            table.insert(3, "model", [self.entries[index].name for index in winners])
            inner = [fold[i].inner_score for fold, i in zip(trial.outcomes, winners, strict=True)]
            tables.append(table.assign(inner_score=inner))
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()

    @cached_property
    def nested(self) -> pd.DataFrame:
        """Each data set's nested score with its corrected 95% interval, beside its best model."""
        rows = []
        for dataset, trial in self.trials.items() if self.is_nested else ():
            folds = self.nested_folds[self.nested_folds["dataset"] == dataset]
            models = self.by_dataset[self.by_dataset["dataset"] == dataset]
            best = models.iloc[by_merit(models[self.metric], models["n_genes"], self.metric)[0]]
            score = folds[self.metric].dropna().to_numpy()
            low = high = np.nan
            if np.ptp(score) > 0:
                ends = statistics.corrected_t_test(score[None], held_out_ratio(trial.splits))
                low, high = ends.loc[0, ["low", "high"]].clip(-(self.metric == "mcc"), 1)
            means = (score.mean(), low, high, folds["n_genes"].mean())
            rows.append((dataset, *means, best["model"], best[self.metric]))
        columns = ["dataset", "score", "low", "high", "n_genes", "best_model", "best_score"]
        return pd.DataFrame(rows, columns=columns)

    @property
    def nested_score(self) -> float:
        return float(self.nested["score"].mean()) if self.is_nested else np.nan

    @cached_property
    def _evidence(self) -> significance.Evidence:
        if len(self.trials) > 1:
            scores = self.by_dataset[self.metric].to_numpy().reshape(len(self.trials), -1).T
            return significance.Evidence(scores, significance.WILCOXON)
        ((dataset, trial),) = self.trials.items()
        if len(trial.splits) == 1:
            errors = significance.errors_by_unit(list(self.evaluations[dataset].values()))
            return significance.Evidence(errors, significance.SIGN)
        return significance.Evidence(
            self._fold_scores, significance.T_TEST, held_out_ratio(trial.splits)
        )

    @cached_property
    def _fold_scores(self) -> np.ndarray:
        """(models, folds of all data sets), without the folds that have no score."""
        by_model = self.folds.groupby("model", sort=False)[self.metric]
        scores = np.array([score.to_numpy() for _, score in by_model])
        return scores[:, ~np.isnan(scores).any(axis=0)]

    @cached_property
    def tests(self) -> pd.DataFrame:
        return significance.paired_tests(self._evidence, self.models, self.metric)

    @cached_property
    def friedman(self) -> pd.DataFrame:
        return significance.friedman_tests(self._evidence, self.models)

    @cached_property
    def _published(self) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        return significance.published_analysis(self._fold_scores, self.entries)

    @property
    def anova(self) -> pd.DataFrame:
        return self._published[0]

    @property
    def tukey(self) -> pd.DataFrame:
        return self._published[1]

    @property
    def tukey_intervals(self) -> pd.DataFrame:
        return self._published[2]
