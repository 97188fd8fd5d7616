"""Figures of how well the whole procedure predicts samples that it has not seen."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from genejury.arrays import Flags, Floats
from genejury.errors import counted
from genejury.evaluation.result import Evaluation
from genejury.metrics.calibration import calibration_table
from genejury.report import wording
from genejury.report.captions import CURVE_CLASSES
from genejury.report.layout import SHARES, count_grid, plain_axes, row_axes, scale, segments
from genejury.report.style import BLUE, GREY, INK, ORANGE, colour, dash, plot_of

if TYPE_CHECKING:
    from genejury.workflows.discover.result import Discovery

FALSE_POSITIVE_RATES = np.linspace(0, 1, 201)
THRESHOLDS = np.linspace(0.01, 0.95, 95)
_GUIDE: dict[str, Any] = {"color": GREY, "lw": 1, "ls": dash(1)}
_BAND: dict[str, Any] = {"color": BLUE, "lw": 7, "alpha": 0.15}
_MOST_CELLS = 12
_RIVALS = {
    "whole_profile": "Whole-profile model",
    "t_test": "Top genes by t-test",
    "random": "Random genes",
    "depth": "Depth alone",
    "published": "The given list",
    "clinical": "Covariates alone",
    "clinical_and_genes": "Covariates and genes",
}


def _curves_of(found: Discovery) -> dict[int, tuple[str, dict[str, Any]]]:
    """A name and a look for the positive class, or else for each class."""
    if found.positive is not None:
        return {found.positive: ("Signature", {"color": BLUE})}
    classes = enumerate(found.study.levels[:CURVE_CLASSES])
    return {n: (str(name), {"color": colour(n), "ls": dash(n), "lw": 1.6}) for n, name in classes}


@plot_of("Discovery")
def plot_roc(result: Discovery, ax: Axes | None = None) -> Figure:
    """The mean ROC curve of the folds, with a band for the middle 80% of them."""
    cases, x = _curves_of(result), FALSE_POSITIVE_RATES
    key = list(cases.values())
    point: dict[str, Any] = {"marker": "o", "color": ORANGE, "ls": "", "mec": "white", "ms": 7}
    # The rates at the cut-off do not lie on a curve within batches.
    has_point = result.positive is not None and result.study.batch is None
    if result.positive is not None:
        key = [(f"AUC {result.auc:.3f}", {"color": BLUE}), ("80% of folds", _BAND)]
        key += [("At the cut-off", point)] * has_point
    figure, axes = plain_axes(
        ax, "False positive rate (1 \N{MINUS SIGN} specificity)", "Sensitivity", key
    )
    axes.plot([0, 1], [0, 1], **_GUIDE)
    for case, (_, look) in cases.items():
        if len(rocs := fold_rocs(result.evaluation, case)):
            low, high = np.quantile(rocs, [0.1, 0.9], axis=0)
            axes.fill_between(
                x, low, high, color=look["color"], alpha=0.15 / len(cases) ** 0.5, lw=0
            )
            axes.plot([0, *x], [0, *rocs.mean(axis=0)], **look)
    if has_point:
        axes.plot(1 - result.rates["specificity"], result.rates["sensitivity"], **point)
    scale(axes.xaxis, 0, 1, SHARES)
    scale(axes.yaxis, 0, 1, SHARES)
    return figure


@plot_of("Discovery")
def plot_confusion(result: Discovery, ax: Axes | None = None) -> Figure:
    """The confusion matrix, as shares of each true class and mean counts in a repeat."""
    table, classes = result.confusion, result.study.levels.tolist()
    shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
    counts = (table / (result.evaluation.repeats[-1] + 1)).round(1)

    def text(share: float, count: float) -> str:
        if len(classes) <= 4:
            return f"{share:.0%}\n({count:,g})"
        return f"{share:.0%}" if share and len(classes) <= _MOST_CELLS else ""

    texts = [list(map(text, *row)) for row in zip(shares, counts, strict=True)]
    figure, axes = count_grid(ax, shares, texts, classes, classes)
    axes.set(xlabel="Called", ylabel="True class")
    return figure


@plot_of("Discovery")
def plot_calibration(result: Discovery, ax: Axes | None = None) -> Figure:
    """Predicted probabilities against what was observed, with 95% intervals."""
    study, evaluation = result.study, result.evaluation
    labels, proba = study.labels[evaluation.tested], np.concatenate(evaluation.outputs)
    units = len(study.labels) if study.groups is None else len(np.unique(study.groups))
    if result.positive is None:
        happened, said = proba.argmax(axis=1) == labels, proba.max(axis=1)
        names = "Predicted probability of the likeliest class", "Share called right"
    else:
        happened, said = labels == result.positive, proba[:, result.positive]
        names = "Predicted probability", "Observed share"
    table = calibration_table(happened, said, repeats=len(labels) / units)
    look: dict[str, Any] = {"color": BLUE, "marker": "o", "lw": 1.2}
    shown = "Signature" if result.positive is None else study.levels[result.positive]
    figure, axes = plain_axes(ax, *names, [(shown, look), ("Perfect calibration", _GUIDE)])
    axes.plot([0, 1], [0, 1], **_GUIDE)
    x = table["predicted"]
    segments(axes, x, table["low"], x, table["high"], color=BLUE, alpha=0.35, lw=1.5)
    axes.plot(x.to_numpy(), table["observed"].to_numpy(), **look)
    scale(axes.xaxis, 0, 1, SHARES)
    scale(axes.yaxis, 0, 1, SHARES)
    return figure


@plot_of("Discovery")
def plot_decision_curve(result: Discovery, ax: Axes | None = None) -> Figure:
    """The net benefit of acting on the model, against acting on all samples or none."""
    labels, cases = result.study.labels, _curves_of(result)
    none: dict[str, Any] = {"color": INK, "lw": 0.8}
    key = [*cases.values(), ("Act on all", _GUIDE), ("Act on none", none)]
    figure, axes = plain_axes(ax, "Probability at which one would act", "Net benefit", key)
    axes.plot([0, 1], [0, 0], **none)
    for case, (_, look) in cases.items():
        axes.plot(THRESHOLDS, gain_of_acting(labels == case).mean(axis=0), **_GUIDE)
        axes.plot(THRESHOLDS, net_benefit(result.evaluation, case), **look)
    most = max(float(np.mean(labels == case)) for case in cases)
    scale(axes.xaxis, 0, 1, SHARES)
    scale(axes.yaxis, -0.2 * most, 1.05 * most)
    return figure


@plot_of("Discovery")
def plot_permutation(result: Discovery, ax: Axes | None = None) -> Figure:
    """The AUCs that shuffled labels reach, and that of the real ones."""
    test = result.permutation
    assert test is not None
    key: Any = [
        (counted(len(test.null), "shuffle"), {"color": GREY, "lw": 7}),
        (f"Real labels, p = {wording.p_text(test.p)}", {"color": ORANGE}),
    ]
    figure, axes = plain_axes(
        ax, f"Mean AUC over {counted(test.repeats, 'repeat')}", "Shuffles", key
    )
    counts, edges = np.histogram(test.null[~np.isnan(test.null)], 40, (0, 1))
    top = 1.08 * max(counts.max(), 4)
    axes.fill_between(edges, [*counts, 0], step="post", color=GREY, lw=0)
    axes.plot([test.observed] * 2, [0, top], color=ORANGE)
    scale(axes.xaxis, 0, 1, SHARES)
    scale(axes.yaxis, 0, top, margin=0)
    return figure


@plot_of("Discovery")
def plot_baselines(result: Discovery, ax: Axes | None = None) -> Figure:
    """The signature's AUC beside that of other models on the same folds."""
    rivals = result.comparisons.dropna(subset="auc")
    names = ["Signature", *(_RIVALS[name] for name in rivals["name"])]
    aucs, (low, high) = [result.auc, *rivals["auc"]], result.auc_interval
    interval: dict[str, Any] = {"color": BLUE, "alpha": 0.35, "lw": 3}
    each: dict[str, Any] = {"color": GREY, "marker": "|", "ls": "", "ms": 11}
    key = [("95% interval", interval), ("One random set", each), ("Chance", _GUIDE)]
    figure, axes = row_axes(ax, names, "Cross-validated AUC", key, pitch=2.65 / len(names))
    axes.plot([0.5, 0.5], axes.get_ylim(), **_GUIDE)
    segments(axes, low, 0, high, 0, **interval)
    for row in np.flatnonzero(rivals["name"] == "random") + 1:
        axes.plot(result.random_scores, [row] * len(result.random_scores), **each)
    axes.plot(aucs[1:], range(1, len(aucs)), "s", color=INK)
    axes.plot(aucs[0], 0, "o", color=BLUE, ms=7)
    scale(axes.xaxis, np.nanmin([0.5, low, *aucs, *result.random_scores]), 1)
    return figure


