"""A comparison in sentences and as a page. Matplotlib is imported only for the page."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genejury import __version__
from genejury.comparison import significance
from genejury.comparison.tables import METRIC_NAMES
from genejury.errors import counted, in_words, listed
from genejury.metrics.confidence import LEVEL
from genejury.outcomes.kinds import METRICS
from genejury.report.answers import Answer
from genejury.report.citations import cited_in
from genejury.report.result_tables import fold_table
from genejury.report.tables import Table, make_table, shortened
from genejury.resampling.study import Study

if TYPE_CHECKING:
    from genejury.workflows.compare.result import Comparison

_MOST_ROWS, _NOTEBOOK_MODELS, _DATASETS_SHOWN = 200, 10, 10
_PLAIN_TABLES = ("nested", "friedman", "anova")
_HEADINGS = {
    **METRIC_NAMES,
    "n_genes": "genes",
    **{f"pooled_{name}": f"pooled {words}" for name, words in METRIC_NAMES.items()},
    "dataset": "data set",
    "p_holm": "Holm's p",
}
_FORMATS = {"Genes": ",.0f", "Stability": ".2f", "Picked": ".0%", "p": ".2g", "Holm's p": ".2g"}
_FORMATS |= {metric.words: ".4g" for metric in METRICS.values() if metric.has_units}
PUBLISHED_CAVEAT = (
    "The analysis of Dittman et al. (2015). It treats overlapping folds as independent, so its "
    "p-values can be far too small; the verdicts do not use it."
)
_WITH_BATCHES = {
    "classes": (
        "; the AUC counted only pairs from one batch, and each other score is the worse of those "
        "with batches pooled and adjusted for batch by least squares"
    ),
    "continuous": "; errors were measured about each batch's mean error",
    "survival": "; concordance counted only pairs from one batch",
}
_NO_TEST = (
    "The models were not tested against each other: one test set this small cannot show a "
    "difference. Use folds in place of the split."
)
_TEST_SOURCES = {
    significance.T_TEST: " (Nadeau and Bengio 2003)",
    significance.WILCOXON: " over data sets, beside Friedman's test (Demšar 2006)",
}


def _format(metric: str) -> str:
    return ".4g" if METRICS[metric].has_units else ".3f"


def score_sentences(result: "Comparison") -> list[str]:
    metric, best = METRIC_NAMES[result.metric], result.summary.iloc[0]
    size, form = counted(round(best["n_genes"]), "gene"), _format(result.metric)
    own = f"{best['model']!r}, {metric} {best[result.metric]:{form}} with {size}"
    if (n_models := len(result.entries)) == 1:
        return [f"The only model: {own}."]
    lines = [f"Best of {n_models} models: {own}. Picking it makes this score optimistic."]
    if not result.is_nested:
        return [*lines, "Nesting was switched off, so there is no fair score to quote for it."]
    detail, (low, high) = "", result.score_interval
    if len(result.nested) > 1:
        detail = f" (mean of {len(result.nested)} data sets)"
    elif not np.isnan(low):
        detail = f" (95% interval {low:{form}} to {high:{form}})"
    nested = (
        f"Nested {metric}: {result.nested_score:{form}}{detail}. This is the score to quote: the "
        "winner was picked on training samples alone, then tested."
    )
    return [nested, *lines]


def verdicts(result: "Comparison") -> list[str]:
    """For each factor, and for the models, what the leader is shown to beat."""
    lines = []
    for factor, pairs in result.tests.groupby("factor", sort=False):
        line = f"{str(factor).capitalize()}: {_leader(pairs, result.best)}"
        for p in result.friedman.loc[result.friedman["factor"] == factor, "p"]:
            line += f" Friedman p = {p:.2g}."
        lines.append(line)
    if not lines:
        return [_NO_TEST] * (len(result.entries) > 1 and _has_one_split(result))
    test = result.tests["test"].iloc[0]
    lines.append(f"Verdicts are by the {test}, at {LEVEL:.0%} after Holm's adjustment.")
    if test == significance.WILCOXON and (least := 2.0 ** (1 - len(result.trials))) > LEVEL:
        lines.append(
            f"With {len(result.trials)} data sets its p cannot fall below {least:.2g}, so it "
            "cannot detect a difference. Compare on one data set at a time, or on six or more."
        )
    return lines


def _has_one_split(result: "Comparison") -> bool:
    return any(len(trial.splits) == 1 for trial in result.trials.values())


def _leader(pairs: pd.DataFrame, best: str) -> str:
    leader = best if pairs["factor"].iloc[0] == "model" else pairs["better"].iloc[0]
    against = pairs[(pairs["better"] == leader) | (pairs["worse"] == leader)]
    beaten = against[(against["better"] == leader) & (against["p_holm"] <= LEVEL)]
    if beaten.empty:
        return (
            f"{leader!r} leads, but is not shown to beat any other "
            f"(smallest p = {against['p_holm'].min():.2g})."
        )
    rest = len(against) - len(beaten)
    return f"{leader!r} beats {listed(beaten['worse'], 3)} (p <= {beaten['p_holm'].max():.2g})" + (
        f"; it is not shown to beat the other {rest}." if rest else "."
    )


def page(result: "Comparison", folder: Path | None = None) -> str:
    """The report. With a `folder`, its figures are saved there too."""
    from genejury.report.comparison_figures import CAPTIONS, comparison_figures
    from genejury.report.html import pictures, render

    plates, methods = comparison_figures(result).items(), _methods(result)
    tests = result.tests.drop(columns="test").sort_values(["p_holm", "p"], kind="stable")
    layout = make_table(result.flat_table(), None, "table.csv", 100)
    shown = list(result.trials.items())[:_DATASETS_SHOWN]
    return render(
        "comparison.html",
        **_first_screen(result),
        result=result,
        pictures=pictures(((name, CAPTIONS[name], plate) for name, plate in plates), folder),
        metric=METRIC_NAMES[result.metric],
        models=_table(_scores(result), "summary.csv", 1000),
        layout=layout if result.table.shape[1] > 1 else None,
        tests=_table(tests, "tests.csv"),
        **{name: _table(getattr(result, name), f"{name}.csv") for name in _PLAIN_TABLES},
        caveat=PUBLISHED_CAVEAT,
        methods=methods,
        references=cited_in(methods),
        assignments={
            name: fold_table(trial.study, trial.splits, "assignments.csv", 300 // len(shown))
            for name, trial in shown
        },
    )


def notebook_view(result: "Comparison") -> str:
    from genejury.report.html import render

    table = _table(_scores(result), ".summary", _NOTEBOOK_MODELS)
    return render("notebook.html", **_first_screen(result), pictures={}, table=table, remark="")


def _scores(result: "Comparison") -> pd.DataFrame:
    return result.summary.drop(columns=result.models.columns)


def _table(frame: pd.DataFrame, whole: str, most: int = _MOST_ROWS) -> Table | None:
    def heading(column: str) -> str:
        words = _HEADINGS.get(column, column).replace("_", " ")
        return words if column in ("p", "df") else words[0].upper() + words[1:]

    frame = frame.dropna(axis=1, how="all").rename(columns=heading)
    return None if frame.empty else make_table(frame, _FORMATS, whole, most)


def _first_screen(result: "Comparison") -> dict[str, Any]:
    metric, best, lines = METRIC_NAMES[result.metric], result.summary.iloc[0], result.headline
    form = _format(result.metric)
    if len(result.entries) == 1:
        score, quoted, picked = f"{best[result.metric]:{form}}", lines, []
    elif result.is_nested:
        score, quoted, picked = f"{result.nested_score:{form}}", lines[:1], lines[1:]
    else:
        score, quoted, picked = "", lines[1:], lines[:1]
    fair = f"{metric[0].upper()}{metric[1:]} {score}" if score else "No fair score"
    answers = [Answer("How good is the prediction?", fair, quoted, "models")]
    if picked:
        answers.append(Answer("Which model?", shortened(best["model"], 50), picked, "models"))
    if said := result.verdicts:
        short = "Some do" if (result.tests["p_holm"] <= LEVEL).any() else "No clear difference"
        short, link = (short, "tests") if len(result.tests) else ("Not tested", "models")
        answers.append(Answer("Do the models differ?", short, said, link, in_lines=True))
    answers.append(_genes(best))
    names = [
        f"{shortened(name, 40)} ({_size(trial.study)})" for name, trial in result.trials.items()
    ]
    datasets = in_words(names) if len(names) <= 4 else counted(len(names), "data set")
    return {
        "title": f"{counted(len(result.entries), 'model')} compared",
        "subtitle": f"On {datasets}.",
        "answers": answers,
        "tone": "plain" if score else "doubtful",
        "concerns": _concerns(result),
    }


def _size(study: Study) -> str:
    return f"{len(study.labels):,} samples, {counted(study.matrix.n_genes, 'gene')}"


def _genes(best: pd.Series) -> Answer:
    sentences = ["The best model's mean over folds, counting all members of an ensemble."]
    if not np.isnan(best["stability"]):
        sentences.append(f"Stability {best['stability']:.2f} (1 is the same genes in every fold).")
    size = counted(round(best["n_genes"]), "gene")
    return Answer("How many genes, how stable?", size, sentences, "models")


def _concerns(result: "Comparison") -> list[str]:
    said = []
    if result.is_nested and (chance := METRICS[result.metric].chance) is not None:
        level = result.nested[result.nested["low"].fillna(result.nested["score"]) <= chance]
        if len(level):
            names = in_words([shortened(name, 40) for name in level["dataset"]])
            said.append(f"On {names}, the nested score is not shown to beat chance ({chance:g}).")
    if _has_one_split(result):
        said.append("A score from one train/test split is rough: another may give a different one.")
    return [
        *said,
        "A comparison neither tests for a signal nor proposes genes. For that, run discover.",
    ]


def _methods(result: "Comparison") -> str:
    said = [
        f"We compared {counted(len(result.entries), 'model')} by held-out "
        f"{METRIC_NAMES[result.metric]} with genejury {__version__}."
    ]
    for factor, levels in result.models.items():
        names = [str(level) for level in levels.unique() if level != ""]
        said.append(f"The {factor}s were {in_words(names)}.")
    for name, trial in list(result.trials.items())[:_DATASETS_SHOWN]:
        said.append(
            f"On {shortened(name, 60)} ({_size(trial.study)}) "
            f"all models shared {counted(len(trial.splits), 'train/test split')}"
            + ", which kept groups whole" * (trial.study.groups is not None)
            + _WITH_BATCHES[result.outcome.kind] * (trial.study.batch is not None)
            + "."
        )
    said.append("Genes were selected on the training samples alone (Ambroise and McLachlan 2002).")
    if any(entry.levels.get("ensemble") in ("bagging", "boosting") for entry in result.entries):
        said.append("Ensembles selected genes anew for each member (Dittman et al. 2015).")
    if result.is_nested and len(result.entries) > 1:
        said.append(
            "For the nested score, the best model was picked on inner folds of each training set "
            "and then tested (Varma and Simon 2006)."
        )
    if len(result.tests):
        test = result.tests["test"].iloc[0]
        said.append(
            f"Models were compared by the {test}{_TEST_SOURCES.get(test, '')}, with p-values "
            "adjusted within each factor (Holm 1979)."
        )
    return " ".join([*said, "Stability is that of the splits' gene sets (Nogueira et al. 2018)."])
