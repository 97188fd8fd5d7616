"""Figures of the held-out predictions of survival."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from genejury.outcomes.survival.curves import time_text
from genejury.outcomes.survival.patients import RISK_GROUPS
from genejury.report.layout import SHARES, plain_axes, row_axes, scale, segments, write
from genejury.report.phrases import p_text
from genejury.report.style import BLUE, GUIDE, MUTED, colour, dash, marker, plot_of
from genejury.report.survival.report import SurvivalReport

if TYPE_CHECKING:
    from genejury.workflows.discover.result import Discovery

_ROW = 0.085  # of the table of numbers at risk, which lies under a survival of 0


@plot_of("Discovery", "survival")
def plot_kaplan_meier(result: Discovery, ax: Axes | None = None) -> Figure:
    """The survival of the held-out risk groups, with the numbers at risk."""
    report, p = SurvivalReport(result), result.permutation_p
    curves = report.performance.curves
    looks: dict[str, dict[str, Any]] = {
        name: {"color": colour(n), "ls": dash(n), "lw": 1.5} for n, name in enumerate(RISK_GROUPS)
    }
    key = [(f"{name.capitalize()} risk", looks[name]) for name in curves]
    key.append(("Not tested" if p is None else f"Permutation p = {p_text(p)}", {"ls": ""}))
    figure, axes = plain_axes(ax, report.time_column or "Time", "Survival", key)
    end = max(curve.time[-1] for curve in curves.values())
    scale(axes.xaxis, 0, end, margin=0.06)
    scale(axes.yaxis, -_ROW * (len(curves) + 1.3), 1, SHARES)
    ticks = np.array([tick for tick in axes.get_xticks() if tick >= 0])
    segments(axes, axes.get_xlim()[0], 0, axes.get_xlim()[1], 0)
    write(axes, -0.03 * end, -0.8 * _ROW, "At risk", color=MUTED, size=8)
    for row, (name, curve) in enumerate(curves.items()):
        shade, left = looks[name]["color"], curve.censored > 0
        axes.step([0, *curve.time], [1, *curve.survival], where="post", **looks[name])
        axes.plot(curve.time[left], curve.survival[left], "|", color=shade, ms=5, mew=0.7)
        for tick, count in zip(ticks, curve.at_risk_at(ticks), strict=True):
            write(axes, tick, -_ROW * (row + 1.8), f"{count:,}", color=shade, ha="center", size=8.5)
    return figure


@plot_of("Discovery", "survival")
def plot_survival_calibration(result: Discovery, ax: Axes | None = None) -> Figure:
    """Predicted survival against Kaplan-Meier's at each horizon, with 95% intervals."""
    tables = list(SurvivalReport(result).performance.calibration.groupby("time"))
    key: Any = [
        (f"Time {time_text(time)}", {"color": colour(n), "marker": marker(n), "lw": 1.2, "ms": 4.5})
        for n, (time, _) in enumerate(tables)
    ]
    figure, axes = plain_axes(ax, "Predicted survival", "Observed survival", key)
    axes.plot([0, 1], [0, 1], **GUIDE)
    for (_, table), (_, look) in zip(tables, key, strict=True):
        x = table["predicted"].to_numpy()
        segments(axes, x, table["low"], x, table["high"], color=look["color"], alpha=0.3, lw=1.2)
        axes.plot(x, table["observed"].to_numpy(), **look)
    scale(axes.xaxis, 0, 1, SHARES)
    scale(axes.yaxis, 0, 1, SHARES)
    return figure


@plot_of("Discovery", "survival")
def plot_horizon_auc(result: Discovery, ax: Axes | None = None) -> Figure:
    """The cross-validated AUC at each horizon, with its 95% interval."""
    table = SurvivalReport(result).performance.horizons
    names = [
        f"Time {time_text(time)} ({events:,} events)"
        for time, events in zip(table["time"], table["events"], strict=True)
    ]
    interval: dict[str, Any] = {"color": BLUE, "alpha": 0.35, "lw": 3}
    key = [("95% interval", interval), ("Chance", GUIDE)]
    figure, axes = row_axes(ax, names, "Cross-validated AUC", key, pitch=0.4)
    rows = np.arange(len(table))
    axes.plot([0.5, 0.5], axes.get_ylim(), **GUIDE)
    segments(axes, table["auc_low"], rows, table["auc_high"], rows, **interval)
    axes.plot(table["auc"].to_numpy(), rows, "o", color=BLUE, ms=7)
    scale(axes.xaxis, np.nanmin([0.5, *table["auc_low"]]), 1)
    return figure
