"""Information gain, gain ratio, symmetric uncertainty and chi-squared, on supervised bins."""

from typing import NamedTuple

import numpy as np
from scipy.special import entr

from genejury.arrays import Flags, Floats, Ints
from genejury.rankers.cuts import CutSearch, find_edges, plan_search, workspace
from genejury.rankers.order import LANES, SortedBlock, accumulate, sort_genes
from genejury.resampling.kernels import kernel
from genejury.resampling.resamples import Resamples
from genejury.resampling.threads import blocks, map_threads


class BinScores(NamedTuple):
    """(resamples, genes) each, entropies in bits. A gene with no accepted cut has 0 in all."""

    gain: Floats
    bin_entropy: Floats
    chi_squared: Floats
    class_entropy: Floats


def score_bins(resamples: Resamples) -> BinScores:
    """One discretisation serves all four scores: use as ``resamples.shared(score_bins)``."""
    scores = np.empty((3, len(resamples), resamples.matrix.n_genes))
    steps = []
    for some in blocks(len(resamples), -(-len(resamples) // -(-len(resamples) // (2 * LANES)))):
        search = plan_search(resamples.counts[some], resamples.labels[some], resamples.n_classes)
        class_sizes = search.lanes[:, 1 : 1 + resamples.n_classes].sum(axis=0, dtype=float)
        steps.append((some, search, np.ascontiguousarray(class_sizes.T)))

    def fill(block: SortedBlock) -> None:
        for some, search, class_sizes in steps:
            scores[:, some, block.genes] = _score_block(*block[1:], search, class_sizes)

    map_threads(fill, resamples.matrix.shared(sort_genes))
    sizes = np.concatenate([class_sizes for _, _, class_sizes in steps])
    class_entropy = entr(sizes / sizes.sum(axis=1, keepdims=True)).sum(axis=1) / np.log(2)
    return BinScores(scores[0], scores[1], scores[2], class_entropy[:, None])


@kernel
def _score_block(
    rows: Ints, ends_level: Flags, n_present: Ints, search: CutSearch, class_sizes: Floats
) -> Floats:
    weights, total, running, distinct, stack, edges = workspace(search)
    n_lanes, n_classes = class_sizes.shape
    scores = np.zeros((3, n_lanes, len(rows)))
    log2 = search.log2

    def xlogx(count: float) -> float:
        # Counts are whole unless gaps were spread over the bins.
        return count * (log2[int(count)] if count == int(count) else np.log2(count))

    for g in range(len(rows)):
        last = accumulate(rows[g], ends_level[g], n_present[g], weights, total, running)
        find_edges(search, running, last, distinct, stack, edges)
        for lane in range(n_lanes):
            if edges[lane, 1] == last:
                continue
            size, of_classes, of_bins, of_cells, chi_squared = 0.0, 0.0, 0.0, 0.0, 0.0
            for c in range(n_classes):
                size += class_sizes[lane, c]
                of_classes += xlogx(class_sizes[lane, c])
            b = 0
            while edges[lane, b] < last:
                low, high = edges[lane, b], edges[lane, b + 1]
                share = (running[high, lane] - running[low, lane]) / running[last, lane]
                bin_size = 0.0
                for c in range(n_classes):
                    at = (c + 1) * n_lanes + lane
                    gaps = class_sizes[lane, c] - running[last, at]
                    cell = running[high, at] - running[low, at] + gaps * share
                    expected = share * class_sizes[lane, c]
                    chi_squared += (cell - expected) ** 2 / expected if expected > 0 else 0.0
                    of_cells += xlogx(cell)
                    bin_size += cell
                of_bins += xlogx(bin_size)
                b += 1
            bin_cost = xlogx(size) - of_bins
            scores[0, lane, g] = max(bin_cost + of_cells - of_classes, 0.0) / size
            scores[1, lane, g] = bin_cost / size
            scores[2, lane, g] = chi_squared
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
