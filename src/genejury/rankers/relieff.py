"""ReliefF (Kononenko 1994), with WEKA's defaults.

A missing value is held as 0.5 on the scale from 0 to 1. A difference is then the plain one plus 0.5
for each missing side, so missing values add one term per row, outside the loops.
"""

from dataclasses import dataclass

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.errors import check_integer
from genejury.options import Options
from genejury.parallel.blocks import blocks
from genejury.parallel.kernels import kernel, summing_kernel
from genejury.parallel.threads import map_threads
from genejury.rankers.ranking import Ranker, rounded_value
from genejury.resampling.resamples import Resamples

_GENES_PER_BLOCK = 256
_MOST_PARTS = 8
_DISTANCES_IN_PARTS = 1 << 25
_DIFFERENCES_PER_PART = 1 << 23  # any fewer take less time than starting a thread
_ROUNDING_ERROR = 1e-14
_SMALLEST_RANGE = 1e-6  # any less is constant, as in WEKA


@dataclass(unsafe_hash=True)
class ReliefF(Options, Ranker):
    """Rewards a gene for differing between near samples of different classes, and not within one.

    Parameters
    ----------
    neighbours : int, default=10
        How many of the nearest samples in each class a sample is compared with.

    Examples
    --------
    >>> from genejury import rank_genes
    >>> rank_genes([[1, 5], [2, 6], [8, 5], [9, 6]], [0, 0, 1, 1], ReliefF(neighbours=1))
    array([1., 2.])
    """

    neighbours: int = 10

    def score(self, resamples: Resamples, needed: int = 0) -> Floats:
        neighbours = check_integer("neighbours", self.neighbours, 1)
        indices = range(len(resamples))
        return np.array(map_threads(lambda i: _score(resamples, i, neighbours), indices))


