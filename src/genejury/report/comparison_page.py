"""A comparison in sentences and as a page. Matplotlib is imported only for the page."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genejury.comparison import significance
from genejury.comparison.tables import METRIC_NAMES
from genejury.errors import counted, in_words, listed
from genejury.metrics.confidence import LEVEL
from genejury.outcomes.kinds import METRICS
from genejury.report.answers import Answer
from genejury.report.citations import cited_in
from genejury.report.comparison_methods import (
    DATASETS_SHOWN,
    dataset_words,
    methods,
    model_sentences,
)
from genejury.report.names import Name, Names
from genejury.report.result_tables import fold_table
from genejury.report.tables import Table, make_table, shortened

if TYPE_CHECKING:
    from genejury.workflows.compare.result import Comparison

_MOST_ROWS, _NOTEBOOK_MODELS, _GENES_NAMED = 200, 10, 10
_PRINTED_ROWS = 40
_PLAIN_TABLES = ("nested", "friedman", "anova")
_HEADINGS = {
    **METRIC_NAMES,
    **{f"pooled_{name}": f"pooled {words}" for name, words in METRIC_NAMES.items()},
    "dataset": "data set",
    "p_holm": "Holm's p",
}
_FORMATS = {"Stability": ".2f", "Picked": ".0%", "p": ".2g", "Holm's p": ".2g"}
_FORMATS |= {metric.words: ".4g" for metric in METRICS.values() if metric.has_units}
PUBLISHED_CAVEAT = (
    "The analysis of Dittman et al. (2015). It treats overlapping folds as independent, so its "
    "p-values can be far too small; the verdicts do not use it."
)
_NO_TEST = (
    "The models were not tested against each other: one test set this small cannot show a "
    "difference. Use folds in place of the split."
)


def _format(metric: str) -> str:
    return ".4g" if METRICS[metric].has_units else ".3f"


def score_sentences(result: "Comparison") -> list[str]:
    metric, best = METRIC_NAMES[result.metric], result.summary.iloc[0]
    size, form = result.noun.count(round(best["n_genes"])), _format(result.metric)
    own = f"{best['model']!r}, {metric} {best[result.metric]:{form}} with {size}"
    if (n_models := len(result.entries)) == 1:
        return [f"The only model: {own}."]
    lines = [f"Best of {n_models} models: {own}. Picking it makes this score optimistic."]
    if not result.is_nested:
        return [*lines, "Nesting was switched off, so there is no fair score to quote for it."]
    detail, (low, high) = "", result.score_interval
    if len(result.nested) > 1:
        detail = f" (mean of {len(result.nested)} data sets)"
    elif len(splits := next(iter(result.trials.values())).splits) == 1:
        detail = f" (from {counted(len(splits[0].test), 'test sample')})"
    elif not np.isnan(low):
        detail = f" (95% interval {low:{form}} to {high:{form}})"
    nested = (
        f"Nested {metric}: {result.nested_score:{form}}{detail}. This is the score to quote: the "
        "winner was picked on training samples alone, then tested."
    )
    return [nested, *lines]


def data_sentence(result: "Comparison") -> str:
    if len(result.trials) > 4:
        return f"On {counted(len(result.trials), 'data set')}."
    return f"On {in_words([dataset_words(result, name) for name in result.trials])}."


def nested_size_sentences(result: "Comparison") -> list[str]:
    """Why the nested score has not the best model's number of genes, where it has not."""
    if not result.is_nested:
        return []
    size, own = round(result.nested["n_genes"].mean()), round(result.summary["n_genes"].iloc[0])
    if size == own:
        return []
    picked = result.nested_folds["model"]
    if len(picked) == 1:
        why = f"the training samples picked {picked.iloc[0]!r}"
    else:
        why = (
            f"each fold picks its own winner, and {(picked != result.best).sum():,} of "
            f"{len(picked):,} picked another"
        )
    return [
        f"The nested score uses {result.noun.count(size)}, not the best model's {own:,}: {why}."
    ]


def winner_sentences(result: "Comparison") -> list[str]:
    """What the best model does, and how it stands against the runner-up and the default recipe."""
    said, form = model_sentences(result, result.best), _format(result.metric)
    for name, rows in result.rivals.groupby("model", sort=False, dropna=False):
        roles, (score, size, p) = rows["role"].tolist(), rows.iloc[0, 2:]
        if name == result.best:
            continue
        who = "The " + ", the ".join(roles)
        if pd.isna(name):
            who += ", run for reference"
        elif roles == ["runner-up"]:
            who += f", {name!r}"
        if np.isnan(score):
            said.append("The default recipe could not be fitted to these data.")
            continue
        test = f"; {'a' if p <= LEVEL else 'no'} clear difference (Holm's p = {p:.2g})"
        said.append(
            f"{who}{',' * (',' in who)} has {METRIC_NAMES[result.metric]} {score:{form}} with "
            f"{result.noun.count(round(size))}{'' if np.isnan(p) else test}."
        )
    return said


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
    return lines + (_too_few_datasets(result) if test == significance.WILCOXON else [])


