"""Whether something that is known of each sample goes with its class, under the study's design."""

import numpy as np

from genejury.arrays import Floats
from genejury.evaluation.arrangements import shuffles_of
from genejury.resampling.study import Study

CLEARLY = 0.01  # a p-value, for a step that would do harm if it were taken by chance

_SHUFFLES = 999


class Association:
    """A permutation test. Its shuffles are fixed, so that no seed decides what is found."""

    def __init__(self, study: Study) -> None:
        shuffles, rng = shuffles_of(study), np.random.default_rng(0)
        drawn = [shuffles.draw(rng) for _ in range(_SHUFFLES)]
        self._labels = np.array([study.labels, *drawn], dtype=np.int16)
        self._n_classes = len(study.classes)

    def p_value(self, columns: Floats) -> float:
        """The statistic is the share of variance between classes, summed over (samples, k)."""
        centred = columns - columns.mean(axis=0)
        centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-12)
        between = np.zeros(len(self._labels))
        for number in range(self._n_classes):
            members = self._labels == number
            between += ((members @ centred) ** 2).sum(axis=1) / np.maximum(members.sum(axis=1), 1)
        return float(np.mean(between >= between[0] - 1e-9))