def _score(resamples: Resamples, index: int, neighbours: int) -> Floats:
    values = resamples.matrix.values
    rows = resamples.row_order[index, : np.count_nonzero(resamples.counts[index])]
    counts = resamples.counts[index, rows]
    # The parts depend on the shape alone, so sums do not change with the number of threads.
    pairs = len(rows) ** 2
    worthwhile = 1 + pairs * values.shape[1] // _DIFFERENCES_PER_PART
    n_parts = min(max(_DISTANCES_IN_PARTS // pairs, 2), worthwhile, _MOST_PARTS)
    n_blocks = -(-values.shape[1] // _GENES_PER_BLOCK)
    parts = blocks(values.shape[1], -(-n_blocks // n_parts) * _GENES_PER_BLOCK)
    partial = map_threads(lambda part: _distances(values, rows, part.start, part.stop), parts)
    distances = partial.pop()
    while partial:
        distances += partial.pop()
    labels = resamples.labels[index, rows]
    neighbours = min(neighbours, int(counts.sum()))
    near, pull, missing_pull = _listed(
        _pulls(distances, counts, labels, resamples.n_classes, neighbours)
    )

    def update(part: slice) -> Floats:
        return _weigh(values, rows, part.start, part.stop, near, pull, missing_pull)

    scores = np.concatenate(map_threads(update, parts))
    scores[np.abs(scores) < _ROUNDING_ERROR] = 0
    return scores


@kernel
def _scale(
    values: Floats, rows: Ints, start: int, stop: int, scaled: Floats, missing: Floats
) -> None:
    """Fill `scaled` with a block of genes, and `missing` with 0.5 for each NaN in a row."""
    width = stop - start
    low, high = np.full(width, np.inf), np.full(width, -np.inf)
    for i in range(len(rows)):
        source = values[rows[i], start:stop]
        for g in range(width):
            value = np.float64(source[g])
            scaled[i, g] = value
            low[g] = value if value < low[g] else low[g]
            high[g] = value if value > high[g] else high[g]
    for g in range(width):
        high[g] = 1 / (high[g] - low[g]) if high[g] - low[g] >= _SMALLEST_RANGE else 0.0
    for i in range(len(rows)):
        n_missing = 0
        for g in range(width):
            value = scaled[i, g]
            n_missing += np.isnan(value)
            scaled[i, g] = 0.5 if np.isnan(value) else (value - low[g]) * high[g]
        missing[i] = n_missing / 2


@summing_kernel
def _add_distances(scaled: Floats, width: int, distances: Floats) -> None:
    # Tiles of four rows by four: each value that is loaded serves four pairs.
    for i in range(0, len(scaled), 4):
        for j in range(0, i + 1, 4):
            aw = ax = ay = az = bw = bx = by = bz = cw = cx = cy = cz = dw = dx = dy = dz = 0.0
            for g in range(width):
                a, b, c, d = scaled[i, g], scaled[i + 1, g], scaled[i + 2, g], scaled[i + 3, g]
                w, x, y, z = scaled[j, g], scaled[j + 1, g], scaled[j + 2, g], scaled[j + 3, g]
                aw, ax, ay, az = aw + abs(a - w), ax + abs(a - x), ay + abs(a - y), az + abs(a - z)
                bw, bx, by, bz = bw + abs(b - w), bx + abs(b - x), by + abs(b - y), bz + abs(b - z)
                cw, cx, cy, cz = cw + abs(c - w), cx + abs(c - x), cy + abs(c - y), cz + abs(c - z)
                dw, dx, dy, dz = dw + abs(d - w), dx + abs(d - x), dy + abs(d - y), dz + abs(d - z)
            tile = (aw, ax, ay, az, bw, bx, by, bz, cw, cx, cy, cz, dw, dx, dy, dz)
            for cell in range(16):
                distances[i + cell // 4, j + cell % 4] += tile[cell]


@kernel
def _distances(values: Floats, rows: Ints, start: int, stop: int) -> Floats:
    """Manhattan distances over some genes, in the lower triangle."""
    padded = (len(rows) + 3) // 4 * 4
    scaled, distances = np.zeros((padded, _GENES_PER_BLOCK)), np.zeros((padded, padded))
    missing, all_missing = np.zeros(len(rows)), np.zeros(len(rows))
    for first in range(start, stop, _GENES_PER_BLOCK):
        last = min(first + _GENES_PER_BLOCK, stop)
        _scale(values, rows, first, last, scaled, missing)
        _add_distances(scaled, last - first, distances)
        for i in range(len(rows)):
            all_missing[i] += missing[i]
    for i in range(len(rows)):
        for j in range(i + 1):
            distances[i, j] += all_missing[i] + all_missing[j]
    return distances


@kernel
def _pulls(
    distances: Floats, counts: Ints, labels: Ints, n_classes: int, neighbours: int
) -> Floats:
    """The weight that each pair's difference has in a gene's score, in the lower triangle."""
    n_rows, total = len(counts), 0.0
    class_sizes = np.zeros(n_classes)
    for i in range(n_rows):
        class_sizes[labels[i]] += counts[i]
        total += counts[i]
    room = min(neighbours, n_rows)
    pulls = np.zeros((n_rows, n_rows))
    best, best_row = np.empty((n_classes, room + 1)), np.zeros((n_classes, room + 1), np.int64)
    for i in range(n_rows):
        best[:] = np.inf
        for j in range(n_rows):
            if j == i and counts[i] == 1:  # only a repeat of a sample can be its neighbour
                continue
            distance, c, slot = rounded_value(distances[max(i, j), min(i, j)]), labels[j], room
            while slot > 0 and distance < best[c, slot - 1]:
                best[c, slot], best_row[c, slot] = best[c, slot - 1], best_row[c, slot - 1]
                slot -= 1
            best[c, slot], best_row[c, slot] = distance, j
        for c in range(n_classes):
            is_own = c == labels[i]
            wanted = min(neighbours, class_sizes[c] - is_own)
            share = -1.0 if is_own else class_sizes[c] / (total - class_sizes[labels[i]])
            left, slot = wanted, 0
            while left > 0:
                j = best_row[c, slot]
                taken = min(left, counts[j] - (j == i))
                pulls[max(i, j), min(i, j)] += share * taken / wanted * counts[i] / total
                left, slot = left - taken, slot + 1
    return pulls


@kernel
def _listed(pulls: Floats) -> tuple[Ints, Floats, Floats]:
    """Each row's partners and their pulls, padded to fours; and all the pull on each row."""
    most, on_row = 0, np.zeros(len(pulls))
    for i in range(len(pulls)):
        n_near = 0
        for j in range(i + 1):
            n_near += pulls[i, j] != 0
        most = max(most, n_near)
    near = np.zeros((len(pulls), (most + 3) // 4 * 4), np.int64)
    pull = np.zeros(near.shape)
    for i in range(len(pulls)):
        n_near = 0
        for j in range(i + 1):
            if pulls[i, j]:
                near[i, n_near], pull[i, n_near], n_near = j, pulls[i, j], n_near + 1
                on_row[i] += pulls[i, j]
                on_row[j] += pulls[i, j]
    return near, pull, on_row


@kernel
def _weigh(
    values: Floats,
    rows: Ints,
    start: int,
    stop: int,
    near: Ints,
    pull: Floats,
    missing_pull: Floats,
) -> Floats:
    scaled, missing = np.zeros((len(rows), _GENES_PER_BLOCK)), np.zeros(len(rows))
    scores = np.zeros(stop - start)
    for first in range(start, stop, _GENES_PER_BLOCK):
        last = min(first + _GENES_PER_BLOCK, stop)
        _scale(values, rows, first, last, scaled, missing)
        block = scores[first - start : last - start]
        for i in range(len(rows)):
            for k in range(0, near.shape[1], 4):
                a, b, c, d = near[i, k], near[i, k + 1], near[i, k + 2], near[i, k + 3]
                of_a, of_b, of_c, of_d = pull[i, k], pull[i, k + 1], pull[i, k + 2], pull[i, k + 3]
                if not of_a:
                    break
                for g in range(len(block)):
                    own = scaled[i, g]
                    pair = of_a * abs(own - scaled[a, g]) + of_b * abs(own - scaled[b, g])
                    pair += of_c * abs(own - scaled[c, g]) + of_d * abs(own - scaled[d, g])
                    block[g] += pair
            if missing[i]:
                source = values[rows[i], first:last]
                for g in range(len(block)):
                    block[g] += missing_pull[i] / 2 if np.isnan(source[g]) else 0.0
    return scores
