"""Figures of the held-out predictions of a continuous outcome."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from genejury.arrays import Floats
from genejury.metrics.regression import centred
from genejury.report.continuous.new_samples import INTERVAL
from genejury.report.continuous.report import ContinuousReport
from genejury.report.layout import dots, plain_axes, scale
from genejury.report.style import BAND, BLUE, GUIDE, plot_of

if TYPE_CHECKING:
    from genejury.workflows.discover.result import Discovery

_SAMPLE: dict[str, Any] = {"color": BLUE, "marker": "o", "ls": "", "ms": 4}


def first_repeat(result: Discovery) -> tuple[Floats, Floats]:
    """Observed and predicted values. A mean over repeats would be a better model than any fitted.

    Each batch is moved to the overall mean, so that knowing the batch looks no better than chance.
    """
    observed = ContinuousReport(result).performance.values
    both = np.array([observed, result.evaluation.outputs_by_repeat[0, :, 0]])
    if result.study.batch is not None:
        both = centred(both, result.study.batch) + both.mean(axis=1, keepdims=True)
    return both[0], both[1]


def _scatter(axes: Axes, x: Floats, y: Floats) -> None:
    dots(axes, x, y, float(np.clip(40 / len(x) ** 0.5, 1.5, 4)), BLUE)


@plot_of("Discovery")
def plot_predicted(result: Discovery, ax: Axes | None = None) -> Figure:
    """Each sample's held-out prediction against its observed value, for a continuous outcome."""
    observed, predicted = both = first_repeat(result)
    key = [("Held-out sample", _SAMPLE), ("Perfect prediction", GUIDE)]
    figure, axes = plain_axes(ax, "", "Predicted", key)
    axes.set_xlabel(f"Observed {ContinuousReport(result).name}", parse_math=False)
    limits = np.min(both), np.max(both)
    scale(axes.xaxis, *limits)
    scale(axes.yaxis, *limits)
    axes.plot(limits, limits, **GUIDE)
    _scatter(axes, observed, predicted)
    return figure


@plot_of("Discovery")
def plot_residuals(result: Discovery, ax: Axes | None = None) -> Figure:
    """Each sample's error against its held-out prediction, for a continuous outcome."""
    (observed, predicted), final = first_repeat(result), ContinuousReport(result).performance.final
    errors, band = observed - predicted, [-(final.below or 0), final.above or 0]
    key = [("Held-out sample", _SAMPLE), (INTERVAL, BAND)]
    figure, axes = plain_axes(ax, "Predicted", "Observed \N{MINUS SIGN} predicted", key)
    scale(axes.xaxis, predicted.min(), predicted.max())
    scale(axes.yaxis, min(errors.min(), band[0]), max(errors.max(), band[1]))
    axes.fill_between(axes.get_xlim(), *band, color=BLUE, alpha=BAND["alpha"], lw=0)
    axes.plot(axes.get_xlim(), [0, 0], **GUIDE)
    _scatter(axes, predicted, errors)
    return figure
