"""The genes that a page's table has no room for, packed so that its search box finds them too."""

import base64
import json
import zlib
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

_MOST_BYTES = 2_600_000  # of the page's 5 MB
_MOST_ROWS = 65_000  # a whole transcriptome
_ROWS_BESIDE_NAMES = 10_000
_LONGEST_SHARED = 20  # characters; compression finds the rest


class Packed(NamedTuple):
    """The `text` that page.js unpacks. It holds `n_rows` whole, and perhaps the others' names."""

    text: str
    n_rows: int
    has_all: bool


def pack(
    count: int, columns: Callable[[int], list[list[str]]], names: Callable[[int], Iterable[str]]
) -> Packed:
    """As much as fits of `count` genes: all their rows; or the best rows and the others' names.

    `columns(n)` gives the cells of the first n, and `names(n)` the ids and names of the others.
    """
    n_rows = min(count, _ROWS_BESIDE_NAMES)
    cells = columns(count if count <= _MOST_ROWS else n_rows)
    if count <= _MOST_ROWS and len(text := _squeezed(cells, count)) <= _MOST_BYTES:
        return Packed(text, count, True)
    while len(text := _squeezed(cells, n_rows)) > _MOST_BYTES // 4:
        n_rows //= 2
    with_names = _squeezed(cells, n_rows, _front_coded(names(n_rows)))
    fits = len(with_names) <= _MOST_BYTES
    return Packed(with_names if fits else text, n_rows, fits)


def _front_coded(names: Iterable[str]) -> str:
    """Sorted, a line each. The first character counts those shared with the line before, from 0."""
    ordered = sorted(set(names))
    starts = np.array(["", *ordered], f"U{_LONGEST_SHARED}")[:, None].view(np.uint32)
    # JavaScript counts characters beyond ASCII otherwise, and 0 only pads.
    is_shared = (starts[1:] == starts[:-1]) & (starts[1:] > 0) & (starts[1:] < 128)
    lengths = np.logical_and.accumulate(is_shared, axis=1).sum(axis=1).tolist()
    return "\n".join(chr(ord("0") + n) + name[n:] for n, name in zip(lengths, ordered, strict=True))


def _squeezed(columns: list[list[str]], n_rows: int, names: str = "") -> str:
    lines = ["\n".join(column[:n_rows]) for column in columns]  # columns compress better than rows
    text = json.dumps({"columns": lines, "names": names}, ensure_ascii=False)
    return base64.b64encode(zlib.compress(text.encode())).decode()
