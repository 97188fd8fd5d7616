"""All that the main job found, as data."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from genejury.design.depth import Depth
from genejury.design.undeclared import Undeclared
from genejury.estimators.base import BatchClassifier
from genejury.estimators.fold import PreparedFold
from genejury.evaluation.cutoff import predictive_values
from genejury.evaluation.external import Validation
from genejury.evaluation.permutation import PermutationTest
from genejury.evaluation.result import Evaluation
from genejury.evaluation.settings import Settings
from genejury.io.cohort import Cohort
from genejury.metrics import scores
from genejury.metrics.confidence import BORDERLINE, LEVEL
from genejury.model.preparation import Preparation
from genejury.model.saved import Model
from genejury.resampling.study import Study

Verdict = Literal["signal", "no_signal", "too_few", "confounded", "untested"]


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """Figures of prediction are of the whole procedure, on samples held out from it.

    Attributes
    ----------
    cohort : the training samples and candidate genes, with notes on all that was left out.
    evaluation : the cross-validation; its calls are at each fold's own cut-off.
    permutation : None if none was asked for, or if batch and class are `confounded`.
    undeclared : the group and the batch that were found without being given.
    lone_class : a class that comes from a single individual, who is then `confounded` with it.
    depth : the samples' depth and detection, and what was done where those predict the class.
    positive_guessed : whether only the order of the two names chose the positive class.
    shuffled_stability : the stability of the same folds under shuffled labels, or NaN.
    positive, cutoff : the case's place in ``study.classes``, and the final model's cut-off for
        its probability. Both are None for more than two classes.
    estimator, training : the final fit on all training samples, and its prepared matrix.
    model : that fit as data; None if no signature is claimed or the classifier is foreign.
    signature : a row for each of its genes, best first.
    ranking : a row for each candidate gene, best first.
    paired : whether effects and q-values come from differences within patients.
    pooled_null : whether the p-values were checked against shuffled labels, as in a small study.
    n_perfect : the genes that alone separate a class from the rest without error.
    comparisons : other models on the same folds: `name`, `model`, `auc`, `n_genes`, and the
        signature's AUC minus theirs as `difference`, with `low`, `high` and `p`. In the row
        named "clinical_and_genes" the difference is from the row named "clinical".
    random_aucs : the AUC of each random gene set.
    size_curve : `size`, `auc` and its `sd` over folds, for signatures of fixed sizes.
    batches : leave-one-batch-out results, if there are batches.
    copies : sets of sample names that are copies of each other, and were kept together.
    doubtful : `sample`, `label` and `reason` of outlying, conflicting and misclassified samples.
    external : the one evaluation on test samples, if there are any.
    provenance : the command, seed, versions and input checksums.
    """

    cohort: Cohort
    settings: Settings
    evaluation: Evaluation
    permutation: PermutationTest | None
    confounded: bool
    undeclared: Undeclared
    lone_class: Any
    depth: Depth | None
    positive_guessed: bool
    shuffled_stability: float
    positive: int | None
    cutoff: float | None
    estimator: BatchClassifier
    training: PreparedFold
    model: Model | None
    signature: pd.DataFrame
    ranking: pd.DataFrame
    paired: bool
    pooled_null: bool
    n_perfect: int
    comparisons: pd.DataFrame
    random_aucs: list[float]
    size_curve: pd.DataFrame
    batches: pd.DataFrame | None
    copies: list[list[Any]]
    doubtful: pd.DataFrame
    external: Validation | None
    provenance: dict[str, Any]

    @property
    def study(self) -> Study:
        return self.evaluation.study

    @property
    def preparation(self) -> Preparation:
        """What the final fit learnt of all candidate genes."""
        assert self.training.preparation is not None
        return self.training.preparation

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.permutation, self.confounded, self.lone_class)

    @property
    def is_borderline(self) -> bool:
        """Whether the p-value is so near the level that other samples might well cross it."""
        p, (low, high) = self.permutation_p, BORDERLINE
        return self.verdict in ("signal", "no_signal") and p is not None and low <= p <= high

    @property
    def genes(self) -> list[Any]:
        """The signature, best first."""
        return self.signature["gene"].tolist()

    @property
    def auc(self) -> float:
        """NaN where batch and class are confounded."""
        return np.nan if self.confounded else self.evaluation.auc

    @property
    def auc_interval(self) -> tuple[float, float]:
        """95% limits for the true AUC of the final model."""
        return (np.nan, np.nan) if self.confounded else self.evaluation.auc_interval

    @property
    def stability(self) -> float:
        return self.evaluation.stability

    @property
    def permutation_p(self) -> float | None:
        return None if self.permutation is None else self.permutation.p

    @property
    def predictions(self) -> pd.DataFrame:
        return self.evaluation.predictions

    @property
    def class_sizes(self) -> dict[Any, int]:
        sizes = np.bincount(self.study.labels).tolist()
        return dict(zip(self.study.classes.tolist(), sizes, strict=True))

    @property
    def confusion(self) -> scores.Confusion:
        """Held-out calls of all repeats, with the true class in rows."""
        return self.evaluation.confusion

    @property
    def recalls(self) -> dict[Any, float]:
        return dict(zip(self.class_sizes, scores.recalls(self.confusion).tolist(), strict=True))

    @property
    def rates(self) -> dict[str, float]:
        """Sensitivity, specificity, and `ppv` and `npv` at a `prevalence`; for two classes."""
        if self.positive is None:
            return {}
        prevalence = self.settings.prevalence or float(np.mean(self.study.labels == self.positive))
        return predictive_values(self.confusion, self.positive, prevalence)


def verdict_of(test: PermutationTest | None, confounded: bool, lone_class: Any) -> Verdict:
    if confounded:
        return "confounded" if lone_class is None else "too_few"
    if test is None:
        return "untested"
    if test.smallest_p > LEVEL:
        return "too_few"
    return "signal" if test.p <= LEVEL else "no_signal"
