"""The report's sentences, captions and tables for classes."""

from typing import ClassVar

import numpy as np
import pandas as pd

from genejury.errors import counted, in_words, listed, option, option_of
from genejury.io.samples.labels import suspect_classes
from genejury.metrics.adjustment import batch_by_class
from genejury.outcomes.classes.performance import ClassPerformance
from genejury.outcomes.classes.validation import ClassValidation
from genejury.report.classes import new_samples
from genejury.report.outcome import Caption, Methods, OutcomeReport
from genejury.report.phrases import is_unproven
from genejury.report.tables import Table, make_table, shortened

CURVE_CLASSES = 20
_SMALL_CLASS = _MANY_PERFECT = 10
_FEWEST_PER_CLASS, _GOOD_RECALL = 2, 0.9
_CONFUSED, _MOST_CONFUSIONS = 0.05, 3


def _label(name: object) -> str:
    """A class's name, with a colon if it would run into the number after it."""
    return f"{name}:" if str(name)[-1:].isdigit() else str(name)


class ClassReport(OutcomeReport):
    key_title, lowest_score, useful_score = "Class", 0.0, 0.75
    rankers: ClassVar = {"anova": "F", "signal_to_noise": "S/N", "roc": "ROC", "info_gain": "gain"}
    learners: ClassVar = {
        "knn": "a {neighbours}-nearest-neighbour classifier",
        "logistic": "a logistic regression (ridge {ridge:g})",
        "svm": "a support vector machine (radial kernel, C = {C:g})",
    }
    effects: ClassVar = {"effect": ("Effect", "+.2f"), "standardised_effect": ("In SDs", "+.2f")}
    flags: ClassVar = {
        "misclassified": "Misclassified in nearly every repeat: {}. Any imperfect model keeps "
        "missing some samples. Check their labels, but do not drop a sample for this alone: that "
        "flatters the result."
    }

    new_sample_sentences = staticmethod(new_samples.new_sample_sentences)
    validation_sentences = staticmethod(new_samples.validation_sentences)

    @property
    def _performance(self) -> ClassPerformance:
        assert isinstance(self.found.performance, ClassPerformance)
        return self.found.performance

    @property
    def _test(self) -> ClassValidation | None:
        test = self.found.external and self.found.external.performance
        return test if isinstance(test, ClassValidation) else None

    @property
    def _pair(self) -> list[str]:
        """The positive class and the other one; empty with more than two classes."""
        case, levels = self._performance.positive, self.found.study.levels
        return [] if case is None else [shortened(levels[n], 60) for n in (case, 1 - case)]

    @property
    def _batch_note(self) -> str:
        """How the rates treat batches."""
        if not self.has_batches:
            return ""
        is_adjusted = self._performance.is_adjusted
        return f" These are adjusted for {self.batch.one}." if is_adjusted else self.pooled_note

    def _confusions(self) -> str:
        """The commonest mistakes among several classes; empty if all are rare."""
        counts = np.asarray(self._performance.confusion, dtype=float)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-12)
        np.fill_diagonal(shares, 0)
        names = [shortened(name, 40) for name in self.found.study.levels]
        commonest = np.argsort(-shares, axis=None, kind="stable")[:_MOST_CONFUSIONS]
        mistakes = [
            f"{names[true]} for {names[called]} ({shares[true, called]:.0%})"
            for true, called in zip(*np.unravel_index(commonest, shares.shape), strict=True)
            if shares[true, called] >= _CONFUSED
        ]
        return in_words(mistakes) if mistakes else ""

    def title(self) -> str:
        names = [shortened(name, 30) for name in self._performance.class_sizes]
        several = in_words(names) if len(names) <= 5 else f"{len(names):,} classes"
        return " versus ".join(self._pair) or several

    def sample_counts(self) -> str:
        sizes = self._performance.class_sizes
        return ", ".join(f"{_label(name)} {size:,}" for name, size in sizes.items())

    def other_scores(self) -> str:
        return f"MCC {self._performance.mcc:.2f}, Brier score {self._performance.brier:.3f}"

    def prediction_sentences(self) -> list[str]:
        own = self._performance
        if not self._pair:
            recalls = ", ".join(f"{_label(name)} {rate:.0%}" for name, rate in own.recalls.items())
            mistakes = not is_unproven(self.found) and self._confusions()
            confused = f" Most often mistaken: {mistakes}." if mistakes else ""
            return [f"Recall by class: {recalls}.{confused}{self._batch_note}"]
        case, rates = self._pair[0], own.rates
        ppv, npv = (
            "undefined" if np.isnan(rates[k]) else f"{rates[k]:.0%}" for k in ("ppv", "npv")
        )
        whose = "a" if own.outcome.prevalence else "this study's"
        guess = f"a guess, which {option('positive')} overrides; " * own.outcome.positive_guessed
        return [
            f"With {case} as the positive class ({guess}cut-off {own.cutoff:.3g}): sensitivity "
            f"{rates['sensitivity']:.0%}, specificity {rates['specificity']:.0%}."
            + self._batch_note,
            f"At {whose} prevalence of {100 * rates['prevalence']:.3g}% {case}: positive "
            f"predictive value {ppv}, negative {npv}.",
        ]

    def design_warnings(self) -> list[str]:
        from genejury.design.confounding import classes_apart  # loads SciPy

        study, sizes, warnings = self.found.study, self._performance.class_sizes, []
        classes = option_of("read", "classes")
        if self.found.batches is not None and len(sizes) > 2 and len(apart := classes_apart(study)):
            warnings.append(
                f"No batch holds {listed(apart)} together with the other classes. To compare the "
                f"classes that do share batches, choose them with {classes}."
            )
        name, size = min(sizes.items(), key=lambda item: item[1])
        if size < _SMALL_CLASS:
            warnings.append(
                f"Class {name} has only {counted(size, 'sample')}, so its rates are imprecise."
            )
        if suspects := suspect_classes(study.levels):
            warnings.append(
                f"The samples of {listed(suspects)} look like quality controls, blanks or pools, "
                f"which are easy to tell apart and flatter the result. Leave such a class out "
                f"with {classes}."
            )
        return warnings

    def model_warnings(self) -> list[str]:
        found, study, warnings = self.found, self.found.study, []
        if study.batch is not None and study.batch_names is not None:
            has_one_class = (batch_by_class(study.labels, study.batch) > 0).sum(axis=1) == 1
            if len(names := study.batch_names[has_one_class]):
                warnings.append(
                    f"A {self.batch.one} of one class only gets no AUC: {listed(names)}."
                )
        if is_unproven(found):
            return warnings
        perfect, size = found.n_perfect, len(found.genes)
        if perfect >= max(_MANY_PERFECT, size / 2) or perfect > size:
            warnings.append(
                f"{self.noun.count(perfect)} each separate a class perfectly, so the choice among "
                "them is largely arbitrary. Check that the classes were not processed separately."
            )
        n_classes, budget = len(study.levels), found.settings.max_genes
        if (
            n_classes > 2
            and isinstance(budget, int)
            and budget < _FEWEST_PER_CLASS * n_classes
            and np.mean(list(self._performance.recalls.values())) < _GOOD_RECALL
        ):
            warnings.append(
                f"{self.noun.count(budget)} may be too few to tell {n_classes} classes apart. Try "
                f"a larger {option('max_genes')} before you suspect the labels."
            )
        has_doubts = (found.flagged["doubt"] == "misclassified").any()
        if n_classes > 2 and has_doubts and (mistakes := self._confusions()):
            warnings.append(
                f"The model often mistakes {mistakes}. Such classes may truly overlap, so a sample "
                "that is misclassified between them need not be mislabelled."
            )
        return warnings

    def figures(self) -> dict[str, Caption]:
        study = self.found.study
        case = "each class against the rest"
        if len(study.levels) > CURVE_CLASSES:
            case = f"each of the first {CURVE_CLASSES} classes against the rest"
        if self._pair:
            case = f"{self._pair[0]} as the positive class"
        counts = ", with the mean count in a repeat" if self.has_repeats else ", with the count"
        counts *= len(study.levels) <= 4
        return {
            "roc": Caption(
                "ROC curve",
                f"Nearer the top left is better; {case}"
                f"{',' * self.has_batches}{self.within_batches}, with a "
                "band for the middle 80% of folds.",
            ),
            "confusion": Caption(
                "Calls by class",
                f"Each row shows how a class was called{counts}; correct calls lie on the "
                f"diagonal.{self._batch_note}",
            ),
            "calibration": Caption(
                "Calibration",
                "Points on the diagonal mean that the probabilities can be taken at face value; "
                f"bars are 95% intervals.{self.pooled_note}",
            ),
            "decision_curve": Caption(
                "Decision curve",
                "The model helps where its curve lies above those of acting on all samples and on "
                f"none; {case}, at this study's class shares.{self._batch_note}",
            ),
        }

    def tables(self) -> dict[str, Table]:
        if self._test is None or not self._test.recall:
            return {}
        rows = [
            (str(name), rate.n, rate.right, rate.value, "{:.0%} to {:.0%}".format(*rate.interval))
            for name, rate in self._test.recall.items()
        ]
        table = pd.DataFrame(rows, columns=["Class", "Samples", "Correct", "Share", "95% interval"])
        return {"Test samples by class": make_table(table, {"Share": ".0%"}, "summary.json", 100)}

    def effect_note(self, unit: str) -> str:
        contrast = " minus ".join(self._pair or ["the named class", "the rest"])
        within = ", within groups" * self.found.paired
        return f"Effect: {contrast}{within}, {unit}, and in standard deviations."

    def model_note(self) -> str:
        if (cutoff := self._performance.cutoff) is not None:
            return new_samples.cutoff_sentence(self._pair[0], cutoff)
        return (
            "A sample is called the class whose probability is highest relative to its share of "
            "the training samples."
        )

    def methods(self) -> Methods:
        from genejury.signature.fitting import INNER_FOLDS

        is_several = not self._pair
        best = ", for the class that differed most from the rest (Bonferroni-adjusted)" * is_several
        return Methods(
            weighing="a ridge-penalised linear discriminant, whose probabilities were calibrated "
            f"on up to {INNER_FOLDS} inner folds",
            scoring=self._scoring(),
            interval="Its 95% interval is a score interval (Newcombe 2006) widened for the fact "
            "that each sample both trains and tests.",
            further=self._calls(),
            baseline_test="F-test" if is_several else "t-test",
            gene_test=self.moderated_t(choice=best),
            test_interval=self._test_interval(),
        )

    def _test_interval(self) -> str:
        if (test := self._test) is None or test.auc_method is None:
            return ""
        if test.auc_method == "hoeffding":
            return ", with the AUC's interval from Hoeffding's bound (Hoeffding 1963)"
        source = "DeLong's method (DeLong et al. 1988)"
        if test.auc_is_grouped:
            source = "the form of DeLong's method for grouped samples (Obuchowski 1997)"
        widened = (
            ", widened to cover a score interval (Newcombe 2006) since a class was small or few "
            "samples were out of order"
        )
        return f", with the AUC's interval by {source}{widened * (test.auc_method != 'delong')}"

    def _scoring(self) -> str:
        area = "The area under the ROC curve (AUC)"
        area += ", the mean of each class against the rest," * (not self._pair)
        area += f" counted only pairs of samples from one {self.batch.one} and" * self.has_batches
        return f"{area} was averaged over {'folds' if self.found.cohorts is None else 'cohorts'}."

    def _calls(self) -> str:
        own = self._performance
        rule = "that class's share of the training samples"
        for rate in ("sensitivity", "specificity"):
            if (wanted := getattr(own.outcome, rate)) is not None:
                rule = f"chosen on inner folds for a {rate} of {100 * wanted:g}%"
        calls = "Each sample was given the class whose probability was highest for its share."
        if self._pair:
            calls = (
                f"The positive class was {self._pair[0]}, and the cut-off was {rule} "
                f"({own.cutoff:.3g} in the final model)."
            )
        batches = (
            " The other scores were computed with batches pooled, and after removing each batch's "
            "effect on the predictions by least squares on class and batch within each fold; we "
            f"report the worse of each pair, and the {'adjusted' if own.is_adjusted else 'pooled'} "
            "rates, which had the lower balanced accuracy."
        )
        # A held-out cohort is a fold by itself, so only batches inside it need adjusting for.
        batches *= self.has_batches and self.batch.one != "cohort"
        return (
            f"{calls}{batches} Net benefit was read from decision curves (Vickers and Elkin 2006)."
        )
