"""From probabilities to the class that is called."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from genejury.arrays import Flags, Floats, Ints, Labels
from genejury.errors import InputError
from genejury.outcomes.classes.validation import ClassValidation, validate_classes
from genejury.outcomes.outcome import Readout, TestSamples


@dataclass(frozen=True, eq=False)
class ClassCalls(Readout):
    """A sample is called `positive` if that class has a probability of at least `cutoff`.

    Otherwise it is called the most probable of the other classes, after any `class_shares` have
    divided the probabilities. `classes_` are in the order of the probabilities.
    """

    classes_: Labels
    positive: Any = None
    cutoff: float | None = None
    class_shares: Floats | None = None

    kind = "classes"

    @property
    def case(self) -> int | None:
        """The place of the positive class."""
        return None if self.positive is None else self.classes_.tolist().index(self.positive)

    @property
    def n_outputs(self) -> int:
        return len(self.classes_)

    def savable(self) -> Self:
        return replace(self, classes_=as_classes(self.classes_.tolist()))

    def call(self, outputs: Floats) -> Ints:
        merit = outputs if self.class_shares is None else outputs / self.class_shares
        called = merit.argmax(axis=1)
        if (case := self.case) is not None and self.cutoff is not None:
            others = np.where(np.arange(outputs.shape[1]) == case, -1, merit).argmax(axis=1)
            called = np.where(outputs[:, case] >= self.cutoff, case, others)
        return np.where(np.isnan(outputs[:, 0]), -1, called)

    def call_within_cohort(self, outputs: Floats) -> Ints:
        return (outputs / np.maximum(outputs.mean(axis=0), 1e-12)).argmax(axis=1)

    def columns(self, outputs: Floats) -> dict[str, Labels]:
        called = self.call(outputs)
        names = self.classes_[called]
        return {
            "prediction": np.where(called < 0, np.array(None), names) if -1 in called else names,
            **{f"p_{name}": proba for name, proba in zip(self.classes_, outputs.T, strict=True)},
        }

    def linear_terms(self, table: Floats) -> tuple[Labels, Floats]:
        """Two classes have one score, the log-odds of the positive one."""
        if len(table) > 2:
            return self.classes_, table - table.mean(axis=0)
        case = 1 if self.case is None else self.case
        return self.classes_[[case]], table[[case]] - table[[1 - case]]

    def formula_lines(self, names: Labels) -> tuple[list[str], str]:
        link = "P(class) = exp(score(class)) / the sum of exp(score) over all classes"
        if len(names) == 1:
            link = f"P({names[0]}) = 1 / (1 + exp(-score({names[0]})))"
        return [f"score({name})" for name in names], link

    def validate(self, y: Labels, test: TestSamples) -> ClassValidation:
        return validate_classes(self, y, test)


def cutoff_for_rate(
    is_case: Flags, proba: Floats, sensitivity: float | None, specificity: float | None
) -> float:
    """The cut-off at which new samples are expected to have the one rate that is given."""
    if sensitivity is not None:
        return _quantile_of_new(proba[is_case], sensitivity)
    return min(-_quantile_of_new(-proba[~is_case], specificity or 0) + 1e-12, 1.0)


def _quantile_of_new(values: Floats, share: float) -> float:
    # A new value falls under the k-th lowest of n with probability k / (n + 1).
    k = int((1 - share) * (len(values) + 1) + 1e-9)
    return float(np.sort(values)[min(max(k, 1), len(values)) - 1])


def as_classes(labels: Any) -> Labels:
    """Labels that JSON keeps as they are: all text, all numbers or all true and false."""
    types = set(map(type, labels)) if isinstance(labels, list) else set()
    alike = types in ({str}, {bool}, {int}, {float}, {int, float})
    if not alike or len(set(labels)) < max(len(labels), 2) or np.inf in map(_size, labels):
        raise InputError(
            "A model's classes must be two or more different texts, or finite numbers. Convert "
            "the labels to text before fitting."
        )
    return np.array(labels, dtype=object if types == {str} else None)


def _size(label: Any) -> Any:
    return label if isinstance(label, str) else abs(label)
