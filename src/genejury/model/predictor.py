"""A whole fitted model: frozen preprocessing, then an ensemble."""

from dataclasses import dataclass

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.model.ensemble import Ensemble
from genejury.model.preparation import Preparation


@dataclass(frozen=True, eq=False)
class Predictor:
    """`preparation` and `ensemble` number their genes within the `required` input columns."""

    required: Ints
    preparation: Preparation | None
    ensemble: Ensemble

    @classmethod
    def of(cls, preparation: Preparation | None, ensemble: Ensemble) -> "Predictor":
        """Keep only what is needed of a model that was fitted on all columns."""
        if preparation is None:
            return cls(ensemble.genes, None, ensemble.take(ensemble.genes))
        required = preparation.required(ensemble.genes)
        return cls(required, preparation.take(required), ensemble.take(required))

    @property
    def genes(self) -> Ints:
        """The input columns that the model weighs."""
        return self.required[self.ensemble.genes]

    @property
    def is_portable(self) -> bool:
        return self.preparation is not None and self.preparation.is_portable

    def prepare(self, values: Floats, batch: Ints | None = None) -> Floats:
        """What the ensemble reads, given the `required` columns alone."""
        values = np.asarray(values, dtype=np.float64)
        return values if self.preparation is None else self.preparation.apply(values, batch)

    def outputs(self, values: Floats, batch: Ints | None = None) -> Floats:
        """(samples, outputs) for a matrix with every input column."""
        return self.ensemble.outputs(self.prepare(values[:, self.required], batch))
