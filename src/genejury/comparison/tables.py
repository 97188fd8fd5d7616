"""From the outcomes of a comparison's folds to its tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from genejury.arrays import Split
from genejury.comparison.contest import FoldOutcome, by_merit
from genejury.evaluation.result import Evaluation
from genejury.outcomes.kinds import METRICS
from genejury.resampling.study import Study

METRIC_NAMES = {name: metric.words for name, metric in METRICS.items()}


@dataclass(frozen=True, eq=False)
class Trial:
    """One data set: for each split, each model's outcome."""

    study: Study
    splits: list[Split]
    outcomes: list[list[FoldOutcome]]

    def evaluation(self, models: Sequence[int]) -> Evaluation:
        """The evaluation that uses `models[i]` in fold i."""
        held_out = [fold[i].held_out for fold, i in zip(self.outcomes, models, strict=True)]
        return Evaluation(self.study, self.splits, held_out)

    def winners(self, metric: str) -> list[int]:
        """The model that each fold's inner folds pick."""
        return [
            by_merit([o.inner_score for o in fold], [o.inner_genes for o in fold], metric)[0]
            for fold in self.outcomes
        ]

    def nested_folds(self, names: Sequence[str], metric: str) -> pd.DataFrame:
        """Each fold's winner, with its held-out scores and its score in the inner folds."""
        winners = self.winners(metric)
        table = self.evaluation(winners).folds
        table.insert(2, "model", [names[index] for index in winners])
        inner = [fold[i].inner_score for fold, i in zip(self.outcomes, winners, strict=True)]
        return table.assign(inner_score=inner)


def mean_scores(evaluation: Evaluation) -> dict[str, float]:
    """One model's scores on one data set, as the evaluation itself reports them."""
    offered, scores = evaluation.study.outcome.metrics, {}
    for column in evaluation.folds:
        if column in offered:
            scores[column] = evaluation.mean(column)
        elif column == f"pooled_{evaluation.metric}":
            scores[column] = evaluation.pooled_score
    return scores | {"n_genes": evaluation.folds["n_genes"].mean()}


def side_by_side(scores: pd.DataFrame, factors: Sequence[str], metric: str) -> pd.DataFrame:
    """Mean `scores` as learner and size by the other factors, or else as models by data sets."""
    rows = [factor for factor in ("classifier", "learner", "size") if factor in factors]
    columns = [factor for factor in factors if factor not in rows]
    if rows and columns:
        scores = scores[scores[rows[0]] != ""]
    else:
        rows, columns = ["model"], ["dataset"]
    table = scores.groupby(rows + columns, sort=False)[metric].mean()
    down = table.index.droplevel(columns).unique()
    if len(rows) > 1:
        down = down[np.argsort(pd.factorize(down.get_level_values(0))[0], kind="stable")]
    return table.unstack(columns).reindex(down, columns=table.index.droplevel(rows).unique())


def stacked(tables: Mapping[str, pd.DataFrame], column: str) -> pd.DataFrame:
    """The tables one below another, with their names in a first `column`."""
    if not tables:
        return pd.DataFrame()
    return pd.concat(tables, names=[column, None]).reset_index(0).reset_index(drop=True)
