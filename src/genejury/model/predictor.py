"""A whole fitted model: frozen preprocessing, then a committee."""

from dataclasses import dataclass

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.model.committee import Committee
from genejury.model.preparation import Preparation


@dataclass(frozen=True, eq=False)
class Predictor:
    """`preparation` and `committee` number their genes within the `required` input columns."""

    required: Ints
    preparation: Preparation | None
    committee: Committee

    @classmethod
    def of(cls, preparation: Preparation | None, committee: Committee) -> "Predictor":
        """Keep only what is needed of a model that was fitted on all columns."""
        if preparation is None:
            return cls(committee.genes, None, committee.take(committee.genes))
        required = preparation.required(committee.genes)
        return cls(required, preparation.take(required), committee.take(required))

    @property
    def genes(self) -> Ints:
        """The input columns that the model weighs."""
        return self.required[self.committee.genes]

    def prepare(self, values: Floats, batch: Ints | None = None) -> Floats:
        """What the committee reads, given the `required` columns alone."""
        values = np.asarray(values, dtype=np.float64)
        return values if self.preparation is None else self.preparation.apply(values, batch)

    def proba(self, values: Floats, batch: Ints | None = None) -> Floats:
        """(samples, classes) for a matrix with every input column."""
        return self.committee.proba(self.prepare(values[:, self.required], batch))
