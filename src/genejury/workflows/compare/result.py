"""The result of `compare`, and its files."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genejury import __version__
from genejury.comparison import significance
from genejury.comparison.contest import by_merit
from genejury.comparison.grid import Entry
from genejury.comparison.presets import PAPERS_OUTCOME
from genejury.comparison.tables import Trial, mean_scores, side_by_side, stacked
from genejury.design.folds import fold_assignments, held_out_ratio
from genejury.evaluation.result import Evaluation
from genejury.io.cohort import Cohort
from genejury.io.nouns import Noun
from genejury.io.output.folder import whole_folder
from genejury.io.output.text import write_csv, write_json
from genejury.metrics import statistics
from genejury.outcomes.kinds import METRICS
from genejury.outcomes.outcome import Outcome
from genejury.report import comparison_page
from genejury.signature.estimators import SIGNATURES
from genejury.workflows.compare.rivals import evidence, fold_scores, rivals

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SAVED_TABLES = (
    *("summary", "by_dataset", "folds", "nested", "nested_folds", "rivals"),
    *("tests", "friedman", "anova", "tukey", "tukey_intervals"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The result of `compare`. In means over data sets, each data set has equal weight.

    Attributes
    ----------
    metric : str
        The score that models are ranked by, such as "auc", "r2" or "c_index".
    score : float
        The nested score. With ``nested=False`` it is the mean score of the best model, which is
        optimistic unless that is the only model.
    score_interval : tuple of float
        The nested score's 95% interval (corrected resampled t). Both ends are NaN without nesting,
        with several data sets (see `nested`), with one split, or if all folds score the same.
    nested_score : float
        The held-out score of the model that each fold's inner folds pick; NaN without nesting.
    best : str
        The name of the model with the best mean score.
    summary, by_dataset : DataFrame
        A row for each model (best first), or each data set and model: factors, mean scores,
        number of genes (of all an ensemble's members), stability, and share of folds won.
    folds : DataFrame
        A row for each data set, model and fold. The other tables pool R squared, RMSE, MAE and the
        C-index over the folds, so those are not plain means of these rows.
    table : DataFrame
        The mean scores, laid out as in the papers.
    nested, nested_folds : DataFrame
        Each data set's nested score and 95% interval, and each fold's winner.
    rivals : DataFrame
        The best model, the runner-up and the default recipe, with Holm's p against the best. A
        recipe that was not among the models is run on the same folds when this is first read.
    tests : DataFrame
        A paired test for every two models, and every two levels of a factor. Read `p_holm`.
    friedman : DataFrame
        With several data sets, Friedman's test of each factor.
    anova, tukey, tukey_intervals : DataFrame
        For classes, the analysis of Dittman et al. (2015). It treats overlapping folds as
        independent, so its p-values can be far too small.
    evaluations : dict
        The `Evaluation` of each model, as ``evaluations[dataset][model]``.
    headline, verdicts : list of str
        The scores, and the results of the tests, in sentences.
    notes, adjustments : list of str
        How the study was run; and any group or batch that was found, or depth that was equalised.
    provenance : dict
        For each data set, the command, seed, versions and input checksums.

    Examples
    --------
    >>> import genejury as gj
    >>> result = gj.compare(gj.Grid("anova", [2, 8], "knn", "none"), gj.load_demo(), repeats=1)
    >>> result.metric, len(result.summary), result.score == result.nested_score
    ('auc', 2, True)
    """

    entries: list[Entry]
    trials: dict[str, Trial]
    metric: str
    is_nested: bool
    notes: list[str]
    provenance: dict[str, dict[str, Any]]
    adjustments: list[str]
    cohorts: dict[str, Cohort]
    noun: Noun
    seed: int
    n_jobs: int | None

    @property
    def outcome(self) -> type[Outcome]:
        """The kind of outcome, which all the data sets share."""
        return type(next(iter(self.trials.values())).study.outcome)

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
        levels = pd.DataFrame([entry.levels for entry in self.entries])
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
        rows = [
            {"dataset": dataset, "model": model, **mean_scores(evaluation)}
            for dataset, of_dataset in self.evaluations.items()
            for model, evaluation in of_dataset.items()
        ]
        table = pd.DataFrame(rows).set_index(["dataset", "model"])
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
        return side_by_side(self.by_dataset, list(self.models), self.metric)

    @cached_property
    def nested_folds(self) -> pd.DataFrame:
        trials, names = self.trials if self.is_nested else {}, list(self.models.index)
        return stacked(
            {d: t.nested_folds(names, self.metric) for d, t in trials.items()}, "dataset"
        )

    @cached_property
    def nested(self) -> pd.DataFrame:
        rows = []
        for dataset, trial in self.trials.items() if self.is_nested else ():
            winners = trial.evaluation(trial.winners(self.metric))
            models = self.by_dataset[self.by_dataset["dataset"] == dataset]
            best = models.iloc[by_merit(models[self.metric], models["n_genes"], self.metric)[0]]
            values = significance.fold_values(winners, self.metric)
            values = values[~np.isnan(values)]
            low = high = np.nan
            if np.ptp(values) > 1e-12 * np.abs(values).max():
                ends = statistics.corrected_t_test(values[None], held_out_ratio(trial.splits))
                low, high = ends.loc[0, ["low", "high"]].clip(*METRICS[self.metric].limits)
            n_genes = np.mean([len(genes) for genes in winners.gene_sets])
            means = (winners.mean(self.metric), low, high, n_genes)
            rows.append((dataset, *means, best["model"], best[self.metric]))
        columns = ["dataset", "score", "low", "high", "n_genes", "best_model", "best_score"]
        return pd.DataFrame(rows, columns=columns)

    @property
    def nested_score(self) -> float:
        return float(self.nested["score"].mean()) if self.is_nested else np.nan

    @property
    def score(self) -> float:
        return self.nested_score if self.is_nested else float(self.summary[self.metric].iloc[0])

    @property
    def score_interval(self) -> tuple[float, float]:
        if len(self.nested) != 1:
            return np.nan, np.nan
        return float(self.nested["low"].iloc[0]), float(self.nested["high"].iloc[0])

    @cached_property
    def _each_evaluation(self) -> list[list[Evaluation]]:
        return [list(of_dataset.values()) for of_dataset in self.evaluations.values()]

    @cached_property
    def _evidence(self) -> significance.Evidence:
        return evidence(self._each_evaluation, self.metric)

    @cached_property
    def default_recipe(self) -> str | None:
        """The name under which the recipe of `discover` was entered, if it was."""
        recipe = SIGNATURES[self.outcome.kind]()
        alike = (entry for entry in self.entries if type(entry.model) is type(recipe))
        return next((entry.name for entry in alike if repr(entry.model) == repr(recipe)), None)

    @cached_property
    def rivals(self) -> pd.DataFrame:
        return rivals(self)

    @cached_property
    def tests(self) -> pd.DataFrame:
        return significance.paired_tests(self._evidence, self.models)

    @cached_property
    def friedman(self) -> pd.DataFrame:
        return significance.friedman_tests(self._evidence, self.models)

    @cached_property
    def _published(self) -> tuple[pd.DataFrame, ...]:
        if self.outcome.kind != PAPERS_OUTCOME:
            return pd.DataFrame(), pd.DataFrame(), pd.DataFrame()
        return significance.published_analysis(
            fold_scores(self._each_evaluation, self.metric), self.entries
        )

    @property
    def anova(self) -> pd.DataFrame:
        return self._published[0]

    @property
    def tukey(self) -> pd.DataFrame:
        return self._published[1]

    @property
    def tukey_intervals(self) -> pd.DataFrame:
        return self._published[2]

    @property
    def headline(self) -> list[str]:
        return [*comparison_page.score_sentences(self), *self.adjustments]

    @property
    def verdicts(self) -> list[str]:
        return comparison_page.verdicts(self)

    def flat_table(self, narrow: bool = False) -> pd.DataFrame:
        """`table` with plain headings and no index.

        Parameters
        ----------
        narrow : bool, default=False
            Keep only one factor in the columns.

        Returns
        -------
        DataFrame
        """
        table = self.table
        if narrow and table.columns.nlevels > 1:
            outer = list(range(table.columns.nlevels - 1))
            table = table.stack(outer, future_stack=True).dropna(how="all")
        headings = [name if isinstance(name, str) else " ".join(name) for name in table.columns]
        return table.set_axis(headings, axis=1).reset_index(allow_duplicates=True)

    def save(self, folder: str | Path, force: bool = False) -> None:
        """Write the report, tables, figures and summary.json.

        Parameters
        ----------
        folder : str or Path
            Where to write them.
        force : bool, default=False
            Replace earlier results in that folder.
        """
        with whole_folder(folder, force) as fresh:
            self.write_into(fresh)

    def write_into(self, folder: Path) -> None:
        """Write the files of `save`, without its checks.

        Parameters
        ----------
        folder : Path
            An empty folder.
        """
        for name in _SAVED_TABLES:
            if len(table := getattr(self, name)):
                write_csv(table, folder / f"{name}.csv")
        write_csv(self.flat_table(), folder / "table.csv")
        write_json(self._facts(), folder / "summary.json")
        held_out = {name: fold_assignments(t.study, t.splits) for name, t in self.trials.items()}
        write_csv(stacked(held_out, "dataset"), folder / "assignments.csv")
        report = comparison_page.page(self, folder)
        (folder / "report.html").write_text(report, encoding="utf-8", newline="")

    def figures(self) -> "dict[str, Figure]":
        """Every figure that this result has, by the name of its file.

        Returns
        -------
        dict of matplotlib.figure.Figure
        """
        from genejury.report.comparison_figures import comparison_figures

        return comparison_figures(self)

    def to_html(self) -> str:
        """The content of ``report.html``.

        Returns
        -------
        str
        """
        return comparison_page.page(self)

    def _repr_html_(self) -> str:
        return comparison_page.notebook_view(self)

    def _facts(self) -> dict[str, Any]:
        return {
            "outcome": self.outcome.kind,
            "metric": self.metric,
            "nested_score": self.nested_score,
            "best_model": self.best,
            "best_score": self.summary[self.metric].iloc[0],
            "n_models": len(self.entries),
            "datasets": list(self.trials),
            "headline": self.headline,
            "verdicts": self.verdicts,
            "notes": self.notes,
            "anova_and_tukey": comparison_page.PUBLISHED_CAVEAT if len(self.anova) else None,
            "version": __version__,
            "provenance": self.provenance,
        }

    def __repr__(self) -> str:
        return "\n".join([*self.headline, *self.verdicts])