def _too_few_datasets(result: "Comparison") -> list[str]:
    """Even a win on each of n data sets has p = 2 / 2 ** n, which Holm multiplies by the pairs."""
    n_pairs = result.tests.groupby("factor", sort=False).size()
    needed = np.ceil(np.log2(2 * n_pairs / LEVEL)).astype(int)
    if (needed := needed[needed > len(result.trials)]).empty:
        return []
    factors = in_words(
        [f"{factor}s (which needs {n} data sets)" for factor, n in needed.items()], "or"
    )
    return [
        f"With {len(result.trials)} data sets, it cannot detect a difference between {factors}. "
        "Compare on one data set at a time, or add more."
    ]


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

    plates, paragraph = comparison_figures(result).items(), methods(result)
    tests = result.tests.drop(columns="test").sort_values(["p_holm", "p"], kind="stable")
    layout = make_table(result.flat_table(), None, "table.csv", 100)
    shown = list(result.trials.items())[:DATASETS_SHOWN]
    return render(
        "comparison.html",
        **_first_screen(result),
        result=result,
        pictures=pictures(((name, CAPTIONS[name], plate) for name, plate in plates), folder),
        metric=METRIC_NAMES[result.metric],
        models=_table(result, _scores(result), "summary.csv", 1000),
        layout=layout if result.table.shape[1] > 1 else None,
        tests=_table(result, tests, "tests.csv"),
        **{name: _table(result, getattr(result, name), f"{name}.csv") for name in _PLAIN_TABLES},
        caveat=PUBLISHED_CAVEAT,
        methods=paragraph,
        references=cited_in(paragraph),
        assignments={
            name: fold_table(trial.study, trial.splits, "assignments.csv", 300 // len(shown))
            for name, trial in shown
        },
    )


def notebook_view(result: "Comparison") -> str:
    from genejury.report.html import render

    table = _table(result, _scores(result), ".summary", _NOTEBOOK_MODELS)
    return render("notebook.html", **_first_screen(result), pictures={}, table=table, remark="")


def _scores(result: "Comparison") -> pd.DataFrame:
    return result.summary.drop(columns=result.models.columns)


def _table(
    result: "Comparison", frame: pd.DataFrame, whole: str, most: int = _MOST_ROWS
) -> Table | None:
    headings = {"n_genes": result.noun.cap_many, "p": "p", "df": "df"}

    def heading(column: str) -> str:
        words = _HEADINGS.get(column, column).replace("_", " ")
        return headings.get(column, words[0].upper() + words[1:])

    frame = frame.dropna(axis=1, how="all").rename(columns=heading)
    formats = {result.noun.cap_many: ",.0f", **_FORMATS}
    return None if frame.empty else make_table(frame, formats, whole, most, printed=_PRINTED_ROWS)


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
    answers = [
        Answer(
            "How good is the prediction?", fair, quoted + nested_size_sentences(result), "models"
        )
    ]
    picked = [*picked, *winner_sentences(result)]
    answers.append(
        Answer("Which model?", shortened(best["model"], 50), picked, "models", in_lines=True)
    )
    if said := result.verdicts:
        short = "Some do" if (result.tests["p_holm"] <= LEVEL).any() else "No clear difference"
        short, link = (short, "tests") if len(result.tests) else ("Not tested", "models")
        answers.append(Answer("Do the models differ?", short, said, link, in_lines=True))
    answers.append(_genes(result))
    return {
        "title": f"{counted(len(result.entries), 'model')} compared",
        "subtitle": data_sentence(result),
        "answers": answers,
        "tone": "plain" if score else "doubtful",
        "concerns": _concerns(result),
    }


def _genes(result: "Comparison") -> Answer:
    best, noun = result.summary.iloc[0], result.noun
    sentences = ["The best model's mean over folds, counting all members of an ensemble."]
    if not np.isnan(best["stability"]):
        sentences.append(
            f"Stability {best['stability']:.2f} (1 is the same {noun.many} in every fold)."
        )
    names = [name.cut(32) for name in most_chosen(result)]
    sentences += ["It chose these most often:"] * bool(names)
    question, size = f"How many {noun.many}, how stable?", noun.count(round(best["n_genes"]))
    return Answer(question, size, sentences, "models", tuple(names))


def most_chosen(result: "Comparison") -> list[Name]:
    """The best model's steadiest genes, over the folds of one data set that beats chance."""
    (dataset, trial), *others = result.trials.items()
    if others or len(trial.splits) == 1 or _at_chance(result) != []:
        return []
    shares = result.evaluations[dataset][result.best].frequencies
    if trial.study.matrix.genes.names is None or shares.min() == 1:  # no names, or no choice
        return []
    names = Names(result.cohorts[dataset].features, trial.study.genes)
    return names.of(shares[shares > 0].nlargest(_GENES_NAMED).index)


def _at_chance(result: "Comparison") -> list[str] | None:
    """The data sets whose nested score is not shown to beat chance; None if that is unknown."""
    if not result.is_nested or (chance := METRICS[result.metric].chance) is None:
        return None
    nested = result.nested
    return list(nested.loc[nested["low"].fillna(nested["score"]) <= chance, "dataset"])


def _concerns(result: "Comparison") -> list[str]:
    said = []
    if level := _at_chance(result):
        names, chance = (
            in_words([shortened(name, 40) for name in level]),
            METRICS[result.metric].chance,
        )
        said.append(f"On {names}, the nested score is not shown to beat chance ({chance:g}).")
    if _has_one_split(result):
        said.append("A score from one train/test split is rough: another may give a different one.")
    return [
        *said,
        "A comparison neither tests for a signal nor gives a signature. For that, run discover.",
    ]
