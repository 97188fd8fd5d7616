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
from genejury.report.layout import dots, fitted, literal, plain_axes, scale
from genejury.report.style import BAND, BLUE, GUIDE, plot_of

if TYPE_CHECKING:
    from genejury.workflows.discover.result import Discovery

_SAMPLE: dict[str, Any] = {"color": BLUE, "marker": "o", "ls": "", "ms": 4}


def _first_repeat(result: Discovery) -> Floats:
    """Observed and predicted values. A mean over repeats would flatter, as an ensemble does."""
    observed = ContinuousReport(result).performance.values
    return np.array([observed, result.evaluation.outputs_by_repeat[0, :, 0]])


def _unit(values: Floats) -> tuple[float, str]:
    """A power of ten that keeps tick labels short, and how an axis label gives it."""
    power = int(np.floor(np.log10(np.abs(values).max())))
    return (
        (1.0, "")
        if -2 < power < 4
        else (10.0**power, f" (\N{MULTIPLICATION SIGN} {10.0**power:,g})")
    )


def _scatter(axes: Axes, x: Floats, y: Floats) -> None:
    dots(axes, x, y, float(np.clip(40 / len(x) ** 0.5, 1.5, 4)), BLUE)


@plot_of("Discovery", "continuous")
def plot_predicted(result: Discovery, ax: Axes | None = None) -> Figure:
    """Each sample's held-out prediction against its observed value, for a continuous outcome."""
    unit, in_units = _unit(both := _first_repeat(result))
    both = both / unit
    if result.study.batch is not None:  # or knowing the batch would look like predicting
        both = centred(both, result.study.batch) + both.mean(axis=1, keepdims=True)
    key = [("Held-out sample", _SAMPLE), ("Perfect prediction", GUIDE)]
    figure, axes = plain_axes(ax, "", f"Predicted{in_units}", key)
    name = fitted(ContinuousReport(result).name, 14)
    axes.set_xlabel(f"Observed {name}{in_units}", **literal(name))
    limits = both.min(), both.max()
    scale(axes.xaxis, *limits)
    scale(axes.yaxis, *limits)
    axes.plot(limits, limits, **GUIDE)
    _scatter(axes, *both)
    return figure


@plot_of("Discovery", "continuous")
def plot_residuals(result: Discovery, ax: Axes | None = None) -> Figure:
    """Each sample's error against its held-out prediction, for a continuous outcome."""
    unit, in_units = _unit(both := _first_repeat(result))
    (observed, predicted), final = both / unit, ContinuousReport(result).performance.final
    errors, band = observed - predicted, [-(final.below or 0) / unit, (final.above or 0) / unit]
    key = [("Held-out sample", _SAMPLE), (INTERVAL, BAND)]
    figure, axes = plain_axes(
        ax, f"Predicted{in_units}", f"Observed \N{MINUS SIGN} predicted{in_units}", key
    )
    scale(axes.xaxis, predicted.min(), predicted.max())
    scale(axes.yaxis, min(errors.min(), band[0]), max(errors.max(), band[1]))
    axes.fill_between(axes.get_xlim(), band[0], band[1], color=BLUE, alpha=BAND["alpha"], lw=0)
    axes.plot(axes.get_xlim(), [0, 0], **GUIDE)
    _scatter(axes, predicted, errors)
    return figure
