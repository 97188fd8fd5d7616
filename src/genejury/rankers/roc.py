"""The area under the ROC curve of each gene used alone as a score."""

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.parallel.blocks import blocks
from genejury.parallel.kernels import kernel
from genejury.parallel.threads import map_threads
from genejury.rankers.moments import n_contrasts
from genejury.rankers.order import SortedBlock, accumulate, class_lanes, sort_genes
from genejury.resampling.resamples import Resamples

_MOST_LANES = 32  # resamples that advance together, one in each lane of a vector
_FEWEST_FOR_VECTORS = 4


def roc(resamples: Resamples) -> Floats:
    """max(AUC, 1 - AUC) of the class that the gene best tells from the rest; ties count half.

    Missing values are left out. If most of a resample lacks the gene, they tie with every value.
    """
    scores = np.empty((len(resamples), resamples.matrix.n_genes))
    n_scored = n_contrasts(resamples.n_classes)
    steps = [
        (some, class_lanes(resamples.counts[some], resamples.labels[some], n_scored))
        for some in blocks(len(resamples), _MOST_LANES)
    ]

    def fill(block: SortedBlock) -> None:
        for some, lanes in steps:
            scores[some, block.genes] = _areas(*block[1:], lanes)

    map_threads(fill, resamples.matrix.shared(sort_genes))
    return scores


@kernel
def _areas(rows: Ints, ends_level: Flags, n_present: Ints, lanes: Ints) -> Floats:
    n_samples, n_channels, n_lanes = lanes.shape
    weights = lanes.reshape(n_samples, n_channels * n_lanes)
    running = np.zeros((n_samples + 1, n_channels * n_lanes), np.uint32)
    scratch = np.empty(n_channels * n_lanes, np.uint32)
    twice_rank_sum = np.empty(n_lanes)
    areas = np.full((n_lanes, len(rows)), 0.5)

    def twice_ranks(level: int, start: np.uint64, lane: int) -> float:
        at = start + np.uint64(lane)
        arrivals = np.int32(running[level + 1, at] - running[level, at])
        return float(arrivals) * float(np.int32(running[level + 1, lane] + running[level, lane]))

    totals = np.zeros(n_channels * n_lanes)
    for row in range(n_samples):
        for lane in range(len(totals)):
            totals[lane] += weights[row, lane]
    for g in range(len(rows)):
        n_levels = accumulate(rows[g], ends_level[g], n_present[g], weights, scratch, running)
        for channel in range(1, n_channels):
            start = np.uint64(channel * n_lanes)
            twice_rank_sum[:] = 0.0
            if n_lanes < _FEWEST_FOR_VECTORS:
                for lane in range(n_lanes):
                    total = 0.0
                    for level in range(n_levels):
                        total += twice_ranks(level, start, lane)
                    twice_rank_sum[lane] = total
            else:
                for level in range(n_levels):
                    for lane in range(n_lanes):
                        twice_rank_sum[lane] += twice_ranks(level, start, lane)
            for lane in range(n_lanes):
                cases = float(running[n_levels, start + np.uint64(lane)])
                pairs = cases * (running[n_levels, lane] - cases)
                if pairs > 0:
                    lead = abs(twice_rank_sum[lane] - cases * cases - pairs)
                    if 2 * running[n_levels, lane] < totals[lane]:
                        in_class = totals[start + np.uint64(lane)]
                        pairs = in_class * (totals[lane] - in_class)
                    areas[lane, g] = max(areas[lane, g], (pairs + lead) / (2 * pairs))
    return areas