@plot_of("Discovery")
def plot_size_curve(result: Discovery, ax: Axes | None = None) -> Figure:
    """The AUC of the same method at fixed numbers of genes."""
    sizes, auc, sd = result.size_curve[["size", "auc", "sd"]].to_numpy(dtype=float).T
    x, low, high = np.log(sizes), np.clip(auc - sd, 0, 1), np.clip(auc + sd, 0, 1)
    look: dict[str, Any] = {"color": BLUE, "marker": "o"}
    key = [("Mean", look), ("± 1 SD over folds", _BAND), ("Chance", _GUIDE)]
    figure, axes = plain_axes(ax, "Genes asked for", "Cross-validated AUC", key)
    scale(axes.xaxis, x[0], x[-1], (), margin=0.05)
    scale(axes.yaxis, np.nanmin([0.5, *low, *auc]), 1)
    apart = np.diff(x, append=np.inf) > 0.06 * np.ptp(x)
    axes.set_xticks(x[apart], [f"{size:,.0f}" for size in sizes[apart]])
    axes.plot(axes.get_xlim(), [0.5, 0.5], **_GUIDE)
    axes.fill_between(x, low, high, color=BLUE, alpha=0.15, lw=0)
    axes.plot(x, auc, **look)
    return figure


def fold_rocs(evaluation: Evaluation, case: int) -> Floats:
    """Each fold's sensitivity at FALSE_POSITIVE_RATES. As in the AUC, pairs share a batch."""
    study, curves = evaluation.study, []
    batch = np.zeros_like(study.labels) if study.batch is None else study.batch
    for split, proba in zip(evaluation.splits, evaluation.outputs, strict=True):
        is_case = study.labels[split.test] == case
        found, pairs = np.zeros(len(FALSE_POSITIVE_RATES)), 0
        for number in np.unique(batch[split.test]):
            here = batch[split.test] == number
            cases, controls = proba[here & is_case, case], proba[here & ~is_case, case]
            if len(cases) and len(controls):
                found += _true_positives(cases, controls) * len(controls)
                pairs += len(cases) * len(controls)
        if pairs:
            curves.append(found / pairs)
    return np.array(curves).reshape(-1, len(FALSE_POSITIVE_RATES))


