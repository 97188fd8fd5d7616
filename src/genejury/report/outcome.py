"""What the report needs from each kind of outcome. `kinds.REPORTS` lists the implementations.

`genejury predict` imports them, so they must not load Matplotlib, Numba, SciPy or scikit-learn.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from genejury.report.names import batch_noun_of, noun_of

if TYPE_CHECKING:
    from genejury.evaluation.validation import Validation
    from genejury.model.predictions import Predictions
    from genejury.report.tables import Table
    from genejury.workflows.discover.result import Discovery


class Caption(NamedTuple):
    title: str
    guide: str


class Methods(NamedTuple):
    """The outcome's parts of the methods paragraph. Cite works by their label in `citations`."""

    weighing: str  # completes "They were weighted by ..."
    scoring: str  # whole sentences on the main score
    interval: str  # a sentence on its interval, if that comes from folds
    further: str  # whole sentences on the other scores
    baseline_test: str  # completes "as many top genes by ..."
    gene_test: str  # completes "Each gene was tested by ..."
    test_interval: str  # follows "The frozen model was tested on 20 further samples"


class OutcomeReport(ABC):
    """The sentences, figures and tables of one result that depend on its kind of outcome.

    Of a confounded study, only `title`, `sample_counts` and `design_warnings` are called.
    """

    key_title: ClassVar[str]  # names the groups of `Study.in_classes`, which colour the samples
    key_note: ClassVar[str] = ""  # a sentence on those groups, if they need one
    lowest_score: ClassVar[float]  # the metric's lower bound, which may be -inf
    useful_score: ClassVar[float]  # an interval that reaches this cannot rule a signal out
    rankers: ClassVar[dict[str, str]]  # to compare the gene list with, and a short label for each
    learners: ClassVar[dict[str, str]]  # a phrase for each, to be filled with its parameters
    effects: ClassVar[dict[str, tuple[str, str]]]  # columns of ranking.csv: heading and format
    flags: ClassVar[dict[str, str]]  # a warning for each flag of `mispredicted`; {} is the samples

    def __init__(self, found: Discovery) -> None:
        self.found = found
        self.noun, self.batch = noun_of(found), batch_noun_of(found)
        self.has_batches = found.study.batch is not None
        self.within_batches = f" within {self.batch.many}" * self.has_batches
        self.pooled_note = f" {self.batch.cap_many} are pooled." * self.has_batches

    @property
    def has_repeats(self) -> bool:
        return self.found.evaluation.n_repeats > 1

    @property
    def genes_within(self) -> str:
        """Where each gene's effect was measured, if not across all samples."""
        return " within groups" if self.found.paired else self.within_batches

    def moderated_t(self, of: str = "", choice: str = "") -> str:
        """A `gene_test`: what it was `of`, how it met the design, and any `choice` of contrast."""
        found = self.found
        within = self.genes_within
        within += ", after averaging replicates" * (found.study.groups is not None)
        return (
            f"a moderated t-test (Smyth 2004){of}{within}{choice}, whose p-value was raised to "
            "allow for skew"
            + f" and to no less than its rate under permuted {found.study.outcome.words['labels']}"
            * found.pooled_null
        )

    @abstractmethod
    def title(self) -> str:
        """The heading of the page."""

    @abstractmethod
    def sample_counts(self) -> str:
        """What stands in brackets after the number of samples."""

    @abstractmethod
    def other_scores(self) -> str:
        """The scores that follow the main one, in the same sentence."""

    @abstractmethod
    def prediction_sentences(self) -> list[str]:
        """More on the held-out predictions. The first sentence is also on the first screen."""

    @abstractmethod
    def design_warnings(self) -> list[str]:
        """Warnings that follow from the samples alone, with no model."""

    @abstractmethod
    def model_warnings(self) -> list[str]:
        """Warnings about the scores and the genes."""

    @abstractmethod
    def figures(self) -> dict[str, Caption]:
        """The figures of the Prediction section; `genejury.plot_<name>` draws each.

        A notebook shows the first.
        """

    @abstractmethod
    def tables(self) -> dict[str, Table]:
        """Further tables for the Prediction section, by their headings."""

    @abstractmethod
    def effect_note(self, unit: str) -> str:
        """What the columns of `effects` mean. `unit` is a phrase such as "on a log2 scale"."""

    @abstractmethod
    def model_note(self) -> str:
        """How the final model's output becomes a prediction."""

    @abstractmethod
    def methods(self) -> Methods:
        """Its parts of the methods paragraph."""

    @staticmethod
    @abstractmethod
    def new_sample_sentences(predictions: Predictions) -> list[str]:
        """What a saved model predicted."""

    @staticmethod
    @abstractmethod
    def validation_sentences(test: Validation) -> list[str]:
        """The scores on test samples, the main one first. The caller adds `test.notes`."""
