"""Nearest neighbours, weighted by 1 / distance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from genejury.errors import check_integer
from genejury.learners.learner import Learner, Lesson, reciprocal
from genejury.model.rules import Neighbours
from genejury.options import Options


@dataclass(unsafe_hash=True)
class KNN(Options, Learner):
    """WEKA's IBk: genes are scaled by their training range, and the `neighbours` nearest vote."""

    neighbours: int = 5

    def fit(self, lessons: Sequence[Lesson]) -> list[Neighbours]:
        neighbours = check_integer("neighbours", self.neighbours, 1)
        return [_remember(lesson, neighbours) for lesson in lessons]


def _remember(lesson: Lesson, neighbours: int) -> Neighbours:
    low, span = lesson.range()
    scale = reciprocal(span)
    votes = np.zeros((len(lesson.labels), lesson.n_classes))
    votes[np.arange(len(votes)), lesson.labels] = lesson.counts
    return Neighbours(low, scale, (lesson.values - low) * scale, votes, neighbours)
