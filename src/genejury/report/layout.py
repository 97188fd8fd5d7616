"""Fixed layouts, in inches. A layout engine would draw every figure twice."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator

from genejury.arrays import Floats
from genejury.report.style import INK, PNG_DPI, RULE, Plate, fallback_fonts
from genejury.report.text import ems, fitted

HALF, FULL = 4.6, 9.4
"""The widths of figures that take half of the page, and all of it."""

SHARES = (0, 0.25, 0.5, 0.75, 1)
EM = 9 / 72

Key = Sequence[tuple[object, dict[str, Any]]]
"""Names, each with the Line2D properties of its symbol."""

_KEY_ROW, _SYMBOL, _MOST_IN_KEY, _MOST_NAMES = 0.2, 0.3, 24, 60


def write(axes: Any, x: float, y: float, text: str, **look: Any) -> None:
    """Text on axes or a figure, in whatever font has its letters."""
    fonts: dict[str, Any] = {} if text.isascii() else {"fontfamily": fallback_fonts()}
    axes.text(x, y, text, **{"size": 9, "va": "center", **fonts, **look})


def new_plate(width: float, height: float, key: Key = ()) -> Plate:
    """A figure with `height` to draw in, and room above that for its `key`."""
    places, x, row = [], 0.15, 0
    for name, look in key[:_MOST_IN_KEY]:
        label = fitted(name, 24)
        needed = _SYMBOL + EM * ems(label) + 0.08
        if x + needed > width:
            x, row = 0.15, row + 1
        places.append((x, row, label, look))
        x += needed
    total = height + (_KEY_ROW * (row + 1) + 0.06 if key else 0)
    plate = Plate(figsize=(width, total), dpi=PNG_DPI)
    for x, row, label, look in places:
        y = 1 - _KEY_ROW * (row + 0.7) / total
        across = (x + np.array([0, 0.11, 0.22])) / width
        plate.add_artist(Line2D(across, [y] * 3, markevery=[1], **look))
        write(plate, (x + _SYMBOL - 0.03) / width, y, label)
    return plate


def add_axes(plate: Plate, left: float, bottom: float, width: float, height: float) -> Axes:
    across, up = plate.get_size_inches()
    axes = plate.add_axes((left / across, bottom / up, width / across, height / up))
    axes.set_autoscale_on(False)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(NullLocator())
    # Given places spare Matplotlib from measuring every label.
    axes.xaxis.set_label_coords(0.5, -0.3 / height)
    axes.yaxis.set_label_coords(-0.45 / width, 0.5)
    axes.set_title("", y=1)
    return axes


def plain_axes(x: str, y: str, key: Key = ()) -> tuple[Plate, Axes]:
    """The usual half-width figure."""
    plate = new_plate(HALF, 3.3, key)
    axes = add_axes(plate, 0.7, 0.55, HALF - 0.9, 2.65)
    axes.set(xlabel=x, ylabel=y)
    return plate, axes


def row_axes(
    names: Iterable[object], x: str, key: Key = (), width: float = HALF, pitch: float = 0.19
) -> tuple[Plate, Axes]:
    """A figure with a named row for each of `names`, the first at the top."""
    labels, left = row_labels(names, 0.45 * width)
    height = max(pitch * len(labels), 0.6)
    plate = new_plate(width, height + 0.65, key)
    axes = add_axes(plate, left, 0.55, width - left - 0.25, height)
    axes.set(xlabel=x, ylim=(len(labels) - 0.4, -0.6))
    axes.spines["left"].set_visible(False)
    name_rows(axes, labels)
    return plate, axes


def row_labels(names: Iterable[object], most: float) -> tuple[list[str], float]:
    """Names cut to `most` inches, and the margin that they need."""
    labels = [fitted(name, most / EM) for name in names]
    return labels, EM * max(map(ems, labels)) + 0.18


def name_rows(axes: Axes, labels: Sequence[str]) -> None:
    gap = 0.07 / (axes.get_position().width * axes.figure.bbox.width / PNG_DPI)
    for row in range(0, len(labels), -(-len(labels) // _MOST_NAMES)):
        write(axes, -gap, row, labels[row], ha="right", transform=axes.get_yaxis_transform())


def scale(axis: Any, low: float, high: float, ticks: Any = None, margin: float = 0.03) -> None:
    """Set an axis's limits and its ticks, which are round numbers unless given."""
    if not high - low > 1e-9:
        low, high = low - 0.05, high + 0.05
    if ticks is None:
        ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high).round(9) + 0.0
    reach = margin * (high - low)
    ticks = [tick for tick in ticks if low - reach <= tick <= high + reach]
    axis.set_ticks(ticks, [f"{tick:,g}" for tick in ticks])
    axis.axes.set(**{f"{axis.axis_name}lim": (low - reach, high + reach)})


def segments(axes: Axes, x0: Any, y0: Any, x1: Any, y1: Any, **look: Any) -> None:
    """Many straight lines as one artist."""
    x0, y0, x1, y1 = (np.ravel(end) for end in np.broadcast_arrays(x0, y0, x1, y1))
    gaps = np.full(len(x0), np.nan)
    x, y = np.column_stack([x0, x1, gaps]).ravel(), np.column_stack([y0, y1, gaps]).ravel()
    axes.plot(x, y, **{"color": RULE, "lw": 0.8, "solid_capstyle": "butt", **look})


def dots(axes: Axes, x: Floats, y: Floats, size: float, colour: str = INK) -> None:
    """Thousands of dots as one path: lines of next to no length, with round ends."""
    nudge = 1e-5 * np.ptp(axes.get_xlim())
    segments(axes, x, y, x + nudge, y, color=colour, lw=size, solid_capstyle="round", snap=False)
