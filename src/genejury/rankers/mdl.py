"""Information gain, gain ratio, symmetric uncertainty and chi-squared, on supervised bins."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import entr

from genejury.arrays import Flags, Floats, Ints
from genejury.parallel.blocks import even_blocks
from genejury.parallel.kernels import kernel
from genejury.parallel.threads import map_threads
from genejury.rankers.boundaries import MOST_LANES, Tallies, mark_boundaries, tally_boundaries
from genejury.rankers.cuts import Costs, Index, find_bins, plan_search, workspace
from genejury.rankers.order import SortedBlock, sort_genes
from genejury.resampling.resamples import Resamples


class BinScores(NamedTuple):
    """(resamples, genes) each, entropies in bits. A gene with no accepted cut has 0 in all."""

    gain: Floats
    bin_entropy: Floats
    chi_squared: Floats
    class_entropy: Floats


def score_bins(resamples: Resamples) -> BinScores:
    """One discretisation serves all four scores: use as ``resamples.shared(score_bins)``."""
    counts, labels, n_classes = resamples.counts, resamples.labels, resamples.n_classes
    scores = np.empty((3, len(resamples), resamples.matrix.n_genes))
    sizes = resamples.class_sizes.astype(float)
    steps = [
        (some, plan_search(counts[some], labels[some], n_classes))
        for some in even_blocks(len(resamples), MOST_LANES)
    ]

    def fill(block: SortedBlock) -> None:
        for some, (tallies, costs) in steps:
            of_block = _score_block(*block[1:], tallies, costs, workspace(tallies), sizes[some])
            scores[:, some, block.genes] = of_block.T

    map_threads(fill, resamples.matrix.shared(sort_genes))
    class_entropy = entr(sizes / sizes.sum(axis=1, keepdims=True)).sum(axis=1) / np.log(2)
    return BinScores(scores[0], scores[1], scores[2], class_entropy[:, None])


@kernel
def _score_block(
    rows: Ints,
    ends_level: Flags,
    n_present: Ints,
    tallies: Tallies,
    costs: Costs,
    space: Any,
    class_sizes: Floats,
) -> Floats:
    """(genes, lanes, 3). Each class's missing values are spread over the bins by their sizes."""
    marks, points, ends, total, queue, bins = space
    _, lanes_of, word, shift, mask = tallies
    n_lanes, n_classes = class_sizes.shape
    scores, log2 = np.zeros((len(rows), n_lanes, 3)), costs.log2
    sizes, of_classes = np.zeros(n_lanes), np.zeros(n_lanes)

    def xlogx(count: float) -> float:
        return count * (log2[np.uint32(count)] if count == int(count) else np.log2(count))

    def up_to(field: int, place: Index) -> np.int64:
        return np.int64(points[word[field], place] >> shift[field] & mask)

    for lane in range(n_lanes):
        for c in range(n_classes):
            sizes[lane] += class_sizes[lane, c]
            of_classes[lane] += xlogx(class_sizes[lane, c])
    for g in range(len(rows)):
        mark_boundaries(rows[g], ends_level[g], n_present[g], lanes_of, marks)
        tally_boundaries(rows[g], n_present[g], marks, tallies, points, ends, total)
        for b in range(find_bins(tallies, costs, points, ends, queue, bins)):
            lane, low, high = bins[b, 0], bins[b, 1], bins[b, 2]
            size, last = sizes[lane], ends[lane]
            share = (up_to(n_classes, high) - up_to(n_classes, low)) / up_to(n_classes, last)
            bin_size, of_cells, chi_squared = 0.0, 0.0, 0.0
            for c in range(n_classes):
                missing = class_sizes[lane, c] - up_to(c, last)
                cell = up_to(c, high) - up_to(c, low) + missing * share
                expected = share * class_sizes[lane, c]
                chi_squared += (cell - expected) ** 2 / expected if expected > 0 else 0.0
                of_cells += xlogx(cell)
                bin_size += cell
            bin_cost = share * xlogx(size) - xlogx(bin_size)
            scores[g, lane, 0] += (bin_cost + of_cells - share * of_classes[lane]) / size
            scores[g, lane, 1] += bin_cost / size
            scores[g, lane, 2] += chi_squared
    return scores


def info_gain(resamples: Resamples) -> Floats:
    return resamples.shared(score_bins).gain


def chi2(resamples: Resamples) -> Floats:
    return resamples.shared(score_bins).chi_squared


def _gain_over(gain: Floats, entropy: Floats) -> Floats:
    return np.divide(gain, entropy, out=np.zeros_like(gain), where=gain > 0)


def gain_ratio(resamples: Resamples) -> Floats:
    scores = resamples.shared(score_bins)
    return _gain_over(scores.gain, scores.bin_entropy)


def symmetric_uncertainty(resamples: Resamples) -> Floats:
    scores = resamples.shared(score_bins)
    return _gain_over(scores.gain, (scores.bin_entropy + scores.class_entropy) / 2)