def _true_positives(cases: Floats, controls: Floats) -> Floats:
    """The number of true positives at each rate, interpolated where cases tie with controls."""
    controls = np.sort(controls)
    below, not_above = (np.searchsorted(controls, cases, side) for side in ("left", "right"))
    let_in = FALSE_POSITIVE_RATES[:, None] * len(controls) - (len(controls) - not_above)
    ties = not_above - below
    return np.where(ties, np.clip(let_in / np.maximum(ties, 1), 0, 1), let_in > -1e-9).sum(axis=1)


def net_benefit(evaluation: Evaluation, case: int) -> Floats:
    """The model's net benefit at each of THRESHOLDS, adjusted for batch if its rates are."""
    benefits, labels = [], evaluation.study.labels
    for fold, (split, proba) in enumerate(zip(evaluation.splits, evaluation.outputs, strict=True)):
        acted = (proba[:, case, None] >= THRESHOLDS).astype(float)
        shares = evaluation.adjusted(fold, acted) if evaluation.is_adjusted else acted
        if shares is not None:
            benefits.append(shares * gain_of_acting(labels[split.test] == case))
    return np.concatenate(benefits).mean(axis=0) if benefits else THRESHOLDS * np.nan


def gain_of_acting(is_case: Flags) -> Floats:
    """(samples, THRESHOLDS): 1 for a true positive, minus the odds for a false positive."""
    return np.where(is_case[:, None], 1, -THRESHOLDS / (1 - THRESHOLDS))
