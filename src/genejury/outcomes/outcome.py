"""What every kind of outcome provides, so that one pipeline serves them all."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from genejury.arrays import Flags, Floats, Ints, Labels, Split
from genejury.errors import InputError

if TYPE_CHECKING:
    from genejury.evaluation.result import Evaluation

FEWEST_TO_SCORE = 5  # events or values in a batch that is scored on its own


class Metric(NamedTuple):
    """A score that can rank any models. `sign` is 1 where higher is better, and else -1."""

    words: str
    sign: int = 1
    chance: float | None = None
    limits: tuple[float, float] = (0, 1)

    @property
    def has_units(self) -> bool:
        """Whether it is in the outcome's own units, which may be of any size."""
        return self.limits == (0, np.inf)


@dataclass(frozen=True, eq=False)
class Outcome(ABC):
    """The distinct values of an outcome, and the statistics that suit their kind.

    A sample's *label* is its row number in `levels`. Folds, bags and permutations are therefore
    rows of integers for every kind of outcome. A model gives `n_outputs` numbers for a sample.

    Attributes
    ----------
    kind, metric : the names in summary.json of this kind and of its main score.
    chance : that score for a model that knows nothing.
    unseen_error : over a cohort's size, the error of its score that one model cannot show.
    metrics : that score, and those of `Performance.by_fold` that `compare` can rank models by.
    ranker, learner : the names of the plain methods that baselines use.
    words : what messages call the outcome, its metric, and those two methods.
    options : the settings of `discover` that only this kind takes. Each is a field.
    """

    levels: Labels

    kind: ClassVar[str]
    metric: ClassVar[str]
    chance: ClassVar[float]
    unseen_error: ClassVar[float] = 0.0
    metrics: ClassVar[dict[str, Metric]]
    ranker: ClassVar[str]
    learner: ClassVar[str]
    words: ClassVar[dict[str, str]]
    options: ClassVar[tuple[str, ...]] = ()
    levels_are_names: ClassVar[bool] = False  # so that swapping two of them changes no score

    @classmethod
    @abstractmethod
    def encode(cls, y: Labels, samples: Any = None) -> tuple[Self, Ints]:
        """Check one value for each of `samples`, and return the outcome with the labels."""

    def with_options(self, labels: Ints, **options: Any) -> Self:
        """A copy with its `options` checked, and with the defaults of `discover` filled in."""
        return self

    @property
    def n_outputs(self) -> int:
        return 1

    @property
    def test_name(self) -> str:
        """What the baseline's `ranker` amounts to."""
        return self.words["test"]

    @abstractmethod
    def columns(self, labels: Ints) -> dict[str, Labels]:
        """The observed values, as columns of a table."""

    # Design

    @abstractmethod
    def unit_counts(self, labels: Ints, groups: Ints | None) -> Ints:
        """How many folds each thing that a fold needs could supply: each class, or the events."""

    @abstractmethod
    def check_size(self, labels: Ints, groups: Ints | None, folds: int) -> None:
        """Refuse a study that is too small for `folds`."""

    @abstractmethod
    def strata(self, labels: Ints, groups: Ints | None, folds: int) -> Ints:
        """A number for each sample. Folds get an even share of each."""

    @abstractmethod
    def as_classes(self, labels: Ints) -> tuple["Outcome", Ints]:
        """A few classes that follow the outcome, for design checks and for colouring figures."""

    def subgroups(self, labels: Ints) -> dict[Any, Flags]:
        """The sets of samples that tables count separately."""
        return {"all": np.ones(len(labels), dtype=bool)}

    # Fitting

    @abstractmethod
    def contrasts(self, labels: Ints, counted: Flags) -> Floats | Flags:
        """(fits, contrasts, samples) to correlate genes with, from the `counted` rows alone."""

    @abstractmethod
    def null_scores(self, labels: Ints) -> tuple[Ints, Floats]:
        """The outputs that these samples can inform, and the intercepts of a model of no genes."""

    def default_budget(self) -> int:
        """The most genes in a signature, unless the user says otherwise."""
        return 25

    def linear_scores(self, outputs: Floats) -> Floats:
        """A model's outputs on the scale on which they can join a regression as covariates."""
        return outputs

    def outputs_of_score(self, score: Floats, training_score: Floats, labels: Ints) -> Floats:
        """Outputs in the order of an outside `score`. `labels` go with `training_score`."""
        return score[:, None]

    @abstractmethod
    def plain_readout(self) -> "Readout":
        """The readout that needs no training samples."""

    @abstractmethod
    def learn_readout(self, labels: Ints, inner_outputs: Callable[[], Floats]) -> "Readout":
        """Learn from training samples. `inner_outputs` cross-validates the model among them."""

    # Scoring

    @abstractmethod
    def scores(
        self, labels: Ints, outputs: Floats, split: Split, batch: Ints | None
    ) -> tuple[Floats, Floats]:
        """One fold's `metric` under each row of `labels`, and the information behind each.

        `labels` and `batch` cover the whole study, and `outputs` is (rows, test samples, outputs).
        Samples are compared only within a batch. The score is NaN where nothing can be compared.
        """

    def fold_weights(self, information: Floats, planned: Floats) -> Floats:
        """A fold's weight in the mean score. `planned` is its information under the real labels."""
        return information

    def test_statistics(
        self, labels: Ints, outputs: Floats, split: Split, batch: Ints | None
    ) -> tuple[Floats, Floats]:
        """Like `scores`, for the permutation test. It must depend only on the outputs' order."""
        return self.scores(labels, outputs, split, batch)

    def margins(self, labels: Ints, outputs: Floats) -> Floats:
        """How far the outputs move with each row of test `labels`. It breaks ties in the test."""
        contrasts = self.contrasts(labels, np.ones(labels.shape, dtype=bool))[:, 0]
        return (contrasts * (outputs - outputs.mean(axis=1, keepdims=True))[..., 0]).mean(axis=1)

    @abstractmethod
    def why_unscorable(self, labels: Ints, split: Split) -> str:
        """Why a batch cannot be scored by a model of the other batches; empty if it can."""

    @abstractmethod
    def performance(self, evaluation: "Evaluation", final: "Readout") -> "Performance":
        """The figures of a cross-validation. `final` is the readout of the model of all samples."""


