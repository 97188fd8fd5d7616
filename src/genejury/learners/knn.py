"""Nearest neighbours, weighted by 1 / distance."""

from dataclasses import dataclass

from genejury.errors import check_integer
from genejury.learners.learner import Learner, TrainingBatch
from genejury.model.rules import Neighbours
from genejury.options import Options


@dataclass(unsafe_hash=True)
class KNN(Options, Learner):
    """WEKA's IBk: genes are scaled by their training range, and the `neighbours` nearest vote."""

    neighbours: int = 5

    def fit(self, training: TrainingBatch) -> list[Neighbours]:
        neighbours = check_integer("neighbours", self.neighbours, 1)
        parts = zip(
            *training.unit_scaled(), training.targets, training.n_rows.tolist(), strict=True
        )
        return [
            Neighbours(low, scale, points[:n_rows], votes[:n_rows], neighbours)
            for low, scale, points, votes, n_rows in parts
        ]
