"""The figures of a cross-validation that only this kind of outcome has."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from genejury.arrays import Floats
from genejury.outcomes.outcome import Performance
from genejury.outcomes.survival.curves import RiskCurves

if TYPE_CHECKING:
    from genejury.evaluation.result import Evaluation


@dataclass(frozen=True, eq=False, repr=False)
class SurvivalPerformance(Performance):
    evaluation: "Evaluation"
    final: RiskCurves

    @property
    def interval(self) -> tuple[float, float]:
        return np.nan, np.nan

    @property
    def by_fold(self) -> dict[str, Floats]:
        return {}

    def description(self) -> dict[str, Any]:
        return {}

    def summary(self) -> dict[str, Any]:
        return {}
