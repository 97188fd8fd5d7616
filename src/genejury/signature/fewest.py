"""Keep the fewest of the picked genes that predict about as well as all of them."""

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.signature.picking import Picks
from genejury.signature.weighing import best_correlation, centred_on, prior_spreads, unit_length

_ENOUGH = 0.97  # of what all the picked genes explain


def fewest(picks: Picks, counted: Flags, forced: Ints, most: int) -> Picks:
    """Forward selection in a ridge regression of the contrasts, the `forced` genes first.

    The ridge is what the best gene leaves unexplained, so a clear signal needs few genes.
    """
    values = centred_on(picks.values, counted)[0] * prior_spreads(picks.trust).mT
    values /= np.sqrt(counted.sum(axis=1))[:, None, None]
    targets = unit_length(centred_on(picks.contrasts, counted)[0])
    ridge = np.maximum(1 - best_correlation(picks, counted) ** 2, 1e-3)
    gram = values @ values.mT + ridge[:, None, None] * np.eye(values.shape[1])
    kept = _forward(gram, values @ targets.mT, np.isin(picks.genes, forced), most) & picks.kept
    return picks._replace(trust=picks.trust * kept, kept=kept)


def _forward(gram: Floats, products: Floats, first: Flags, most: int) -> Flags:
    """(fits, genes): those taken, each for explaining most of what the earlier ones left."""
    fits, taken = np.arange(len(gram)), np.zeros(first.shape, dtype=bool)
    wanting = _ENOUGH * (products * np.linalg.solve(gram, products)).sum(axis=(1, 2))
    variances = np.einsum("fgg->fg", gram)
    roots = np.empty((len(gram), min(most, gram.shape[1]), gram.shape[1]))  # Cholesky's, pivoted
    for step in range(roots.shape[1]):
        gains = np.vecdot(products, products) / np.maximum(variances, 1e-9)
        # Rounded, so that the order of picking settles a tie.
        best = np.where(taken, -1, gains.round(9) + 1e6 * first).argmax(axis=1)
        goes_on = (wanting > 0) | first[fits, best] | (step == 0)
        if not goes_on.any():
            break
        taken[fits, best] |= goes_on
        wanting = wanting - gains[fits, best]
        length = np.sqrt(np.maximum(variances[fits, best], 1e-9))[:, None]
        earlier = (roots[fits, None, :step, best] @ roots[:, :step])[:, 0]
        root = roots[:, step] = (gram[fits, best] - earlier) / length * goes_on[:, None]
        products -= root[..., None] * (products[fits, best] / length)[:, None]
        variances = variances - root**2
    return taken
