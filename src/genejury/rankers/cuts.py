"""Supervised discretisation (Fayyad and Irani 1993), with WEKA's "better encoding"."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.rankers.entropy import xlogx_table
from genejury.rankers.order import SortedBlock, accumulate, class_lanes, sort_genes
from genejury.resampling.kernels import kernel
from genejury.resampling.matrix import GeneMatrix
from genejury.resampling.resamples import Resamples
from genejury.resampling.threads import map_threads

_LARGEST_PAIR_TABLE = 1 << 19

Index: TypeAlias = Any  # an unsigned integer, inside a kernel


class CutSearch(NamedTuple):
    """What the search needs for a few resamples. A cost is samples x entropy, as a whole number.

    Attributes
    ----------
    lanes : `class_lanes`; with `pair_costs`, one more channel, whose sums index that table.
    xlogx : n log2 n. Its low bits are zero, so that a cost can carry its level in them.
    pair_costs : for two classes, the cost of every pair of counts; else empty.
    level_mask, bit : those low bits, and the size of one bit of entropy.
    log2, partition_bits : log2(n), and log2(3 ** n - 2).
    """

    lanes: Ints
    n_classes: int
    xlogx: Ints
    pair_costs: Ints
    level_mask: int
    bit: float
    log2: Floats
    partition_bits: Floats


def plan_search(counts: Ints, labels: Ints, n_classes: int) -> CutSearch:
    n_samples = counts.shape[1]
    lanes = class_lanes(counts, labels, n_classes)
    most = lanes.sum(axis=0, dtype=np.int64).max(axis=1)
    size_bits = int(most[0]).bit_length()
    level_bits = n_samples.bit_length()
    fraction_bits = 60 - level_bits - size_bits - size_bits.bit_length()
    xlogx = xlogx_table(2 << size_bits, fraction_bits) << level_bits
    pair_costs = np.empty(0, dtype=np.int64)
    if n_classes == 2 and (most[1] + 1) * (most[2] + 1) <= _LARGEST_PAIR_TABLE:
        first, second = np.ogrid[: most[1] + 1, : most[2] + 1]
        pair_costs = (xlogx[first + second] - xlogx[first] - xlogx[second]).ravel()
        index = lanes[:, 1:2] * np.uint32(most[2] + 1) + lanes[:, 2:3]
        lanes = np.concatenate([lanes, index], axis=1)
    present = np.maximum(np.arange(n_classes + 1), 1)
    return CutSearch(
        lanes,
        n_classes,
        xlogx,
        pair_costs,
        2**level_bits - 1,
        2.0 ** (fraction_bits + level_bits),
        np.log2(np.maximum(np.arange(most[0] + 1), 1)),
        present * np.log2(3) + np.log2(1 - 2 * (1 / 3) ** present),
    )


@kernel
def find_edges(
    search: CutSearch, running: Ints, n_levels: int, distinct: Ints, stack: Ints, edges: Ints
) -> None:
    """Cut one gene for every lane, given its `running` counts.

    Bin b of a lane covers the levels after ``edges[lane, b]`` up to ``edges[lane, b + 1]``. The
    first edge is 0 and the last is `n_levels`. `distinct` and `stack` are scratch.
    """
    # The steps are closures because passing arrays, even inline, costs reference counting.
    # Indices are unsigned, which spares each lookup its test for a negative one.
    _, n_classes, xlogx, pair_costs, level_mask, bit, log2, partition_bits = search
    n_lanes, one = np.uint64(len(edges)), np.uint64(1)

    def describe(lane: Index, low: Index, high: Index) -> tuple[int, float, Index]:
        """A segment's cost, its size, and the number of classes in it."""
        size = running[high, lane] - running[low, lane]
        cost, k, at = xlogx[size], np.uint64(0), lane
        for _ in range(n_classes):
            at += n_lanes
            count = running[high, at] - running[low, at]
            cost -= xlogx[count]
            k += np.uint64(count > 0)
        return cost, float(size), k

    def cheapest_cut(lane: Index, low: Index, high: Index) -> Index:
        # The level rides in the low bits, so a plain minimum finds the leftmost of the best.
        best = np.int64(2**63 - 1)
        if len(pair_costs):
            at = lane + np.uint64(3) * n_lanes
            before, through = running[low, at], running[high, at]
            for level in range(low + one, high):
                here = running[level, at]
                cost = pair_costs[here - before] + pair_costs[through - here]
                best = min(best, cost + np.int64(level))
        else:
            for level in range(low + one, high):
                at, here = lane, running[level, lane]
                cost = xlogx[here - running[low, at]] + xlogx[running[high, at] - here]
                for _ in range(n_classes):
                    at += n_lanes
                    here = running[level, at]
                    cost -= xlogx[here - running[low, at]] + xlogx[running[high, at] - here]
                best = min(best, cost + np.int64(level))
        return np.uint64(best & level_mask)

    def accepted_cut(lane: Index, low: Index, high: Index) -> Index:
        """The level after which to cut a segment, or 0 if no cut pays for its description."""
        n_values = distinct[high, lane] - distinct[low, lane]
        cost, size, k = describe(lane, low, high)
        if n_values < 2 or k < 2:
            return np.uint64(0)
        cut = cheapest_cut(lane, low, high)
        left, n_left, k_left = describe(lane, low, cut)
        right, n_right, k_right = describe(lane, cut, high)
        gain = cost - left - right
        saved = k * (cost / size) - k_left * (left / n_left) - k_right * (right / n_right)
        price = (log2[n_values - one] + partition_bits[k]) * bit - saved
        return cut if gain > 0 and gain > price else np.uint64(0)

    stack[:n_lanes] = 0
    for level in range(n_levels):  # a level of uncounted rows is no candidate for a cut
        for lane in range(n_lanes):
            stack[lane] += running[level + 1, lane] != running[level, lane]
            distinct[level + 1, lane] = stack[lane]
    for lane in range(n_lanes):
        low, depth, n_bins = np.uint64(0), 0, 0
        stack[0] = n_levels
        while depth >= 0:
            high = np.uint64(stack[depth])
            cut = accepted_cut(lane, low, high)
            if cut > 0:
                depth += 1
                stack[depth] = cut
            else:
                n_bins += 1
                edges[lane, n_bins] = high
                low = high
                depth -= 1


