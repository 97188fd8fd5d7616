"""Find copies and near-copies of a sample, without labels.

Near-copies are a few samples that lie far closer to each other than to anyone else, and far
closer than a typical sample lies to its nearest stranger. Both yardsticks look past a sample's
own copies, so they hold when every sample has some.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from genejury.arrays import Flags, Floats, Ints
from genejury.preprocess.neighbours import nearest, standardise, without_broad_trends
from genejury.preprocess.sketch import draw_sketch, spaced_rows
from genejury.resampling.threads import thread_limit

# The largest ratio of the distance within a set to that outside it, for sets of 2, 3, ... samples.
# The larger a set, the likelier it is a class or a batch.
_RATIOS = np.array([0.6, 0.6, 0.5, 0.3, 0.3, 0.15, 0.15, 0.15, 0.15])
_BEYOND_DOUBT = 0.03
_FEWEST_GENES = 20
_FEWEST_SETS = 8
_FALSE_SHARE = 0.001
_REACH = 4  # neighbours looked at, in multiples of the size of a set


def find_copies(
    values: Floats, kind: str | None = None, batch: Ints | None = None, *, strict: bool = False
) -> list[Ints]:
    """The sets of rows of `values` that are one sample, in order of their first rows.

    `batch` holds a code for each row, and lets a copy be recognised in another batch. `strict`
    keeps only the sets that are all but identical.
    """
    with thread_limit(None):
        sketch = draw_sketch(values, kind)
        n_samples, n_genes = sketch.raw.shape
        if not n_genes:
            return []
        first = _first_identical(sketch.raw)
        links = [np.stack([np.arange(n_samples), first])]
        distinct = np.unique(first)
        if n_genes >= _FEWEST_GENES and len(distinct) > 3:
            scaled, codes = sketch.scaled[distinct], None if batch is None else batch[distinct]
            for view in _views(scaled, codes):
                links.append(distinct[_close_pairs(view, strict)])
        pairs = np.concatenate(links, axis=1)
        pairs = pairs[:, pairs[0] != pairs[1]]
        if not pairs.size:
            return []
        telling = np.zeros(n_samples, dtype=bool)
        rows = np.unique(pairs)
        telling[rows] = _too_rare_for_chance(sketch.raw, rows)
        return linked_sets(pairs[:, telling[pairs].all(axis=0)], n_samples)


def linked_sets(pairs: Ints, n_samples: int) -> list[Ints]:
    """The sets of two or more rows that the (2, links) `pairs` tie together."""
    graph = coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(n_samples, n_samples))
    numbers = connected_components(graph, directed=False)[1]
    sets = np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])
    return [rows for rows in sets if len(rows) > 1]


def _first_identical(raw: Floats) -> Ints:
    seen: dict[bytes, int] = {}
    return np.array([seen.setdefault(row.tobytes(), number) for number, row in enumerate(raw)])


def _views(scaled: Floats, batch: Ints | None) -> list[Floats]:
    """Standardised genes; and, as a copy may lie in another batch, those without batch effects."""
    plain = standardise(scaled)
    level = without_broad_trends(plain if batch is None else standardise(scaled, batch))
    if batch is None:
        return [plain] if level is plain else [plain, level]
    return [plain, level]


def _close_pairs(view: Floats, strict: bool) -> Ints:
    """(2, links) rows that each count the other among their copies."""
    n_samples = len(view)
    distances, others = nearest(view, min(n_samples - 1, _REACH * (len(_RATIOS) + 1)))
    limits = _RATIOS[: distances.shape[1] - 1]
    sizes, ratios = _count_copies(distances, limits)
    in_sets = sizes > 0
    # A handful of tight sets that hold most samples are conditions with their replicates.
    if strict or (in_sets.mean() > 0.5 and (1 / (sizes + 1)).sum() < _FEWEST_SETS - 0.5):
        limits = np.minimum(limits, _BEYOND_DOUBT)
    chance = _ratio_beyond_chance(ratios[in_sets], _dimension(distances, sizes), n_samples)
    sizes, _ = _count_copies(distances, np.minimum(limits, chance))
    rows, places = np.nonzero(np.arange(distances.shape[1]) < sizes[:, None])
    partners = others[rows, places]
    mutual = np.isin(rows * n_samples + partners, partners * n_samples + rows)
    return np.stack([rows[mutual], partners[mutual]])


def _count_copies(distances: Floats, limits: Floats) -> tuple[Ints, Floats]:
    """How many of each sample's neighbours come before a wide gap, and the ratio across it."""
    inside, outside = distances[:, : len(limits)], distances[:, 1 : len(limits) + 1]
    rows, counts = np.arange(len(distances)), np.arange(1, len(limits) + 1)
    sizes = ((inside < limits * outside) * counts).max(axis=1)
    ratios = inside / np.minimum(outside, np.median(distances[rows, sizes]))
    sizes = ((ratios < limits) * counts).max(axis=1)
    return sizes, ratios[rows, sizes - 1]


def _dimension(distances: Floats, sizes: Ints) -> float:
    """In how many directions samples differ locally, from how fast neighbours grow in number."""
    rows = np.arange(len(distances))
    far = np.minimum(_REACH * (sizes + 1), distances.shape[1]) - 1
    growth = np.log(distances[rows, far] / distances[rows, sizes]) / np.log(_REACH)
    return 1 / max(float(np.median(growth)), 1e-3)


def _ratio_beyond_chance(ratios: Floats, dimension: float, n_samples: int) -> float:
    """The largest ratio at which hardly any finds are chance.

    Among unrelated points, a share `ratio ** dimension` have a neighbour that much closer than
    the next.
    """
    ratios = np.sort(ratios)
    limits = (_FALSE_SHARE * np.arange(1, len(ratios) + 1) / n_samples) ** (1 / dimension)
    return float(limits[ratios < limits].max(initial=0))


def _too_rare_for_chance(raw: Floats, rows: Ints) -> Flags:
    """Whether a row's values are so particular that no other sample would match them by luck.

    Rounded measurements of a few genes, genotypes of a small panel and empty samples are not.
    """
    crowd = spaced_rows(raw)

    def surprise(row: Floats) -> float:
        matches = np.count_nonzero(crowd == row, axis=0)[~np.isnan(row)]
        return -np.log(np.maximum(matches, 1) / len(crowd)).sum()

    needed = 2 * np.log(len(raw)) + 20
    return np.array([surprise(row) > needed and np.nanstd(row) > 0 for row in raw[rows]])
