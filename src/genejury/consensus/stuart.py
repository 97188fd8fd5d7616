"""How unlikely a gene's ranks are among random lists, by the joint test of Stuart et al. (2003)."""

import math

import numpy as np

from genejury.arrays import Floats
from genejury.consensus.rra import log_factorials
from genejury.parallel.blocks import blocks
from genejury.parallel.kernels import inline_kernel, kernel
from genejury.parallel.threads import map_threads

_NEGLIGIBLE = 1e-25  # relative to the largest term
_LARGEST_RATE = 32.0  # a longer stretch is crossed in pieces, so that nothing overflows


def log_stuart(ranks: Floats) -> Floats:
    """log P(the k-th smallest of m uniforms is at most the k-th rank, for every k).

    `ranks` is (genes, lists) in (0, 1], sorted along each row with NaN last.
    """
    genes, lists = ranks.shape
    log_factorial, out = log_factorials(lists), np.empty(genes)
    map_threads(
        lambda block: _stuart_block(ranks[block], log_factorial, out[block]),
        blocks(genes, 16_384 // lists),
    )
    return out


@inline_kernel
def _present(row: Floats) -> int:
    m = len(row)
    while m > 0 and np.isnan(row[m - 1]):
        m -= 1
    return m


@inline_kernel
def _convex_minorant(row: Floats, m: int, slopes: Floats, ends: np.ndarray) -> int:
    """The greatest convex minorant of the ranks: each piece's slope and its last position."""
    pieces = 0
    for k in range(1, m + 1):
        while True:
            start = ends[pieces - 1] if pieces else 0
            slope = (row[k - 1] - (row[start - 1] if start else 0.0)) / (k - start)
            if pieces == 0 or slope > slopes[pieces - 1]:
                break
            pieces -= 1
        slopes[pieces], ends[pieces] = slope, k
        pieces += 1
    return pieces


@inline_kernel
def _add_arrivals(state: Floats, spare: Floats, width: int, room: int, rate: float) -> int:
    """Convolve `state[:width]` with rate^i / i!, within `room` entries. Returns the width."""
    for j in range(width):
        spare[j] = state[j]
    weight, reach = 1.0, width
    for i in range(1, room):
        weight *= rate / i
        if weight < _NEGLIGIBLE:
            break
        if reach < room:
            state[reach] = 0.0
            reach += 1
        shifted = state[i:]
        for j in range(reach - i):
            shifted[j] += weight * spare[j]
    return reach


@kernel
def _stuart_block(ranks: Floats, log_factorial: Floats, out: Floats) -> None:
    """Walk along the ranks, with state[e] the weight of having seen e more uniforms than needed.

    All terms are positive. Each gap is measured in units of the spacing on the likeliest path
    (the convex minorant), which keeps the terms that matter near the largest one.
    """
    size = ranks.shape[1] + 1
    state, spare, slopes = np.empty(size), np.empty(size), np.empty(size)
    ends = np.empty(size, np.int64)
    for gene in range(len(ranks)):
        row = ranks[gene]
        m = _present(row)
        _convex_minorant(row, m, slopes, ends)
        state[0], width, piece, log_scale = 1.0, 1, 0, log_factorial[m]
        for k in range(m):
            if k == ends[piece]:
                piece += 1
                power = 1.0
                for e in range(width):
                    state[e] *= power
                    power *= slopes[piece - 1] / slopes[piece]
            rate = (row[k] - (row[k - 1] if k else 0.0)) / slopes[piece]
            parts = 1 + int(rate / _LARGEST_RATE)
            for part in range(parts):
                width = _add_arrivals(state, spare, width, m - k + 1, rate / parts)
                used = int(part == parts - 1)  # this rank takes one of the uniforms seen
                width -= used
                largest = 0.0
                for e in range(width):
                    largest = max(largest, state[e + used])
                for e in range(width):
                    value = state[e + used] / largest
                    state[e] = value if value > _NEGLIGIBLE else 0.0
                while state[width - 1] == 0.0:
                    width -= 1
                log_scale += math.log(largest * slopes[piece] if used else largest)
        out[gene] = min(log_scale, 0.0)
