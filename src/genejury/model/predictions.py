"""A model's answer for some samples, with the marks on those that are doubtful."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genejury.arrays import Flags, Floats, Labels
from genejury.errors import InputError
from genejury.model import linear
from genejury.model.screening import MARKS
from genejury.model.shift import Shift

if TYPE_CHECKING:
    from genejury.model.model import Model

WEAK_VERDICTS = {
    "no_signal": "The run that made this model found no signal, so its predictions may be no "
    "better than chance.",
    "confounded": "The run that made this model could not tell its outcome from a batch, so its "
    "predictions may reflect the batch alone.",
    "too_few": "The run that made this model had too few samples or permutations to show a "
    "signal, so its predictions may be no better than chance.",
}


@dataclass(frozen=True, eq=False)
class Predictions:
    """A model's answer for some samples.

    Attributes
    ----------
    outputs : the model's output for every sample, even where it is withheld.
    withheld : the samples that get no prediction; `marks` says why.
    shift : how the samples have moved from the training data, if they have.
    distance : from the training data, in standard deviations of the signature genes.
    marks : for each reason to doubt a prediction, the samples that it applies to.
    prepared : (samples, required genes), as the model reads them.
    matching_notes : sentences on genes that were absent, repeated or named otherwise.
    """

    model: Model
    samples: pd.Index
    outputs: Floats
    withheld: Flags
    shift: Shift | None
    distance: Floats
    marks: dict[str, Flags]
    prepared: Floats
    matching_notes: list[str]

    @property
    def proba(self) -> Floats:
        """The `outputs`, with NaN where they are withheld."""
        return np.where(self.withheld[:, None], np.nan, self.outputs)

    @property
    def labels(self) -> Labels:
        """Each sample's prediction; None or NaN if it is withheld."""
        return next(iter(self.model.readout.columns(self.proba).values()))

    @property
    def refusal(self) -> str | None:
        """Why shifted samples get no prediction, unless there are none or that was allowed."""
        if self.shift is None or not self.withheld[self.shift.samples].all():
            return None
        return self.shift.explain(bool(self.model.batches))

    def checked(self) -> Predictions:
        """These predictions, unless the samples have shifted."""
        if self.refusal is not None:
            raise InputError(self.refusal)
        return self

    @property
    def table(self) -> pd.DataFrame:
        """A row for each sample: its name, its prediction columns, its distance and its marks."""
        names, flags = np.array(list(self.marks)), np.column_stack(list(self.marks.values()))
        return pd.DataFrame(
            {
                "sample": self.samples.to_flat_index(),
                **self.model.readout.columns(self.proba),
                "distance": self.distance.round(2),
                "marks": [" ".join(names[row]) for row in flags],
            }
        )

    @property
    def notes(self) -> list[str]:
        """What a reader of the table should know, in plain sentences."""
        marked = [
            f"Marked {mark} ({flags.sum():,} of {len(flags):,}): {MARKS[mark]}."
            for mark, flags in self.marks.items()
            if flags.any()
        ]
        if len(self.model.signature) and not self.model.training.spread.any():
            marked.append("The model was saved without X, so it cannot mark far samples.")
        warning = WEAK_VERDICTS.get(str(self.model.provenance.get("verdict")))
        return [*filter(None, [self.refusal, warning]), *self.matching_notes, *marked]

    def explain(self) -> pd.DataFrame:
        """See `Model.explain`."""
        return linear.breakdown(self.model, self.prepared, self.samples.to_flat_index())
