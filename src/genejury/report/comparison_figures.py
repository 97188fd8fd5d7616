"""The figures of a comparison."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter

from genejury.evaluation.comparison import METRIC_NAMES, ComparisonTables

_BLUE, _ORANGE, _GREEN, _GREY = "#0072B2", "#D55E00", "#009E73", "#999999"
_MOST_MODELS = 30
_LONGEST_NAME = 40


def comparison_figures(result: ComparisonTables) -> dict[str, Figure]:
    """Every figure that suits `result`, by the name of its file."""
    figures = {"scores": scores_figure(result), "genes": genes_figure(result)}
    if len(result.tukey_intervals):
        figures["tukey"] = tukey_figure(result)
    return figures


def _name_rows(axes: Axes, names: Iterable[str]) -> None:
    labels = [n if len(n) <= _LONGEST_NAME else n[: _LONGEST_NAME - 1] + "…" for n in names]
    axes.set_yticks(range(len(labels)), labels, parse_math=False)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.spines[["top", "right"]].set_visible(False)


def scores_figure(result: ComparisonTables) -> Figure:
    """The best models' mean scores, over their scores in each fold or data set."""
    shown, metric = result.summary.head(_MOST_MODELS), result.metric
    several = len(result.trials) > 1
    parts = result.by_dataset if several else result.folds
    parts = parts[parts["model"].isin(shown["model"])]
    row = parts["model"].map({name: place for place, name in enumerate(shown["model"])})
    figure = Figure(figsize=(7, 1.6 + 0.22 * len(shown)), layout="constrained")
    axes = figure.subplots()
    part = "One data set" if several else "One fold"
    axes.plot(parts[metric], row, "|", color=_GREY, alpha=0.7, label=part)
    axes.plot(shown[metric], range(len(shown)), "o", color=_BLUE, label="Mean")
    if result.is_nested:
        axes.axvline(result.nested_score, color=_ORANGE, linestyle="--", label="Nested score")
    _name_rows(axes, shown["model"])
    axes.set_xlabel(f"Held-out {METRIC_NAMES[metric]}")
    if len(shown) < len(result.summary):
        axes.set_title(f"The best {len(shown)} of {len(result.summary)} models")
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def genes_figure(result: ComparisonTables) -> Figure:
    """Each model's score against the number of genes that it needs."""
    summary = result.summary
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    ensemble = summary["ensemble"] if "ensemble" in summary else np.full(len(summary), "")
    looks = {
        "none": ("No ensemble", "o", _BLUE),
        "bagging": ("Bagging", "s", _ORANGE),
        "boosting": ("Boosting", "^", _GREEN),
        "": ("Other models" if "ensemble" in summary else "Models", "D", _GREY),
    }
    for level, (label, marker, colour) in looks.items():
        if len(some := summary[ensemble == level]):
            genes = some["n_genes"].clip(lower=1)
            axes.plot(genes, some[result.metric], marker, color=colour, alpha=0.8, label=label)
    if result.is_nested:
        axes.axhline(result.nested_score, color="black", linestyle="--", label="Nested score")
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel("Genes that the model weighs, over all its members")
    axes.set_ylabel(f"Held-out {METRIC_NAMES[result.metric]}")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=5, frameon=False)
    return figure


def tukey_figure(result: ComparisonTables) -> Figure:
    """Tukey's comparison intervals: two groups differ where theirs do not overlap."""
    panels = result.tukey_intervals.groupby("classifier", sort=False)
    height = 0.8 + 0.8 * len(panels) + 0.25 * len(result.tukey_intervals)
    figure = Figure(figsize=(7, height), layout="constrained")
    column = figure.subplots(len(panels), squeeze=False)[:, 0]
    for axes, (classifier, groups) in zip(column, panels, strict=True):
        reach = groups["high"] - groups["mean"]
        axes.errorbar(groups["mean"], range(len(groups)), xerr=reach, fmt="o", color=_BLUE)
        _name_rows(axes, groups["group"])
        if classifier != "all":
            axes.set_title(str(classifier), loc="left", parse_math=False)
    column[-1].set_xlabel(
        f"Mean {METRIC_NAMES[result.metric]}, with Tukey's 95% comparison interval"
    )
    figure.suptitle(
        "As in Dittman et al. (2015), with overlapping folds taken as independent", size=10
    )
    return figure
