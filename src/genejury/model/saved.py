"""A model that needs nothing but its file: it finds its genes in new data, checks and predicts."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genejury import checks
from genejury.arrays import Flags, Floats, Ints, Labels
from genejury.errors import InputError, as_path, counted
from genejury.io.cohort import Cohort
from genejury.io.output.folder import write_whole
from genejury.model import linear
from genejury.model.contents import Contents
from genejury.model.document import read_document, write_document
from genejury.model.labels import find_labels
from genejury.model.matching import as_cohort, match_genes
from genejury.model.screening import MARKS, screen
from genejury.model.shift import Shift, find_shift

_DOUBTFUL_VERDICTS = {
    "no_signal": "The run that made this model found no signal, so its predictions may be no "
    "better than chance.",
    "too_few": "The run that made this model had too few samples or permutations to show a "
    "signal, so its predictions may be no better than chance.",
}


@dataclass(frozen=True, eq=False)
class Predictions:
    """A model's answer for some samples.

    Attributes
    ----------
    scores : (samples, classes), the model's output for every sample, even where it is withheld.
    withheld : the samples that get no probabilities and no class; `marks` says why.
    shift : how the samples have moved from the training data, if they have.
    distance : from the training data, in standard deviations of the signature genes.
    marks : for each reason to doubt a prediction, the samples that it applies to.
    prepared : (samples, required genes), as the classifiers read them.
    matching_notes : sentences on genes that were absent or repeated.
    """

    model: "Model"
    samples: pd.Index
    scores: Floats
    withheld: Flags
    shift: Shift | None
    distance: Floats
    marks: dict[str, Flags]
    prepared: Floats
    matching_notes: list[str]

    @property
    def proba(self) -> Floats:
        """(samples, classes); NaN where it is withheld."""
        return np.where(self.withheld[:, None], np.nan, self.scores)

    @property
    def called(self) -> Ints:
        """Each sample's predicted class, as its place in the model's classes; -1 if withheld."""
        return np.where(self.withheld, -1, self.model.call(self.scores))

    @property
    def labels(self) -> Labels:
        """Each sample's predicted class; None if it is withheld."""
        labels = self.model.classes_[self.called]
        return np.where(self.withheld, np.array(None), labels) if self.withheld.any() else labels

    @property
    def refusal(self) -> str | None:
        """Why shifted samples get no class, unless there are none or that was allowed."""
        if self.shift is None or not self.withheld[self.shift.samples].all():
            return None
        return self.shift.explain(bool(self.model.batches))

    def checked(self) -> "Predictions":
        """These predictions, unless the samples have shifted."""
        if self.refusal is not None:
            raise InputError(self.refusal)
        return self

    @property
    def table(self) -> pd.DataFrame:
        """Columns: sample, prediction, p_<class>..., distance and marks."""
        names, flags = np.array(list(self.marks)), np.column_stack(list(self.marks.values()))
        classes, proba = self.model.classes_, self.proba
        return pd.DataFrame(
            {
                "sample": self.samples.to_flat_index(),
                "prediction": self.labels,
                **{f"p_{label}": proba[:, place] for place, label in enumerate(classes)},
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
        doubt = _DOUBTFUL_VERDICTS.get(str(self.model.provenance.get("verdict")))
        return [*filter(None, [self.refusal, doubt]), *self.matching_notes, *marked]

    def explain(self) -> pd.DataFrame:
        """See `Model.explain`."""
        return linear.breakdown(self.model, self.prepared, self.samples.to_flat_index())


class Model(Contents):
    """A saved model; `Contents` lists its attributes.

    `X` is a pandas or polars frame either way round, a Series for one sample, a Cohort or a
    path. Genes are matched by name. An array is taken only if the model was trained on one.
    `batch` names each sample's batch, and `fill_absent` gives absent signature genes their
    training average. `allow_shift` calls samples that have moved from the training data as a
    whole, which is otherwise refused.
    """

    def predictions(
        self, X: Any, batch: Any = None, *, fill_absent: bool = False, allow_shift: bool = False
    ) -> Predictions:
        """Probabilities and classes, with marks that say which are doubtful or withheld."""
        cohort = self.as_cohort(X)
        new = match_genes(self, cohort, fill_absent)
        batch = cohort.batch if batch is None else batch
        codes, cohorts = np.full(len(new.values), -1), np.zeros(len(new.values), dtype=int)
        if batch is not None:
            batch = [batch] * len(codes) if np.isscalar(batch) else batch
            batch = checks.as_column(batch, cohort.X, "batch")
            codes = find_labels(batch, self.batches)
            cohorts = pd.factorize(batch, use_na_sentinel=False)[0]
        with np.errstate(all="ignore"):  # whatever overflows is refused below
            distance, marks = screen(self, new, codes)
            prepared = self.predictor.prepare(new.values, codes)
            # Not left as gaps, which may be read as below detection or as far from everything.
            filled = new.absent[self.signature]
            prepared[:, self.signature[filled]] = self.prepared_centre[filled]
            proba = self.predictor.ensemble.proba(prepared)
            shift = find_shift(self, new.values, prepared, self.call(proba), cohorts)
        if not np.isfinite(proba).all():
            sample = new.names[np.isfinite(proba).all(axis=1).argmin()]
            raise InputError(f"Sample '{sample}' has values too large to compute with. Check them.")
        marks["shifted"] = np.zeros(len(codes), dtype=bool) if shift is None else shift.samples
        refused = shift is not None and shift.spoils_calls and not allow_shift
        withheld = marks["unmeasured"] | marks["shifted"] & refused
        return Predictions(
            self, new.names, proba, withheld, shift, distance, marks, prepared, new.notes
        )

    def predict_proba(
        self, X: Any, batch: Any = None, *, fill_absent: bool = False, allow_shift: bool = False
    ) -> Floats:
        """(samples, classes), in the order of `classes_`; NaN for a sample that is unmeasured."""
        found = self.predictions(X, batch, fill_absent=fill_absent, allow_shift=allow_shift)
        return found.checked().proba

    def predict(
        self, X: Any, batch: Any = None, *, fill_absent: bool = False, allow_shift: bool = False
    ) -> Labels:
        """Each sample's class, at the frozen cut-off; None for a sample that is unmeasured."""
        found = self.predictions(X, batch, fill_absent=fill_absent, allow_shift=allow_shift)
        return found.checked().labels

    def explain(self, X: Any, batch: Any = None, *, fill_absent: bool = False) -> pd.DataFrame:
        """A linear model's predictions by gene: columns sample, class, gene and contribution.

        A sample's contributions, "(baseline)" included, add up to the score of `formula`.
        """
        return self.predictions(X, batch, fill_absent=fill_absent).explain()

    @property
    def is_linear(self) -> bool:
        """Whether the model has a `formula` and can `explain`."""
        return linear.is_linear(self)

    def formula(self) -> str:
        """A linear model as lines of plain text."""
        return linear.formula(self)

    def to_json(self) -> str:
        return write_document(self)

    def save(self, path: str | Path, force: bool = False) -> None:
        """Write the model whole or not at all. Only `force` replaces an existing file."""
        write_whole(path, self.to_json(), force)

    def as_cohort(self, X: Any) -> Cohort:
        """`X` as samples x genes."""
        has_names = isinstance(X, str | os.PathLike | Cohort | pd.Series) or hasattr(X, "columns")
        if self.columns is None and not has_names:
            raise InputError(
                "The model finds its genes by name, and an array has no names. Pass a data frame "
                "with a column for each gene, or a Series for one sample."
            )
        return as_cohort(X, self.required_genes_ if self.columns is None else [])

    def __repr__(self) -> str:
        genes, required = counted(len(self.signature), "signature gene"), len(self.required_genes_)
        return f"Model(classes={self.classes_.tolist()}, {genes}, {required:,} required)"


def load_model(path: str | Path) -> Model:
    """Read a model.json, or the one in a folder of results. The file is data; none of it is run."""
    inside = as_path(path) / "model.json"
    return Model(**vars(read_document(inside if os.path.isfile(inside) else path)))
