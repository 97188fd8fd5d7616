"""All that a saved model holds."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from genejury.arrays import Floats, Ints, Labels
from genejury.model.labels import call_classes
from genejury.model.predictor import Predictor


@dataclass(frozen=True, eq=False)
class TrainingSummary:
    """What the training samples were like. Arrays cover the signature.

    Attributes
    ----------
    kind : "counts", "intensities", "logs" or "ct".
    typical : each gene's usual value, as it would stand in a file.
    centre, spread : its mean and standard deviation after any transform; 0 for an unknown spread.
    far : the distance from `centre`, in standard deviations, beyond which a sample is marked.
    least_measured : the share of the reference genes that a sample must have a value for.
    brightness : the limits of a sample's mean log ratio to `centre`, outside which it is marked
        too. Empty for a model that normalises.
    fewest_negative : the fewest negative values that any training sample had.
    class_centres : for each class that the model calls in training, the mean z-scores of those
        samples. No rows where that is unknown.
    n_samples : the number of training samples, or 0 where that is unknown.
    """

    kind: str
    typical: Floats
    centre: Floats
    spread: Floats
    far: float
    least_measured: float = 0.0
    brightness: Floats = field(default_factory=lambda: np.empty(0))
    fewest_negative: int = 0
    class_centres: Floats = field(default_factory=lambda: np.empty((0, 0)))
    n_samples: int = 0


@dataclass(frozen=True, eq=False, repr=False)
class Contents:
    """The fields of a `Model`.

    Attributes
    ----------
    classes_ : the labels, in the order of the probabilities.
    positive, cutoff : a sample is called `positive` if that class has a probability of at least
        `cutoff`. With no cut-off, the most probable class is called.
    class_shares : if not None, each probability is divided by its class's share of the training
        samples before the most probable class is chosen.
    required_genes_ : the names of all the genes that are read, normalisation included.
    columns, n_columns : for a model trained without names, where those genes are in a matrix and
        how wide it is; else None.
    namesakes : the other training genes that shared a name with a signature gene, such as
        TP53.2 beside TP53.
    batches : the names of the batches that have a correction.
    predictor : the preparation and the classifiers, over the required genes.
    adapted_to : the size of the cohort that the model was re-standardised on, or 0.
    provenance : where the model came from. Predictions never depend on it.
    """

    classes_: Labels
    positive: Any
    cutoff: float | None
    class_shares: Floats | None
    required_genes_: Labels
    columns: Ints | None
    n_columns: int | None
    namesakes: tuple[str, ...]
    batches: tuple[str, ...]
    predictor: Predictor
    training: TrainingSummary
    adapted_to: int
    provenance: dict[str, Any]

    @property
    def genes_(self) -> Labels:
        """The names of the genes that the model weighs."""
        return self.required_genes_[self.signature]

    @property
    def signature(self) -> Ints:
        """Where those genes are among the required ones."""
        return self.predictor.ensemble.genes

    @property
    def case(self) -> int | None:
        """Where the positive class is among the classes."""
        return None if self.positive is None else self.classes_.tolist().index(self.positive)

    @property
    def prepared_centre(self) -> Floats:
        """What the classifiers read for a signature gene that is at its training average."""
        centre, preparation = self.training.centre, self.predictor.preparation
        if preparation is None:
            return centre
        return (centre - preparation.centre[self.signature]) * preparation.scale[self.signature]

    def call(self, proba: Floats) -> Ints:
        """Each sample's predicted class, as its place among the classes."""
        return call_classes(proba, self.case, self.cutoff, self.class_shares)
