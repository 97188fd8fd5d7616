"""Forward best-first search over subsets, with WEKA's defaults."""

from collections.abc import Callable

import numpy as np

from genejury.arrays import Floats

_PATIENCE = 5  # expansions in a row without a gain, and so the open subsets worth keeping
_LEAST_GAIN = 1e-5


def best_first(merits_with: Callable[[list[int]], Floats]) -> list[int]:
    """The best subset found. `merits_with(subset)` scores it with each gene added in turn."""
    best: list[int] = []
    best_merit, stale = 0.0, 0
    waiting = [(best_merit, best)]
    while waiting and stale < _PATIENCE:
        subset = waiting.pop(0)[1]
        merits = merits_with(subset)
        merits[subset] = -np.inf
        stale += 1
        for gene in np.flatnonzero(merits >= np.maximum.accumulate(merits)):
            if merits[gene] - best_merit > _LEAST_GAIN:
                best, best_merit, stale = [*subset, int(gene)], merits[gene], 0
        leaders = np.argsort(-merits, kind="stable")[: min(_PATIENCE, len(merits) - len(subset))]
        waiting += [(merits[gene], [*subset, int(gene)]) for gene in leaders]
        waiting = sorted(waiting, key=lambda entry: -entry[0])[:_PATIENCE]
    return best
