"""SVM-Rank (Joachims 2002) as an aggregator, solved without listing the pairs of genes.

With one weight for each gene, and W[i, j] the number of lists that put i before j, minimise

    |w|^2 / 2 + (C / lists) sum W[i, j] max(0, 1 - w[i] + w[j]).

The hinge's corner is rounded over a width that shrinks in steps, and Newton's method solves
each step. Every sum over pairs is a sweep down a list, so it takes O(genes log genes).
"""

import math

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import LinearOperator, cg, factorized

from genejury.arrays import Floats, Ints
from genejury.parallel.kernels import kernel
from genejury.parallel.threads import map_threads, thread_limit

_WIDTHS = (1, 0.3, 0.1, 0.05, 0.025, 0.01, 1e-3, 1e-4, 1e-5)  # closest where the levels form
_MOST_STEPS = 200
_SETTLED, _LAST_SETTLED = 0.1, 0.01  # a step this small, in widths, ends a descent
_THREADS_FROM = 4_000  # genes

_Window = tuple[Ints, ...]  # each gene's start and stop among the genes sorted by weight


@kernel
def _sum_passed(
    orders: Ints, ranks: Floats, place: Ints, values: Floats, start: Ints, stop: Ints
) -> Floats:
    """For each gene, over all lists: the sum of `values` of the genes strictly earlier in the
    list whose `place` is in [start, stop). A tree of partial sums holds the genes passed so far."""
    genes, one = len(place), np.uint64(1)
    # This far up, a window's ends are neighbours.
    depth = math.frexp(float((stop - start).max()))[1]
    leaves = 1 << math.frexp(float(genes))[1]
    sums, tree = np.zeros(genes), np.empty(2 * leaves)
    for row in range(len(orders)):
        order, passed = orders[row], 0
        tree[:] = 0.0
        for position in range(genes):
            if np.isnan(ranks[row, position]):
                break
            # Every walk has the same length and no branch, which is faster than a shorter one.
            while ranks[row, passed] != ranks[row, position]:
                node, value = np.uint64(leaves + place[order[passed]]), values[order[passed]]
                for _ in range(depth + 1):
                    tree[node] += value
                    node >>= one
                passed += 1
            gene = order[position]
            low, high = np.uint64(leaves + start[gene]), np.uint64(leaves + stop[gene])
            left, right = 0.0, 0.0
            for _ in range(depth):
                left += tree[low ^ one] * np.float64(np.int64(low & one))
                right += tree[high ^ one] * np.float64(np.int64(high & one))
                low, high = low >> one, high >> one
            sums[gene] += right - left + (tree[low] if low < high else 0.0)
    return sums


class _Pairs:
    """The lists, ready to be swept from either end."""

    def __init__(self, ranks: Floats, cost: float) -> None:
        self.cost = cost / len(ranks)
        self._down, self._up = (
            (np.argsort(keys, axis=1, kind="stable"), np.sort(keys, axis=1))
            for keys in (ranks, -ranks)
        )

    def sums(self, place: Ints, values: Floats, worse: _Window, better: _Window) -> list[Floats]:
        """Sums over the genes that each gene is listed before, and those it is listed after."""
        sweeps: list[tuple] = [
            (*self._up, place, values, *worse),
            (*self._down, place, values, *better),
        ]
        if len(place) < _THREADS_FROM:
            return [_sum_passed(*sweep) for sweep in sweeps]
        return map_threads(lambda sweep: _sum_passed(*sweep), sweeps)