def units_of(labels: Ints, groups: Ints | None) -> Ints:
    """Each sample's independent unit: its group, or itself.

    Units are numbered by first appearance, so that the names of groups play no part.
    """
    return np.arange(len(labels)) if groups is None else pd.factorize(groups)[0]


class Readout(ABC):
    """Turns a model's outputs into predictions. It is saved with the model.

    A row of NaN is a sample whose prediction is withheld.
    """

    kind: ClassVar[str]

    @property
    def n_outputs(self) -> int:
        return 1

    def savable(self) -> Self:
        """This readout with values that JSON keeps as they are."""
        return self

    @abstractmethod
    def columns(self, outputs: Floats) -> dict[str, Labels]:
        """The columns of a table of predictions. The first is the prediction itself."""

    @abstractmethod
    def call(self, outputs: Floats) -> Ints:
        """Sort samples into a few groups by their predictions; -1 where it is withheld."""

    def call_within_cohort(self, outputs: Floats) -> Ints:
        """`call` for a whole training cohort, in a way that leaves no group nearly empty."""
        return self.call(outputs)

    @abstractmethod
    def linear_terms(self, table: Floats) -> tuple[Labels, Floats]:
        """The names and rows of the scores to report, from a linear model's (outputs, terms)."""

    @abstractmethod
    def formula_lines(self, names: Labels) -> tuple[list[str], str]:
        """What a formula calls each of those scores, and how they lead to the prediction."""

    @abstractmethod
    def validate(self, y: Labels, test: "TestSamples") -> "TestPerformance":
        """Score predictions against the observed outcome `y`, which may have missing values."""


class Performance(ABC):
    """The figures of a cross-validation that only one kind of outcome has."""

    @property
    @abstractmethod
    def interval(self) -> tuple[float, float]:
        """95% limits for the true score of the model that is fitted on all samples."""

    @property
    @abstractmethod
    def by_fold(self) -> dict[str, Floats]:
        """Each fold's further scores, by name."""

    @abstractmethod
    def description(self) -> dict[str, Any]:
        """The keys of summary.json that describe the outcome."""

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """The keys of summary.json that rest on predictions."""

    def mispredicted(self) -> list[tuple[int, str, str]]:
        """The row, flag and reason of each sample that was predicted wrongly time after time."""
        return []


@dataclass(frozen=True, eq=False)
class TestSamples:
    """A frozen model's `outputs` for new samples, with their design as integer codes.

    Only samples that are `measured` can be scored. If they have `shifted` from the training data,
    only their order can be judged.
    """

    outputs: Floats
    measured: Flags
    shifted: bool
    groups: Ints | None
    batch: Ints | None

    def among(self, has_outcome: Flags) -> tuple[Flags, Self]:
        """Which samples can be scored, and those samples alone."""
        if not (kept := has_outcome & self.measured).any():
            raise InputError(
                "No sample with a label has enough values to be normalised and scored."
            )
        parts = {name: part for name, part in vars(self).items() if isinstance(part, np.ndarray)}
        return kept, replace(self, **{name: part[kept] for name, part in parts.items()})  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False, kw_only=True)
class TestPerformance:
    """The figures of an external validation. Each kind of outcome adds its own fields.

    `score` is within batches, if there are any, and None if it cannot be computed. `observed`
    holds the columns of the outcome, and `scored` marks the samples that counted.
    """

    metric: ClassVar[str]

    score: float | None = None
    score_interval: tuple[float, float] | None = None
    pooled_score: float | None = None
    observed: dict[str, Labels]
    scored: Flags
    notes: list[str]


class Scored:
    """A result whose score also goes by its metric's name, as in ``auc`` and ``auc_interval``.

    The attributes of its `performance`, such as ``confusion``, can be read from it directly.
    """

    def __getattr__(self, name: str) -> Any:
        # These two reach here only when they are not set yet, as during unpickling.
        if name.startswith("_") or name in ("metric", "performance"):
            raise AttributeError(name)
        if name in (self.metric, f"{self.metric}_interval", f"pooled_{self.metric}"):
            return getattr(self, name.replace(self.metric, "score"))
        return getattr(self.performance, name)
