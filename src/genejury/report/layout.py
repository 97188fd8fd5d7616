"""Fixed layouts, in inches. A layout engine would draw every figure twice."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator

from genejury.arrays import Floats
from genejury.report.style import INK, PNG_DPI, RULE, WASH, Plate, fallback_fonts
from genejury.report.text import ems, fitted, shortened

HALF, FULL = 4.6, 9.4
"""The widths of figures that take half of the page, and all of it."""

SHARES = (0, 0.25, 0.5, 0.75, 1)
EM = 9 / 72

Key = Sequence[tuple[object, dict[str, Any]]]
"""Names, each with the Line2D properties of its symbol."""

_KEY_ROW, _SYMBOL, _MOST_IN_KEY = 0.2, 0.3, 24
_SHADES = LinearSegmentedColormap.from_list("shades", [WASH, "#6baed6", "#08457e"])


def write(axes: Any, x: float, y: float, text: str, **look: Any) -> None:
    """Text on axes or a figure, in whatever font has its letters."""
    fonts: dict[str, Any] = {} if text.isascii() else {"fontfamily": fallback_fonts()}
    axes.text(x, y, text, **{"size": 9, "va": "center", **fonts, **look})


def new_plate(width: float, height: float, *keys: Key) -> Plate:
    """A figure with `height` to draw in, and above that its `keys`, side by side."""
    share = width / max(len(keys), 1)
    places = [place for n, key in enumerate(keys) for place in _lay_out(key, n * share, share)]
    if places:
        height += _KEY_ROW * (max(row for _, row, *_ in places) + 1) + 0.06
    plate = Plate(figsize=(width, height), dpi=PNG_DPI)
    for x, row, label, look in places:
        y = 1 - _KEY_ROW * (row + 0.7) / height
        across = (x + np.array([0, 0.11, 0.22])) / width
        plate.add_artist(Line2D(across, [y] * 3, markevery=[1], solid_capstyle="butt", **look))
        write(plate, (x + _SYMBOL - 0.03) / width, y, label)
    return plate


def _lay_out(key: Key, left: float, width: float) -> Iterator[tuple[float, int, str, Any]]:
    if len(key) > _MOST_IN_KEY:
        key = [*key[: _MOST_IN_KEY - 1], (f"and {len(key) - _MOST_IN_KEY + 1} more", {"ls": ""})]
    x, row = 0.15, 0
    for name, look in key:
        label = fitted(name, 24)
        needed = _SYMBOL + EM * ems(label) + 0.08
        if x + needed > width:
            x, row = 0.15, row + 1
        yield left + x, row, label, look
        x += needed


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


def name_rows(axes: Axes, labels: Sequence[str], most: int = 60) -> None:
    """Of more than `most` rows, only some are named."""
    gap = 0.07 / (axes.get_position().width * axes.figure.bbox.width / PNG_DPI)
    for row in range(0, len(labels), -(-len(labels) // most)):
        write(axes, -gap, row, labels[row], ha="right", transform=axes.get_yaxis_transform())


def scale(axis: Any, low: float, high: float, ticks: Any = None, margin: float = 0.03) -> None:
    """Set an axis's limits and its ticks, which are round numbers unless given."""
    if not high - low > 1e-9:
        low, high = low - 0.05, high + 0.05
    if ticks is None:
        ticks = np.round(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high), 9) + 0.0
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


def count_grid(
    shares: Floats, texts: Sequence[Sequence[str]], down: Sequence[object], along: Sequence[object]
) -> tuple[Plate, Axes]:
    """Cells shaded by `shares`, from 0 to 1, with `texts` in them and names on two sides."""
    labels, left = row_labels(down, 1.9)
    width = min(HALF - left - 0.5, 1.35 * len(along))
    is_level = max(ems(str(name)) for name in along) * EM < width / len(along)
    below, depth = ([shortened(n) for n in along], 0.2) if is_level else row_labels(along, 1.1)
    plate = new_plate(HALF, 3.1 + depth)
    axes = add_axes(plate, (HALF - width + left + 0.2) / 2, depth + 0.35, width, 2.65)
    edges = np.arange(len(labels) + 1) - 0.5
    cells: dict[str, Any] = (
        {"ec": "white", "lw": 0.8} if len(labels) <= 20 else {"rasterized": True}
    )
    axes.pcolormesh(edges, edges, shares, cmap=_SHADES, vmin=0, vmax=1, **cells)
    axes.set(xlim=edges[[0, -1]], ylim=edges[[-1, 0]])
    axes.spines[:].set_visible(False)
    axes.xaxis.set_label_coords(0.5, -(depth + 0.1) / 2.65)
    axes.yaxis.set_label_coords(-(left - 0.03) / width, 0.5)
    name_rows(axes, labels, most=20)
    look = {"va": "top", "ha": "center", "rotation": 0 if is_level else 90}
    for column in range(0, len(below), -(-len(below) // 20)):
        write(axes, column, -0.025, below[column], transform=axes.get_xaxis_transform(), **look)
    size = min(11, 30 * width / len(along))
    for row, line in enumerate(texts):
        for column, text in enumerate(line):
            if text:
                shade = "white" if shares[row, column] > 0.66 else INK
                write(axes, column, row, text, ha="center", color=shade, size=size)
    return plate, axes
