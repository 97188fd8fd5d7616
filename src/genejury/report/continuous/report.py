"""The report's sentences and captions for a continuous outcome."""

from typing import ClassVar

import numpy as np

from genejury.errors import counted, listed
from genejury.outcomes.continuous.performance import ContinuousPerformance
from genejury.report.continuous import new_samples
from genejury.report.continuous.new_samples import INTERVAL
from genejury.report.outcome import Caption, Methods, OutcomeReport
from genejury.report.phrases import amount, has_groups
from genejury.report.tables import Table, shortened

_LOW_COVERAGE = 0.8


class ContinuousReport(OutcomeReport):
    key_title, lowest_score, useful_score = "Outcome", -np.inf, 0.25
    key_note = " Low, middle and high are thirds of the outcome, as far as ties allow."
    rankers: ClassVar = {"correlation": "Pearson", "spearman": "Spearman"}
    learners: ClassVar = {"ridge": "a ridge regression"}
    effects: ClassVar = {"effect": ("Slope", "+.3g"), "standardised_effect": ("r", "+.2f")}
    flags: ClassVar = {
        "large error": "Predicted far from the observed value in nearly every repeat: {}. Check "
        "these values, but do not drop a sample for this alone: that flatters the result."
    }

    new_sample_sentences = staticmethod(new_samples.new_sample_sentences)
    validation_sentences = staticmethod(new_samples.validation_sentences)

    @property
    def performance(self) -> ContinuousPerformance:
        assert isinstance(self.found.performance, ContinuousPerformance)
        return self.found.performance

    @property
    def name(self) -> str:
        """The outcome's column, if it has one."""
        name = getattr(self.found.cohort.y, "name", None)
        return shortened(name, 40) if isinstance(name, str) and name else "outcome"

    def title(self) -> str:
        return f"Predicting {'the outcome' if self.name == 'outcome' else self.name}"

    def sample_counts(self) -> str:
        if grades := self.found.cohort.grades:
            return f"{self.name} as {new_samples.grade_numbers(grades)}"
        low, median, high = map(amount, np.quantile(self.performance.values, [0, 0.5, 1]))
        return f"{self.name} from {low} to {high}, median {median}"

    def other_scores(self) -> str:
        r = self.performance.r
        return "r undefined" if np.isnan(r) else f"correlation r {r:.2f}"

    def prediction_sentences(self) -> list[str]:
        own = self.performance
        # First, since no prediction can know its batch's mean error, which the next leaves out.
        pooled = f"The typical error of a prediction (RMSE) is {amount(own.pooled_rmse)}."
        return [
            *[pooled] * self.has_batches,
            new_samples.error_sentence(own.rmse, own.baseline_rmse, own.mae, self.within_batches),
            "R² is the share of the training mean's squared error that the model removes; below "
            "0, it predicts worse than that mean.",
            new_samples.coverage_sentence(own.coverage, "held-out values"),
        ]

    def design_warnings(self) -> list[str]:
        (rows, share), values = self.performance.dominant, self.performance.values
        if not len(rows):
            return []
        remedy = "Check for a mistake"
        if values.min() >= 0 and (values[rows] > np.median(values)).all():
            logged = self.name if values.min() else f"{self.name} + 1"
            remedy += f"; if there is none, predict log({logged}) instead"
        return [
            f"{share:.0%} of the outcome's variance{self.within_batches} comes from "
            f"{counted(len(rows), 'sample')} ({listed(self.found.study.samples[rows])}), so R² and "
            f"the RMSE say little about the others. {remedy}."
        ]

    def model_warnings(self) -> list[str]:
        if not (coverage := self.performance.coverage) < _LOW_COVERAGE:
            return []
        return [
            f"The {INTERVAL}s are too narrow: they contained {coverage:.0%} of held-out values."
        ]

    def figures(self) -> dict[str, Caption]:
        first = " in the first repeat" * self.has_repeats
        which = f"Each sample is shown once, as held out{first}"
        which += f", with every {self.batch.one} moved to the overall mean" * self.has_batches
        return {
            "predicted": Caption(
                "Predicted against observed",
                f"Nearer the diagonal is better; a flat cloud predicts nothing. {which}.",
            ),
            "residuals": Caption(
                "Residuals",
                "A curve means that the model misses a pattern; a fan, that the prediction "
                "intervals are too narrow at one end. The band is the final model's, and the dots "
                f"are the samples as held out{first}.{self.pooled_note}",
            ),
        }

    def tables(self) -> dict[str, Table]:
        return {}

    def effect_note(self, unit: str) -> str:
        within = self.genes_within
        return (
            f"Slope: the change in the outcome{within} for one unit of the {self.noun.one} alone, "
            f"{unit}. r: their correlation. Direction and q rest on the outcome's ranks."
        )

    def model_note(self) -> str:
        return " ".join(new_samples.interval_sentences(self.performance.final))

    def methods(self) -> Methods:
        from genejury.signature.fitting import INNER_FOLDS

        units = "groups" if has_groups(self.found) else "samples"
        batches = f" Each {self.batch.one}'s mean error within a fold was removed from both."
        summed = "both summed over all folds" if self.found.cohorts is None else "in each cohort"
        return Methods(
            weighing="ridge regression. Both steps used the normal scores of the outcome's ranks, "
            f"and the score was scaled to the outcome's units on up to {INNER_FOLDS} inner folds",
            scoring="R² was 1 minus the squared error of the held-out predictions over that of "
            f"predicting each fold's training mean, {summed}.{batches * self.has_batches}",
            interval=f"Its 95% interval is a jackknife interval over {units} for "
            "log(1 \N{MINUS SIGN} R²), widened for the fact that each sample both trains and "
            "tests.",
            further=f"Pearson's r was averaged over folds. The {INTERVAL}s are quantiles of the "
            "errors in an inner cross-validation.",
            baseline_test="correlation",
            gene_test=self.moderated_t(" of its slope on the normal scores of the outcome's ranks"),
            test_interval=", with a jackknife interval for R²",
        )
