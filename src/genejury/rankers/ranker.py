"""What a ranker is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from genejury.arrays import Floats
from genejury.resampling.resamples import Resamples

UNRANKED = -1e300
"""The score of a gene that a user's ranker gave no number to, or that a selector left out."""


class Ranker:
    """Scores every gene in every resample; higher is better."""

    ties_by_effect: ClassVar[bool] = True
    """Whether genes with equal scores are then ordered by their F statistic."""

    def score(self, resamples: Resamples, needed: int = 0) -> Floats:
        """(resamples, genes), never NaN. At least the top `needed` are ranked in earnest."""
        raise NotImplementedError

    def for_top(self, size: int) -> "Ranker":
        """A ranker with the same top `size` genes, which may spend no work on the rest."""
        return self


@dataclass(frozen=True)
class Formula(Ranker):
    """A ranker with no options."""

    function: Callable[[Resamples], Floats]

    def score(self, resamples: Resamples, needed: int = 0) -> Floats:
        return resamples.shared(self.function)