class _Piece:
    """The quadratic that equals the rounded objective around `weights`.

    A pair is on the corner if its better gene leads by 1 - width to 1, and on the slope if less.
    """

    def __init__(self, pairs: _Pairs, weights: Floats, width: float) -> None:
        self._pairs = pairs
        order = np.argsort(weights)
        ascending, genes = weights[order], len(order)
        self._place = place = np.argsort(order)
        # Both genes of a pair must see the same comparison, or rounding would part them.
        near, far = ascending - (1 - width), ascending - 1
        self._worse = tuple(np.searchsorted(ascending, end, "right")[place] for end in (far, near))
        self._better = tuple(np.searchsorted(end, ascending)[place] for end in (near, far))

        ones, first, last = np.ones(genes), np.full(genes, 0), np.full(genes, genes)
        leads, trails = pairs.sums(place, ones, self._worse, self._better)
        self._degree, self._corner_lead = leads + trails, leads - trails
        on_slope = pairs.sums(place, ones, (self._worse[1], last), (first, self._better[0]))
        self._slope_lead = np.subtract(*on_slope)

        # Genes gather in levels, and all that one gene leads on the corner lie in one level.
        levels = np.cumsum(np.diff(ascending, prepend=ascending[0]) > width)
        self._level, led = levels[place], levels[np.minimum(self._worse[0], genes - 1)]
        links = sparse.csr_array((leads, (self._level, led)), shape=(levels[-1] + 1,) * 2)
        self._level_laplacian = laplacian(links + links.T)

    def _laplacian(self, values: Floats) -> Floats:
        partners = self._pairs.sums(self._place, values, self._worse, self._better)
        return self._degree * values - np.add(*partners)

    def gradient(self, weights: Floats, width: float) -> Floats:
        corner = (self._laplacian(weights) - self._corner_lead) / width
        return weights + self._pairs.cost * (corner - self._slope_lead)

    def newton_step(self, gradient: Floats, width: float, damping: Floats, rtol: float) -> Floats:
        """By conjugate gradients, guided by the moves of single genes and of whole levels."""
        stiffness, own, level = self._pairs.cost / width, 1 + damping, self._level
        diagonal, shape = own + stiffness * self._degree, (len(own),) * 2
        coarse = sparse.diags_array(np.bincount(level, own)) + stiffness * self._level_laplacian
        move_levels = factorized(coarse.tocsc())
        hessian = LinearOperator(
            shape, lambda v: own * v + stiffness * self._laplacian(v), dtype=float
        )
        guide = LinearOperator(
            shape, lambda v: v / diagonal + move_levels(np.bincount(level, v))[level], dtype=float
        )
        return cg(hessian, -gradient, rtol=rtol, maxiter=100, M=guide)[0]


def _descend(pairs: _Pairs, weights: Floats, width: float) -> tuple[Floats, _Piece]:
    """Minimise the objective whose corner has this width."""
    piece = _Piece(pairs, weights, width)
    gradient = piece.gradient(weights, width)
    # A gene between levels feels no curvature and would overshoot, so each has its own reach,
    # which grows while its gradient keeps its sign.
    reach = np.full(len(weights), width)
    settled = width * (_LAST_SETTLED if width == _WIDTHS[-1] else _SETTLED)
    for _ in range(_MOST_STEPS):
        step = piece.newton_step(gradient, width, np.abs(gradient) / reach, rtol=0.1)
        if np.abs(step).max() <= settled:
            break
        before = gradient
        while True:
            piece = _Piece(pairs, weights + step, width)
            gradient = piece.gradient(weights + step, width)
            falling, rising = -before @ step, gradient @ step
            if rising <= falling / 2 or np.abs(step).max() <= 1e-3 * settled:
                break
            step *= max(0.1, float(falling / (falling + rising)))
        weights = weights + step
        moved = np.abs(step)
        reach = np.where(gradient * before > 0, np.maximum(reach, 2 * moved), moved / 2)
        reach = np.clip(reach, width / 2, 1)
    return weights, piece


def _snap(weights: Floats, width: float) -> Floats:
    """Genes joined through corners lie whole numbers apart, around a mean that is exact."""
    fractions = np.sort(weights % 1)
    gaps = np.diff(fractions, append=fractions[0] + 1)
    origin = fractions[gaps.argmax()] + gaps.max() / 2
    whole, fraction = np.divmod(weights - origin, 1)
    order = np.argsort(fraction)
    group = np.empty_like(order)
    group[order] = np.cumsum(np.diff(fraction[order], prepend=fraction.min()) > 2 * width)
    return origin + whole + (np.bincount(group, fraction) / np.bincount(group))[group]


def svm_rank_weights(ranks: Floats, cost: float = 3.0) -> Floats:
    """Each gene's weight, higher being better, from (lists, genes) `ranks`.

    Tied genes form no pair, nor does a gene whose rank is NaN.
    """
    order = np.lexsort(ranks)  # so that not even rounding depends on the order of the columns
    pairs = _Pairs(np.ascontiguousarray(ranks[:, order]), cost)
    undamped = np.zeros(ranks.shape[1])
    with thread_limit(None):
        weights, piece = _descend(pairs, np.zeros(ranks.shape[1]), _WIDTHS[0])
        for width in _WIDTHS[1:]:
            # Narrow the corner with its pairs kept on it: most of them belong there still.
            step = piece.newton_step(piece.gradient(weights, width), width, undamped, rtol=1e-3)
            weights, piece = _descend(pairs, weights + step, width)
    return _snap(weights - weights.mean(), _WIDTHS[-1])[np.argsort(order)]
