"""The share of the machine's measured rates that the main kernels reach, on one thread."""

import re
import time

import numba
import numpy as np

from genejury.parallel.threads import thread_limit
from genejury.rankers import boundaries, mdl, moments, mrmr, order, relieff, roc
from genejury.resampling.matrix import GeneMatrix
from genejury.resampling.resamples import Resamples

from .data import simulate
from .timing import best_run, timed

_CALLERS = {
    moments._add_rows: moments._moments,
    relieff._add_distances: relieff._distances,
    boundaries.tally_boundaries: mdl._score_block,
}


def _seconds(work):
    with thread_limit(1):
        work()
        return best_run(lambda: timed(work, time.thread_time))[0]


def _afresh(kernel):
    return numba.jit(kernel.signatures[:1], **kernel.targetoptions)(kernel.py_func)


def _vector_bits(kernel):
    """The widest arithmetic in a kernel. Cached code cannot be read, so it is compiled afresh."""
    if not kernel.signatures:  # it came from the cache inside its caller
        _afresh(_CALLERS[kernel])
    fresh = _afresh(kernel)
    code = fresh.inspect_llvm(fresh.signatures[0])
    vectors = re.findall(r"= (?:f?add|f?mul|or) [a-z ]*<(\d+) x (double|i64|float|i32)>", code)
    return max(
        (int(n) * (64 if kind in ("double", "i64") else 32) for n, kind in vectors), default=0
    )


def rates():
    square, stream = np.ones((1500, 1500)), np.ones(1 << 26)
    peak = {
        "G operations/s": 2 * len(square) ** 3 / _seconds(lambda: square @ square) / 1e9,
        "GB/s": stream.nbytes / _seconds(stream.max) / 1e9,
    }
    for name, unit in (("float64 matrix product", "G operations/s"), ("reading memory", "GB/s")):
        yield {"kernel": f"the machine: {name}", "rate": peak[unit], "unit": unit}

    small, large = simulate("136x12600"), simulate("1000x20000")
    rows = [np.repeat(np.arange(len(small.y)), counts) for counts in small.bags[:64]]
    bags = Resamples(GeneMatrix.of(small.X), rows, small.y, 2)
    once = Resamples(GeneMatrix.of(large.X), [np.arange(len(large.y))], large.y, 2)
    n_genes, everyone = small.X.shape[1], np.arange(len(small.y))
    counted, cells = np.count_nonzero(bags.counts) * n_genes, len(bags) * small.X.size
    pairs = len(everyone) * (len(everyone) - 1) // 2 * n_genes
    operations, data_rate, steps = "G operations/s", "GB/s", "G values/s"
    table = [
        # A subtraction, two products and two sums for each counted value.
        (
            "F, 64 resamples",
            lambda: moments.anova(bags),
            5 * counted,
            operations,
            moments._add_rows,
        ),
        ("F, once", lambda: moments.anova(once), large.X.nbytes, data_rate, moments._add_rows),
        # A subtraction and a sum for each pair and gene.
        (
            "ReliefF distances",
            lambda: relieff._distances(bags.matrix.values, everyone, 0, n_genes),
            2 * pairs,
            operations,
            relieff._add_distances,
        ),
        ("mRMR states", lambda: mrmr.MRMR(1).score(once), large.X.nbytes, data_rate, mrmr._states),
        ("ROC, 64 resamples", lambda: roc.roc(bags), cells, steps, roc._areas),
        (
            "cuts, 64 resamples",
            lambda: mdl.score_bins(bags),
            cells,
            steps,
            boundaries.tally_boundaries,
        ),
        (
            "sorting",
            lambda: order.sort_genes(bags.matrix),
            small.X.size,
            steps,
            order._keys_with_rows,
        ),
    ]
    for name, work, amount, unit, kernel in table:
        rate = amount / _seconds(work) / 1e9
        share = f"{rate / peak[unit]:.0%}" if unit in peak else ""
        yield {
            "kernel": name,
            "rate": rate,
            "unit": unit,
            "share": share,
            "vector bits": _vector_bits(kernel),
        }
