"""Minimum redundancy, maximum relevance (Peng, Long and Ding 2005), on genes as bit sets."""

from dataclasses import dataclass, replace

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.errors import check_choice, check_integer
from genejury.options import Options
from genejury.parallel.blocks import blocks
from genejury.parallel.kernels import kernel, popcount
from genejury.parallel.threads import map_threads
from genejury.rankers.cuts import xlogx_table
from genejury.rankers.ranking import Ranker
from genejury.resampling.resamples import Resamples

_GENES_PER_BLOCK = 2048
_QUOTIENT_FLOOR = 0.01  # bits, as in Peng's MATLAB program
_ABOVE_ANY_RELEVANCE = 2.0  # three states hold at most log2(3) bits


@dataclass(unsafe_hash=True)
class MRMR(Options, Ranker):
    """Picks genes one by one, each relevant to the class and unlike those picked before.

    Picked genes score by their order; the rest follow, scored by their relevance in bits.

    Parameters
    ----------
    depth : int or None, default=200
        The number of picks; None ranks to the end, which is quadratic in the genes. A selector that
        keeps more genes than this picks as many as it keeps.
    form : {"mid", "miq"}, default="mid"
        Subtract the mean redundancy from the relevance, or divide by it.
    split : {"sd", "midrange"}, default="sd"
        Three states, cut at the mean +/- 1 standard deviation; or two, cut at the midrange.

    Examples
    --------
    >>> from genejury import rank_genes
    >>> rank_genes([[1, 5], [2, 6], [8, 5], [9, 6]], [0, 0, 1, 1], MRMR(split="midrange"))
    array([1., 2.])
    """

    depth: int | None = 200
    form: str = "mid"
    split: str = "sd"
    ties_by_effect = False

    def score(self, resamples: Resamples, needed: int = 0) -> Floats:
        check_choice("mRMR form", self.form, ("mid", "miq"))
        check_choice("mRMR split", self.split, ("sd", "midrange"))
        n_genes = resamples.matrix.n_genes
        depth = n_genes if self.depth is None else check_integer("depth", self.depth, 1)
        depth = min(max(depth, needed), n_genes)
        indices = range(len(resamples))
        return np.array(map_threads(lambda i: self._score(resamples, i, depth), indices))

    def for_top(self, size: int) -> Ranker:
        return replace(self, depth=size)

    def _score(self, resamples: Resamples, index: int, depth: int) -> Floats:
        matrix, rows = resamples.matrix, resamples.rows[index]
        # Sums of up to one term for each gene must fit in 63 bits.
        fraction_bits = 60 - len(rows).bit_length() - max(matrix.n_genes.bit_length(), 8)
        xlogx, bit = xlogx_table(len(rows), fraction_bits), len(rows) * 2.0**fraction_bits
        labels = resamples.labels[index, rows]
        padded = np.zeros((resamples.n_classes, -(-len(rows) // 64) * 64), dtype=bool)
        padded[labels, np.arange(len(rows))] = True
        classes = np.packbits(padded, axis=1, bitorder="little").view("<u8")

        def describe(genes: slice) -> tuple[Ints, Ints, Ints]:
            states = _states(matrix.values, rows, genes.start, genes.stop, self.split == "midrange")
            return states, *_relevance(states, classes, xlogx)

        parts = map_threads(describe, blocks(matrix.n_genes, _GENES_PER_BLOCK))
        states, margins, relevance = (np.concatenate(part) for part in zip(*parts, strict=True))
        # A gene with one state is redundant with nothing, and would outbid every real gene.
        rivals = matrix.genes.order[margins[matrix.genes.order, 2] > 0]
        rivals = rivals[np.argsort(-relevance[rivals], kind="stable")]
        floor = _QUOTIENT_FLOOR * bit if self.form == "miq" else 0.0
        picks = _pick(states[rivals], margins[rivals], relevance[rivals], xlogx, depth, floor)
        scores = np.where(margins[:, 2] > 0, relevance / bit, -1.0)
        scores[rivals[picks]] = _ABOVE_ANY_RELEVANCE + np.arange(len(picks))[::-1]
        return scores


@kernel
def _states(values: Floats, rows: Ints, start: int, stop: int, midrange: bool) -> Ints:
    """(genes, 2, words): the rows in the low and the high state. NaN counts as the mean."""
    width = stop - start
    least, most = np.full(width, np.inf), np.full(width, -np.inf)
    n, mean, squares = np.zeros(width), np.zeros(width), np.zeros(width)
    for row in rows:
        source = values[row, start:stop]
        for g in range(width):
            value = np.float64(source[g])
            least[g] = value if value < least[g] else least[g]
            most[g] = value if value > most[g] else most[g]
            n[g] += 0.0 if np.isnan(value) else 1.0
            mean[g] += 0.0 if np.isnan(value) else value
    for g in range(width):
        mean[g] = min(max(mean[g] / n[g], least[g]), most[g])
    for row in rows[: 0 if midrange else len(rows)]:
        source = values[row, start:stop]
        for g in range(width):
            squares[g] += 0.0 if np.isnan(source[g]) else (source[g] - mean[g]) ** 2
    # A value on a limit, to within rounding, is in the upper half, or else in the middle state.
    below, above = np.empty(width), np.empty(width)
    for g in range(width):
        if midrange:
            below[g], above[g] = -np.inf, least[g] + (most[g] - least[g]) * (0.5 - 1e-12)
        else:
            reach = np.sqrt(squares[g] / (n[g] - 1)) * (1 + 1e-12)
            below[g], above[g] = mean[g] - reach, mean[g] + reach
            if below[g] <= least[g] < most[g] <= above[g]:  # two values, about equally common
                below[g], above[g] = -np.inf, mean[g]
    states = np.zeros((width, 2, (len(rows) + 63) // 64), np.uint64)
    low, high, zero = np.empty(width, np.uint64), np.empty(width, np.uint64), np.uint64(0)
    for word in range(states.shape[2]):
        low[:], high[:] = 0, 0
        for i in range(64 * word, min(64 * word + 64, len(rows))):
            source, flag = values[rows[i], start:stop], np.uint64(1) << np.uint64(i % 64)
            for g in range(width):
                value = mean[g] if np.isnan(source[g]) else source[g]
                low[g] |= flag if value < below[g] else zero
                high[g] |= flag if value > above[g] else zero
        for g in range(width):
            states[g, 0, word], states[g, 1, word] = low[g], high[g]
    return states


@kernel
def _relevance(states: Ints, classes: Ints, xlogx: Ints) -> tuple[Ints, Ints]:
    """Each gene's low count, high count and entropy; and its information on the class.

    Entropy and information are multiplied by the number of rows, in the units of `xlogx`.
    """
    total = len(xlogx) - 1
    margins, relevance = np.zeros((len(states), 3), np.int64), np.zeros(len(states), np.int64)
    for c in range(len(classes)):
        size = 0
        for word in classes[c]:
            size += popcount(word)
        for g in range(len(states)):
            low, high = 0, 0
            for word in range(classes.shape[1]):
                low += popcount(states[g, 0, word] & classes[c, word])
                high += popcount(states[g, 1, word] & classes[c, word])
            margins[g, 0] += low
            margins[g, 1] += high
            relevance[g] += xlogx[low] + xlogx[high] + xlogx[size - low - high] - xlogx[size]
    for g in range(len(states)):
        low, high = margins[g, 0], margins[g, 1]
        margins[g, 2] = xlogx[total] - xlogx[low] - xlogx[high] - xlogx[total - low - high]
        relevance[g] = max(relevance[g] + margins[g, 2], 0)
    return margins, relevance


@kernel
def _pick(
    states: Ints, margins: Ints, relevance: Ints, xlogx: Ints, depth: int, floor: float
) -> Ints:
    """Pick among genes sorted by falling relevance; `floor` above 0 asks for the quotient.

    Redundancy only grows, so a gene's sum is brought up to date only while it could still win.
    """
    total, n_genes = len(xlogx) - 1, len(states)
    picks = np.empty(min(depth, n_genes), np.int64)
    redundancy, n_summed = np.zeros(n_genes, np.int64), np.zeros(n_genes, np.int64)

    def f(count: int) -> int:
        return xlogx[np.uint64(count)]

    def shared_information(a: int, b: int) -> int:
        ll, lh, hl, hh = 0, 0, 0, 0
        for word in range(states.shape[2]):
            ll += popcount(states[a, 0, word] & states[b, 0, word])
            lh += popcount(states[a, 0, word] & states[b, 1, word])
            hl += popcount(states[a, 1, word] & states[b, 0, word])
            hh += popcount(states[a, 1, word] & states[b, 1, word])
        lm, hm = margins[a, 0] - ll - lh, margins[a, 1] - hl - hh
        ml, mh = margins[b, 0] - ll - hl, margins[b, 1] - lh - hh
        mm = total - margins[a, 0] - margins[a, 1] - ml - mh
        joint = f(total) - f(ll) - f(lh) - f(hl) - f(hh) - f(lm) - f(hm) - f(ml) - f(mh) - f(mm)
        return max(margins[a, 2] + margins[b, 2] - joint, 0)

    def merit(gene: int, summed: int, n_picked: int) -> int:
        if floor > 0:
            return int(2.0**40 * relevance[gene] / (summed / n_picked + floor))
        return relevance[gene] * n_picked - summed

    for step in range(len(picks)):
        winner, best = 0, -(2**62)
        for gene in range(n_genes if step else 0):
            if merit(gene, 0, step) <= best:
                break
            summed, done = redundancy[gene], n_summed[gene]
            if done < 0:
                continue
            while done < step and merit(gene, summed, step) > best:
                summed += shared_information(gene, picks[done])
                done += 1
            redundancy[gene], n_summed[gene] = summed, done
            if merit(gene, summed, step) > best:
                winner, best = gene, merit(gene, summed, step)
        picks[step], n_summed[winner] = winner, -1
    return picks
