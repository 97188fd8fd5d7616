"""A measured number as an outcome."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from genejury import checks
from genejury.arrays import Flags, Floats, Ints, Labels, Split
from genejury.errors import InputError, counted
from genejury.metrics.ranks import counted_ranks, normal_scores
from genejury.metrics.regression import rank_correlations, squared_errors
from genejury.outcomes.classes.outcome import named_classes
from genejury.outcomes.continuous.intervals import PredictionIntervals
from genejury.outcomes.continuous.performance import ContinuousPerformance
from genejury.outcomes.outcome import FEWEST_TO_SCORE, Metric, Outcome, Readout, units_of

if TYPE_CHECKING:
    from genejury.evaluation.result import Evaluation

_MOST_STRATA = 10
_FEWEST_IN_FOLD = 2


@dataclass(frozen=True, eq=False)
class Continuous(Outcome):
    """`levels` are the sorted values, and a model's one output is its prediction."""

    kind, metric, chance = "continuous", "r2", 0.0
    # A model that predicts little but the mean has an R squared near 0 on any samples, although
    # its recipe may do much better or worse. A rank score never has so small an error.
    unseen_error = 2.0
    ranker, learner = "correlation", "ridge"
    words: ClassVar = {
        "outcome": "the outcome",
        "labels": "outcomes",
        "metric": "R\N{SUPERSCRIPT TWO}",
        "statistic": "rank correlation",
        "test": "correlation",
        "regression": "ridge regression",
    }
    metrics: ClassVar = {
        metric: Metric(words["metric"], chance=chance, limits=(-np.inf, 1)),
        "r": Metric("Pearson's r", chance=0, limits=(-1, 1)),
        "rmse": Metric("RMSE", -1, limits=(0, np.inf)),
        "mae": Metric("MAE", -1, limits=(0, np.inf)),
    }

    @classmethod
    def encode(cls, y: Labels, samples: Any = None) -> tuple[Self, Ints]:
        levels, labels = checks.encode(checks.as_numbers(y, samples), "The outcome y", samples)
        if len(levels) < 2:
            raise InputError(
                f"The outcome is {levels[0]:g} in all {counted(len(y), 'sample')}, so there is "
                "nothing to predict. Check the outcome column."
            )
        return cls(levels), labels

    def columns(self, labels: Ints) -> dict[str, Labels]:
        return {"outcome": self.levels[labels]}

    def unit_counts(self, labels: Ints, groups: Ints | None) -> Ints:
        return np.array([(units_of(labels, groups).max() + 1) // _FEWEST_IN_FOLD])

    def check_size(self, labels: Ints, groups: Ints | None, folds: int) -> None:
        if (most := int(self.unit_counts(labels, groups)[0])) < folds:
            size = units_of(labels, groups).max() + 1
            raise InputError(
                f"{counted(size, 'sample' if groups is None else 'independent group')} are too few "
                f"for {folds} folds of at least {_FEWEST_IN_FOLD}. "
                + (f"Use {most} folds, or add samples." if most > 1 else "Add samples.")
            )

    def strata(self, labels: Ints, groups: Ints | None, folds: int) -> Ints:
        """Quantile bins of equal size; none with groups.

        A fold holds few groups. If only the real values spread them apart, its score would vary
        more than under permutations, and the test would reject too often.
        """
        n_bins = int(np.clip(len(labels) // folds, 1, _MOST_STRATA)) if groups is None else 1
        return np.argsort(np.argsort(labels, kind="stable")) * n_bins // len(labels)

    def as_classes(self, labels: Ints) -> tuple[Outcome, Ints]:
        """Thirds, as far as ties allow."""
        ranks = counted_ranks(labels, np.ones(len(labels), dtype=bool))
        return named_classes((3 * ranks // len(labels)).astype(int), ("low", "middle", "high"))

    def contrasts(self, labels: Ints, counted: Flags) -> Floats:
        """Normal scores of the ranks, so that neither skew nor a wild value decides the genes."""
        return normal_scores(labels, counted)[:, None]

    def null_scores(self, labels: Ints) -> tuple[Ints, Floats]:
        return np.zeros(1, dtype=int), self.levels[labels].mean(keepdims=True)

    def outputs_of_score(self, score: Floats, training_score: Floats, labels: Ints) -> Floats:
        """R squared needs the outcome's scale, so fit an intercept and a slope of 0 or more."""
        values, centre = self.levels[labels], training_score.mean()
        deviations = training_score - centre
        slope = max(deviations @ values, 0) / max(deviations @ deviations, 1e-100)
        return (values.mean() + slope * (score - centre))[:, None]

    def plain_readout(self) -> PredictionIntervals:
        return PredictionIntervals()

    def learn_readout(
        self, labels: Ints, inner_outputs: Callable[[], Floats]
    ) -> PredictionIntervals:
        return PredictionIntervals.learn(self.levels[labels], inner_outputs()[:, 0])

    def scores(
        self, labels: Ints, outputs: Floats, split: Split, batch: Ints | None
    ) -> tuple[Floats, Floats]:
        """1 minus the squared error over that of predicting the training mean."""
        mean = self.levels[labels[:, split.train]].mean(axis=1, keepdims=True)
        batch = None if batch is None else batch[split.test]
        left, total = squared_errors(
            self.levels[labels[:, split.test]], outputs[..., 0], mean, batch
        ).sum(axis=-1)
        return 1 - left / np.where(total > 0, total, np.nan), total

    def test_statistics(
        self, labels: Ints, outputs: Floats, split: Split, batch: Ints | None
    ) -> tuple[Floats, Floats]:
        """Unlike R squared, a rank correlation needs no calibration and bears a wild value."""
        batch = None if batch is None else batch[split.test]
        return rank_correlations(labels[:, split.test], outputs[..., 0], batch)

    def why_unscorable(self, labels: Ints, split: Split) -> str:
        if len(split.test) < FEWEST_TO_SCORE or not np.ptp(labels[split.test]):
            return "has too few different values"
        is_small = len(split.train) < FEWEST_TO_SCORE or not np.ptp(labels[split.train])
        return "the other batches have too few different values" if is_small else ""

    def performance(self, evaluation: "Evaluation", final: Readout) -> ContinuousPerformance:
        assert isinstance(final, PredictionIntervals)
        return ContinuousPerformance(evaluation, final)
