"""The time to an event as an outcome."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from genejury import checks
from genejury.arrays import Flags, Floats, Ints, Labels, Split
from genejury.errors import InputError, counted
from genejury.metrics.survival import null_residuals
from genejury.outcomes.classes.outcome import named_classes
from genejury.outcomes.outcome import FEWEST_TO_SCORE, Metric, Outcome, Readout, units_of
from genejury.outcomes.survival.curves import RiskCurves, checked_horizons, default_horizons
from genejury.outcomes.survival.performance import SurvivalPerformance

if TYPE_CHECKING:
    from genejury.evaluation.result import Evaluation

_FEWEST_CENSORED = 5  # to be a class of their own


@dataclass(frozen=True, eq=False)
class Survival(Outcome):
    """`levels` are records of `event` and `time`, by time. A model's one output is the risk.

    The risk is a log hazard ratio against the average training sample. Survival is predicted at
    each time in `horizon`.
    """

    horizon: tuple[float, ...] | None = None

    kind, metric, chance = "survival", "c_index", 0.5
    ranker, learner = "cox", "cox"
    words: ClassVar = {
        "outcome": "survival",
        "labels": "outcomes",
        "metric": "C-index",
        "statistic": "C-index",
        "test": "Cox score",
        "regression": "Cox regression",
    }
    metrics: ClassVar = {
        metric: Metric(words["metric"], chance=chance),
        "uno_c": Metric("Uno's C", chance=chance),
    }
    options = ("horizon",)

    @classmethod
    def encode(cls, y: Labels, samples: Any = None) -> tuple[Self, Ints]:
        y = checks.as_records(y, samples)
        checks.refuse_missing(y["time"], "The time or the event", samples)
        # At one time, an event comes before a censored sample, which outlived it.
        keys = np.unique(y["time"], return_inverse=True)[1] * 2 + ~y["event"]
        _, first, labels = np.unique(keys, return_index=True, return_inverse=True)
        if not y["event"][first[:-1]].any():
            raise InputError(
                "No sample has an event before the follow-up of another ends, so there is nothing "
                "to learn from. Check the times, and which value stands for the event."
            )
        return cls(y[first]), labels.astype(np.int32)

    @property
    def time(self) -> Floats:
        return self.levels["time"]

    @property
    def event(self) -> Flags:
        return self.levels["event"]

    def with_options(self, labels: Ints, **options: Any) -> Self:
        """The horizons are fixed for the whole study, so that all folds report the same times."""
        if "horizon" in options:
            return replace(self, horizon=checked_horizons(options["horizon"], self.levels[labels]))
        return replace(self, horizon=default_horizons(self.levels[labels]))

    def columns(self, labels: Ints) -> dict[str, Labels]:
        return {"time": self.time[labels], "event": self.event[labels].astype(int)}

    def unit_counts(self, labels: Ints, groups: Ints | None) -> Ints:
        return np.array([len(np.unique(units_of(labels, groups)[self.event[labels]]))])

    def check_size(self, labels: Ints, groups: Ints | None, folds: int) -> None:
        if (events := int(self.unit_counts(labels, groups)[0])) < folds:
            whose = "sample" if groups is None else "independent group"
            raise InputError(
                f"The event occurs in only {counted(events, whose)}, too few for {folds} folds "
                "that each hold an event. "
                + (f"Use {events} folds, or add samples." if events > 1 else "Add samples.")
            )

    def strata(self, labels: Ints, groups: Ints | None, folds: int) -> Ints:
        """By event, unless either side is too small to reach every fold."""
        unit = units_of(labels, groups)
        has_event = np.bincount(unit, self.event[labels]) > 0
        return has_event[unit] * int(min(has_event.sum(), (~has_event).sum()) >= folds)

    def as_classes(self, labels: Ints) -> tuple[Outcome, Ints]:
        event = self.event[labels]
        is_early = event & (labels <= np.median(labels[event])) & (labels < labels.max())
        if (~event).sum() < _FEWEST_CENSORED:
            return named_classes(1 - is_early, ("early event", "late or no event"))
        return named_classes(2 - is_early - event, ("early event", "late event", "censored"))

    def contrasts(self, labels: Ints, counted: Flags) -> Floats:
        """Martingale residuals, whose covariance with a gene is the gene's Cox score."""
        return null_residuals(self.time[labels], self.event[labels], counted.astype(int))[:, None]

    def null_scores(self, labels: Ints) -> tuple[Ints, Floats]:
        return np.zeros(1, dtype=int), np.zeros(1)

    def plain_readout(self) -> RiskCurves:
        return RiskCurves()

    def learn_readout(self, labels: Ints, inner_outputs: Callable[[], Floats]) -> RiskCurves:
        training = self.levels[labels]
        horizons = default_horizons(training) if self.horizon is None else self.horizon
        return RiskCurves.learn(training, inner_outputs()[:, 0], horizons)

    def scores(
        self, labels: Ints, outputs: Floats, split: Split, batch: Ints | None
    ) -> tuple[Floats, Floats]:
        from genejury.metrics.concordance import stacked_concordance  # loads Numba

        test, batch = labels[:, split.test], None if batch is None else batch[split.test]
        c, pairs = stacked_concordance(self.time[test], self.event[test], outputs[..., 0], batch)
        return c, pairs.astype(float)

    def why_unscorable(self, labels: Ints, split: Split) -> str:
        test = labels[split.test]
        if self.event[test[test < test.max()]].sum() < FEWEST_TO_SCORE:
            return "has too few events"
        is_small = self.event[labels[split.train]].sum() < FEWEST_TO_SCORE
        return "the other batches have too few events" if is_small else ""

    def performance(self, evaluation: "Evaluation", final: Readout) -> SurvivalPerformance:
        return SurvivalPerformance(evaluation, self.horizon)
