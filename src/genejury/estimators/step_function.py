"""One sample's survival or cumulative hazard, in the form that scikit-survival gives it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from genejury.arrays import Floats
from genejury.errors import InputError
from genejury.metrics.survival import step_values


@dataclass(frozen=True, eq=False)
class StepFunction:
    """A function of time that is `start` at first, and takes each value `y` at its time `x`."""

    x: Floats
    y: Floats
    start: float

    @property
    def domain(self) -> tuple[float, float]:
        return 0.0, float(self.x[-1])

    def __call__(self, times: Any) -> Floats:
        times, (first, last) = np.asarray(times, dtype=float), self.domain
        if not ((first <= times) & (times <= last)).all():
            raise InputError(
                f"The training samples were followed from time 0 to {last:g}, so the curve is "
                "unknown at other times. Give times in that range."
            )
        return step_values(self.x, self.y, times, self.start)