@kernel
def workspace(search: CutSearch) -> tuple[Ints, Ints, Ints, Ints, Ints, Ints]:
    """`weights`, `total` and `running` for `accumulate`; the rest for `find_edges`."""
    n_samples, n_channels, n_lanes = search.lanes.shape
    width = n_channels * n_lanes
    return (
        search.lanes.reshape(n_samples, width),
        np.zeros(width, np.uint32),
        np.zeros((n_samples + 1, width), np.uint32),
        np.zeros((n_samples + 1, n_lanes), np.uint32),
        np.zeros(n_samples + n_lanes, np.uint32),
        np.zeros((n_lanes, n_samples + 2), np.int32),
    )


@kernel
def _bin_numbers(rows: Ints, ends_level: Flags, n_present: Ints, search: CutSearch) -> Ints:
    weights, total, running, distinct, stack, edges = workspace(search)
    bins = np.full(rows.shape, -1, np.int16)
    for g in range(len(rows)):
        n_levels = accumulate(rows[g], ends_level[g], n_present[g], weights, total, running)
        find_edges(search, running, n_levels, distinct, stack, edges)
        level, number = 0, 0
        for i in range(n_present[g]):
            number += level == edges[0, number + 1]
            bins[g, rows[g, i]] = number
            level += ends_level[g, i]
    return bins


def discretise(resamples: Resamples, index: int) -> Ints:
    """(genes, rows) of int16 bin numbers for one resample's rows as listed; -1 is a gap."""
    values, labels = resamples.written_out(index)
    matrix = GeneMatrix(values, resamples.matrix.genes)
    search = plan_search(np.ones_like(labels)[None], labels[None], resamples.n_classes)

    def number(block: SortedBlock) -> Ints:
        return _bin_numbers(*block[1:], search)

    return np.concatenate(map_threads(number, sort_genes(matrix)))
