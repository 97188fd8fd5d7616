"""Whether the batches can be told apart from the outcome."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from genejury.arrays import Labels
from genejury.design.permutations import Shuffles, Units, shuffles_of
from genejury.metrics.adjustment import batch_by_class
from genejury.metrics.confidence import LEVEL
from genejury.metrics.regression import centred
from genejury.resampling.study import Study

_FEWEST_LINKS = 3  # samples outside their batch's main class, on which all comparison rests
_LEAST_WITHIN = 0.1  # of a measured outcome's variance


def is_confounded(study: Study) -> bool:
    """Whether batch follows the outcome so closely that no test could tell the two apart."""
    if study.batch is None:
        return False
    if not study.outcome.levels_are_names and _share_within_batches(study) < _LEAST_WITHIN:
        return True
    batch, study = study.batch, study.in_classes()
    within = shuffles_of(study).smallest_p()
    ignoring = Shuffles.of(Units.of(study.labels, study.groups, None)).smallest_p()
    if within == 1 or ignoring <= LEVEL < within or len(classes_apart(study)):
        return True
    counts = batch_by_class(study.labels, batch)
    links = counts.sum() - counts.max(axis=1).sum()
    possible = counts.sum() - counts.sum(axis=0).max()
    return bool(links < min(_FEWEST_LINKS, possible / 2))


def _share_within_batches(study: Study) -> float:
    contrast = study.outcome.contrasts(study.labels[None], np.ones((1, len(study.labels)), bool))
    return float(centred(1.0 * contrast, study.batch).var() / contrast.var())


def classes_apart(study: Study) -> Labels:
    """The classes that no chain of shared batches joins to the others."""
    assert study.batch is not None
    present = batch_by_class(study.labels, study.batch) > 0
    parts = connected_components(present.T @ present, directed=False)[1]
    return study.levels[parts != np.bincount(parts).argmax()]
