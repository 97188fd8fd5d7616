"""Whether the batches can be told apart from the outcome."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from genejury.arrays import Labels
from genejury.design.permutations import Shuffles, Units, shuffles_of
from genejury.metrics.adjustment import batch_by_class
from genejury.metrics.confidence import LEVEL
from genejury.resampling.study import Study

_FEWEST_LINKS = 3  # samples outside their batch's main class, on which all comparison rests


def is_confounded(study: Study) -> bool:
    """Whether batch follows class so closely that no test could tell the two apart."""
    study = study.in_classes()
    if study.batch is None:
        return False
    within = shuffles_of(study).smallest_p()
    ignoring = Shuffles.of(Units.of(study.labels, study.groups, None)).smallest_p()
    if within == 1 or ignoring <= LEVEL < within or len(classes_apart(study)):
        return True
    counts = batch_by_class(study.labels, study.batch)
    links = counts.sum() - counts.max(axis=1).sum()
    possible = counts.sum() - counts.sum(axis=0).max()
    return bool(links < min(_FEWEST_LINKS, possible / 2))


def classes_apart(study: Study) -> Labels:
    """The classes that no chain of shared batches joins to the others."""
    assert study.batch is not None
    present = batch_by_class(study.labels, study.batch) > 0
    parts = connected_components(present.T @ present, directed=False)[1]
    return study.levels[parts != np.bincount(parts).argmax()]
