"""Find duplicates and near-duplicates of a sample, without labels.

Near-duplicates are a few samples that lie far closer to each other than to any other, and far
closer than a typical sample lies to its nearest unrelated one. Both baselines skip a sample's own
duplicates, so they hold when every sample has some.
"""

from collections import Counter
from hashlib import sha256

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.parallel.threads import thread_limit
from genejury.preprocess.sketch import (
    FEWEST_SHARED,
    Sketch,
    draw_sketch,
    nearest,
    standardise,
    without_broad_trends,
)

# The largest ratio of the distance within a set to that outside it, for sets of 2, 3, ... samples.
# The larger a set and the fewer there are, the likelier it is a class or a batch.
_BY_DESIGN = np.array([0.68, 0.68, 0.6, 0.5, 0.5, *[0.3] * 4])  # most samples, in many sets
_ODD_ONES = np.array([0.55, 0.5, 0.4, *[0.05] * 6])  # some sets among 8 or more samples
_FEW_SETS = np.array([0.35, 0.35, *[0.03] * 7])  # 5 to 7 sets hold most samples
_NEAR_IDENTICAL = np.array([0.03, 0.03])
_SUSPECTED = np.maximum(_BY_DESIGN, [0.8, 0.8, *[0] * 7])  # left out of the baselines

_CROWD = 200  # samples that show how common a value is
_FALSE_MATCHES = 1e-9  # far too few on purpose: genes are not independent
_FALSE_SHARE = 0.001
_REACH = 4  # neighbours looked at, in multiples of the size of a set


def find_duplicates(
    values: Floats, kind: str | None = None, batch: Ints | None = None, *, strict: bool = False
) -> list[Ints]:
    """The sets of rows of `values` that are one sample, in order of their first rows.

    `batch` holds a code for each row, so that duplicates are found across batches. `strict`
    keeps only the sets that are all but identical.
    """
    with thread_limit(None):
        sketch = draw_sketch(values, kind)
        first = _first_identical(values, sketch.raw)
        repeated = np.flatnonzero(first != np.arange(len(first)))
        # In sparse data it may take every gene to show that a match is not luck.
        telling = [
            row
            for row in np.unique(first[repeated])
            if _too_rare_for_chance(sketch.raw, row) or _too_rare_for_chance(values, row)
        ]
        repeated = repeated[np.isin(first[repeated], telling)]
        near = _near_pairs(sketch, np.unique(first), batch, strict)
    return linked_sets(np.hstack([[repeated, first[repeated]], near]), len(values))


def linked_sets(pairs: Ints, n_samples: int) -> list[Ints]:
    """The sets of two or more rows that the (2, links) `pairs` tie together."""
    if not pairs.size:
        return []
    from scipy.sparse import coo_array  # slow to load, and most studies have no duplicates
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(n_samples, n_samples))
    numbers = connected_components(graph, directed=False)[1]
    sets = np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])
    return [rows for rows in sets if len(rows) > 1]


def _first_identical(values: Floats, raw: Floats) -> Ints:
    """For each row, the first with the same values. Only rows alike in `raw` are read in full."""
    marks = [row.tobytes() for row in raw]
    times = Counter(marks)
    seen: dict[bytes, int] = {}
    first = np.arange(len(values))
    for row, mark in enumerate(marks):
        if times[mark] > 1:
            first[row] = seen.setdefault(sha256(values[row].tobytes()).digest(), row)
    return first


def _near_pairs(sketch: Sketch, rows: Ints, batch: Ints | None, strict: bool) -> Ints:
    """(2, links) near-duplicates among `rows`."""
    if sketch.raw.shape[1] < FEWEST_SHARED or len(rows) < 4:
        return np.empty((2, 0), np.intp)
    views = _views(sketch.scaled[rows], None if batch is None else batch[rows])
    pairs = rows[np.hstack([_close_pairs(view, strict) for view in views])]
    telling = [row for row in np.unique(pairs) if _too_rare_for_chance(sketch.raw, row)]
    return pairs[:, np.isin(pairs, telling).all(axis=0)]


