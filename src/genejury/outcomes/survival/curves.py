"""From a risk score to a risk group and the chance of surviving to given times."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from genejury.arrays import Floats, Ints, Labels
from genejury.errors import InputError, check_number, option
from genejury.metrics.survival import baseline_hazard, step_values
from genejury.outcomes.outcome import Readout, TestPerformance, TestSamples
from genejury.outcomes.survival.patients import RISK_GROUPS


@dataclass(frozen=True, eq=False)
class RiskCurves(Readout):
    """Survival to time t is exp(-H(t) exp(risk)), where H is the baseline cumulative `hazard`.

    That is a step function, given at `times`. A sample is of high risk above `threshold`.
    """

    threshold: float | None = None
    horizons: tuple[float, ...] = ()
    times: Floats = field(default_factory=lambda: np.empty(0))
    hazard: Floats = field(default_factory=lambda: np.empty(0))

    kind = "survival"

    @classmethod
    def learn(cls, training: Labels, held_out: Floats, horizons: tuple[float, ...]) -> Self:
        """From risks that were predicted without each sample, as a new sample's will be."""
        times, hazard = baseline_hazard(training["time"], training["event"], held_out)
        return cls(float(np.median(held_out)), horizons, times, hazard)

    def survival(self, risk: Floats, times: Any) -> Floats:
        """(samples, times)."""
        hazard = step_values(self.times, self.hazard, np.asarray(times, dtype=float), 0.0)
        return np.exp(-np.exp(np.minimum(risk, 100))[:, None] * hazard)

    def columns(self, outputs: Floats) -> dict[str, Labels]:
        risk = outputs[:, 0]
        if self.threshold is None:
            return {"risk": risk}
        names = (f"survival_{time_text(time)}" for time in self.horizons)
        return {
            "risk": risk,
            "risk_group": np.array([*RISK_GROUPS, None])[self.call(outputs)],
            **dict(zip(names, self.survival(risk, self.horizons).T, strict=True)),
        }

    def call(self, outputs: Floats) -> Ints:
        return np.where(np.isnan(outputs[:, 0]), -1, outputs[:, 0] > (self.threshold or 0))

    def linear_terms(self, table: Floats) -> tuple[Labels, Floats]:
        return np.array(["risk"], dtype=object), table

    def formula_lines(self, names: Labels) -> tuple[list[str], str]:
        hazards = step_values(self.times, self.hazard, np.array(self.horizons), 0.0)
        lines = [
            f"survival to time {time_text(time)} = exp(-{hazard:.6g} * exp(risk))"
            for time, hazard in zip(self.horizons, hazards, strict=True)
        ]
        return list(names), "\n".join([f"The risk is high above {self.threshold:.6g}.", *lines])

    def validate(self, y: Labels, test: TestSamples) -> TestPerformance:
        from genejury.outcomes.survival.validation import validate_survival  # loads Numba

        return validate_survival(self, y, test)


def time_text(time: float) -> str:
    """A horizon, as column names and sentences write it."""
    return f"{time:.10g}"


def default_horizons(records: Labels) -> tuple[float, ...]:
    """The quartiles of the event times, to two digits, that some sample was followed beyond."""
    quartiles = np.quantile(records["time"][records["event"]], [0.25, 0.5, 0.75])
    rounded = sorted({float(f"{time:.2g}") for time in quartiles})
    return tuple(time for time in rounded if 0 < time < records["time"].max())


def checked_horizons(given: Any, records: Labels) -> tuple[float, ...]:
    """Times from a number, a list, or text with commas."""
    try:
        times = np.array(given.split(",") if isinstance(given, str) else given, float).ravel()
    except (TypeError, ValueError):
        times = np.empty(0)
    if isinstance(given, bool) or not times.size:
        raise InputError(f"Give times as numbers, as in {option('horizon', '12,60')}.")
    first, last = records["time"][records["event"]].min(), records["time"].max()
    for time in times.tolist():
        if not first <= check_number("A horizon", time, 0, strict=True) < last:
            raise InputError(
                f"The horizon {time:g} is outside the follow-up: the first event is at {first:g}, "
                f"and the last time is {last:g}. Give {option('horizon')} times between these, in "
                "the unit of the time column."
            )
    return tuple(np.unique(times).tolist())
