"""A prediction with the interval that a new sample's value is expected to fall in."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from genejury.arrays import Floats, Ints, Labels
from genejury.outcomes.continuous.validation import validate_numbers
from genejury.outcomes.outcome import Readout, TestPerformance, TestSamples

COVERAGE = 0.9


@dataclass(frozen=True, eq=False)
class PredictionIntervals(Readout):
    """The interval runs from `below` to `above` the prediction. `mean` is the training mean."""

    mean: float = 0.0
    below: float | None = None
    above: float | None = None

    kind = "continuous"

    @classmethod
    def learn(cls, values: Floats, held_out: Floats) -> Self:
        """From the errors of predictions that were made without each sample."""
        tail = (1 - COVERAGE) / 2
        # A new error falls under the k-th lowest of n with probability k / (n + 1).
        low, high = np.quantile(values - held_out, [tail, 1 - tail], method="weibull")
        return cls(float(values.mean()), max(-float(low), 0.0), max(float(high), 0.0))

    def columns(self, outputs: Floats) -> dict[str, Labels]:
        prediction = outputs[:, 0]
        if self.below is None or self.above is None:
            return {"prediction": prediction}
        limits = {"low": prediction - self.below, "high": prediction + self.above}
        return {"prediction": prediction, **limits}

    def covers(self, outputs: Floats, observed: Floats) -> Floats:
        """1 where the interval holds the observed value, else 0; NaN if there are no intervals."""
        columns = self.columns(outputs)
        if "low" not in columns:
            return np.full(len(observed), np.nan)
        return 1.0 * ((columns["low"] <= observed) & (observed <= columns["high"]))

    def call(self, outputs: Floats) -> Ints:
        return np.where(np.isnan(outputs[:, 0]), -1, outputs[:, 0] > self.mean)

    def linear_terms(self, table: Floats) -> tuple[Labels, Floats]:
        return np.array(["prediction"], dtype=object), table

    def formula_lines(self, names: Labels) -> tuple[list[str], str]:
        return list(names), (
            f"The {COVERAGE:.0%} prediction interval is from prediction - {self.below:.6g} to "
            f"prediction + {self.above:.6g}."
        )

    def validate(self, y: Labels, test: TestSamples) -> TestPerformance:
        return validate_numbers(self, y, test)