def _views(scaled: Floats, batch: Ints | None) -> list[Floats]:
    """Standardised genes; and, for duplicates across batches, those without batch effects."""
    plain = standardise(scaled)
    level = without_broad_trends(plain if batch is None else standardise(scaled, batch))
    return [plain] if level is plain else [plain, level]


def _close_pairs(view: Floats, strict: bool) -> Ints:
    """(2, links) rows that each count the other among their duplicates."""
    n_samples = len(view)
    distances, others = nearest(view, min(n_samples - 1, _REACH * (len(_SUSPECTED) + 1)))
    inside, outside = distances[:, :-1], distances[:, 1:]
    suspects = _before_jump(inside / outside, _SUSPECTED)
    typical = np.median(distances[np.arange(n_samples), suspects])
    ratios = inside / np.minimum(outside, typical)
    limits = _NEAR_IDENTICAL if strict else _limits(ratios, _dimension(distances, suspects))
    rows, places = np.nonzero(np.arange(others.shape[1]) < _before_jump(ratios, limits)[:, None])
    partners = others[rows, places]
    mutual = np.isin(rows * n_samples + partners, partners * n_samples + rows)
    return np.stack([rows[mutual], partners[mutual]])


def _before_jump(ratios: Floats, limits: Floats) -> Ints:
    """How many of each sample's neighbours come before the last wide jump in distance."""
    reach = min(len(limits), ratios.shape[1])
    return ((ratios[:, :reach] < limits[:reach]) * np.arange(1, reach + 1)).max(axis=1)


def _limits(ratios: Floats, dimension: float) -> Floats:
    """The ratios that mark duplicates in this study, which may have replicates by design."""
    sizes = _before_jump(ratios, _SUSPECTED) + 1
    rows = np.flatnonzero(sizes > 1)
    jumps = ratios[rows, sizes[rows] - 2]
    limits = _ODD_ONES
    if 2 * len(rows) > len(sizes):
        many = round((1 / sizes[rows]).sum()) >= max(8, 2.5 * np.median(sizes[rows]))
        if many and np.median(jumps) ** dimension < 0.1:  # the share that chance would give
            return _BY_DESIGN
        if (units := round((1 / sizes).sum())) < 8:
            limits = _FEW_SETS if units >= 5 else _NEAR_IDENTICAL
    return np.minimum(limits, _ratio_beyond_chance(jumps, dimension, len(sizes)))


def _dimension(distances: Floats, suspects: Ints) -> float:
    """In how many directions samples differ locally, from how fast neighbours grow in number."""
    rows = np.arange(len(distances))
    far = np.minimum(_REACH * (suspects + 1), distances.shape[1]) - 1
    growth = np.log(distances[rows, far] / distances[rows, suspects]) / np.log(_REACH)
    return 1 / max(float(np.median(growth)), 1e-3)


def _ratio_beyond_chance(ratios: Floats, dimension: float, n_samples: int) -> float:
    """The largest ratio at which hardly any finds are chance.

    Among unrelated points, a share `ratio ** dimension` have a neighbour that much closer than
    the next.
    """
    ratios = np.sort(ratios)
    limits = (_FALSE_SHARE * np.arange(1, len(ratios) + 1) / n_samples) ** (1 / dimension)
    return float(limits[ratios < limits].max(initial=0))


def _too_rare_for_chance(values: Floats, row: int) -> bool:
    """Whether a row's values are so particular that no other sample would match them by luck.

    Rounded measurements of a few genes, genotypes of a small panel and empty samples are not.
    """
    measured = ~np.isnan(values[row])
    if not measured.any() or np.ptp(values[row, measured]) == 0:
        return False
    crowd = values[:: -(-len(values) // _CROWD)]
    matches = (crowd == values[row]).sum(axis=0, dtype=np.uint8)[measured]
    surprise = -np.log(np.maximum(matches, 1) / len(crowd)).sum()
    return bool(surprise > np.log(len(values) ** 2 / _FALSE_MATCHES))
